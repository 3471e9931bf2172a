"""Looking elements up by their position, putting them there, and sorting."""

import math

import numpy as np

from conformance.operators import FLOATS, Equivalent, draws
from conformance.operators.tensors import (
    NUMBERS,
    any_tensor,
    distinct,
    in_each_float,
    like,
    parameter,
    positions,
    some_axes,
    tensor,
)
from harness.graph import given, op
from harness.seeded import uniform


@draws("pick")
def pick(r, operator):
    x = any_tensor(r, 2, 4)
    attributes = r.some(axis=r.axis(x), keepdims=r.flag(), mode=r.pick("clip", "wrap"))
    rest = list(x.node.shape)
    del rest[attributes.get("axis", -1)]
    return operator(x, r.data(*rest, draw=uniform(-9, 9)), **attributes)


@draws("take")
def take(r, operator):
    x = any_tensor(r, 1, 3)
    attributes = r.some(axis=r.axis(x), mode=r.pick("clip", "wrap", "raise"))
    size = x.node.shape[attributes.get("axis", 0)]
    bounds = (0, size) if attributes.get("mode") == "raise" else (-9, 9)
    return operator(x, positions(r, r.shape(1, 2), *bounds), **attributes)


@draws("batch_take")
def batch_take(r, operator):
    x = any_tensor(r, 2, 2)
    return operator(x, positions(r, x.node.shape[:-1], -2, 9, ["int32"]))


@draws(*in_each_float("Embedding"))
def embedding(r, operator):
    rows, width = r.randint(1, 9), r.randint(1, 20)
    attributes = r.some(sparse_grad=True)
    if r.variant != "float32" or r.flag():
        attributes["dtype"] = r.variant
    indices = positions(r, r.shape(1, 3), -2, 12, ["float32", "int32", "int64"])
    table = parameter(r, rows, width)
    return operator(indices, table, input_dim=rows, output_dim=width, **attributes)


@draws("_contrib_SparseEmbedding")
def sparse_embedding(r, operator):
    """MXNet wants a sparse table for it."""
    inputs = positions(r, r.shape(1, 3), 0, 5, ["float32"]), parameter(r, 5, 3)
    sizes = {"input_dim": 5, "output_dim": 3}
    return Equivalent(operator(*inputs, **sizes), op.Embedding(*inputs, **sizes))


@draws("one_hot")
def one_hot(r, operator):
    attributes = r.some(on_value=2.5, off_value=1, dtype=r.dtype(NUMBERS))
    indices = positions(r, r.shape(1, 3), -2, 7)
    return operator(indices, depth=r.randint(1, 5), **attributes)


@draws("gather_nd")
def gather_nd(r, operator):
    x = any_tensor(r)
    count = r.randint(1, len(x.node.shape))
    least = min(x.node.shape[:count])
    return operator(x, positions(r, (count, *r.shape(1, 2)), -least, least))


def distinct_places(r, shape):
    """Indices of different places in a tensor, and the shape of what lies there."""
    indexed = shape[: r.randint(1, len(shape))]
    size = math.prod(indexed)
    chosen = r.sample(range(size), r.randint(1, min(size, 6)))
    indices = given(np.unravel_index(chosen, indexed), r.pick("float32", "int32"))
    return indices, (len(chosen), *shape[len(indexed) :])


@draws("scatter_nd")
def scatter_nd(r, operator):
    shape = tuple(map(int, r.shape(1, 4)))
    indices, updates = distinct_places(r, shape)
    return operator(tensor(r, updates, r.dtype(NUMBERS)), indices, shape=shape)


@draws("_scatter_set_nd")
def scatter_set_nd(r, operator):
    """MXNet relies on writing into its first input, which a graph need not allow."""
    x = any_tensor(r, types=FLOATS)
    shape = tuple(map(int, x.node.shape))
    indices, sizes = distinct_places(r, shape)
    updates = like(r, x, sizes)
    scattered = op.scatter_nd(updates, indices, shape=shape)
    reference = op.where(scattered, scattered, x)
    return Equivalent(operator(x, updates, indices, shape=shape), reference)


