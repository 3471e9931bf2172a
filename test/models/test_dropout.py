"""Dropout with mode=always, which is random even at inference."""

import numpy as np
import pytest

import dlc
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_model
from harness.graph import N, data, op
from harness.seeded import uniform


def test_dropout_always(tmp_path):
    x = data(N(400), 5, 50, draw=uniform(1, 2))
    model = save_checkpoint(
        tmp_path,
        op.Dropout(x, mode="always"),
        op.Dropout(x, mode="always", p=0.2, axes=(1,)),
    )
    library = compile_model(model.symbol, tmp_path, shapes=model.runtime_shapes)
    loaded = dlc.load(library)
    first, second = loaded(**model.inputs), loaded(**model.inputs)
    for (name, y), rate in zip(first.items(), [0.5, 0.2], strict=True):
        is_kept = y != 0
        # Five standard deviations of the smaller sample.
        assert is_kept.mean() == pytest.approx(1 - rate, abs=0.015)
        scaled = model.inputs["data"] / (1 - rate)
        np.testing.assert_allclose(y[is_kept], scaled[is_kept], rtol=1e-6)
        is_shared = (is_kept == is_kept[:, :1]).all()
        assert is_shared == (name == "dropout1_output")
        assert not np.array_equal(y, second[name])
