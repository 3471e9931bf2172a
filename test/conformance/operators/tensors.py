"""What the drawers of the classic operators share."""

import numpy as np

from conformance.operators import FLOATS, INTEGERS, Equivalent
from harness.graph import op, weight
from harness.seeded import STANDARD, integers, uniform

NUMBERS = FLOATS + INTEGERS


def tensor(r, shape, dtype, low=-9, high=9):
    """An input of any type. Floating-point ones are normal."""
    if dtype.startswith("float"):
        return r.data(*shape, dtype=dtype)
    low, high = (0, 2) if dtype == "bool" else (low, high)
    low = max(low, 0) if dtype == "uint8" else low
    return r.data(*shape, dtype=dtype, draw=integers(low, high))


def any_tensor(r, least_rank=1, most_rank=4, types=NUMBERS):
    return tensor(r, r.shape(least_rank, most_rank), r.dtype(types))


def like(r, x, shape=None):
    """Another input with the type of x, and its shape unless one is given."""
    return tensor(r, x.node.shape if shape is None else shape, x.node.dtype)


def positions(r, shape, low, high, types=("float32", "int32", "int64", "float64")):
    return r.data(*shape, dtype=r.dtype(types), draw=integers(low, high))


def distinct(random, shape):
    """A draw of whole numbers from 0, of which no two are equal."""
    return random.permutation(int(np.prod(shape))).reshape(shape)


def some_axes(r, rank, least=1):
    axes = r.sample(range(rank), r.randint(least, rank))
    return tuple(r.pick(axis, axis - rank) for axis in axes)


def with_extent(shape, axis, extent):
    changed = list(shape)
    changed[axis] = extent
    return tuple(changed)


def with_input(r, head):
    """A graph needs an input, so this puts one beside an output that has none."""
    return [head, op.BlockGrad(r.data(1))]


def in_each_float(*names):
    """A model has one type for its weights, so each type is a variant."""
    return [f"{name}/{dtype}" for name in names for dtype in sorted(set(FLOATS))]


def parameter(r, *shape, positive=False):
    """A weight, of the type that the variant names."""
    draw = uniform(0.5, 2) if positive else STANDARD
    return weight(*shape, dtype=r.variant or "float32", draw=draw)


def judged_in_float32(build, *inputs, outputs=1):
    """`build(*inputs)`. MXNet's CPU kernels lack float16, or round at every step."""
    heads = build(*inputs).outputs(outputs)
    if inputs[0].node.dtype != "float16":
        return heads
    wide = build(*(op.Cast(x, dtype="float32") for x in inputs)).outputs(outputs)
    return [
        Equivalent(head, op.Cast(reference, dtype="float16"))
        for head, reference in zip(heads, wide, strict=True)
    ]
