"""Arithmetic, activations and casts."""

import numpy as np

from conformance.operators import FLOATS, Equivalent, draws
from conformance.operators.tensors import (
    NUMBERS,
    any_tensor,
    in_each_float,
    judged_in_float32,
    like,
    parameter,
    tensor,
)
from harness.graph import given, label, op, weight
from harness.seeded import exactly, integers, uniform

COMPARISONS = "equal not_equal greater greater_equal lesser lesser_equal"
COMPARISONS += " logical_and logical_or logical_xor"
ARITHMETIC = {
    "elemwise_add": ("broadcast_add", "_plus_scalar"),
    "elemwise_sub": ("broadcast_sub", "_minus_scalar", "_rminus_scalar"),
    "elemwise_mul": ("broadcast_mul", "_mul_scalar"),
    "elemwise_div": ("broadcast_div", "_div_scalar", "_rdiv_scalar"),
    "_mod": ("broadcast_mod", "_mod_scalar", "_rmod_scalar"),
    "_power": ("broadcast_power", "_power_scalar", "_rpower_scalar"),
} | {
    f"_{name}": (f"broadcast_{name}", f"_{name}_scalar")
    for name in ["maximum", "minimum", "hypot", *COMPARISONS.split()]
}
# Where each function is finite, and small enough for every type.
DOMAINS = {
    (-4, 4): "exp expm1 erf sin cos arctan sinh cosh arcsinh radians cbrt sigmoid tanh"
    " softsign",
    (-1, 1): "arcsin arccos tan degrees",
    (-0.9, 0.9): "arctanh",
    (1, 100): "sqrt rsqrt rcbrt reciprocal log log1p log2 log10 arccosh gammaln",
    (1, 6): "gamma",
}


def quarters(random, shape):
    """Numbers that are often equal, whole, 0 or halfway."""
    return random.randint(-12, 13, shape) / 4


@draws("negative", "abs", "sign", "square", "logical_not", "relu", "floor", "ceil")
@draws("trunc", "fix", "round", "rint", "_contrib_round_ste", "_contrib_sign_ste")
@draws("_copy", "BlockGrad", "make_loss", "zeros_like", "ones_like")
def exact_function(r, operator):
    x = any_tensor(r)
    if x.node.dtype.startswith("float"):
        x.node.draw = quarters
    return operator(x)


def add_real_functions(names, low, high):
    @draws(*names)
    def real_function(r, operator):
        dtype = r.dtype([*FLOATS, "int32", "int64", "int8"])
        return operator(r.data(*r.shape(1, 3), dtype=dtype, draw=uniform(low, high)))


for (_low, _high), _names in DOMAINS.items():
    add_real_functions(_names.split(), _low, _high)


EDGES = [0, 1, -1, -2.5, 2, 3, np.inf, -np.inf, np.nan]


def at_edges(names):
    return draws(*(f"{name}/edges" for name in names.split()))


@at_edges("log log1p sqrt rsqrt cbrt exp expm1 erf arcsin arctanh gamma gammaln")
@at_edges("relu sigmoid tanh softsign sign rint round logical_not smooth_l1")
def outside_the_domain(r, operator):
    return operator(given(EDGES, r.dtype(FLOATS)))


@at_edges("_power _mod _maximum _minimum _hypot elemwise_div _not_equal _logical_and")
def pairs_outside_the_domain(r, operator):
    dtype = r.dtype(FLOATS)
    return operator(*(given(each, dtype) for each in np.meshgrid(EDGES, EDGES)))


@at_edges("_power_scalar _rpower_scalar _mod_scalar _maximum_scalar _mul_scalar")
def scalar_outside_the_domain(r, operator):
    scalar = r.pick(0, 0.5, 1, 2, -1, -2, 3)
    return operator(given(EDGES, r.dtype(FLOATS)), scalar=scalar)


