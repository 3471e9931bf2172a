"""NumPy mode: operators that move elements, and those that create them."""

import math

from conformance.operators import draws
from conformance.operators.numpy_tensors import (
    EVERY_TYPE,
    NUMBERS,
    any_shape,
    some_axes,
    tensor,
)
from harness.graph import op
from harness.seeded import integers


def any_tensor(r, least_rank=0, most_rank=3):
    return tensor(r, any_shape(r, least_rank, most_rank), r.dtype(NUMBERS))


def full_tensor(r, least_rank=1, most_rank=3):
    return tensor(r, r.shape(least_rank, most_rank), r.dtype(NUMBERS))


@draws("_np_reshape", numpy=True)
def reshape(r, operator):
    x = any_tensor(r)
    shape = r.sample([*map(int, x.node.shape), 1], len(x.node.shape) + 1)
    if 0 not in shape:
        shape[r.randrange(len(shape))] = -1
    newshape = () if math.prod(x.node.shape) == 1 else r.pick(tuple(shape), -1)
    return operator(x, newshape=newshape, **r.some(order="C"))


@draws("_npx_reshape", numpy=True)
def reshape_with_codes(r, operator):
    steps = [
        ([r.size()], [-2]),
        ([1], [-3]),
        ([r.size(), r.size()], [-5]),
        ([6], [-6, *r.pick((2, 3), (-1, 2), (3, -1))]),
        ([4], [4]),
        ([r.size()], [-1]),
    ]
    chosen = r.sample(steps, r.randint(1, 3))
    # MXNet allows one -1 in all.
    chosen = [step for step in chosen[:-1] if -1 not in step[1]] + chosen[-1:]
    chosen += r.pick([], [(r.shape(0, 2), [-4])])
    shape = [extent for extents, _ in chosen for extent in extents]
    codes = [code for _, some in chosen for code in some]
    if r.flag():
        return operator(tensor(r, shape), newshape=tuple(codes))
    return operator(tensor(r, shape[::-1]), newshape=tuple(codes[::-1]), reverse=True)


@draws("_np_squeeze", numpy=True)
def squeeze(r, operator):
    shape = [r.pick(1, r.size(2)) for _ in range(r.randint(0, 4))]
    ones = [axis - r.pick(0, len(shape)) for axis, n in enumerate(shape) if n == 1]
    return operator(tensor(r, shape), **r.some(axis=tuple(ones[:2]) or None))


@draws("_np_transpose", numpy=True)
def transpose(r, operator):
    x = any_tensor(r, 0, 4)
    return operator(x, **r.some(axes=r.pick(some_axes(r, x, 4), None)))


@draws("_np_moveaxis", numpy=True)
def moveaxis(r, operator):
    x = any_tensor(r, 1, 4)
    source = some_axes(r, x, 1)
    return operator(x, source=source, destination=some_axes(r, x, 4)[: len(source)])


@draws("_npi_broadcast_to", numpy=True)
def broadcast_to(r, operator):
    x = tensor(r, [r.pick(1, r.size()) for _ in range(r.randint(0, 3))])
    kept = [r.randint(1, 3) if n == 1 else r.pick(int(n), -2) for n in x.node.shape]
    return operator(x, shape=(*r.pick((), (2,), (0,)), *kept))


def parts(r, shape, axis):
    """Up to three tensors that differ along `axis`."""
    dtype, shapes = r.dtype(NUMBERS), [list(shape) for _ in range(r.randint(1, 3))]
    for each in shapes:
        if axis < len(shape):
            each[axis] = r.size()
    return [tensor(r, each, dtype) for each in shapes]


@draws("_npi_concatenate", numpy=True)
def concatenate(r, operator):
    shape = any_shape(r, 1)
    attributes = r.some(axis=r.pick(None, r.randrange(-len(shape), len(shape))))
    inputs = parts(r, shape, attributes.get("axis") or 0)
    return operator(*inputs, num_args=len(inputs), **attributes)


