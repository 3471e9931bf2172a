"""NumPy mode: functions of one or two elements, and type promotion."""

import numpy as np

from conformance.operators import FLOATS, INTEGERS, draws
from conformance.operators.numpy_tensors import EVERY_TYPE, NUMBERS, partner, tensor
from harness.seeded import integers, uniform

WIDE_FLOATS = ["float32", "float64"]


def names(text, suffix=""):
    return [f"_npi_{name}{suffix}" for name in text.split()]


def halves(random, shape):
    return random.randint(-9, 9, shape) / 2


def special(random, shape):
    return random.choice([np.nan, np.inf, -np.inf, 0, 1.5, -2], shape)


def nonzero(random, shape):
    return random.randint(1, 5, shape) * random.choice([1, 1.25], shape)


@draws(*names("negative absolute sign square"), "_np_copy", "_npx_relu", numpy=True)
def exact_function(r, operator):
    return operator(tensor(r, dtype=r.dtype(NUMBERS)))


@draws(*names("rint ceil floor trunc fix"), numpy=True)
def rounding(r, operator):
    return operator(tensor(r, dtype=r.dtype(NUMBERS), draw=halves))


@draws(
    *names("exp expm1 log1p cbrt degrees radians sin cos tan arcsin arccos arctan"),
    *names("sinh cosh tanh arcsinh arctanh"),
    "_npx_sigmoid",
    numpy=True,
)
def function_near_zero(r, operator):
    return operator(tensor(r, dtype=r.dtype(FLOATS), draw=uniform(-0.9, 0.9)))


@draws(*names("sqrt log log2 log10 reciprocal arccosh"), numpy=True)
def function_above_one(r, operator):
    return operator(tensor(r, dtype=r.dtype(NUMBERS), draw=uniform(1.5, 20)))


@draws(*names("logical_not isnan isinf isposinf isneginf isfinite"), numpy=True)
def classification(r, operator):
    dtype = r.dtype(EVERY_TYPE)
    return operator(tensor(r, dtype=dtype, draw=special if dtype in FLOATS else None))


@draws("_npi_bitwise_not", numpy=True)
def bitwise_not(r, operator):
    return operator(tensor(r, dtype=r.dtype([*INTEGERS, "bool"])))


@draws("_npi_around", numpy=True)
def around(r, operator):
    def eighths(random, shape):
        return random.randint(-400, 400, shape) / 8

    x = tensor(r, dtype=r.dtype([*WIDE_FLOATS, "int32"]), draw=eighths)
    return operator(x, **r.some(decimals=r.randint(-1, 2)))


@draws("_npi_nan_to_num", numpy=True)
def nan_to_num(r, operator):
    # The largest f32 is not the largest f64, in which the judge computes.
    dtype = r.dtype(["float16", "float32", "int32"])
    limits = {"posinf": 7, "neginf": -8}
    return operator(
        tensor(r, dtype=dtype, draw=special if dtype in FLOATS else None),
        **r.some(nan=0.5, copy=True),
        **(limits if dtype == "float32" else r.some(**limits)),
    )


def mixed_pair(r, draw=None, second_draw=None):
    """MXNet mixes two integer types only in some operators, and never i8 and u8."""
    x = tensor(r, dtype=r.dtype(EVERY_TYPE), draw=draw)
    is_float = x.node.dtype in FLOATS
    choices = (
        EVERY_TYPE if is_float else [*FLOATS, x.node.dtype.replace("bool", "float32")]
    )
    return x, partner(r, x, dtype=r.dtype(choices), draw=second_draw)


@draws(*names("add multiply"), numpy=True)
def sum_or_product(r, operator):
    x = tensor(r, dtype=r.dtype(["int32", "int64", "bool"]))
    y = partner(r, x, dtype=r.dtype([*INTEGERS, "bool"]))
    return [operator(*mixed_pair(r)), operator(x, y)]


@draws("_npi_subtract", numpy=True)
def difference(r, operator):
    return operator(*mixed_pair(r))


