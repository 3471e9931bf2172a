"""Operators that move elements about without looking at them."""

from conformance.operators import FLOATS, draws
from conformance.operators.tensors import (
    NUMBERS,
    any_tensor,
    like,
    some_axes,
    tensor,
    with_extent,
)

ALL_TYPES = [*NUMBERS, "bool"]


@draws("Reshape")
def reshape(r, operator):
    """Builds the input's shape along with the codes that consume it."""
    groups = [
        ([0], [r.size()]),
        ([-3], [r.size(), r.size()]),
        ([-4, *r.pick((2, 3), (-1, 3), (2, -1))], [6]),
        r.pick(([-1], [r.size()]), ([5], [5])),
    ]
    groups = r.sample(groups, r.randint(1, 3))
    # MXNet misplaces a -1 that follows -4.
    groups.sort(key=lambda group: group[0][0] == -4)
    groups += r.pick([], [([-2], r.shape(0, 2))])
    codes = [code for group in groups for code in group[0]]
    shape = [size for group in groups for size in group[1]]
    attributes = r.some(reverse=r.flag())
    order = -1 if attributes.get("reverse") else 1
    x = tensor(r, shape[::order], r.dtype(ALL_TYPES))
    return operator(x, shape=tuple(codes[::order]), **attributes)


@draws("Reshape/target_shape")
def old_reshape(r, operator):
    attributes = r.some(keep_highest=r.flag())
    first = 99 if attributes.get("keep_highest") else 2
    x = r.data(r.size(), 6, r.size())
    return operator(x, target_shape=(first, 0, 3), **attributes)


@draws("reshape_like")
def reshape_like(r, operator):
    size = r.size()
    if r.flag():
        return operator(r.data(size, 6), r.data(2, size, 3))
    x, model = tensor(r, (size, 6, r.size()), r.dtype(NUMBERS)), r.data(r.size(), 3, 2)
    return operator(
        x,
        model,
        lhs_begin=r.pick(1, -2),
        lhs_end=r.pick(2, -1),
        rhs_begin=r.pick(1, -2),
        **r.some(rhs_end=r.pick(3, None)),
    )


@draws("Flatten", "shape_array", "size_array")
def without_attributes(r, operator):
    return operator(any_tensor(r))


@draws("expand_dims")
def expand_dims(r, operator):
    x = any_tensor(r, types=ALL_TYPES)
    rank = len(x.node.shape) + 1
    return operator(x, axis=r.randrange(-rank, rank))


@draws("squeeze")
def squeeze(r, operator):
    shape = list(r.shape(1, 4))
    axes = some_axes(r, len(shape))
    for axis in axes:
        shape[axis] = 1
    return operator(tensor(r, shape, r.dtype(NUMBERS)), **r.some(axis=axes))


@draws("transpose")
def transpose(r, operator):
    x = any_tensor(r, 1, 5)
    rank = len(x.node.shape)
    return operator(x, **r.some(axes=tuple(r.sample(range(rank), rank))))


@draws("SwapAxis")
def swap_axes(r, operator):
    x = any_tensor(r)
    return operator(x, **r.some(dim1=r.axis(x), dim2=r.axis(x)))


@draws("depth_to_space")
def depth_to_space(r, operator):
    block = r.randint(1, 3)
    shape = (r.size(), block * block * r.randint(1, 3), r.size(), r.size())
    return operator(tensor(r, shape, r.dtype(NUMBERS)), block_size=block)


@draws("space_to_depth")
def space_to_depth(r, operator):
    shape = (r.size(), r.size(), r.size(6, 6), r.size(12, 12))
    return operator(tensor(r, shape, r.dtype(NUMBERS)), block_size=r.randint(1, 3))


def slice_attributes(r, shape):
    """Bounds that leave something of each of the first axes, and the slice's shape."""
    has_steps, slices, sizes = r.flag(), [], list(shape)
    for axis, size in enumerate(shape[: r.randint(1, len(shape))]):
        low = r.randrange(size)
        high = r.randrange(low, size)
        step = r.pick(None, 1, 2, -1, -3) if has_steps else None
        begin, end = (high, low - 1) if (step or 1) < 0 else (low, high + 1)
        begin = r.pick(begin, begin - size, None)
        end = r.pick(end, end - size, None) if 0 <= end < size else None
        slices.append((begin, end, step))
        sizes[axis] = len(range(size)[begin:end:step])
    begins, ends, steps = zip(*slices, strict=True)
    attributes = {"begin": begins, "end": ends} | ({"step": steps} if has_steps else {})
    return attributes, sizes


@draws("slice")
def slice_(r, operator):
    x = any_tensor(r, types=ALL_TYPES)
    return operator(x, **slice_attributes(r, x.node.shape)[0])


@draws("_slice_assign")
def slice_assign(r, operator):
    x = any_tensor(r)
    attributes, sizes = slice_attributes(r, x.node.shape)
    return operator(x, like(r, x, sizes), **attributes)


@draws("_slice_assign_scalar")
def slice_assign_scalar(r, operator):
    x = any_tensor(r)
    return operator(x, **slice_attributes(r, x.node.shape)[0], **r.some(scalar=2.5))


@draws("slice_axis")
def slice_axis(r, operator):
    x = any_tensor(r)
    axis = r.axis(x)
    size = x.node.shape[axis]
    begin = r.randrange(size)
    end = r.randint(begin + 1, size)
    end = r.pick(end, (end - size) or None, None)
    return operator(x, axis=axis, begin=r.pick(begin, begin - size), end=end)