def operand(r, name, shape, dtype):
    if not dtype.startswith("float"):
        is_positive = "div" in name or "power" in name
        return tensor(r, shape, dtype, *((1, 4) if is_positive else (-99, 99)))
    draw = uniform(0.5, 3) if "power" in name else quarters
    return r.data(*shape, dtype=dtype, draw=draw)


def add_binary(elementwise, broadcasting, *with_scalar):
    @draws(elementwise)
    def equal_shapes(r, operator):
        shape, dtype = r.shape(1, 4), r.dtype(NUMBERS)
        return operator(*(operand(r, elementwise, shape, dtype) for _ in range(2)))

    @draws(broadcasting)
    def broadcast(r, operator):
        shape, dtype = r.shape(1, 4), r.dtype(NUMBERS)
        shapes = [[r.pick(size, size, 1) for size in shape] for _ in range(2)]
        del r.choice(shapes)[: r.randrange(len(shape))]
        return operator(*(operand(r, elementwise, each, dtype) for each in shapes))

    @draws(*with_scalar)
    def scalar(r, operator):
        x = operand(r, elementwise, r.shape(1, 3), r.dtype([*NUMBERS, "bool"]))
        if x.node.dtype == "bool" and "div" in elementwise:
            x.node.draw = exactly(1)
        return operator(x, **r.some(scalar=r.pick(2, 1.5, 3.0), is_int=r.flag()))


for _name, _others in ARITHMETIC.items():
    add_binary(_name, *_others)


@draws("_scatter_plus_scalar", "_scatter_minus_scalar")
def scatter_scalar(r, operator):
    return operator(any_tensor(r, types=FLOATS), **r.some(scalar=2.5))


@draws("_scatter_elemwise_div", "_identity_with_attr_like_rhs", "_grad_add")
def two_floats(r, operator):
    x = r.data(*r.shape(1, 3), dtype=r.dtype(FLOATS))
    return operator(x, like(r, x))


@draws("add_n")
def add_n(r, operator):
    x, count = any_tensor(r), r.randint(1, 5)
    return operator(x, *(like(r, x) for _ in range(count - 1)), num_args=count)


@draws("where")
def where(r, operator):
    x = any_tensor(r)
    shape = r.pick(x.node.shape, x.node.shape[:1])
    condition = r.data(*shape, dtype=r.dtype(NUMBERS), draw=integers(0, 3))
    return operator(condition, x, like(r, x))


@draws("_contrib_allclose", numpy=True)
def allclose(r, operator):
    size, dtype = r.size(2, 5), r.dtype(FLOATS)
    values = [r.pick(1, np.inf, np.nan), *range(1, size)]
    moved = [*values[:-1], values[-1] + r.pick(0, 0, 0.125)]
    return operator(
        *(r.data(size, dtype=dtype, draw=exactly(each)) for each in (values, moved)),
        **r.some(rtol=0.07, atol=0.1, equal_nan=r.flag()),
    )


@draws("clip")
def clip(r, operator):
    return operator(
        any_tensor(r), a_min=r.pick(-1.5, 0, -300), a_max=r.pick(0.5, 2, 300)
    )


@draws("smooth_l1")
def smooth_l1(r, operator):
    return operator(any_tensor(r, types=FLOATS), **r.some(scalar=r.pick(0.5, 3)))


@draws("_contrib_quadratic")
def quadratic(r, operator):
    attributes = r.some(a=0.5, b=-2, c=3)
    return judged_in_float32(lambda x: operator(x, **attributes), any_tensor(r))


@draws("hard_sigmoid")
def hard_sigmoid(r, operator):
    return operator(any_tensor(r, types=FLOATS), **r.some(alpha=0.7, beta=0.3))


@draws("_contrib_div_sqrt_dim")
def div_sqrt_dim(r, operator):
    return operator(any_tensor(r, types=FLOATS))


@draws("Activation")
def activation(r, operator):
    kind = r.pick("relu", "sigmoid", "tanh", "softrelu", "softsign")
    return operator(any_tensor(r, types=FLOATS), act_type=kind)


