"""NumPy mode: reductions, running sums, differences and products."""

from conformance.operators import draws
from conformance.operators.numpy_tensors import (
    EVERY_TYPE,
    NUMBERS,
    any_shape,
    some_axes,
    tensor,
)
from harness.seeded import integers, uniform

WIDE = ["float32", "float64", "int32", "int64"]
WIDE_FLOATS = WIDE[:2]
# Sums of these do not cancel, so that a relative error means something.
POSITIVE = uniform(0.5, 3)


def reduced(r, x):
    return r.some(axis=r.pick(some_axes(r, x, 1) or None, None), keepdims=r.flag())


@draws("_np_sum", numpy=True)
def total(r, operator):
    x = tensor(r, any_shape(r, 1), r.dtype(EVERY_TYPE), POSITIVE)
    return [
        operator(x, **reduced(r, x), **r.some(dtype=r.dtype(WIDE))),
        operator(tensor(r, r.shape(0, 3)), axis=(), initial=None),
    ]


@draws("_npi_mean", numpy=True)
def mean(r, operator):
    x = tensor(r, r.shape(0, 3), r.dtype(EVERY_TYPE), POSITIVE)
    return operator(x, **reduced(r, x), **r.some(dtype=r.dtype(WIDE)))


@draws("_np_prod", numpy=True)
def product(r, operator):
    shape = tuple(r.size(1, 3) for _ in range(r.randint(0, 2)))
    x = tensor(r, shape, r.dtype([*WIDE, "float16"]), POSITIVE)
    return operator(x, **reduced(r, x), **r.some(dtype=r.dtype(WIDE)))


@draws("_np_max", "_np_min", numpy=True)
def extreme(r, operator):
    x = tensor(r, r.shape(0, 4), r.dtype(NUMBERS))
    return operator(x, **reduced(r, x))


@draws("_np_all", "_np_any", numpy=True)
def truth(r, operator):
    x = tensor(r, dtype=r.dtype(EVERY_TYPE), draw=integers(0, 2))
    return operator(x, **reduced(r, x))


@draws("_npi_std", "_npi_var", numpy=True)
def spread(r, operator):
    shape = tuple(r.size(2) for _ in range(r.randint(1, 3)))
    x = tensor(r, shape, r.dtype(WIDE))
    return operator(x, **reduced(r, x), **r.some(ddof=1, dtype=r.dtype(WIDE_FLOATS)))


@draws("_npi_average", numpy=True)
def average(r, operator):
    x = tensor(r, r.shape(1, 3), r.dtype(WIDE), POSITIVE)
    axis, form = r.axis(x), r.pick("plain", "vector", "whole")
    attributes = r.some(returned=True)
    if form == "plain":
        result = operator(x, weighted=False, **r.some(axis=axis), **attributes)
    else:
        shape = (x.node.shape[axis],) if form == "vector" else x.node.shape
        attributes |= {"axis": axis} if form == "vector" else r.some(axis=axis)
        result = operator(
            x, tensor(r, shape, x.node.dtype, uniform(1, 4)), **attributes
        )
    return result.outputs(1 + ("returned" in attributes))


@draws("_npi_argmax", "_npi_argmin", numpy=True)
def position_of_extreme(r, operator):
    x = tensor(r, r.shape(0, 3), r.dtype(NUMBERS))
    axis = r.axis(x) if x.node.shape else None
    return operator(x, **r.some(axis=axis, keepdims=r.flag()))


@draws("_npi_percentile", numpy=True)
def percentile(r, operator):
    x = tensor(r, r.shape(1, 3), r.dtype(WIDE), uniform(1, 50))
    method = r.pick("linear", "lower", "higher", "midpoint", "nearest")
    attributes = reduced(r, x) | r.some(interpolation=method)
    if r.flag():
        return operator(x, q_scalar=r.pick(0, 30, 50, 87.5, 100), **attributes)
    return operator(x, tensor(r, r.shape(0, 1), draw=uniform(0, 100)), **attributes)