@draws("_npi_stack", numpy=True)
def stack(r, operator):
    shape = any_shape(r)
    inputs = parts(r, shape, len(shape))
    axis = r.randint(-len(shape) - 1, len(shape))
    return operator(*inputs, num_args=len(inputs), **r.some(axis=axis))


@draws("_npi_vstack", numpy=True)
def vstack(r, operator):
    shape = r.shape(0, 3)
    inputs = parts(r, shape, 0 if len(shape) > 1 else 1)
    return operator(*inputs, num_args=len(inputs))


@draws("_npi_column_stack", numpy=True)
def column_stack(r, operator):
    inputs = parts(r, r.shape(0, 3), 1)
    return operator(*inputs, num_args=len(inputs))


@draws("_np_atleast_1d", "_np_atleast_2d", "_np_atleast_3d", numpy=True)
def at_least(r, operator):
    inputs = [tensor(r, any_shape(r, 0, 4)) for _ in range(r.randint(1, 2))]
    return operator(*inputs, num_args=len(inputs)).outputs(len(inputs))


def split(r, operator, shape, axis):
    shape = [*shape[:axis], 6, *shape[axis + 1 :]]
    if r.flag():
        count = r.pick(1, 2, 3)
        return operator(
            tensor(r, shape), indices=(), axis=axis, sections=count
        ).outputs(count)
    return operator(tensor(r, shape), indices=(0, 1, 4), axis=axis).outputs(3)


@draws("_npi_hsplit", numpy=True)
def hsplit(r, operator):
    shape = r.shape(1, 3)
    return split(r, operator, shape, min(1, len(shape) - 1))


@draws("_npi_dsplit", numpy=True)
def dsplit(r, operator):
    return split(r, operator, r.shape(3, 4), 2)


@draws("_npi_flip", numpy=True)
def flip(r, operator):
    x = any_tensor(r)
    axes = tuple(axis % len(x.node.shape) for axis in some_axes(r, x, 1))
    return operator(x, axis=r.pick(axes or None, None))


@draws("_npi_rot90", numpy=True)
def rot90(r, operator):
    x = any_tensor(r, 2, 4)
    return operator(x, axes=some_axes(r, x, 2)[:2], **r.some(k=r.randint(-5, 5)))


@draws("_np_roll", numpy=True)
def roll(r, operator):
    x = any_tensor(r, 1)
    axes = some_axes(r, x, 1)
    shifts = tuple(r.randint(-9, 9) for _ in axes)
    if r.flag():
        return operator(x, shift=shifts, axis=axes)
    return operator(x, shift=shifts[0], **r.some(axis=axes))


@draws("_npi_pad", numpy=True)
def pad(r, operator):
    def one(**attributes):
        x = full_tensor(r)
        widths = tuple((r.randint(0, 5), r.randint(0, 5)) for _ in x.node.shape)
        return operator(x, pad_width=widths if widths[1:] else widths[0], **attributes)

    mode = r.pick("edge", "reflect", "symmetric", "maximum", "minimum")
    return [
        one(**r.some(mode="constant", constant_value=2.5)),
        one(mode=mode, **r.some(reflect_type="even")),
    ]


def insertion(r, operator, positions, count, **attributes):
    """Inserts a number, or `count` slices, into an axis of 4 elements or more."""
    x = tensor(r, [r.size(4) for _ in range(r.randint(1, 3))], r.dtype(NUMBERS))
    attributes |= r.some(axis=r.axis(x))
    # MXNet fails or crashes on a number, unless it becomes a single element.
    if r.flag() and list(attributes) == ["int_ind"]:
        return operator(x, *positions, val=7, **attributes)
    shape = list(x.node.shape) if "axis" in attributes else [1]
    shape[attributes.get("axis", 0)] = count
    if "int_ind" in attributes:
        shape.insert(0, shape.pop(attributes.get("axis", 0)))
    return operator(x, tensor(r, shape, x.node.dtype), *positions, **attributes)


