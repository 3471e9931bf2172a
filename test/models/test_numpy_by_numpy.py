"""The operators of NumPy mode that NumPy judges in place of MXNet 1.9.1.

Those are the ones that MXNet 2.0 added or renamed, the ones that 1.9.1 cannot
bind, and the cases in which it is plainly wrong. Each row is a node and its result.
"""

import numpy as np
import pytest

from harness.accuracy import OPERATOR_TOLERANCE, assert_outputs_match
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run
from harness.graph import N, data, given, op
from harness.seeded import exactly, seeded_array

A = seeded_array("a", (3, 7))
B = np.float32([np.nan, -1.5, 0.25, 2, -0.5, 1, 3])
WHOLE = np.int32([[-7, 12, 0], [9, -6, 5]])
DIVISORS = np.int32([2, -4, 3])
MASK = np.array([[1, 0, 1, 1, 0, 0, 1]], bool)

a = data(N(3), 7, draw=exactly(A))
b, mask = given(B), given(MASK, "bool")
whole, divisors = given(WHOLE, "int32"), given(DIVISORS, "int32")
nothing = op.slice(a, begin=(None, 0), end=(None, 0))


def masked_softmax(temperature):
    powers = np.exp(A / temperature) * MASK
    return powers / powers.sum(-1, keepdims=True)


def elementwise():
    for name in ["fmax", "fmin", "fmod", "floor_divide", "logaddexp"]:
        yield getattr(op, f"_npi_{name}")(a, b), getattr(np, name)(A, B)
        node = getattr(op, f"_npi_{name}_scalar")(a, scalar=0.75, is_int=0)
        yield node, getattr(np, name)(A, 0.75)
    for name in [
        "fmod",
        "floor_divide",
        "gcd",
        "logical_and",
        "logical_or",
        "logical_xor",
    ]:
        function = getattr(np, name)
        yield getattr(op, f"_npi_{name}")(whole, divisors), function(WHOLE, DIVISORS)
        yield getattr(op, f"_npi_{name}_scalar")(whole, scalar=4), function(WHOLE, 4)
    yield op._npi_rfmod_scalar(divisors, scalar=-7), np.fmod(-7, DIVISORS)
    yield op._npi_rfloor_divide_scalar(divisors, scalar=7), 7 // DIVISORS
    yield op._npi_less(mask, b), MASK < B
    yield op.masked_softmax(a, mask, temperature=2, normalize=1), masked_softmax(2)
    yield op.masked_log_softmax(a, mask, axis=1), np.log(masked_softmax(1))
    yield op.masked_softmax(a, given([[0]], "bool")), np.zeros_like(A)


def reductions():
    for name in ["sum", "prod", "max", "min", "all", "any"]:
        node = getattr(op, f"_npi_{name}")(a, axis="[1]", keepdims=1)
        yield node, getattr(np, name)(A, 1, keepdims=True)
    yield op._npi_cumsum(a, axis=-1, dtype=None), A.cumsum(-1)
    yield op._npi_dot(a, op._npi_transpose(a, axes=None)), A @ A.T
    yield op._npi_matmul(whole, divisors), WHOLE @ DIVISORS
    halves = given(WHOLE / 2, "float16")
    yield op._np_dot(halves, divisors), np.float16(WHOLE / 2 @ DIVISORS)
    yield op._np_prod(nothing, axis=1), np.ones(3, np.float32)
    yield op._npi_mean(nothing, axis=1), np.full(3, np.nan, np.float32)


def positions():
    yield op._npi_hstack(a, a, num_args=2), np.hstack([A, A])
    yield op._npi_hstack(b, b, num_args=2), np.hstack([B, B])
    yield op._npi_dstack(a, a, num_args=2), np.dstack([A, A])
    yield op._npi_dstack(b, b, num_args=2), np.dstack([B, B])
    inserted = op._npi_insert_slice(a, val=9, start=5, stop=0, step=-2, axis=1)
    yield inserted, np.insert(A, slice(5, 0, -2), 9, 1)
    yield op._npi_insert_scalar(a, val=9, int_ind=-1, axis=0), np.insert(A, -1, 9, 0)
    yield op._npi_triu(a, k=2), np.triu(A, 2)
    yield op._npi_tri(N=3, M=4, k=-1), np.tri(3, 4, -1, np.float32)
    yield op._npi_rollaxis(a, axis=0, start=2), A.T
    yield op._npi_flip(a, axis=-1), A[:, ::-1]
    yield op._npi_repeats(a, repeats="[2]", axis=None), A.repeat(2)
    yield op._npi_repeats(whole, repeats="[2,0,3]", axis=1), WHOLE.repeat([2, 0, 3], 1)
    padded = op._npi_pad(a, pad_width="[[1,0],[0,2]]", constant_values=5)
    yield padded, np.pad(A, [[1, 0], [0, 2]], constant_values=5)
    picks = np.int64([[2, -1, 0], [-7, 3, 6]])
    yield op._npi_advanced_indexing(a, given(picks[:1], "int64")), A[picks[:1]]
    yield op._npi_advanced_indexing_multiple(a, given(picks, "int64")), A[tuple(picks)]
    yield op._npi_advanced_indexing(b, whole), B.take(WHOLE, mode="wrap")
    yield op._npi_delete(a, int_ind=-2, axis=0), np.delete(A, -2, 0)
    for start, stop, step in [(1, 17, 3), (None, 4, -2), (2, -5, 1), (5, 2, 1)]:
        node = op._npi_delete(a, start=start, stop=stop, step=step)
        yield node, np.delete(A, slice(start, stop, step))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("rows", [elementwise, reductions, positions])
def test_agrees_with_numpy(rows, tmp_path):
    heads, expected = zip(*rows(), strict=True)
    model = save_checkpoint(tmp_path, *heads, numpy_shapes=True)
    [actual] = compile_and_run(
        model.symbol, [model.inputs], shapes=model.runtime_shapes, precision="highest"
    )
    named = dict(zip(actual, expected, strict=True))
    assert_outputs_match(actual, named, OPERATOR_TOLERANCE["highest"])
