"""Spatial transformers, and sliding windows that are no convolutions."""

import math

from conformance.operators import FLOATS, draws
from conformance.operators.detection import REALS
from harness.graph import weight
from harness.seeded import normal, uniform


def target_shape(r):
    return (r.randint(2, 7), r.randint(2, 7))


@draws("GridGenerator")
def grid_generator(r, operator):
    if r.flag():
        flow = r.data(r.size(), 2, r.size(2), r.size(2))
        return operator(flow, transform_type="warp", **r.some(target_shape=(3, 3)))
    matrices = r.data(r.size(), 6)
    return operator(matrices, transform_type="affine", target_shape=target_shape(r))


@draws("BilinearSampler")
def bilinear_sampler(r, operator):
    x = r.data(*r.shape(4, 4), dtype=r.dtype(REALS))
    shape = (x.node.shape[0], 2, r.size(), r.size())
    grid = r.data(*shape, dtype=x.node.dtype, draw=uniform(-1.5, 1.5))
    return operator(x, grid, **r.some(cudnn_off=r.flag()))


@draws("SpatialTransformer")
def spatial_transformer(r, operator):
    x = r.data(*r.shape(4, 4), dtype=r.dtype(REALS))
    return operator(
        x,
        r.data(x.node.shape[0], 6, dtype=x.node.dtype, draw=normal(0, 0.7)),
        target_shape=target_shape(r),
        transform_type="affine",
        sampler_type="bilinear",
        **r.some(cudnn_off=r.flag()),
    )


@draws("Correlation")
def correlation(r, operator):
    shape, dtype = (
        (r.size(1, 3), r.size(1, 20), r.size(9, 12), r.size(9, 12)),
        r.dtype(REALS),
    )
    attributes = r.some(
        kernel_size=r.pick(1, 3),
        max_displacement=r.randint(0, 3),
        stride1=r.randint(1, 3),
        stride2=r.randint(1, 2),
        pad_size=r.randint(0, 3),
        is_multiply=r.flag(),
    )
    return operator(
        r.data(*shape, dtype=dtype), r.data(*shape, dtype=dtype), **attributes
    )


def window(r):
    """The attributes, an image's size, and how many windows fit along each axis."""

    def per_axis(low, high):
        return (r.randint(low, high), r.randint(low, high))

    attributes = {"kernel": per_axis(1, 3)}
    attributes |= r.some(
        stride=per_axis(1, 3), dilate=per_axis(1, 2), pad=per_axis(0, 2)
    )
    size = per_axis(5, 8)
    placements = [
        (extent + 2 * pad - dilation * (taps - 1) - 1) // stride + 1
        for extent, taps, stride, dilation, pad in zip(
            size,
            attributes["kernel"],
            attributes.get("stride", (1, 1)),
            attributes.get("dilate", (1, 1)),
            attributes.get("pad", (0, 0)),
            strict=True,
        )
    ]
    return attributes, size, placements


def resizable(r, extents):
    return [r.size(extent, extent) for extent in extents]


@draws("im2col")
def im2col(r, operator):
    attributes, size, _ = window(r)
    x = r.data(r.size(1, 3), r.size(1, 3), *resizable(r, size), dtype=r.dtype(FLOATS))
    return operator(x, **attributes)


@draws("col2im")
def col2im(r, operator):
    attributes, size, placements = window(r)
    rows = r.randint(1, 3) * math.prod(attributes["kernel"])
    shape = resizable(r, [r.randint(1, 3), rows, math.prod(placements)])
    return operator(
        r.data(*shape, dtype=r.dtype(FLOATS)), output_size=size, **attributes
    )


def deformable_drawer(is_modulated):
    def drawer(r, operator):
        attributes, size, placements = window(r)
        attributes |= r.some(
            num_group=r.pick(1, 2, 3),
            num_deformable_group=r.pick(1, 2, 3),
            no_bias=r.flag(),
            layout="NCHW",
            workspace=64,
        )
        batch, channels, filters = r.size(1, 3), r.pick(6, 18), r.pick(6, 12)
        taps = math.prod(attributes["kernel"]) * attributes.get(
            "num_deformable_group", 1
        )
        placements = resizable(r, placements)
        inputs = [
            r.data(batch, channels, *resizable(r, size)),
            r.data(batch, 2 * taps, *placements),
        ]
        if is_modulated:
            inputs.append(r.data(batch, taps, *placements, draw=uniform(0, 1)))
            attributes |= r.some(im2col_step=1)
        depth = channels // attributes.get("num_group", 1)
        inputs.append(weight(filters, depth, *attributes["kernel"]))
        if not attributes.get("no_bias"):
            inputs.append(weight(filters))
        return operator(*inputs, num_filter=filters, **attributes)

    return drawer


draws("_contrib_DeformableConvolution")(deformable_drawer(False))
draws("_contrib_ModulatedDeformableConvolution")(deformable_drawer(True))