# MXNet 2 added these two.
@draws("mish")
def mish(r, operator):
    x = r.data(*r.shape(1, 3))
    return Equivalent(
        operator(x), op.elemwise_mul(x, op.tanh(op.Activation(x, act_type="softrelu")))
    )


@draws("log_sigmoid")
def log_sigmoid(r, operator):
    x = r.data(*r.shape(1, 3))
    return Equivalent(operator(x), op.log(op.sigmoid(x)))


@draws(*in_each_float("LeakyReLU"))
def leaky_relu(r, operator):
    attributes = r.some(slope=0.6, lower_bound=0.2, upper_bound=0.9)
    kind = r.pick(None, "leaky", "prelu", "prelu", "rrelu", "elu", "selu", "gelu")
    attributes |= {"act_type": kind} if kind else {}
    channels = r.randint(1, 5)
    inputs = [r.data(r.size(), channels, *r.shape(0, 2), dtype=r.variant)]
    if kind == "prelu":
        inputs.append(parameter(r, r.pick(1, channels)))
    return judged_in_float32(lambda *x: operator(*x, **attributes), *inputs)


@draws("Dropout")
def dropout_that_keeps_all(r, operator):
    attributes = r.pick({"mode": "always", "p": 0}, r.some(mode="training", p=0.3))
    return operator(
        any_tensor(r, types=FLOATS), **attributes, **r.some(axes=(0,), cudnn_off=True)
    )


@draws("Cast")
def cast(r, operator):
    dtype = r.dtype([*NUMBERS, "bool"])
    x = r.data(*r.shape(1, 3), dtype=dtype, draw=uniform(0, 9))
    return operator(x, dtype=r.dtype([*NUMBERS, "bool"]))


@draws("amp_cast")
def amp_cast(r, operator):
    x = any_tensor(r)
    # The judge would widen a float32 variable, and float64 is left alone.
    return operator(op.Cast(x, dtype=x.node.dtype), dtype=r.pick("float16", "float32"))


@draws("amp_multicast")
def amp_multicast(r, operator):
    count = r.randint(1, 3)
    types = [r.pick("float16", "float32", "int32") for _ in range(count)]
    inputs = [op.Cast(r.data(*r.shape(1, 2)), dtype=dtype) for dtype in types]
    attributes = r.some(cast_narrow=r.flag())
    return operator(*inputs, num_outputs=count, **attributes).outputs(count)


@draws("_CrossDeviceCopy", "_copyto")
def copy(r, operator):
    """MXNet runs these only between devices, or outside graphs."""
    x = any_tensor(r)
    return Equivalent(operator(x), op._copy(x))


@draws("cast_storage")
def cast_storage(r, operator):
    return operator(
        r.data(*r.shape(2, 2)), stype=r.pick("default", "csr", "row_sparse")
    )


@draws("LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput")
def regression(r, operator):
    return operator(r.data(*r.shape(2, 3)), label(), **r.some(grad_scale=2))


@draws("SVMOutput")
def svm(r, operator):
    attributes = r.some(margin=2, regularization_coefficient=0.5, use_linear=True)
    return operator(r.data(*r.shape(2, 2)), label(), **attributes)


@draws("MakeLoss")
def make_loss(r, operator):
    attributes = r.some(grad_scale=2, valid_thresh=0.5, normalization="valid")
    return operator(any_tensor(r, types=FLOATS), **attributes)


@draws("_contrib_gradientmultiplier")
def gradient_multiplier(r, operator):
    return operator(any_tensor(r, types=FLOATS), **r.some(scalar=-2))


@draws("IdentityAttachKLSparseReg")
def sparseness_penalty(r, operator):
    attributes = r.some(sparseness_target=0.3, penalty=0.1, momentum=0.5)
    return operator(r.data(r.size(), 3), weight(3), **attributes)
