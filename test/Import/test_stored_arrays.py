"""Sparse weights and rarer types, in the files of MXNet 1 and of MXNet 2."""

import dataclasses
import functools
import zipfile

import numpy as np
import pytest

from harness import stored
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run
from harness.graph import op, weight

MATRIX = np.array([[0, 1.5, -2], [0, 0, 0], [3, 0, 0.25], [0, 0, 0]], "float32")
FORMS = {
    "v2": stored.as_list,
    "v3": functools.partial(stored.as_list, version=stored.V3),
    "zip": stored.as_zip,
    "deflated": functools.partial(stored.as_zip, method=zipfile.ZIP_DEFLATED),
}


def extremes(dtype):
    limits = np.iinfo(dtype)
    return np.array([limits.min, 1, min(limits.max, 2**52)], dtype)


def model_that_returns(folder, names):
    heads = [op.identity(weight(1, 1, name=name), name=name) for name in names]
    return save_checkpoint(folder, *heads)


@pytest.mark.parametrize("form", FORMS)
def test_every_storage_and_type(form, tmp_path):
    cube = MATRIX.reshape(4, 3, 1).astype("float16")
    none = np.zeros(0, "int64")
    # For each name: what is stored, and what the library must see.
    arrays = {
        "rows": (stored.row_sparse(cube), cube.astype("float32")),
        "csr": (stored.csr(MATRIX), MATRIX),
        "no_rows": (stored.row_sparse(0 * MATRIX), 0 * MATRIX),
        "no_indptr": (stored.Sparse((4, 3), MATRIX[0, :0], none, none), 0 * MATRIX),
        "scope/dense": (MATRIX.astype("float64"), MATRIX),
        "bfloat16": (stored.bfloat16(MATRIX), MATRIX),
    }
    widened = {"int16": "int32", "uint16": "int32", "uint32": "int64"}
    for dtype, wide in (widened | {"uint64": "int64", "int8": "int8"}).items():
        arrays[dtype] = (extremes(dtype), extremes(dtype).astype(wide))
    model = model_that_returns(tmp_path, arrays)
    file = FORMS[form]({f"arg:{name}": pair[0] for name, pair in arrays.items()})
    model.params.write_bytes(file)
    [outputs] = compile_and_run(model.symbol, [{}])
    for name, (_, expected) in arrays.items():
        np.testing.assert_array_equal(outputs[f"{name}_output"], expected, strict=True)


def damaged(array, **parts):
    return dataclasses.replace(array, **{k: np.array(v) for k, v in parts.items()})


ROWS, CSR = stored.row_sparse(MATRIX), stored.csr(MATRIX)
BROKEN = {
    "its index 4 is outside an axis of 4": damaged(ROWS, indices=[0, 4]),
    "its index -1 is outside an axis of 3": damaged(CSR, indices=[1, 2, -1, 2]),
    "its index 2 appears twice": damaged(ROWS, indices=[2, 2]),
    "but its indices call for 1x3": damaged(ROWS, indices=[0]),
    "not a list of int32 or int64": damaged(ROWS, indices=[0.0, 2.0]),
    "does not divide 4 values among 4 rows": damaged(CSR, indptr=[0, 9, 2, 4, 4]),
    "a csr array cannot have shape 4": dataclasses.replace(CSR, shape=(4,)),
    "does not fit in int64": np.array([2**63], "uint64"),
}


@pytest.mark.parametrize("form", ["v2", "zip"])
@pytest.mark.parametrize("cause", BROKEN)
def test_broken_array(cause, form, tmp_path, refusal):
    model = model_that_returns(tmp_path, ["w"])
    model.params.write_bytes(FORMS[form]({"w": BROKEN[cause]}))
    assert cause in refusal(model.symbol)


def test_a_bare_npy_has_no_name(model, refusal):
    model.params.write_bytes(stored.as_npy(MATRIX))
    assert "have no names" in refusal(model.symbol)
