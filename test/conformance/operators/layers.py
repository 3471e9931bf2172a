"""Convolution, pooling and matrix products."""

from functools import partial

from conformance.operators import FLOATS, Equivalent, draws
from conformance.operators.tensors import (
    in_each_float,
    judged_in_float32,
    parameter,
)
from harness.graph import op

CHANNELS_FIRST = {1: "NCW", 2: "NCHW", 3: "NCDHW"}
CHANNELS_LAST = {1: "NWC", 2: "NHWC", 3: "NDHWC"}


def per_axis(r, count, low, high):
    return tuple(r.randint(low, high) for _ in range(count))


def draw_convolution(r, count, is_transposed):
    """The shapes of the data and the parameters, channels first, and attributes."""
    attributes = r.some(
        stride=per_axis(r, count, 1, 3),
        dilate=per_axis(r, count, 1, 2),
        pad=per_axis(r, count, 0, 1),
        num_group=r.randint(1, 3),
        no_bias=r.flag(),
        workspace=256,
        cudnn_tune="off",
    )
    groups, kernel = attributes.get("num_group", 1), per_axis(r, count, 1, 3)
    depth, filters = r.randint(1, 4), r.randint(1, 4)
    attributes |= {"kernel": kernel, "num_filter": groups * filters}
    outer, inner = (depth, filters) if is_transposed else (filters, depth)
    shapes = [
        (r.size(1, 3), groups * depth, *(r.size(5, 8) for _ in kernel)),
        (groups * outer, inner, *kernel),
    ]
    if not attributes.get("no_bias", is_transposed):
        shapes.append((groups * filters,))
    if is_transposed and "stride" in attributes:
        # See test/models/test_where_mxnet_errs.py.
        attributes.pop("dilate", None)
        attributes |= r.some(adj=tuple(r.randrange(s) for s in attributes["stride"]))
    if is_transposed and r.random() < 0.3:
        attributes.pop("dilate", None)
        attributes.pop("adj", None)
        attributes["stride"] = per_axis(r, count, 2, 3)
        attributes["target_shape"] = per_axis(r, count, 5, 9)
    return shapes, attributes


def convolve(r, operator, shapes, attributes):
    inputs = [r.data(*shapes[0], dtype=r.variant or "float32")]
    inputs += [parameter(r, *shape) for shape in shapes[1:]]
    return judged_in_float32(partial(operator, **attributes), *inputs)


@draws(*in_each_float("Convolution"))
def convolution(r, operator):
    count = r.randint(1, 3)
    shapes, attributes = draw_convolution(r, count, is_transposed=False)
    attributes |= r.some(layout=CHANNELS_FIRST[count])
    return convolve(r, operator, shapes, attributes)


@draws("Convolution_v1")
def old_convolution(r, operator):
    return convolve(r, operator, *draw_convolution(r, 2, is_transposed=False))


@draws(*in_each_float("Deconvolution"))
def deconvolution(r, operator):
    """MXNet's CPU has no 3-D one."""
    shapes, attributes = draw_convolution(r, r.randint(1, 2), is_transposed=True)
    return convolve(r, operator, shapes, attributes)


def judged_channels_first(operator, count, inputs, attributes):
    """MXNet runs channels-last convolutions only on a GPU."""
    first = (0, count + 1, *range(1, count + 1))
    turned = [op.transpose(x, axes=first) for x in inputs[:2]]
    plain = operator(*turned, *inputs[2:], **attributes)
    return Equivalent(
        operator(*inputs, layout=CHANNELS_LAST[count], **attributes),
        op.transpose(plain, axes=(0, *range(2, count + 2), 1)),
    )


@draws("Convolution/channels_last", "Deconvolution/channels_last")
def channels_last(r, operator):
    is_transposed = operator().node.op == "Deconvolution"
    count = r.randint(1, 2 if is_transposed else 3)
    shapes, attributes = draw_convolution(r, count, is_transposed)
    inputs = [r.data(shape[0], *shape[2:], *shape[1:2]) for shape in shapes]
    return judged_channels_first(operator, count, inputs, attributes)


@draws("Deconvolution/3d")
def deconvolution_in_3d(r, operator):
    """Judged as the convolution, with the flipped filter, that it is at stride 1."""
    kernel = per_axis(r, 3, 1, 3)
    x, filters = r.data(r.size(1, 2), 2, *r.shape(3, 3)), r.data(2, 3, *kernel)
    flipped = op.reverse(op.SwapAxis(filters, dim1=0, dim2=1), axis=(2, 3, 4))
    shared = {"kernel": kernel, "num_filter": 3, "no_bias": True}
    pad = tuple(size - 1 for size in kernel)
    reference = op.Convolution(x, flipped, pad=pad, **shared)
    return Equivalent(operator(x, filters, **shared), reference)


@draws("UpSampling")
def upsampling(r, operator):
    scale, (batch, height, width) = r.randint(1, 4), r.shape(3, 3)
    x = r.data(batch, 3, height, width)
    if r.flag():
        size = 2 * scale - scale % 2
        attributes = {"sample_type": "bilinear", "num_filter": 3, "num_args": 2}
        return operator(x, parameter(r, 3, 1, size, size), scale=scale, **attributes)
    inputs = r.pick([x], [x, r.data(batch, 3, height * scale, width * scale)])
    attributes = r.some(multi_input_mode=r.pick("concat", "sum"), num_filter=3)
    attributes |= {"sample_type": "nearest", "num_args": len(inputs)}
    return operator(*inputs, scale=scale, **attributes)


