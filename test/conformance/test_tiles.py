"""Trained models keep their tolerances on AMX, whose tiles may be emulated."""

import numpy as np
import pytest

from conformance.test_trained import TRAINED, judged
from harness.compiler import compile_model
from harness.reference import output_of
from harness.tiles import CPU_WITH_TILES, provide_tiles


@pytest.mark.parametrize("precision", ["high", "bf16"])
@pytest.mark.parametrize("name", TRAINED)
def test_on_tiles(name, precision, check_network, tmp_path, monkeypatch):
    model, inputs, expected = judged(name)
    options = ["--cpu", CPU_WITH_TILES]
    library = compile_model(model.symbol, tmp_path, *options, precision=precision)
    if b"amx " not in library.read_bytes():
        pytest.skip("no layer of this model is worth the tiles")
    provide_tiles(monkeypatch)
    np.savez(tmp_path / "inputs.npz", **inputs)
    output_of("dlc-run", library, tmp_path / "inputs.npz", "-o", tmp_path / "y.npz")
    with np.load(tmp_path / "y.npz") as actual:
        check_network([dict(actual)], [expected])
