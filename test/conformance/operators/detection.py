"""Boxes, anchors, proposals and regions of interest."""

from conformance.operators import draws
from harness.boxes import corners, padded_labels, pinned, tenths, with_columns
from harness.seeded import exactly, integers, normal, uniform

# MXNet computes coordinates of float16 in float16; test_vision.py judges those.
REALS = ["float32", "float32", "float64"]
FORMATS = ("corner", "center")


@draws("_contrib_box_nms")
def box_nms(r, operator):
    layout = r.pick(
        {},
        {"id_index": 0},
        {"id_index": 0},
        {"coord_start": 1, "score_index": 0},
        {"coord_start": 0, "score_index": 5, "id_index": 4},
    )
    columns = {
        (layout.get("coord_start", 2), 4): r.pick(corners(-0.1), corners(0, 8, True)),
        (layout.get("score_index", 1), 1): r.pick(tenths, uniform(-0.1, 1)),
    }
    shape = (*r.shape(0, 2), r.size(1, 30), r.randint(6, 7))
    x = r.data(
        *shape, dtype=r.dtype(REALS), draw=with_columns(integers(-1, 3), columns)
    )
    attributes = r.some(
        overlap_thresh=r.pick(0, 0.2, 0.25, 0.6),
        valid_thresh=r.pick(-1, 0.3, 2),
        topk=r.pick(-1, 0, 1, 5, 12, 100),
        background_id=r.pick(0, 1),
        force_suppress=r.flag(),
        in_format=r.pick(*FORMATS),
        out_format=r.pick(*FORMATS),
    )
    return operator(pinned(x), **layout, **attributes)


@draws("_contrib_box_iou")
def box_iou(r, operator):
    dtype = r.dtype(REALS)
    draw = r.pick(corners(), uniform(0, 1))
    pair = [r.data(*r.shape(1, 2), 4, dtype=dtype, draw=draw) for _ in range(2)]
    return operator(*pair, **r.some(format=r.pick(*FORMATS)))


@draws("_contrib_bipartite_matching")
def bipartite_matching(r, operator):
    draw = r.pick(tenths, uniform(0, 1))
    x = r.data(*r.shape(2, 4), dtype=r.dtype([*REALS, "float16"]), draw=draw)
    attributes = r.some(is_ascend=r.flag(), topk=r.pick(-1, 0, 1, 2))
    return operator(x, threshold=r.pick(1e-12, 0.5, 0.8), **attributes).outputs(2)


@draws("_contrib_box_encode")
def box_encode(r, operator):
    batch, anchors, objects, dtype = r.size(), r.size(), r.size(), r.dtype(REALS)
    return operator(
        r.data(batch, anchors, dtype=dtype, draw=integers(-1, 2)),
        r.data(batch, anchors, dtype=dtype, draw=integers(0, objects)),
        r.data(batch, anchors, 4, dtype=dtype, draw=corners()),
        r.data(batch, objects, 4, dtype=dtype, draw=corners()),
        r.data(4, dtype=dtype),
        r.data(4, dtype=dtype, draw=uniform(0.1, 0.3)),
    ).outputs(2)


@draws("_contrib_box_decode")
def box_decode(r, operator):
    anchors, dtype = r.size(), r.dtype([*REALS, "float16"])
    return operator(
        r.data(r.size(), anchors, 4, dtype=dtype),
        r.data(1, anchors, 4, dtype=dtype, draw=corners()),
        **r.some(std0=0.1, std1=0.3, std2=0.2, std3=0.7),
        **r.some(clip=r.pick(0, 0.1, 1), format=r.pick(*FORMATS)),
    )


@draws("_contrib_MultiBoxPrior")
def multibox_prior(r, operator):
    attributes = r.some(
        sizes=(0.2, 0.5, 0.9)[: r.randint(1, 3)],
        ratios=(2, 1, 0.3)[: r.randint(1, 3)],
        clip=r.flag(),
        steps=r.pick((0.1, 0.2), (-1, -1), (0, 0.5)),
        offsets=(0.25, 1),
    )
    return operator(r.data(*r.shape(4, 4)), **attributes)


@draws("_contrib_MultiBoxDetection")
def multibox_detection(r, operator):
    batch, anchors = r.size(1, 3), r.randint(1, 30)
    return operator(
        r.data(batch, r.size(2, 4), anchors, draw=tenths),
        r.data(batch, anchors * 4),
        r.data(1, anchors, 4, draw=corners(-0.1, 1.1)),
        **r.some(
            clip=r.flag(),
            threshold=r.pick(0.3, 0.7),
            background_id=r.pick(0, 1),
            nms_threshold=r.pick(0, 0.1, 0.3, 1.5),
            force_suppress=r.flag(),
            variances=(0.2, 0.1, 0.3, 0.4),
            nms_topk=r.pick(0, 3, 10, 400),
        ),
    )


