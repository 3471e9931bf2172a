"""The operators of NumPy mode. This family's files have NumPy's shapes."""

import numpy as np

from harness.graph import N, T, data, given, op
from harness.seeded import integers, uniform

X = data(N(3), 5, draw=uniform(0.5, 3))
ROW = data(5)
CUBE = data(N(3), T(4), 6)
WHOLE = data(N(3), 5, dtype="int32", draw=integers(-9, 10))
BYTES = data(5, dtype="uint8", draw=integers(1, 200))
ODD = given([np.nan, np.inf, -np.inf, 0.5, 1.5, -2.5])
MASK = op._npi_greater_scalar(X, scalar=1.5, is_int=False)
SCALAR = op._np_sum(X)
EMPTY = op._npi_zeros(shape=(0, 5))


def each(names, *inputs, **attributes):
    return [
        getattr(op, f"_npi_{name}")(*inputs, **attributes) for name in names.split()
    ]


def einsum(subscripts, *inputs):
    return op._npi_einsum(*inputs, subscripts=subscripts, num_args=len(inputs))


CASES = {
    "unary": [
        *each("sqrt log2 tanh sin reciprocal", X),
        *each("isnan isinf isfinite logical_not rint around", ODD),
        op._npi_nan_to_num(ODD, posinf=9, neginf=-9),
        op._npi_bitwise_not(WHOLE),
        op._npx_relu(ROW),
    ],
    "binary": [
        *each("add power copysign arctan2 ldexp less_equal", X, ROW),
        *each("lcm bitwise_xor mod", WHOLE, op._npi_add_scalar(WHOLE, scalar=3)),
        *each("rsubtract_scalar rtrue_divide_scalar rpower_scalar", X, scalar=2),
        op._npi_polyval(ROW, X),
        op._npi_where(MASK, X, ROW),
        op._npi_where_lscalar(MASK, ROW, scalar=-7),
    ],
    "promotion": [
        op._npi_add(WHOLE, BYTES),
        op._npi_multiply(MASK, ROW),
        op._npi_true_divide(BYTES, BYTES),
        op._npi_true_divide(WHOLE, ROW),
        op._npi_multiply_scalar(WHOLE, scalar=0.5, is_int=False),
        op._npi_add_scalar(MASK, scalar=2),
        op._np_sum(MASK),
        op._npi_mean(WHOLE, axis=0),
    ],
    "scalars_and_empty_tensors": [
        SCALAR,
        op._npi_subtract(X, SCALAR),
        op._np_dot(SCALAR, ROW),
        op._npi_stack(SCALAR, SCALAR, num_args=2),
        op._npi_add(EMPTY, ROW),
        op._np_sum(EMPTY, axis=0),
        op._npi_concatenate(EMPTY, X, num_args=2),
    ],
    "reductions": [
        *each("mean std argmax", CUBE, axis=1),
        op._npi_var(CUBE, axis=(0, -1), ddof=1, keepdims=True),
        op._np_max(CUBE, axis=-1),
        op._np_any(MASK, axis=0),
        op._npi_argmin(X),
        *op._npi_average(X, op._npi_square(ROW), axis=1, returned=True).outputs(2),
        op._npi_percentile(CUBE, q_scalar=30, axis=1),
        op._np_cumsum(X, axis=0),
        op._npi_diff(X, n=2),
    ],
    "products": [
        op._np_dot(X, ROW),
        op._npi_matmul(data(2, 1, 2, T(4)), CUBE),
        op._npi_tensordot(X, CUBE, a_axes_summed=(0,), b_axes_summed=(0,)),
        einsum("bqd,bkd->bqk", CUBE, CUBE),
        einsum("ii,...i", data(5, 5), X),
    ],
    "shapes": [
        op._npx_reshape(CUBE, newshape=(-5, -6, 2, -1)),
        op._npx_reshape(CUBE, newshape=(-1, -2), reverse=True),
        op._np_moveaxis(CUBE, source=(0, 1), destination=(-1, 0)),
        op._npi_broadcast_to(X, shape=(2, -2, 5)),
        op._npi_concatenate(data(N(3), 2), data(4), axis=None, num_args=2),
        op._npi_vstack(X, ROW, num_args=2),
        *op._npi_dsplit(CUBE, indices=(0, 4), axis=2).outputs(2),
    ],
    "positions": [
        op._npi_pad(X, pad_width=((1, 4), (2, 0)), mode="reflect"),
        op._np_roll(X, shift=(1, -2), axis=(0, 1)),
        op._npi_rot90(X, axes=(0, 1)),
        op._npi_insert_scalar(X, data(5), int_ind=-1, axis=0),
        op._npi_tril(X, k=1),
        op._np_diag(ROW, k=-1),
        op._np_trace(CUBE),
    ],
    "creation": [
        op._npi_full_like(X, fill_value=3, dtype="int8"),
        op._npi_arange(start=1, stop=7, step=2),
        op._npi_eye(N=2, M=3, k=1),
        op._npi_indices(dimensions=(2, 3)),
        op._npi_logspace(start=0, stop=2, num=3),
        op._npi_blackman(M=6),
    ],
}
