"""Products, solutions and decompositions of matrices."""

import math

from conformance.operators import draws
from harness.graph import op
from harness.matrices import needing_pivots, regular
from harness.seeded import STANDARD, uniform

REALS = ["float32", "float64"]


def factor(r):
    return r.pick(-1.5, 0, 0.3, 2)


def squares(r, draw=regular, least=1):
    """No draw is symmetric, so it shows which triangle is read."""
    size = r.size(least, 9)
    return r.data(*r.shape(0, 2), size, size, dtype=r.dtype(REALS), draw=draw)


def wide_matrices(r):
    rows = r.size(1, 5)
    return r.data(*r.shape(0, 2), rows, r.size(rows, 8), dtype=r.dtype(REALS))


def draw_product(r, with_addend):
    batch, (rows, inner, columns) = r.shape(0, 2), r.shape(3, 3)
    axis = r.randint(0, len(batch)) - r.pick(0, len(batch) + 2)
    attributes = r.some(
        transpose_a=r.flag(), transpose_b=r.flag(), alpha=factor(r), axis=axis
    )
    at, dtype = attributes.get("axis", -2) % (len(batch) + 2), r.dtype(REALS)

    def matrices(sizes, flag=None):
        first, second = sizes[::-1] if attributes.get(flag) else sizes
        return r.data(*batch[:at], first, *batch[at:], second, dtype=dtype)

    inputs = [
        matrices((rows, inner), "transpose_a"),
        matrices((inner, columns), "transpose_b"),
    ]
    return inputs + [matrices((rows, columns))] * with_addend, attributes


@draws("_linalg_gemm")
def gemm(r, operator):
    inputs, attributes = draw_product(r, with_addend=True)
    return operator(*inputs, **attributes, **r.some(beta=factor(r)))


@draws("_linalg_gemm2")
def gemm2(r, operator):
    inputs, attributes = draw_product(r, with_addend=False)
    return operator(*inputs, **attributes)


@draws("_linalg_syrk")
def syrk(r, operator):
    a = r.data(*r.shape(2, 4), dtype=r.dtype(REALS))
    return operator(a, **r.some(transpose=r.flag(), alpha=factor(r)))


@draws("_linalg_trmm", "_linalg_trsm")
def triangular(r, operator):
    a = squares(r)
    *batch, size, _ = a.node.shape
    attributes = r.some(
        transpose=r.flag(), rightside=r.flag(), lower=r.flag(), alpha=factor(r)
    )
    sizes = (r.size(), size) if attributes.get("rightside") else (size, r.size())
    return operator(a, r.data(*batch, *sizes, dtype=a.node.dtype), **attributes)


@draws("_linalg_potrf", "_linalg_potri")
@draws("_npi_cholesky", numpy=True)
def cholesky(r, operator):
    return operator(squares(r), **r.some(lower=r.flag()))


@draws("_linalg_sumlogdiag")
def sumlogdiag(r, operator):
    return operator(squares(r))


@draws("_linalg_inverse", "_linalg_det")
@draws("_linalg_det/numpy", numpy=True)
def of_any_square(r, operator):
    return operator(squares(r, needing_pivots))


@draws("_linalg_slogdet", "_linalg_syevd")
@draws("_linalg_slogdet/numpy", numpy=True)
def pair_from_square(r, operator):
    return operator(squares(r, STANDARD)).outputs(2)


@draws("_linalg_gelqf")
def gelqf(r, operator):
    return operator(wide_matrices(r)).outputs(2)


@draws("_npi_svd", numpy=True)
def svd(r, operator):
    return operator(wide_matrices(r)).outputs(3)


@draws("_linalg_extractdiag")
def extractdiag(r, operator):
    return operator(squares(r, STANDARD, 3), **r.some(offset=r.randint(-2, 2)))


@draws("_linalg_makediag")
def makediag(r, operator):
    x = r.data(*r.shape(1, 3), dtype=r.dtype(REALS))
    return operator(x, **r.some(offset=r.randint(-2, 2)))


@draws("_linalg_extracttrian")
def extracttrian(r, operator):
    attributes = r.some(offset=r.randint(-2, 2), lower=r.flag())
    return operator(squares(r, STANDARD, 3), **attributes)