@draws("_np_cumsum", numpy=True)
def running_sum(r, operator):
    x = tensor(r, any_shape(r, 1), r.dtype([*WIDE, "bool", "int8"]), POSITIVE)
    axis = r.randrange(len(x.node.shape))
    return operator(x, **r.some(axis=axis, dtype=r.dtype(WIDE)))


@draws("_npi_diff", numpy=True)
def differences(r, operator):
    x = tensor(r, r.shape(1, 3), r.dtype(WIDE))
    return operator(x, **r.some(n=r.randint(0, 3), axis=r.axis(x)))


@draws("_npi_ediff1d", numpy=True)
def flat_differences(r, operator):
    inputs, attributes = [tensor(r, r.shape(1, 2), r.dtype(WIDE))], {}
    for side in ("begin", "end"):
        if r.flag():
            inputs.append(tensor(r, r.shape(1, 2), inputs[0].node.dtype))
            attributes[f"to_{side}_arr_given"] = True
        elif r.flag():
            attributes[f"to_{side}_scalar"] = 3
    return operator(*inputs, **attributes)


def factors(r, *shapes, types=WIDE_FLOATS):
    dtype = r.dtype(types)
    return [tensor(r, shape, dtype, POSITIVE) for shape in shapes]


@draws("_np_dot", numpy=True)
def dot(r, operator):
    left, right = r.shape(0, 3), list(r.shape(0, 3))
    if left and right:
        right[max(len(right) - 2, 0)] = left[-1]
    return operator(*factors(r, left, right))


@draws("_npi_matmul", numpy=True)
def matmul(r, operator):
    batch, depth = r.shape(0, 2), r.size()

    def shape(matrix):
        kept = batch[r.pick(0, 0, 1) :]
        stacked = (*(r.pick(extent, extent, 1) for extent in kept), *matrix)
        return r.pick(stacked, stacked, stacked, (depth,))

    shapes = shape((r.size(), depth)), shape((depth, r.size()))
    return operator(*factors(r, *shapes))


@draws("_npi_tensordot", numpy=True)
def tensordot(r, operator):
    left = r.shape(1, 3)
    summed = r.sample(range(len(left)), r.randint(0, len(left)))
    right = [r.size() for _ in range(len(summed) + r.randint(not summed, 1))]
    paired = r.sample(range(len(right)), len(summed))
    for source, target in zip(summed, paired, strict=True):
        right[target] = left[source]
    return operator(
        *factors(r, left, right),
        a_axes_summed=tuple(axis - r.pick(0, len(left)) for axis in summed),
        b_axes_summed=tuple(paired),
    )


@draws("_npi_tensordot_int_axes", numpy=True)
def tensordot_of_ends(r, operator):
    shared = r.shape(0, 2)
    shapes = r.shape(0, 2) + shared, shared + r.shape(0, 2)
    return operator(*factors(r, *shapes), axes=len(shared))


SUBSCRIPTS = [
    "ij,jk", "bij,bjk->bik", "bnqd,bnkd->bnqk", "ii", "ii->i", "ji", "ij->", "i,i",
    "i,j->ji", "ij,ij->i", "...ij,...jk->...ik", "i...->...", "ij,jk,kl->il",
    "iji,j->i", "...i,i", "bi, ioj, bj -> bo", "ij,k->i", "Ba,aA",
]  # fmt: skip


@draws("_npi_einsum", numpy=True)
def einsum(r, operator):
    def one(subscripts):
        sizes = {letter: (r.size(),) for letter in sorted(set(subscripts))}
        sizes["."] = r.shape(1, 2)
        terms = subscripts.replace(" ", "").replace("...", ".").partition("->")[0]
        shapes = [sum(map(sizes.get, term), ()) for term in terms.split(",")]
        return operator(
            *factors(r, *shapes, types=WIDE),
            subscripts=subscripts,
            num_args=len(shapes),
            **r.some(optimize=0),
        )

    return [one(subscripts) for subscripts in r.sample(SUBSCRIPTS, 4)]
