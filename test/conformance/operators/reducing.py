"""Reductions, softmax and normalization."""

from functools import partial

import numpy as np

from conformance.operators import FLOATS, Equivalent, draws
from conformance.operators.tensors import (
    NUMBERS,
    any_tensor,
    in_each_float,
    judged_in_float32,
    parameter,
    positions,
    some_axes,
)
from harness.graph import label, op, weight
from harness.seeded import STANDARD, integers, uniform


def reduction_attributes(r, x):
    rank = len(x.node.shape)
    axis = r.pick(r.axis(x), some_axes(r, rank), some_axes(r, rank), None, ())
    attributes = r.some(axis=axis, keepdims=r.flag(), exclude=r.flag())
    # MXNet cannot exclude every axis.
    if np.size(axis) == rank:
        attributes.pop("exclude", None)
    return attributes


def with_gaps(random, shape):
    return np.where(random.rand(*shape) < 0.2, np.nan, random.uniform(0.8, 1.2, shape))


@draws("sum", "mean", "max", "min")
def reduction(r, operator):
    x = any_tensor(r)
    if x.node.dtype in ("int8", "uint8"):
        x = r.data(
            *(r.size(1, 4) for _ in range(3)), dtype=x.node.dtype, draw=integers(0, 2)
        )
    return judged_in_float32(partial(operator, **reduction_attributes(r, x)), x)


@draws("prod")
def product(r, operator):
    x = r.data(
        *r.shape(1, 2), dtype=r.dtype([*FLOATS, "int64"]), draw=uniform(-1.5, 2.1)
    )
    return judged_in_float32(partial(operator, **reduction_attributes(r, x)), x)


@draws("nansum", "nanprod", "max/gaps", "min/gaps")
def reduction_with_gaps(r, operator):
    x = r.data(*r.shape(1, 3), dtype=r.dtype(FLOATS), draw=with_gaps)
    return judged_in_float32(partial(operator, **reduction_attributes(r, x)), x)


@draws("_square_sum")
def square_sum(r, operator):
    """MXNet has it only for sparse tensors."""
    x = r.data(*r.shape(2, 2))
    attributes = reduction_attributes(r, x)
    return Equivalent(operator(x, **attributes), op.sum(op.square(x), **attributes))


@draws("norm")
def norm(r, operator):
    x = any_tensor(r, types=FLOATS)
    axes = some_axes(r, len(x.node.shape))[:2]
    attributes = r.some(ord=r.pick(1, 2), axis=axes, keepdims=r.flag())
    return judged_in_float32(partial(operator, **attributes), x)


@draws("norm/out_dtype")
def norm_to_another_type(r, operator):
    x, dtype = any_tensor(r), r.pick("float32", "float64")
    reference = op.Cast(operator(op.Cast(x, dtype="float64")), dtype=dtype)
    return Equivalent(operator(x, out_dtype=dtype), reference)


@draws("moments")
def moments(r, operator):
    x = any_tensor(r, types=FLOATS)
    attributes = r.some(keepdims=r.flag()) | {"axes": some_axes(r, len(x.node.shape))}
    return judged_in_float32(partial(operator, **attributes), x, outputs=2)


@draws("argmax", "argmin")
def extreme(r, operator):
    x = r.data(*r.shape(1, 4), dtype=r.dtype(NUMBERS), draw=integers(0, 4))
    return operator(x, axis=r.axis(x), **r.some(keepdims=r.flag()))


@draws("argmax_channel")
def argmax_channel(r, operator):
    return operator(any_tensor(r, 2, 2, FLOATS))


@draws("softmax", "log_softmax", "softmin")
def softmax(r, operator):
    x = any_tensor(r, types=FLOATS)
    attributes = r.some(axis=r.axis(x), temperature=r.pick(0.5, 3, None))
    return judged_in_float32(partial(operator, **attributes), x)


@draws("softmax/dtype", "log_softmax/dtype")
def softmax_to_another_type(r, operator):
    x = r.data(*r.shape(1, 3), dtype="float16")
    dtype = r.pick("float32", "float64")
    return Equivalent(operator(x, dtype=dtype), operator(op.Cast(x, dtype=dtype)))


@draws("softmax/lengths")
def softmax_with_lengths(r, operator):
    x = r.data(*r.shape(2, 4))
    # MXNet finds the lengths' shape only from -1 or an axis that is not negative.
    attributes = r.some(axis=r.randrange(-1, len(x.node.shape)), temperature=2)
    rest = list(x.node.shape)
    size = rest.pop(attributes.get("axis", -1))
    lengths = positions(r, rest, 0, size + 1, ["int32", "int64"])
    return operator(x, lengths, use_length=True, **attributes)


@draws("SoftmaxActivation")
def softmax_activation(r, operator):
    mode = r.some(mode=r.pick("instance", "channel"))
    least_rank = 3 if mode.get("mode") == "channel" else 2
    return operator(r.data(*r.shape(least_rank, 4)), **mode)


