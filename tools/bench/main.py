"""Races dlc against MXNet, ONNX Runtime, OpenVINO and IREE on the same weights."""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bench import costs, machine
from bench.networks import BENCH_DIR, NETWORKS, Network
from bench.options import hold_peers_to, race_parser, some_of
from bench.prepare import entrants_for, generate_missing
from bench.race import Entrant, WorkerError, race
from bench.report import details, summary
from bench.sides import SIDES, Side
from bench.standings import Results, threads_text, wrong_outputs
from harness.corpus import ABSENT, corpus_models

COST_NETWORK = "resnet50"


def parse_options() -> argparse.Namespace:
    parser = race_parser("run.sh BUILD_DIR", __doc__, NETWORKS, rounds=5)
    add = parser.add_argument
    add(
        "--sides",
        type=some_of(SIDES),
        help=f"of {', '.join(SIDES)}; default: all, with bf16 where the CPU has it",
    )
    add(
        "--costs",
        action=argparse.BooleanOptionalAction,
        help="measure ResNet-50's compiling and loading; default: without --networks",
    )
    add("--output", type=Path, default=BENCH_DIR / "results.json", help="and its .md")
    options = parser.parse_args()
    if options.costs is None:
        options.costs = options.networks is None
    if options.sides is None:
        bf16 = options.cpu == "native" and machine.has_bf16()
        options.sides = [n for n in SIDES if bf16 or SIDES[n].precision != "bf16"]
    return options


def race_survivors(
    network: Network,
    entrants: dict[str, Entrant],
    absent: dict[str, str],
    threads: int,
    rounds: int,
) -> dict[str, Any]:
    """If a peer dies, the race starts again without it, and the report says so."""
    try:
        results = race(network, entrants, threads, rounds)
    except WorkerError as error:
        if entrants[error.name].side.is_ours:
            raise
        others = {name: each for name, each in entrants.items() if name != error.name}
        reason = f"{error}, on {threads_text(threads)}"
        print(reason, file=sys.stderr)
        absent = absent | {error.name: reason}
        return race_survivors(network, others, absent, threads, rounds)
    return {
        "network": network.name,
        "threads": threads,
        "sides": {name: asdict(result) for name, result in results.items()},
        "absent": absent,
    }


def run_races(
    networks: Sequence[Network], sides: Sequence[Side], options: argparse.Namespace
) -> list[dict[str, Any]]:
    races = []
    for network in networks:
        print(f"Racing {network.name}", file=sys.stderr)
        entrants, absent = entrants_for(network, sides, options.cpu)
        for threads in options.threads:
            races.append(
                race_survivors(network, entrants, absent, threads, options.rounds)
            )
    return races


def measure_costs(sides: Sequence[Side], options: argparse.Namespace) -> dict[str, Any]:
    network, cpu, rounds = NETWORKS[COST_NETWORK], options.cpu, options.rounds
    print(f"Measuring the costs of {network.name}", file=sys.stderr)
    generate_missing([network])
    ours = [side for side in sides if side.is_ours]
    entrants, _ = entrants_for(network, sides, cpu)
    return {
        "network": network.name,
        "threads": max(options.threads),
        "first_result": costs.time_to_first_result(
            network, entrants, max(options.threads)
        ),
        "compile": {s.name: asdict(costs.compile_cost(network, s, cpu)) for s in ours},
        "runtime_sizes": {
            side.name: {
                threads: costs.runtime_size_cost(network, side, cpu, threads, rounds)
                for threads in options.threads
            }
            for side in ours
        },
    }


def main() -> int:
    options = parse_options()
    sides = hold_peers_to(options.cpu, [SIDES[name] for name in options.sides])
    chosen = [NETWORKS[name] for name in options.networks or NETWORKS]
    skipped = [n.name for n in chosen if n.source == "corpus" and not corpus_models()]
    if skipped:
        print(f"Skipping {', '.join(skipped)}: {ABSENT}", file=sys.stderr)
    networks = [network for network in chosen if network.name not in skipped]
    if not networks or not sides:
        sys.exit("Nothing is left to race")
    generate_missing(networks)

    results: Results = {
        "processor": machine.processor_name(),
        "cpu": options.cpu,
        "rounds": options.rounds,
        "skipped": skipped,
        "fma_gflops": {n: machine.fma_limit(options.cpu, n) for n in options.threads},
        "races": run_races(networks, sides, options),
        "costs": measure_costs(sides, options) if options.costs else None,
    }
    options.output.write_text(json.dumps(results, indent=1) + "\n")
    report = f"{details(results)}\n### Summary\n\n{summary(results)}"
    options.output.with_suffix(".md").write_text(report)
    print(report, end="")
    # What a peer loses to bf16 is reported, but says nothing against the race.
    strict = [side.name for side in sides if side.is_ours or side.precision != "bf16"]
    return 1 if wrong_outputs(results, strict) else 0


if __name__ == "__main__":
    sys.exit(main())
