"""Tensors made from attributes, and the classic operators under NumPy's shapes."""

from conformance.operators import Equivalent, draws
from conformance.operators.tensors import NUMBERS, any_tensor, with_input
from harness.graph import op

# In float16, MXNet truncates the start and the step of a range.
STEPPED = [dtype for dtype in NUMBERS if dtype != "float16"]


def created(r, operator, types=NUMBERS, **attributes):
    attributes |= r.some(dtype=r.dtype(types), ctx="cpu(0)")
    return with_input(r, operator(**attributes))


def fixed_shape(r):
    return tuple(map(int, r.shape(1, 3)))


@draws("_zeros", "_ones")
def filled(r, operator):
    return created(r, operator, shape=fixed_shape(r))


@draws("_zeros/inferred", "_ones/inferred")
def filled_to_fit(r, operator):
    x = op.Cast(r.data(r.size(), 3), dtype="float32")
    return op.elemwise_add(x, operator(shape=(0, 3)))


@draws("_zeros_without_dtype")
def zeros_without_dtype(r, operator):
    return with_input(r, operator(shape=fixed_shape(r), dtype=r.randint(0, 6)))


@draws("_full")
def full(r, operator):
    return created(r, operator, shape=fixed_shape(r), value=r.pick(2.5, 7))


@draws("_arange")
def arange(r, operator):
    attributes = r.some(step=r.pick(1.5, 2), repeat=r.randint(1, 3))
    return created(
        r, operator, STEPPED, start=r.pick(0, 1.5), stop=r.pick(7, 9.5), **attributes
    )


@draws("_linspace")
def linspace(r, operator):
    attributes = r.some(endpoint=r.flag()) | {"num": r.randint(1, 9)}
    return created(r, operator, start=r.pick(0, 20), stop=r.pick(7, 9.5), **attributes)


@draws("_eye")
def eye(r, operator):
    attributes = r.some(M=r.randint(0, 5), k=r.randint(-3, 3))
    return created(r, operator, N=r.randint(1, 5), **attributes)


@draws("_contrib_arange_like")
def arange_like(r, operator):
    x = any_tensor(r, 1, 2, STEPPED)
    return operator(x, **r.some(start=2, step=1.5, repeat=2, axis=r.axis(x)))


@draws("_zeros/numpy", "_ones/numpy", numpy=True)
def scalar_or_empty(r, operator):
    return created(r, operator, shape=r.pick((), (0,), (2, 0), (3,)))


def scalar(r):
    return op._split_v2(r.data(1), indices=(0,), axis=0, squeeze_axis=True)


def empty(r, *shape):
    """A tensor with an extent of 0, which `--input` cannot give."""
    x = r.data(*(size or 1 for size in shape))
    return op.slice(
        x, begin=(0,) * len(shape), end=tuple(None if n else 0 for n in shape)
    )


@draws("relu/numpy", "_plus_scalar/numpy", "sum/numpy", "zeros_like/numpy", numpy=True)
@draws("size_array/numpy", "shape_array/numpy", "transpose/numpy", numpy=True)
def of_scalar_or_empty(r, operator):
    return operator(r.pick(scalar(r), empty(r, 0), empty(r, r.size(), 0)))


@draws("broadcast_add/numpy", "broadcast_maximum/numpy", numpy=True)
def broadcast_scalar_or_empty(r, operator):
    return operator(
        r.pick(scalar(r), r.data(1)),
        r.pick(scalar(r), empty(r, r.size(), 0), r.data(3)),
    )


@draws("expand_dims/numpy", numpy=True)
def expand_scalar(r, operator):
    return operator(r.pick(scalar(r), empty(r, 0, 2)), axis=r.pick(0, -1))


@draws("take/numpy", numpy=True)
def take_scalar_or_nothing(r, operator):
    return operator(r.data(r.size(), *r.shape(0, 1)), r.pick(scalar(r), empty(r, 0)))


@draws("gather_nd/numpy", numpy=True)
def gather_nothing(r, operator):
    return operator(r.data(*r.shape(2, 3)), empty(r, 2, 0))


@draws("slice/numpy", numpy=True)
def empty_slice(r, operator):
    x = r.data(r.size(3, 5), 2)
    return operator(x, begin=(r.pick(1, 2, 9),), end=(r.pick(0, 2, -9),))


@draws("Concat/numpy", numpy=True)
def concat_with_empty(r, operator):
    return operator(r.data(r.size(), 2), empty(r, 0, 2), num_args=2, dim=0)


@draws("tile/numpy", numpy=True)
def tile_scalar_or_never(r, operator):
    return operator(r.pick(scalar(r), r.data(r.size())), reps=(r.randint(0, 2), 2))


@draws("repeat/numpy", numpy=True)
def repeat_scalar_or_never(r, operator):
    return operator(r.pick(scalar(r), r.data(r.size(), 2)), repeats=r.randint(0, 2))


@draws("_split_v2/numpy", numpy=True)
def split_with_empty_parts(r, operator):
    if r.flag():
        return operator(r.data(2), indices=(0, 1), axis=0, squeeze_axis=True).outputs(2)
    return operator(r.data(r.size(3, 3), 2), indices=(0, 0, 3), axis=0).outputs(3)


@draws("FullyConnected/numpy", numpy=True)
def dense_on_no_rows(r, operator):
    x, weights = empty(r, 0, 4), r.data(3, 4)
    head = operator(x, weights, num_hidden=3, no_bias=True)
    return Equivalent(head, op.slice(x, begin=(None, 0), end=(None, 3)))