@draws("_npi_true_divide", numpy=True)
def quotient(r, operator):
    x, y = mixed_pair(r, nonzero, nonzero)
    # MXNet does not divide floats of two widths.
    if x.node.dtype in FLOATS and y.node.dtype in FLOATS:
        y = partner(r, x, draw=nonzero)
    return operator(x, y)


@draws(*names("mod power"), numpy=True)
def remainder_or_power(r, operator):
    return operator(*mixed_pair(r, nonzero, nonzero))


@draws(*names("copysign ldexp"), numpy=True)
def of_one_type(r, operator):
    x = tensor(r, dtype=r.dtype([*FLOATS, "int32"]), draw=halves)
    return operator(x, partner(r, x, draw=halves))


@draws(*names("arctan2 hypot"), numpy=True)
def of_floats(r, operator):
    x = tensor(r, dtype=r.dtype(FLOATS))
    return operator(x, partner(r, x))


INTEGRAL = "bitwise_and bitwise_or bitwise_xor lcm"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"


@draws(*names(INTEGRAL), numpy=True)
def of_integers(r, operator):
    x = tensor(r, dtype=r.dtype(INTEGERS))
    return operator(x, partner(r, x))


@draws(*names(COMPARISONS), numpy=True)
def comparison(r, operator):
    x = tensor(r, dtype=r.dtype(EVERY_TYPE), draw=integers(0, 3))
    return operator(x, partner(r, x, draw=integers(0, 3)))


def scalar(r, whole, fraction):
    if r.flag():
        return {"scalar": fraction, "is_int": False}
    return r.some(scalar=whole, is_int=True)


@draws(
    *names("add subtract rsubtract multiply true_divide rtrue_divide", "_scalar"),
    *names("mod rmod power rpower ldexp rldexp", "_scalar"),
    *names(COMPARISONS, "_scalar"),
    numpy=True,
)
def with_scalar(r, operator):
    x = tensor(r, dtype=r.dtype(EVERY_TYPE), draw=nonzero)
    return operator(x, **scalar(r, r.pick(2, 3), r.pick(2.5, 2.0)))


@draws(*names("copysign rcopysign arctan2 rarctan2", "_scalar"), numpy=True)
def with_signed_scalar(r, operator):
    x = tensor(r, dtype=r.dtype([*FLOATS, "int32"]), draw=halves)
    return operator(x, **scalar(r, r.pick(-2, 3), r.pick(-0.5, 2.5)))


@draws(*names(INTEGRAL, "_scalar"), numpy=True)
def with_integer_scalar(r, operator):
    x = tensor(r, dtype=r.dtype(INTEGERS))
    return operator(x, **r.some(scalar=r.randint(0, 12), is_int=True))


@draws("_npi_polyval", numpy=True)
def polyval(r, operator):
    x = tensor(r, dtype=r.dtype([*WIDE_FLOATS, "int64"]))
    return operator(tensor(r, (r.size(1, 4),), dtype=x.node.dtype), x)


@draws("_npi_where", numpy=True)
def where(r, operator):
    x = tensor(r, shape=r.shape(0, 3), dtype=r.dtype(NUMBERS))
    condition = partner(r, x, dtype=r.dtype(EVERY_TYPE), draw=integers(0, 2))
    return operator(condition, *r.sample([x, partner(r, x)], 2))


@draws(*names("where_lscalar where_rscalar"), numpy=True)
def where_with_scalar(r, operator):
    condition = tensor(r, dtype=r.dtype(EVERY_TYPE), draw=integers(0, 2))
    x = partner(r, condition, dtype=r.dtype(NUMBERS))
    return operator(condition, x, **r.some(scalar=2.5))


@draws("_npi_where_scalar2", numpy=True)
def where_with_scalars(r, operator):
    condition = tensor(r, dtype=r.dtype(EVERY_TYPE), draw=integers(0, 2))
    return operator(condition, **r.some(x=2.5, y=-1))