def distinct_rows(r, x, dtype):
    size = x.node.shape[0]
    return given(r.sample(range(size), r.randint(1, size)), dtype)


@draws("_contrib_index_copy")
def index_copy(r, operator):
    x = any_tensor(r)
    rows = distinct_rows(r, x, r.pick("float32", "int32", "int64"))
    return operator(x, rows, like(r, x, rows.node.shape + x.node.shape[1:]))


@draws("_sparse_retain")
def sparse_retain(r, operator):
    """MXNet has it only for sparse tensors."""
    x = r.data(*r.shape(1, 3))
    rows = distinct_rows(r, x, "int64")
    is_kept = op.sum(op.one_hot(rows, depth=x.node.shape[0]), axis=0)
    return Equivalent(operator(x, rows), op.where(is_kept, x, op.zeros_like(x)))


@draws("fill_element_0index")
def fill_element(r, operator):
    """MXNet runs it only outside graphs."""
    rows, columns = r.shape(2, 2)
    x, values = r.data(rows, columns), r.data(rows)
    indices = positions(r, (rows,), 0, columns)
    spread = op.broadcast_like(op.expand_dims(values, axis=1), x)
    reference = op.where(
        op.Cast(op.one_hot(indices, depth=columns), dtype="int32"), spread, x
    )
    return Equivalent(operator(x, values, indices), reference)


@draws("_ravel_multi_index")
def ravel(r, operator):
    shape = (r.pick(-1, 5), *(r.randint(3, 6) for _ in range(r.randint(0, 3))))
    return operator(positions(r, (len(shape), r.size()), 0, 3), shape=shape)


@draws("_unravel_index")
def unravel(r, operator):
    shape = (r.pick(-1, 50), *(r.randint(1, 6) for _ in range(r.randint(0, 3))))
    return operator(positions(r, (r.size(),), 0, 50), shape=shape)


@draws("_contrib_index_array")
def index_array(r, operator):
    x = any_tensor(r)
    return operator(x, **r.some(axes=some_axes(r, len(x.node.shape))))


def unsorted(r):
    """MXNet puts equal elements in no particular order, so there are none."""
    shape = [r.size(2, 4) for _ in range(r.randint(1, 3))]
    dtype = r.pick("float32", "float32", "float64", "int32", "int64", "uint8")
    x = r.data(*shape, dtype=dtype, draw=distinct)
    return x, r.some(axis=r.pick(r.axis(x), r.axis(x), None), is_ascend=r.flag())


@draws("sort")
def sort(r, operator):
    x, attributes = unsorted(r)
    return operator(x, **attributes)


@draws("argsort")
def argsort(r, operator):
    x, attributes = unsorted(r)
    return operator(
        x, **attributes, **r.some(dtype=r.pick("int32", "int64", "float64"))
    )


@draws("topk")
def topk(r, operator):
    x, attributes = unsorted(r)
    attributes |= r.some(k=r.randint(-1, 2), dtype=r.pick("int32", "float64"))
    wanted = r.pick(None, "indices", "value", "both", "mask")
    attributes |= {"ret_typ": wanted} if wanted else {}
    return operator(x, **attributes).outputs(2 if wanted == "both" else 1)


def sequences(r, attributes):
    """The inputs of a sequence operator, and its attributes."""
    x = any_tensor(r, 2, 4)
    attributes |= r.some(use_sequence_length=r.random() < 0.9)
    if not attributes.get("use_sequence_length"):
        return [x], attributes
    axis = attributes.get("axis", 0)
    steps, batch = x.node.shape[axis], x.node.shape[1 - axis]
    return [x, positions(r, (batch,), 1, steps + 1)], attributes


@draws("SequenceMask")
def sequence_mask(r, operator):
    inputs, attributes = sequences(r, r.some(axis=r.pick(0, 1), value=2.5))
    return operator(*inputs, **attributes)


@draws("SequenceLast")
def sequence_last(r, operator):
    inputs, attributes = sequences(r, r.some(axis=r.pick(0, 1)))
    return operator(*inputs, **attributes)


@draws("SequenceReverse")
def sequence_reverse(r, operator):
    inputs, attributes = sequences(r, r.some(axis=0))
    return operator(*inputs, **attributes)