@draws("_linalg_maketrian")
def maketrian(r, operator):
    x = r.data(*r.shape(0, 2), r.pick(1, 3, 6, 10, 21), dtype=r.dtype(REALS))
    return operator(x, **r.some(offset=r.randint(-2, 2), lower=r.flag()))


@draws("khatri_rao")
def khatri_rao(r, operator):
    columns, dtype, count = r.size(), r.dtype(REALS), r.randint(1, 3)
    factors = [r.data(r.size(), columns, dtype=dtype) for _ in range(count)]
    return operator(*factors, num_args=count)


@draws("_npi_solve", numpy=True)
def solve(r, operator):
    a = squares(r, needing_pivots)
    sides = r.data(*a.node.shape[:-1], *r.shape(0, 1), dtype=r.dtype([*REALS, "int32"]))
    return operator(a, sides)


@draws("_npi_eigvalsh", numpy=True)
def eigvalsh(r, operator):
    return operator(squares(r, STANDARD), **r.some(UPLO=r.pick("L", "U")))


@draws("_npi_eigh", numpy=True)
def eigh(r, operator):
    """The signs of the vectors are arbitrary."""
    values, vectors = eigvalsh(r, operator).outputs(2)
    return [values, op.abs(vectors)]


@draws("_npi_pinv_scalar_rcond", numpy=True)
def pinv_with_number(r, operator):
    a = r.data(*r.shape(2, 4), dtype=r.dtype(REALS))
    return operator(a, **r.some(rcond=r.uniform(0, 0.7), hermitian=False))


@draws("_npi_pinv", numpy=True)
def pinv(r, operator):
    a = r.data(*r.shape(3, 4), dtype=r.dtype(REALS))
    batch = a.node.shape[:-2]
    shape = r.pick(batch, batch[-1:], (1,))
    rcond = r.data(*shape, dtype=a.node.dtype, draw=uniform(0, 0.7))
    return operator(a, rcond, **r.some(hermitian=False))


def folded_shapes(r, count):
    """Two shapes of one size, the first with `count` axes."""
    rows = [r.size(1, 3) for _ in range(count)]
    return rows, r.pick(rows[::-1], [math.prod(rows)])


@draws("_npi_tensorinv", numpy=True)
def tensorinv(r, operator):
    attributes = r.some(ind=r.randint(1, 3))
    rows, columns = folded_shapes(r, attributes.get("ind", 2))
    return operator(r.data(*rows, *columns, dtype=r.dtype(REALS)), **attributes)


@draws("_npi_tensorsolve", numpy=True)
def tensorsolve(r, operator):
    rows, columns = folded_shapes(r, r.randint(1, 2))
    shape, attributes = rows + columns, r.some(a_axes=r.pick(None, (0,), (1, 0)))
    moved = attributes.get("a_axes") or ()
    for axis in sorted(moved):
        shape.insert(axis, (rows + columns)[moved.index(axis) - len(moved)])
    a = r.data(*shape[: len(rows + columns)], dtype=r.dtype(REALS))
    return operator(a, r.data(*rows, dtype=r.dtype(REALS)), **attributes)


@draws("_npi_norm/vector", numpy=True)
def vector_norm(r, operator):
    x = r.data(*r.shape(1, 3), dtype=r.dtype(REALS))
    if r.random() < 0.25:
        return operator(x, keepdims=r.flag(), flag=-2, **r.some(axis=None, ord=2))
    attributes = r.some(ord=r.pick(-2, -1, 0, 0.5, 1, 2, 3), flag=r.pick(-1, 1))
    return operator(x, axis=(r.axis(x),), keepdims=r.flag(), **attributes)


@draws("_npi_norm/matrix", numpy=True)
def matrix_norm(r, operator):
    shape = list(r.shape(2, 4))
    rank = len(shape)
    axes = r.sample(range(rank), 2)
    attributes = r.some(axis=tuple(axis - r.pick(0, rank) for axis in axes))
    order, flag = r.pick(
        (2, 0), (-2, 0), (2, 1), (2, 2), (1, -1), (-1, -1), ("inf", -1)
    )
    if order in (2, -2) and flag != 1:
        # MXNet has singular values only for wide matrices.
        rows, columns = axes if attributes else (-2, -1)
        shape[rows], shape[columns] = sorted([shape[rows], shape[columns]])
    x = r.data(*shape, dtype=r.dtype(REALS))
    return operator(x, ord=order, flag=flag, keepdims=r.flag(), **attributes)
