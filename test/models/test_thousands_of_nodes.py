"""Graphs of thousands of nodes. `make conformance` has far longer ones."""

import subprocess

import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import BUILD_DIR, input_options
from harness.long_graphs import LINKS, chain, unrolled_lstm
from harness.reference import output_of


@pytest.mark.parametrize("kind", LINKS)
def test_a_chain_needs_little_stack(kind, tmp_path):
    model = save_checkpoint(tmp_path, *chain(kind, 1500))
    command = [BUILD_DIR / "bin" / "dlc", model.symbol, "--check"]
    limited = ["sh", "-c", 'ulimit -s 512 && exec "$@"', "sh", *command]
    result = subprocess.run(
        [*limited, *input_options(model.fixed_shapes)], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_unrolled_steps_share_their_kernels(tmp_path):
    model = save_checkpoint(tmp_path, *unrolled_lstm(60))
    plan = output_of("dlc", model.symbol, "--input", "data=Nx60x32", "--emit", "plan")
    assert plan.count("plan.kernel") < 20
