"""Files of the rarer kinds, written by MXNet itself."""

import mxnet as mx
import numpy as np
import pytest

from harness.accuracy import assert_outputs_match
from harness.compiler import compile_and_run, run_tool

MATRIX = np.array([[0, 1.5, -2], [0, 0, 0], [3, 0, 0.25], [0, 0, 0]], "float32")


def read_through_dlc(folder, names):
    heads = [mx.sym.identity(mx.sym.var(name), name=name) for name in names]
    mx.sym.Group(heads).save(str(folder / "net.json"))
    [outputs] = compile_and_run(folder / "net.json", [{}])
    return dict(zip(names, outputs.values(), strict=True))


def test_sparse_arrays_and_each_type(tmp_path):
    dense = mx.nd.array(MATRIX)
    arrays = {
        "bfloat16": mx.nd.amp_cast(dense, dtype=np.dtype([("bfloat16", "uint16")]))
    }
    expected = {"bfloat16": MATRIX}
    for dtype in ("float16", "float32", "float64", "int8", "uint8", "int32", "int64"):
        for storage in ("default", "row_sparse", "csr"):
            array = (dense.abs() * 4).astype(dtype).tostype(storage)
            arrays[f"{storage}_{dtype}"] = array
    for storage in ("row_sparse", "csr"):
        arrays[f"unset_{storage}"] = mx.nd.sparse.zeros(storage, (4, 3))
        arrays[f"zeros_{storage}"] = (0 * dense).tostype(storage)
    expected |= {k: v.asnumpy() for k, v in arrays.items() if k not in expected}
    mx.nd.save(str(tmp_path / "net.params"), arrays)
    np.testing.assert_equal(read_through_dlc(tmp_path, arrays), expected)


def test_scalars_and_empty_arrays_with_numpy_shapes(tmp_path):
    arrays = {"scalar": np.array(2.5), "empty": np.zeros((2, 0)), "matrix": MATRIX}
    with mx.np_shape(), mx.util.np_array():
        saved = {name: mx.np.array(array) for name, array in arrays.items()}
        mx.npx.save(str(tmp_path / "net.params"), saved)
    with mx.np_shape():
        actual = read_through_dlc(tmp_path, arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(actual[name], array)
        assert actual[name].shape == array.shape


@pytest.fixture
def exported(tmp_path):
    net = mx.gluon.nn.HybridSequential()
    net.add(mx.gluon.nn.Embedding(50, 4, sparse_grad=True), mx.gluon.nn.Dense(3))
    net.initialize()
    net.hybridize()
    words = np.array([[1, 7], [49, 0]], "float32")
    expected = net(mx.nd.array(words)).asnumpy()
    net.export(str(tmp_path / "net"))
    return net, words, expected


def test_a_folder_that_gluon_exported(exported, tmp_path):
    _, words, expected = exported
    [actual] = compile_and_run(tmp_path, [{"data": words}], shapes={"data": (2, 2)})
    assert_outputs_match(actual, dict.fromkeys(actual, expected), 3e-5)


def test_save_parameters_gets_a_hint(exported, tmp_path):
    exported[0].save_parameters(str(tmp_path / "net.params"))
    result = run_tool("dlc", tmp_path, "-o", tmp_path / "net.so")
    assert result.returncode == 1
    assert "net.export(PREFIX)" in result.stderr
