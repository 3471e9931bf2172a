"""Times sides in turns.

A shared machine's speed drifts by more than the differences sought. So the sides
take short turns, and are compared within each round. A side that is not being
timed is stopped: its idle threads would otherwise spin on the cores.
"""

import json
import os
import signal
import statistics
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.networks import Network
from bench.sides import Side

TURN_SECONDS = 0.1
# After this many rounds, a peer so many times slower than another peer retires.
QUALIFYING_ROUNDS, HOPELESS = 2, 3.0


@dataclass(frozen=True)
class Entrant:
    side: Side
    model: Path  # What dlc or IREE compiled; for the others, the network's folder.


@dataclass
class Result:
    version: str
    first_result: float  # Seconds from the start of loading; a lone entrant's only.
    error: float | None  # Against MXNet's plain kernels, if they have run it.
    idle_bytes: int  # The process's peak resident memory before loading,
    peak_bytes: int  # and after the runs that gave the error.
    times: list[float] = field(default_factory=list)  # Seconds a run, by round.


class WorkerError(RuntimeError):
    def __init__(self, name: str, status: int) -> None:
        super().__init__(f"{name}'s process ended with status {status}")
        self.name = name


class Worker:
    """The race's end of a `bench.worker` process."""

    def __init__(self, name: str, process: subprocess.Popen[str]) -> None:
        self.name, self.process = name, process
        self.result = Result(**json.loads(self._answer_then_stop()))

    def take_turn(self) -> float:
        self.process.send_signal(signal.SIGCONT)
        print(TURN_SECONDS, file=self.process.stdin, flush=True)
        return float(self._answer_then_stop())

    def _answer_then_stop(self) -> str:
        assert self.process.stdout
        answer = self.process.stdout.readline()
        if not answer:
            raise WorkerError(self.name, self.process.wait())
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        return str(answer)


def worker_command(
    network: Network, side: Side, model: Path, threads: int
) -> list[str]:
    arguments = [side.name, network.name, str(model), str(threads)]
    return [str(side.python), "-m", network.worker, *arguments]


@contextmanager
def worker_process(
    network: Network, entrant: Entrant, threads: int
) -> Iterator[subprocess.Popen[str]]:
    command = worker_command(network, entrant.side, entrant.model, threads)
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def _is_hopeless(side: Side, best_times: Mapping[Side, float]) -> bool:
    return not side.is_ours and any(
        best_times[side] > HOPELESS * seconds
        for other, seconds in best_times.items()
        if not other.is_ours and other.competes_with(side)
    )


def race(
    network: Network, entrants: Mapping[str, Entrant], threads: int, rounds: int
) -> dict[str, Result]:
    with ExitStack() as stack:
        processes = {
            name: stack.enter_context(worker_process(network, entrant, threads))
            for name, entrant in entrants.items()
        }
        workers = {name: Worker(name, process) for name, process in processes.items()}
        order = list(workers)
        for done in range(rounds):
            if done == QUALIFYING_ROUNDS:
                best = {entrants[n].side: min(workers[n].result.times) for n in order}
                order = [n for n in order if not _is_hopeless(entrants[n].side, best)]
            for name in order:
                workers[name].result.times.append(workers[name].take_turn())
            order.reverse()  # So that drift within a round favours nobody.
    return {name: worker.result for name, worker in workers.items()}


def paired_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> float:
    pairs = zip(numerators, denominators, strict=True)
    return statistics.median(above / below for above, below in pairs)
