"""Compile time grows with a graph's length, and no faster."""

import resource

import pytest

from conformance.judge import run_mxnet
from harness.accuracy import NETWORK_TOLERANCE, assert_outputs_match
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_model, run_library
from harness.long_graphs import LINKS, NODES_PER_LSTM_STEP, chain, unrolled_lstm


def compile_timed(model, folder, shapes):
    """In seconds of CPU, which other work on the machine disturbs least."""

    def get_seconds():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = get_seconds()
    library = compile_model(model.symbol, folder, shapes=shapes, precision="highest")
    return library, get_seconds() - start


@pytest.mark.parametrize("batch", [2, "N"])
def test_unrolled_lstm(batch, tmp_path, measured):
    seconds = []
    for nodes in (60_000, 6_000):
        steps = -(-nodes // NODES_PER_LSTM_STEP)
        model = save_checkpoint(tmp_path, *unrolled_lstm(steps))
        library, time = compile_timed(model, tmp_path, {"data": (batch, steps, 32)})
        seconds.append(time)
    measured(f"6,000 nodes in {seconds[1]:.2f} s, 60,000 in {seconds[0]:.2f} s")
    expected = run_mxnet(model.symbol, model.params, model.inputs)
    actual = run_library(library, model.inputs)
    assert_outputs_match(actual, expected, NETWORK_TOLERANCE["highest"])
    assert seconds[1] < 20
    assert seconds[0] <= 12 * seconds[1]


@pytest.mark.parametrize("kind", LINKS)
def test_chain_of_100_000_nodes(kind, tmp_path, measured):
    model = save_checkpoint(tmp_path, *chain(kind, 50_000))
    library, seconds = compile_timed(model, tmp_path, model.fixed_shapes)
    measured(f"{seconds:.1f} s")
    [output] = run_library(library, model.inputs).values()
    assert output.shape == (4, 6)