def draw_pooling(r, count, kinds):
    kernel = per_axis(r, count, 2, 4)
    attributes = {"kernel": kernel} | r.some(
        stride=per_axis(r, count, 1, 4),
        pad=per_axis(r, count, 0, 1),
        pooling_convention=r.pick("valid", "full"),
        global_pool=r.random() < 0.3,
    )
    kind = r.pick(None, *kinds)
    attributes |= {"pool_type": kind} if kind else {}
    return (r.size(1, 3), r.size(), *(r.size(4, 9) for _ in kernel)), attributes


@draws("Pooling", "Pooling/channels_last")
def pooling(r, operator):
    count = r.randint(1, 3)
    shape, attributes = draw_pooling(r, count, ["max", "avg", "avg", "sum", "lp"])
    attributes |= r.some(count_include_pad=r.pick(True, False, None), cudnn_off=True)
    if attributes.get("pool_type") == "lp":
        attributes["p_value"] = r.randint(1, 3)
    if r.variant:
        shape = (shape[0], *shape[2:], shape[1])
        attributes["layout"] = CHANNELS_LAST[count]
    x = r.data(*shape, dtype=r.dtype(FLOATS))
    return judged_in_float32(partial(operator, **attributes), x)


@draws("Pooling/same")
def pooling_to_the_same_size(r, operator):
    x = r.data(r.size(), r.size(), r.size(4, 9))
    attributes = r.some(stride=(r.randint(1, 3),)) | {"kernel": (r.randint(1, 4),)}
    return operator(x, pooling_convention="same", pad=(0, 0, 0), **attributes)


@draws("Pooling_v1")
def old_pooling(r, operator):
    shape, attributes = draw_pooling(r, 2, ["max", "avg", "sum"])
    return operator(r.data(*shape), **attributes)


@draws("_contrib_AdaptiveAvgPooling2D")
def adaptive_pooling(r, operator):
    attributes = r.some(output_size=per_axis(r, r.randint(1, 2), 1, 5))
    x = r.data(*r.shape(4, 4), dtype=r.dtype(FLOATS))
    return judged_in_float32(partial(operator, **attributes), x)


@draws(*in_each_float("FullyConnected"))
def dense(r, operator):
    attributes = r.some(no_bias=r.flag(), flatten=r.flag())
    units, width, rows = r.randint(1, 20), r.randint(1, 9), r.shape(1, 2)
    inputs = [r.data(*rows, width, dtype=r.variant)]
    width *= rows[-1] if len(rows) > 1 and attributes.get("flatten", True) else 1
    inputs.append(parameter(r, units, width))
    inputs += [] if attributes.get("no_bias") else [parameter(r, units)]
    return judged_in_float32(partial(operator, num_hidden=units, **attributes), *inputs)


@draws("dot")
def dot(r, operator):
    attributes = r.some(transpose_a=r.flag(), transpose_b=r.flag())
    depth, dtype, left, right = r.size(), r.dtype(FLOATS), r.shape(0, 2), r.shape(0, 2)
    if not left and not right:
        attributes = {}
    left = (depth, *left) if attributes.get("transpose_a") else (*left, depth)
    right = (*right, depth) if attributes.get("transpose_b") else (depth, *right)
    inputs = r.data(*left, dtype=dtype), r.data(*right, dtype=dtype)
    return judged_in_float32(partial(operator, **attributes), *inputs)


@draws("batch_dot")
def batch_dot(r, operator):
    attributes = r.some(transpose_a=r.flag(), transpose_b=r.flag())
    batch, (rows, depth, columns), dtype = r.shape(1, 2), r.shape(3, 3), r.dtype(FLOATS)
    left = (depth, rows) if attributes.get("transpose_a") else (rows, depth)
    right = (columns, depth) if attributes.get("transpose_b") else (depth, columns)
    inputs = r.data(*batch, *left, dtype=dtype), r.data(*batch, *right, dtype=dtype)
    return judged_in_float32(partial(operator, **attributes), *inputs)


@draws("_contrib_interleaved_matmul_selfatt_qk")
@draws("_contrib_interleaved_matmul_selfatt_valatt")
@draws("_contrib_interleaved_matmul_encdec_qk")
@draws("_contrib_interleaved_matmul_encdec_valatt")
def attention(r, operator):
    name = operator().node.op
    heads, width, (queries, keys, batch) = (
        r.randint(1, 3),
        r.randint(1, 5),
        r.shape(3, 3),
    )
    if "selfatt" in name:
        keys, shapes = queries, [(queries, batch, heads * 3 * width)]
    else:
        shapes = [(keys, batch, heads * 2 * width)]
    if "valatt" in name:
        shapes.append((r.size(batch * heads, batch * heads), queries, keys))
    elif "encdec" in name:
        shapes.insert(0, (queries, batch, heads * width))
    # The judge must not widen these: MXNet's CPU has them only in float32.
    inputs = [op.Cast(r.data(*shape), dtype="float32") for shape in shapes]
    return operator(*inputs, heads=heads)
