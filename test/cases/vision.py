"""Detection, warping and image operators."""

from harness.boxes import corners, padded_labels, pinned, tenths, with_columns
from harness.graph import D, H, N, T, W, data, op, weight
from harness.seeded import exactly, integers, normal, uniform

CANDIDATES = data(
    N(2),
    D(14),
    6,
    draw=with_columns(integers(-1, 2), {(1, 1): tenths, (2, 4): corners(0, 8, True)}),
)
BOXES = data(N(2), T(5), 4, draw=corners())
PRIORS = op._contrib_MultiBoxPrior(data(1, 1, 3, 2), sizes=(0.6, 0.8), ratios=(1, 2))
SCORES = data(N(2), 3, 18, draw=uniform(0, 1))

FEATURES = pinned(data(N(2), 8, H(6), W(7)))
REGION = with_columns(integers(0, 2), {(1, 4): corners(-3, 17)})
REGIONS = pinned(data(T(3), 5, draw=REGION))
TURNED = data(T(3), 6, draw=with_columns(uniform(-90, 90), {(0, 5): REGION}))
BINS = {"pooled_size": (2, 2), "spatial_scale": 0.5}
SENSITIVE = {"pooled_size": 2, "spatial_scale": 0.5, "output_dim": 2}

PLANES = data(N(2), 4, H(4), W(5))
DEFORMED = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 2}
OFFSETS = data(N(2), 18, H(4), W(5))
PIXELS = data(H(8), W(12), 3, dtype="uint8", draw=integers(0, 256))
FACTOR = {"min_factor": 1.3, "max_factor": 1.3}

CASES = {
    "boxes": [
        op._contrib_box_nms(CANDIDATES),
        op._contrib_box_nms(
            CANDIDATES, id_index=0, topk=6, overlap_thresh=0.25, out_format="center"
        ),
        op._contrib_box_iou(BOXES, data(3, 4, draw=corners())),
        op._contrib_box_decode(BOXES, data(1, T(5), 4, draw=corners()), clip=0.5),
        *op._contrib_bipartite_matching(BOXES, threshold=0.4).outputs(2),
        *op._contrib_box_encode(
            data(N(2), T(5), draw=integers(-1, 2)),
            data(N(2), T(5), draw=integers(0, 3)),
            BOXES,
            data(N(2), 3, 4, draw=corners()),
            data(4),
            data(4),
        ).outputs(2),
    ],
    "multibox": [
        op._contrib_MultiBoxDetection(SCORES, data(N(2), 72), PRIORS, nms_topk=9),
        *op._contrib_MultiBoxTarget(
            PRIORS,
            data(N(2), 3, 5, draw=padded_labels),
            SCORES,
            negative_mining_ratio=1,
        ).outputs(3),
    ],
    "proposals": op._contrib_MultiProposal(
        data(N(2), 24, H(4), W(5), draw=uniform(0, 1)),
        data(N(2), 48, H(4), W(5), draw=normal(0, 0.4)),
        data(N(2), 3, draw=exactly([60, 80, 1])),
        rpn_post_nms_top_n=20,
        output_score=True,
    ).outputs(2),
    "regions": [
        op.ROIPooling(FEATURES, REGIONS, **BINS),
        op._contrib_ROIAlign(FEATURES, REGIONS, **BINS),
        op._contrib_ROIAlign(FEATURES, REGIONS, sample_ratio=2, aligned=True, **BINS),
        op._contrib_RROIAlign(FEATURES, pinned(TURNED), **BINS),
        op._contrib_PSROIPooling(FEATURES, REGIONS, **SENSITIVE),
        op._contrib_DeformablePSROIPooling(
            FEATURES,
            REGIONS,
            pinned(data(T(3), 2, 2, 2)),
            group_size=2,
            trans_std=0.1,
            **SENSITIVE,
        ),
    ],
    "warping": [
        op.BilinearSampler(
            PLANES, op.GridGenerator(data(N(2), 2, H(4), W(5)), transform_type="warp")
        ),
        op.SpatialTransformer(
            PLANES,
            data(N(2), 6),
            target_shape=(3, 4),
            transform_type="affine",
            sampler_type="bilinear",
        ),
    ],
    "windows": [
        op.Correlation(PLANES, op.tanh(PLANES)),
        op.col2im(op.im2col(PLANES, kernel=(2, 3)), kernel=(2, 3), output_size=(4, 5)),
        op._contrib_DeformableConvolution(
            PLANES, OFFSETS, weight(2, 4, 3, 3), weight(2), **DEFORMED
        ),
        op._contrib_ModulatedDeformableConvolution(
            PLANES,
            OFFSETS,
            data(N(2), 9, H(4), W(5)),
            weight(2, 4, 3, 3),
            weight(2),
            **DEFORMED,
        ),
    ],
    "resizing": [
        *(op._image_resize(PIXELS, size=(7, 5), interp=method) for method in range(5)),
        op._image_resize(PIXELS, size=4, keep_ratio=True),
        op._image_resize(PIXELS, size=(5, 11), interp=3),
        op._contrib_BilinearResize2D(
            data(1, 2, H(8), W(12)), scale_height=0.7, scale_width=1.3
        ),
    ],
    "images": [
        op._image_crop(PIXELS, x=1, y=2, width=4, height=3),
        op._image_flip_left_right(op._image_flip_top_bottom(PIXELS)),
        op._image_adjust_lighting(PIXELS, alpha=(0.5, -1, 2)),
        op._image_random_brightness(PIXELS, **FACTOR),
        op._image_random_contrast(PIXELS, **FACTOR),
        op._image_random_saturation(PIXELS, **FACTOR),
        op._image_random_hue(op.Cast(PIXELS, dtype="float32"), **FACTOR),
    ],
}
