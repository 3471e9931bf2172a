"""Files of MXNet 0.7, whose pooling rounded sizes up."""

import json

import numpy as np
import pytest

from harness.accuracy import assert_outputs_match
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run
from harness.graph import data, op


def forget_version(model):
    graph = json.loads(model.symbol.read_text())
    del graph["attrs"]
    model.symbol.write_text(json.dumps(graph))
    return model


def pool_as_0_7(x, kind, kernel, stride, pad):
    """Windows over zeros, and an average that divides by the whole kernel."""
    height, width = (
        min(n + 2 * pad - kernel + stride - 1, n + 2 * pad - 1) // stride + 1
        for n in x.shape[2:]
    )
    x = np.pad(x, [(0, 0), (0, 0), (pad, pad), (pad, pad)])
    result = np.empty((*x.shape[:2], height, width), "float32")
    for i, j in np.ndindex(height, width):
        window = x[:, :, i * stride :, j * stride :][:, :, :kernel, :kernel]
        total = window.sum((2, 3)) / kernel**2
        result[:, :, i, j] = window.max((2, 3)) if kind == "max" else total
    return result


@pytest.mark.parametrize("shape", ["1x2x5x8", "Nx2xHxW"])
def test_the_flag_gives_the_old_sizes_and_values(shape, tmp_path):
    # The last two have strides above their kernels, where `full` is no substitute.
    windows = [("max", 3, 2, 0), ("avg", 3, 2, 1), ("max", 2, 2, 1)]
    windows += [("max", 1, 3, 0), ("avg", 2, 4, 0)]
    x = data(1, 2, 5, 8)
    heads = [
        op.Pooling(
            x, pool_type=kind, kernel=(k, k), stride=(s, s), pad=(p, p), name=f"p{i}"
        )
        for i, (kind, k, s, p) in enumerate(windows)
    ]
    model = forget_version(save_checkpoint(tmp_path, *heads))
    options = ["--pooling-rounds-up", "--input", f"data={shape}"]
    [actual] = compile_and_run(model.symbol, [model.inputs], *options)
    expected = {
        f"p{i}_output": pool_as_0_7(model.inputs["data"], *window)
        for i, window in enumerate(windows)
    }
    assert_outputs_match(actual, expected, 5e-6)


def inception_block(folder, **attributes):
    """Joins a pooled branch to one of 4x4, which only rounding up gives."""
    x = data(1, 2, 8, 8)
    pooled = op.Pooling(x, kernel=(3, 3), stride=(2, 2), **attributes)
    other = op.slice(x, begin=(0, 0, 0, 0), end=(1, 2, 4, 4))
    return save_checkpoint(folder, op.Concat(pooled, other, num_args=2, name="join"))


def test_a_failure_that_the_flag_cures_gets_a_hint(tmp_path, refusal, emit):
    symbol = forget_version(inception_block(tmp_path)).symbol
    message = refusal(symbol, "--input", "data=1x2x8x8")
    assert "node 'join'" in message
    assert "add --pooling-rounds-up" in message
    assert "<[1, 4, 4, 4], f32>" in emit(
        "nn", symbol, "--input", "data=1x2x8x8", "--pooling-rounds-up"
    )


def test_other_failures_get_none(tmp_path, refusal):
    model = inception_block(tmp_path)
    assert "rounds-up" not in refusal(model.symbol, "--input", "data=1x2x8x8")
    forget_version(model)
    assert "rounds-up" not in refusal(model.symbol, "--input", "data=1x2x20x20")


def test_a_named_convention_is_kept(tmp_path, refusal):
    model = forget_version(inception_block(tmp_path, pooling_convention="valid"))
    options = ["--input", "data=1x2x8x8", "--pooling-rounds-up"]
    assert "node 'join'" in refusal(model.symbol, *options)