@draws("slice_like")
def slice_like(r, operator):
    x = any_tensor(r)
    model = like(r, x, [r.size(1, size) for size in x.node.shape])
    return operator(x, model, **r.some(axes=some_axes(r, len(x.node.shape))))


@draws("Crop")
def crop(r, operator):
    x = r.data(r.size(), r.size(), r.size(7, 9), r.size(7, 9))
    attributes = r.some(offset=(r.randint(0, 2), r.randint(0, 2)), center_crop=r.flag())
    if r.flag():
        return operator(x, num_args=1, h_w=(r.randint(1, 5), 4), **attributes)
    return operator(
        x, r.data(1, 2, r.size(1, 5), r.size(1, 5)), num_args=2, **attributes
    )


@draws("reverse")
def reverse(r, operator):
    x = any_tensor(r)
    rank = len(x.node.shape)
    return operator(x, axis=tuple(axis % rank for axis in some_axes(r, rank)))


@draws("Pad")
def pad(r, operator):
    sizes = [r.size(4, 7) for _ in range(r.randint(2, 3))]
    x = r.data(r.size(), r.size(), *sizes, dtype=r.dtype(FLOATS))
    return operator(
        x,
        mode=r.pick("constant", "edge", "reflect"),
        pad_width=(0, 0, 0, 0, *(r.randint(0, 3) for _ in 2 * sizes)),
        **r.some(constant_value=-1.5),
    )


def axis_attribute(r, name, rank):
    """An axis whose default is 1."""
    attributes = r.some(**{name: r.randrange(-rank, rank)})
    return attributes, attributes.get(name, 1)


@draws("SliceChannel")
def slice_channel(r, operator):
    shape, count = r.shape(2, 4), r.randint(1, 4)
    attributes, axis = axis_attribute(r, "axis", len(shape))
    attributes |= r.some(squeeze_axis=r.flag())
    size = count * (1 if attributes.get("squeeze_axis") else r.randint(1, 3))
    x = tensor(r, with_extent(shape, axis, r.size(size, size)), r.dtype(NUMBERS))
    return operator(x, num_outputs=count, **attributes).outputs(count)


@draws("_split_v2")
def split_v2(r, operator):
    shape, count = r.shape(2, 4), r.randint(1, 4)
    attributes, axis = axis_attribute(r, "axis", len(shape))
    attributes |= r.some(squeeze_axis=r.flag())
    size = r.size(count, count if attributes.get("squeeze_axis") else 9)
    starts = (0, *sorted(r.sample(range(1, size), count - 1)))
    attributes |= r.pick({"indices": starts}, {"indices": (), "sections": count})
    x = tensor(r, with_extent(shape, axis, size), r.dtype(NUMBERS))
    return operator(x, **attributes).outputs(count)


@draws("Concat", "_rnn_param_concat")
def concat(r, operator):
    x, count = any_tensor(r, 2, 4), r.randint(1, 4)
    attributes, axis = axis_attribute(r, "dim", len(x.node.shape))
    shapes = [with_extent(x.node.shape, axis, r.size()) for _ in range(count)]
    return operator(*(like(r, x, s) for s in shapes), num_args=count, **attributes)


@draws("stack")
def stack(r, operator):
    x, count = any_tensor(r), r.randint(1, 4)
    rank = len(x.node.shape) + 1
    attributes = r.some(axis=r.randrange(-rank, rank))
    return operator(*(like(r, x) for _ in range(count)), num_args=count, **attributes)


def with_some_ones(r):
    """An input, and the axes in which it has extent 1."""
    shape = list(r.shape(1, 4))
    axes = tuple(axis % len(shape) for axis in some_axes(r, len(shape)))
    for axis in axes:
        shape[axis] = 1
    return tensor(r, shape, r.dtype(NUMBERS)), axes


@draws("broadcast_to")
def broadcast_to(r, operator):
    x, axes = with_some_ones(r)
    shape = [
        r.randint(1, 4) if axis in axes else r.pick(0, int(size))
        for axis, size in enumerate(x.node.shape)
    ]
    return operator(x, shape=tuple(shape))


@draws("broadcast_axis")
def broadcast_axis(r, operator):
    x, axes = with_some_ones(r)
    return operator(x, axis=axes, size=tuple(r.randint(1, 4) for _ in axes))


@draws("broadcast_like")
def broadcast_like(r, operator):
    x, axes = with_some_ones(r)
    if r.flag():
        shape = [r.size() if i in axes else n for i, n in enumerate(x.node.shape)]
        return operator(x, like(r, x, shape))
    model = like(r, x, r.shape(4, 4))
    sources = some_axes(r, 4, least=4)[: len(axes)]
    return operator(x, model, lhs_axes=axes, rhs_axes=sources)


@draws("tile")
def tile(r, operator):
    reps = tuple(r.randint(1, 3) for _ in range(r.randint(0, 2)))
    return operator(any_tensor(r, 1, 2), reps=reps)


@draws("repeat")
def repeat(r, operator):
    x = any_tensor(r)
    attributes = r.some(axis=r.pick(r.axis(x), r.axis(x), None))
    return operator(x, repeats=r.randint(1, 3), **attributes)


@draws("diag")
def diag(r, operator):
    shape = [r.size(3, 6) for _ in range(r.randint(1, 4))]
    attributes = r.some(k=r.randint(-2, 2))
    if len(shape) > 1 and r.flag():
        attributes["axis1"], attributes["axis2"] = some_axes(r, len(shape), 2)[:2]
    return operator(tensor(r, shape, r.dtype(NUMBERS)), **attributes)