@draws("SoftmaxOutput")
def softmax_output(r, operator):
    attributes = r.some(multi_output=r.flag(), preserve_shape=r.flag())
    attributes |= r.some(grad_scale=2, ignore_label=1, use_ignore=True, out_grad=True)
    attributes |= r.some(normalization="valid", smooth_alpha=0.1)
    return operator(r.data(*r.shape(2, 4)), label(), **attributes)


def batch_norm_inputs(r, axis, rank, dtype):
    shape, channels = list(r.shape(rank, rank)), r.randint(1, 5)
    shape[axis] = channels
    wide = "float64" if dtype == "float64" else "float32"
    return [
        r.data(*shape, dtype=dtype),
        *(weight(channels, dtype=wide, draw=STANDARD) for _ in range(3)),
        weight(channels, dtype=wide, draw=uniform(0.001, 0.1)),
    ]


def batch_norm_attributes(r):
    return r.some(eps=0.02, momentum=0.5, fix_gamma=r.flag(), use_global_stats=r.flag())


@draws(*in_each_float("BatchNorm"))
def batch_norm(r, operator):
    rank = r.randint(2, 5)
    attributes = batch_norm_attributes(r) | r.some(
        axis=r.randrange(-rank, rank), output_mean_var=r.flag(), cudnn_off=True
    )
    inputs = batch_norm_inputs(r, attributes.get("axis", 1), rank, r.variant)
    count = 3 if attributes.get("output_mean_var") else 1
    y, *statistics = operator(*inputs, **attributes).outputs(count)
    if r.variant != "float16":
        return [y, *statistics]
    # MXNet would round eps to float16, which shows in the float32 statistics.
    wide = operator(op.Cast(inputs[0], dtype="float32"), *inputs[1:], **attributes)
    return [
        Equivalent(y, op.Cast(wide, dtype="float16")),
        *(Equivalent(each, wide[each.index]) for each in statistics),
    ]


@draws("BatchNorm_v1")
def old_batch_norm(r, operator):
    inputs = batch_norm_inputs(r, 1, r.pick(2, 4), "float32")
    return operator(*inputs, **batch_norm_attributes(r))


@draws("_contrib_SyncBatchNorm")
def synchronized_batch_norm(r, operator):
    inputs = batch_norm_inputs(r, 1, r.pick(2, 4), "float32")
    return operator(*inputs, key=r.random(), **batch_norm_attributes(r))


@draws("_contrib_BatchNormWithReLU")
def batch_norm_with_relu(r, operator):
    """MXNet has no plain kernel for it."""
    inputs, attributes = batch_norm_inputs(r, 1, 4, "float32"), batch_norm_attributes(r)
    reference = op.relu(op.BatchNorm(*inputs, **attributes))
    return Equivalent(operator(*inputs, **attributes), reference)


def normalize(r, operator, shape, count, **attributes):
    x = r.data(*shape, dtype=r.variant)
    attributes |= r.some(eps=0.1)
    return judged_in_float32(
        partial(operator, **attributes),
        *(x, parameter(r, count), parameter(r, count)),
        outputs=3 if attributes.get("output_mean_var") else 1,
    )


@draws(*in_each_float("LayerNorm"))
def layer_norm(r, operator):
    shape, count = list(r.shape(1, 4)), r.randint(3, 20)
    attributes = r.some(
        axis=r.randrange(-len(shape), len(shape)), output_mean_var=r.flag()
    )
    shape[attributes.get("axis", -1)] = count
    return normalize(r, operator, shape, count, **attributes)


@draws("InstanceNorm/float32", "InstanceNorm/float16")
def instance_norm(r, operator):
    return normalize(r, operator, (r.size(), 3, r.size(3, 9), *r.shape(0, 2)), 3)


@draws(*in_each_float("GroupNorm"))
def group_norm(r, operator):
    attributes = r.some(num_groups=r.pick(2, 3), output_mean_var=r.flag())
    shape = (r.size(), 6, r.size(2, 7), *r.shape(0, 1))
    return normalize(r, operator, shape, attributes.get("num_groups", 1), **attributes)


@draws("L2Normalization")
def l2_normalization(r, operator):
    attributes = r.some(eps=0.5, mode=r.pick("instance", "channel", "spatial"))
    x = any_tensor(r, 3, 4, FLOATS)
    return judged_in_float32(partial(operator, **attributes), x)


@draws("LRN")
def local_response(r, operator):
    size = r.pick(1, 3, 5, 17, 301)
    x = r.data(r.size(), r.size(size, size + 9), r.size(), r.size())
    attributes = r.some(alpha=0.7, beta=1.5, knorm=0.5)
    return operator(x, nsize=size, **attributes)
