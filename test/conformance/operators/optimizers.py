"""The outputs of the update operators."""

import numpy as np

from conformance.operators import FLOATS, draws
from harness.graph import given, op
from harness.seeded import STANDARD, uniform

# MXNet has these only for sparse gradients, and only in place.
JUDGED_ELSEWHERE = {"_sparse_adagrad_update", "_contrib_group_adagrad_update"}

SQUARES, SMALL = uniform(0.5, 2), uniform(-0.5, 0.5)
MOMENTS = [STANDARD, SQUARES]
SCALING = "rescale_grad clip_gradient"
ADAM = "beta1 beta2 epsilon"

# The states, the attributes that must be given, and those that may.
SGD = [], "lr", f"wd {SCALING} lazy_update"
MOMENTUM = [STANDARD], "lr", f"wd {SCALING} lazy_update momentum"
NESTEROV = [STANDARD], "lr", f"wd {SCALING} momentum"
ADAMW = MOMENTS, "lr eta", f"wd clip_gradient {ADAM}"
LAMB = MOMENTS, "t wd", f"{SCALING} {ADAM} bias_correction"
RMSPROP = f"wd {SCALING} gamma1 epsilon clip_weights"
SINGLE = {
    "sgd_update": SGD,
    "mp_sgd_update": SGD,
    "sgd_mom_update": MOMENTUM,
    "mp_sgd_mom_update": MOMENTUM,
    "nag_mom_update": NESTEROV,
    "mp_nag_mom_update": NESTEROV,
    "signsgd_update": ([], "lr", f"wd {SCALING}"),
    "signum_update": ([STANDARD], "lr", f"wd {SCALING} momentum wd_lh"),
    "adam_update": (MOMENTS, "lr", f"wd {SCALING} {ADAM} lazy_update"),
    "_adamw_update": ADAMW,
    "_mp_adamw_update": ADAMW,
    "lamb_update_phase1": LAMB,
    "mp_lamb_update_phase1": LAMB,
    "rmsprop_update": ([SQUARES], "lr", RMSPROP),
    "rmspropalex_update": ([SQUARES, SMALL, STANDARD], "lr", f"{RMSPROP} gamma2"),
    "ftrl_update": ([STANDARD, SQUARES], "lr", f"wd {SCALING} lamda1 beta"),
    "ftml_update": ([SQUARES] * 3, "lr t", f"wd rescale_grad clip_grad {ADAM}"),
}
MANY_SGD = [], "lrs wds", SCALING
MANY_MOMENTUM = [STANDARD], "lrs wds", f"{SCALING} momentum"
MANY_ADAMW = MOMENTS, "lrs wds etas", f"clip_gradient {ADAM}"
MANY_LAMB = (
    MOMENTS,
    "learning_rates wds step_count",
    f"{LAMB[2]} lower_bound upper_bound",
)
MANY = {
    name.format(mixed): row
    for mixed in ("", "mp_")
    for name, row in {
        "multi_{}sgd_update": MANY_SGD,
        "multi_{}sgd_mom_update": MANY_MOMENTUM,
        "preloaded_multi_{}sgd_update": ([], "", MANY_SGD[2]),
        "preloaded_multi_{}sgd_mom_update": ([STANDARD], "", MANY_MOMENTUM[2]),
        "_multi_{}adamw_update": MANY_ADAMW,
        "_multi_{}lamb_update": MANY_LAMB,
    }.items()
}


def setting(r, name):
    if name in ("lazy_update", "bias_correction"):
        return r.flag()
    if name in ("t", "step_count"):
        return r.pick(1, 30, 500)
    if name.startswith("clip") or name.endswith("bound"):
        return r.pick(-1, 0.5, 1.5)
    return round(r.uniform(0.1, 0.9), 3)


def settings(r, names):
    return {name: setting(r, name) for name in names.split()}


def tensors(r, name, states, dtype):
    """A weight, its gradient, its states and its copy in float32, if it has one."""
    shape, is_mixed = r.shape(1, 3), "mp_" in name
    own = [r.data(*shape, dtype=dtype) for _ in ("weight", "grad")]
    return own + [
        r.data(*shape, dtype="float32" if is_mixed else dtype, draw=draw)
        for draw in states + [STANDARD] * is_mixed
    ]


