"""Seeds, from dlc-run and from Python."""

import numpy as np
import pytest

import dlc
from harness import nn
from harness.compiler import compile_model, run_tool
from harness.reference import output_of, save


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    module = nn.Module()
    module.output("y", nn.random(module, 0, 8))
    folder = tmp_path_factory.mktemp("seeds")
    return compile_model(save(module, folder), folder)


def draw(model):
    return [model()["y"].tobytes() for _ in range(3)]


def test_a_seed_decides_every_run(library):
    default, zero = draw(dlc.load(library)), draw(dlc.load(library, seed=0))
    last = draw(dlc.load(library, seed=2**64 - 1))
    assert default == zero
    assert last == draw(dlc.load(library, threads=2, seed=2**64 - 1))
    assert len({*zero, *last}) == 6


def test_dlc_run_draws_what_python_does(library, tmp_path):
    output_of("dlc-run", library, "--seed", 2**63, "-o", tmp_path / "out.npz")
    expected = dlc.load(library, seed=2**63)()["y"]
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], expected)


@pytest.mark.parametrize("seed", [-1, 2**64])
def test_refuses_what_is_no_seed(library, seed):
    assert run_tool("dlc-run", library, "--seed", seed).returncode == 2
    with pytest.raises(dlc.InputError, match="seed"):
        dlc.load(library, seed=seed)
