"""Sorting, scattering, sequences and other operators that work with positions."""

from harness.graph import H, N, T, data, given, op
from harness.seeded import exactly, integers

X = data(N(3), T(5))
STEPS = data(T(4), N(3), 2)
LENGTHS = data(N(3), draw=exactly([4, 1, 2]))
PLACES = given([[2, 0, 1], [0, 3, 3]])
TABLE = data(3, 4, 2)
ROWS = given([2, 0], "int64")

CASES = {
    "sorting": [
        op.sort(X),
        op.sort(X, axis=None, is_ascend=False),
        op.argsort(X, axis=0, dtype="int32"),
        op.topk(X),
        op.topk(X, k=0, ret_typ="value"),
        op.topk(X, k=2, axis=0, ret_typ="mask"),
        *op.topk(X, k=3, ret_typ="both", is_ascend=True).outputs(2),
    ],
    "gathering": [
        op.gather_nd(TABLE, PLACES),
        op.gather_nd(TABLE, given([[-1, 1]], "int32")),
        op.take(TABLE, ROWS, axis=1, mode="raise"),
        op.batch_take(X, data(N(3), dtype="int32", draw=integers(-1, 7))),
        op._ravel_multi_index(PLACES, shape=(3, 4)),
        op._unravel_index(given([0, 7, 23]), shape=(-1, 4, 2)),
        op._contrib_index_array(X, axes=(-1, 0)),
    ],
    "scattering": [
        op.scatter_nd(data(3, 2), PLACES, shape=(3, 4, 2)),
        op._contrib_index_copy(TABLE, ROWS, data(2, 4, 2)),
        op._slice_assign(X, data(N(3), 2), begin=(None, 1), end=(None, 3)),
        op._slice_assign_scalar(X, begin=(2, 0), end=(None, 5), step=(-2, 3), scalar=7),
    ],
    "diagonals": [
        op.diag(X),
        op.diag(TABLE, k=-1, axis1=2, axis2=1),
        op.diag(data(H(2)), k=1),
        op._eye(N=2, M=3, k=1),
    ],
    "sequences": [
        op.SequenceLast(STEPS),
        op.SequenceLast(STEPS, axis=1),
        op.SequenceLast(STEPS, LENGTHS, use_sequence_length=True),
        op.SequenceReverse(STEPS),
        op.SequenceReverse(STEPS, LENGTHS, use_sequence_length=True),
    ],
    "splitting": [
        *op._split_v2(X, indices=(), sections=3).outputs(3),
        *op._split_v2(X, indices=(0, 2), axis=0).outputs(2),
    ],
}