@draws("_contrib_MultiBoxTarget")
def multibox_target(r, operator):
    batch, anchors = r.size(1, 4), r.size(40, 60)
    return operator(
        r.data(1, anchors, 4, draw=corners(-0.3, 1.3)),
        r.data(batch, r.size(1, 4), r.randint(5, 6), draw=padded_labels),
        r.data(batch, r.size(2, 4), anchors),
        **r.some(
            overlap_threshold=r.pick(0, 0.4, 0.6),
            ignore_label=-2,
            negative_mining_ratio=r.pick(0.3, 0.7, 1.1),
            negative_mining_thresh=0.35,
            minimum_negative_samples=9,
            variances=(0.2, 0.1, 0.3, 0.4),
        ),
    ).outputs(3)


def proposal_drawer(most_images):
    def drawer(r, operator):
        attributes = r.some(
            rpn_pre_nms_top_n=r.pick(-1, 20, 50),
            rpn_post_nms_top_n=r.pick(3, 40),
            threshold=r.pick(0.3, 0.5),
            rpn_min_size=r.pick(0, 8, 30),
            scales=r.pick((2,), (1, 2.5)),
            ratios=r.pick((1,), (0.3, 1.7)),
            feature_stride=r.pick(8, 10),
            output_score=r.flag(),
            iou_loss=r.flag(),
        )
        anchors = len(attributes.get("scales", range(4)))
        anchors *= len(attributes.get("ratios", range(3)))
        batch, height, width = r.size(1, most_images), r.size(3, 7), r.size(3, 7)
        stride = attributes.get("feature_stride", 16)
        info = [
            (height - r.pick(0, 0.5)) * stride,
            (width - r.pick(0, 1)) * stride,
            0.8,
        ]
        return operator(
            r.data(batch, 2 * anchors, height, width, draw=uniform(0, 1)),
            r.data(batch, 4 * anchors, height, width, draw=normal(0, 0.4)),
            r.data(batch, 3, draw=exactly(info)),
            **attributes,
        ).outputs(2 if attributes.get("output_score") else 1)

    return drawer


draws("_contrib_Proposal")(proposal_drawer(1))
draws("_contrib_MultiProposal")(proposal_drawer(3))


def features_and_regions(r, channels, length=5, least_image=0):
    """The regions reach past the edges. Returns the inputs, and the scale."""
    batch, dtype, scale = r.size(1, 3), r.dtype(REALS), r.pick(1, 0.5, 0.3, 0.0625)
    features = r.data(batch, channels, r.size(4, 12), r.size(4, 12), dtype=dtype)
    columns = {
        (0, 1): integers(least_image, batch),
        (1, 4): corners(-3 / scale, 16 / scale),
    }
    draw = with_columns(uniform(-180, 180), columns)
    regions = r.data(r.size(), length, dtype=dtype, draw=draw)
    return [pinned(features), pinned(regions)], scale


@draws("_contrib_ROIAlign")
def roi_align(r, operator):
    size = (r.randint(1, 3), r.randint(1, 4))
    attributes = r.some(
        sample_ratio=r.pick(0, 1, 2, 3), position_sensitive=r.flag(), aligned=r.flag()
    )
    sensitive = attributes.get("position_sensitive")
    channels = r.randint(1, 3) * size[0] * size[1] if sensitive else r.size(1, 20)
    inputs, scale = features_and_regions(r, channels)
    return operator(*inputs, pooled_size=size, spatial_scale=scale, **attributes)


@draws("_contrib_RROIAlign")
def rotated_roi_align(r, operator):
    inputs, scale = features_and_regions(r, r.size(1, 20), length=6)
    size = (r.randint(1, 3), r.randint(1, 4))
    attributes = r.some(sampling_ratio=r.pick(0, 1, 2, 3))
    return operator(*inputs, pooled_size=size, spatial_scale=scale, **attributes)


@draws("ROIPooling")
def roi_pooling(r, operator):
    inputs, scale = features_and_regions(r, r.size(), least_image=-1)
    size = (r.randint(1, 7), r.randint(1, 7))
    return operator(*inputs, pooled_size=size, spatial_scale=scale)


@draws("_contrib_PSROIPooling")
def ps_roi_pooling(r, operator):
    size, depth = r.randint(1, 7), r.randint(1, 3)
    attributes = r.some(group_size=r.randint(0, 3))
    side = attributes.get("group_size") or size
    inputs, scale = features_and_regions(r, depth * side * side)
    return operator(
        *inputs, spatial_scale=scale, output_dim=depth, pooled_size=size, **attributes
    )


@draws("_contrib_DeformablePSROIPooling")
def deformable_ps_roi_pooling(r, operator):
    size, side, classes = r.randint(1, 5), r.randint(1, 3), r.randint(1, 2)
    depth = classes * r.randint(1, 3)
    attributes = r.some(
        part_size=r.randint(0, 3),
        sample_per_part=r.randint(1, 3),
        trans_std=0.1,
        no_trans=r.flag(),
    )
    inputs, scale = features_and_regions(r, depth * side * side)
    if not attributes.get("no_trans"):
        regions, parts = (
            inputs[1].node.inputs[0].node,
            attributes.get("part_size") or size,
        )
        shape = (regions.shape[0], 2 * classes, parts, parts)
        inputs.append(pinned(r.data(*shape, dtype=regions.dtype)))
    return operator(
        *inputs,
        spatial_scale=scale,
        output_dim=depth,
        group_size=side,
        pooled_size=size,
        **attributes,
    )
