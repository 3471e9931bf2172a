"""What the drawers of NumPy mode share: tensors that may be scalars or empty."""

from conformance.operators import FLOATS, INTEGERS
from harness.graph import op
from harness.seeded import STANDARD, integers

NUMBERS = [*FLOATS, *INTEGERS]
EVERY_TYPE = [*NUMBERS, "bool"]

# test/models/test_numpy_by_numpy.py judges what MXNet 1.9.1 lacks or cannot bind.
JUDGED_ELSEWHERE = {
    "masked_softmax", "masked_log_softmax", "_npi_delete", "_npi_hstack", "_npi_dstack",
    "_npi_repeats", "_npi_rollaxis", "_npi_tri", "_npi_triu", "_npi_advanced_indexing",
    "_npi_advanced_indexing_multiple", "_npi_floor_divide", "_npi_floor_divide_scalar",
    "_npi_rfloor_divide_scalar", "_npi_fmod", "_npi_fmod_scalar", "_npi_rfmod_scalar",
    "_npi_fmax", "_npi_fmax_scalar", "_npi_fmin", "_npi_fmin_scalar", "_npi_gcd",
    "_npi_gcd_scalar", "_npi_logaddexp", "_npi_logaddexp_scalar", "_npi_logical_and",
    "_npi_logical_and_scalar", "_npi_logical_or", "_npi_logical_or_scalar",
    "_npi_logical_xor", "_npi_logical_xor_scalar",
}  # fmt: skip


def any_shape(r, least_rank=0, most_rank=3):
    """One in eight has no elements."""
    shape = list(r.shape(least_rank, most_rank))
    if shape and r.random() < 0.125:
        shape[r.randrange(len(shape))] = 0
    return tuple(shape)


def tensor(r, shape=None, dtype="float32", draw=None):
    usual = {"bool": integers(0, 2), "uint8": integers(0, 10)}
    draw = draw or (STANDARD if dtype in FLOATS else usual.get(dtype, integers(-9, 10)))
    shape = any_shape(r) if shape is None else tuple(shape)
    if shape and 0 not in shape:
        return r.data(*shape, dtype=dtype, draw=draw)
    # A model's inputs have axes and elements, so a node makes the others.
    x = r.data(*([extent or 1 for extent in shape] or [1]), dtype=dtype, draw=draw)
    if shape:
        x = op._npi_broadcast_to(x, shape=tuple(-2 if n else 0 for n in shape))
    else:
        x = op._np_reshape(x, newshape=())
    x.node.shape, x.node.dtype = shape, dtype
    return x


def partner(r, x, dtype=None, draw=None):
    """A tensor that broadcasts to the shape of `x`."""
    shape = x.node.shape[r.pick(0, 0, 1, 2) :]
    shape = tuple(r.pick(extent, extent, 1) for extent in shape)
    return tensor(r, shape, dtype or x.node.dtype, draw)


def some_axes(r, x, least=0):
    """Distinct axes in any order, counted from either end."""
    rank = len(x.node.shape)
    axes = r.sample(range(rank), r.randint(min(least, rank), rank))
    return tuple(axis - r.pick(0, rank) for axis in axes)