def weight_type(r, name):
    return "float16" if "mp_" in name else r.dtype(["float32", "float64"])


def scale_input(r, name):
    return [r.data(1, draw=SQUARES)] if "adamw" in name else []


def add_single(name, states, required, optional):
    @draws(name)
    def single(r, operator):
        dtype = weight_type(r, name)
        inputs = tensors(r, name, states, dtype) + scale_input(r, name)
        attributes = settings(r, required) | r.some(**settings(r, optional))
        if name == "mp_lamb_update_phase1" and "rescale_grad" in attributes:
            # MXNet rounds the scaled gradient to float16, which this survives.
            attributes["rescale_grad"] = r.pick(0.5, 4)
        return operator(*inputs, **attributes)


def add_many(name, states, lists, optional):
    @draws(name)
    def many(r, operator):
        count = r.randint(1, 3)
        dtype = "float16" if "mp_" in name else "float32"
        groups = [tensors(r, name, states, dtype) for _ in range(count)]
        if name == "_multi_adamw_update":
            # In float64, MXNet reads its lists of floats as doubles.
            groups = [[op.Cast(x, dtype=dtype) for x in group] for group in groups]
        inputs = [x for group in groups for x in group]
        if "preloaded" in name:
            inputs += [r.data(count, draw=uniform(0, 1)) for _ in ("lrs", "wds")]
        attributes = r.some(**settings(r, optional)) | {
            key: tuple(setting(r, key) for _ in range(count)) for key in lists.split()
        }
        if count > 1 or r.flag():
            attributes["num_tensors" if "lamb" in name else "num_weights"] = count
        inputs += scale_input(r, name)
        updated = operator(*inputs, **attributes)
        # MXNet learns the shapes of these outputs only from their users.
        return [
            op.elemwise_sub(updated[index], op.zeros_like(group[0]))
            for index, group in enumerate(groups)
        ]


for _name, _row in SINGLE.items():
    add_single(_name, *_row)
for _name, _row in MANY.items():
    add_many(_name, *_row)


def lamb_phase2(r, operator, dtype, wide):
    shape = r.shape(1, 3)
    inputs = [r.data(*shape, dtype=dtype), r.data(*shape, dtype=wide)]
    inputs += [given([r.pick(0, 0.3, 1, 2.5)], wide) for _ in ("r1", "r2")]
    inputs += [r.data(*shape)] * (dtype != wide)
    bounds = r.some(**settings(r, "lower_bound upper_bound"))
    return operator(*inputs, **settings(r, "lr"), **bounds)


@draws("lamb_update_phase2")
def plain_phase2(r, operator):
    dtype = r.dtype(FLOATS)
    return lamb_phase2(r, operator, dtype, dtype)


@draws("mp_lamb_update_phase2")
def mixed_phase2(r, operator):
    return lamb_phase2(r, operator, "float16", "float32")


@draws("multi_lars")
def lars(r, operator):
    def at_times_zero(random, shape):
        return np.maximum(random.normal(1, 1, shape), 0)

    count = r.size(4, 12)
    inputs = [r.data(count, draw=at_times_zero) for _ in range(4)]
    scale = r.some(**settings(r, "rescale_grad"))
    return operator(*inputs, **settings(r, "eta eps"), **scale)


@draws("multi_sum_sq")
def sums_of_squares(r, operator):
    count, dtype = r.randint(1, 4), r.dtype(["float32", "float64"])
    arrays = [r.data(*r.shape(1, 3), dtype=dtype) for _ in range(count)]
    return operator(*arrays, num_arrays=count)


def perhaps_finite(r, dtype):
    return given([1, r.pick(2, 3, 4, 5, np.inf, -np.inf, np.nan), -3], dtype)


@draws("all_finite")
def all_finite(r, operator):
    return operator(perhaps_finite(r, r.dtype(FLOATS)), **r.some(init_output=True))


@draws("multi_all_finite")
def many_finite(r, operator):
    count, dtype = r.randint(1, 3), r.dtype(FLOATS)
    arrays = [perhaps_finite(r, dtype) for _ in range(count)]
    return operator(*arrays, num_arrays=count, **r.some(init_output=True))