@draws("_npi_insert_scalar", numpy=True)
def insert_at_index(r, operator):
    return insertion(r, operator, [], r.size(1, 3), int_ind=r.randint(-4, 4))


@draws("_npi_insert_slice", numpy=True)
def insert_at_slice(r, operator):
    start, stop, step = r.pick((0, 4, 2), (3, 1, -1), (-3, -1, 1), (None, 2, 1))
    return insertion(r, operator, [], 2, start=start, stop=stop, step=step)


@draws("_npi_insert_tensor", numpy=True)
def insert_at_positions(r, operator):
    count = r.size(1, 4)
    return insertion(
        r, operator, [tensor(r, (count,), "int64", integers(-4, 5))], count
    )


@draws("_npi_tril", numpy=True)
def triangle(r, operator):
    return operator(any_tensor(r, 1, 4), **r.some(k=r.randint(-3, 3)))


@draws("_np_diag", "_np_diagflat", numpy=True)
def diag(r, operator):
    return operator(full_tensor(r, 1, 2), **r.some(k=r.randint(-3, 3)))


@draws("_np_diagonal", "_np_trace", numpy=True)
def diagonal(r, operator):
    shape = r.shape(2, 4)
    x = tensor(r, shape, r.dtype(["float32", "int32"]), integers(0, 9))
    axes = r.pick({}, dict(zip(("axis1", "axis2"), some_axes(r, x, 2), strict=False)))
    return operator(x, **axes, **r.some(offset=r.randint(-3, 3)))


@draws("_npi_diag_indices_from", numpy=True)
def diag_indices_from(r, operator):
    return operator(tensor(r, [r.size()] * r.randint(2, 3)))


@draws("_npi_full_like", numpy=True)
def full_like(r, operator):
    return operator(any_tensor(r), fill_value=2.5, **r.some(dtype=r.dtype(EVERY_TYPE)))


def created(r, operator, types=NUMBERS, **attributes):
    """A graph needs an input, so one is copied to a second output."""
    optional = r.some(dtype=r.dtype(types), ctx="cpu(0)")
    return [operator(**attributes, **optional), op._np_copy(r.data(1))]


def sizes(r, least_rank=0):
    return tuple(map(int, any_shape(r, least_rank)))


@draws("_npi_zeros", "_npi_ones", numpy=True)
def filled(r, operator):
    return created(r, operator, EVERY_TYPE, shape=sizes(r))


@draws("_npi_arange", numpy=True)
def arange(r, operator):
    limits = r.some(stop=r.randint(-3, 9), step=r.pick(2, -1, 1.5))
    types = ["float32", "float64", "int32", "int64"]
    return created(r, operator, types, start=r.randint(0, 5), **limits)


@draws("_npi_eye", numpy=True)
def eye(r, operator):
    attributes = r.some(M=r.pick(None, r.randint(0, 5)), k=r.randint(-3, 3))
    return created(r, operator, N=r.randint(0, 5), **attributes)


@draws("_npi_identity", numpy=True)
def identity(r, operator):
    return created(r, operator, EVERY_TYPE, shape=(r.randint(0, 5),) * 2)


@draws("_npi_indices", numpy=True)
def indices(r, operator):
    return created(r, operator, dimensions=sizes(r, 1))


@draws("_npi_logspace", numpy=True)
def logspace(r, operator):
    attributes = r.some(endpoint=r.flag(), base=r.pick(2, 0.5))
    return created(r, operator, start=-1, stop=1.5, num=r.randint(0, 6), **attributes)


@draws("_npi_hanning", "_npi_hamming", "_npi_blackman", numpy=True)
def window(r, operator):
    return created(r, operator, ["float32", "float64"], M=r.pick(0, 1, 5, 8, 12))
