"""Detection and image nodes that are refused, and what is said of them."""

import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import input_options
from harness.graph import data, op

X, IMAGE, REGIONS = data(2, 6, 5, 5), data(4, 4, 3), data(3, 5)

FAULTS = {
    "must have columns of their own": op._contrib_box_nms(X, score_index=3),
    "the length of a candidate is 5, but must be at least 6": op._contrib_box_nms(X),
    "the length of a box is 5": op._contrib_box_iou(X, X),
    "of a floating-point type": op._contrib_box_nms(data(3, 6, dtype="int32")),
    "it must have 2 numbers": op._contrib_MultiBoxPrior(X, steps=(1,)),
    "which only MultiProposal leaves free": op._contrib_Proposal(X, X, data(2, 3)),
    "modulo the number of bins": op._contrib_ROIAlign(
        X, REGIONS, pooled_size=(2, 2), spatial_scale=1, position_sensitive=True
    ),
    "the number of channels is 6, but must be at least 8": op._contrib_PSROIPooling(
        X, REGIONS, pooled_size=2, output_dim=2, spatial_scale=1
    ),
    "past the limit of 2^40 elements": op._contrib_ROIAlign(
        X, REGIONS, pooled_size=(2, 2), spatial_scale=1, sample_ratio=2**30
    ),
    "it must be odd": op.Correlation(X, X, kernel_size=2),
    "a side of the padded image is 5": op.im2col(X, kernel=(7, 1)),
    "4 (Lanczos)": op._image_resize(IMAGE, size=2, interp=9),
    "the image's width is 4": op._image_crop(IMAGE, x=2, y=0, width=3, height=1),
    "'scale_width' is missing": op._contrib_BilinearResize2D(X, scale_height=2),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faulty_node(cause, tmp_path, refusal):
    head = FAULTS[cause]
    model = save_checkpoint(tmp_path, head)
    message = refusal(model.symbol, *input_options(model.fixed_shapes))
    assert f"node '{head.node.op.lower()}'" in message
    assert cause in message
