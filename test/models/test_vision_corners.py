"""Inputs of the vision operators for which MXNet has no answer, or no quick one."""

import numpy as np
import pytest

import dlc
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_model
from harness.graph import H, N, W, data, given, op


def load(folder, *heads):
    model = save_checkpoint(folder, *heads)
    library = compile_model(model.symbol, folder, shapes=model.runtime_shapes)
    return dlc.load(library, threads=2), model.inputs


def test_regions_outside_the_images_give_zeros(tmp_path):
    features = given(np.ones((2, 4, 5, 5)))
    regions = given(
        [[image, 0, 0, 4, 4] for image in (1, -1, 2, 1e30, np.nan)]
        + [[0, *[far] * 4] for far in (1e30, -1e30)]
        + [[0, -1e9, -1e9, 1e9, 1e9], [0, 0, 0, np.inf, np.nan]]
    )
    bins = {"pooled_size": (2, 2), "spatial_scale": 1}
    model, inputs = load(
        tmp_path,
        op.ROIPooling(features, regions, **bins),
        op._contrib_ROIAlign(features, regions, **bins),
        op._contrib_ROIAlign(features, regions, sample_ratio=2, **bins),
    )
    for pooled in model(**inputs).values():
        assert np.allclose(pooled[0], 1)
        assert not pooled[1:7].any()


def test_suppression_of_nothing(tmp_path):
    model, _ = load(tmp_path, op._contrib_box_nms(data(N(2), H(3), 6), topk=2))
    for shape in [(0, 3, 6), (2, 0, 6), (2, 3, 6)]:
        [kept] = model(data=np.full(shape, np.nan, np.float32)).values()
        assert np.array_equal(kept, np.full(shape, -1))


def test_flips_keep_the_middle_of_an_odd_side(tmp_path):
    image = data(H(3), W(5), 3)
    flips = op._image_flip_left_right(image), op._image_random_flip_top_bottom(image)
    model, inputs = load(tmp_path, *flips)
    x, flipped = inputs["data"], 0
    for _ in range(400):
        across, down = model(data=x).values()
        assert np.array_equal(across, x[:, ::-1])
        assert np.array_equal(down, x) or np.array_equal(down, x[::-1])
        flipped += not np.array_equal(down, x)
    assert 150 < flipped < 250


def test_fractional_scales_of_runtime_sizes_round_as_floats_do(tmp_path):
    scales = [0.1, 0.7, 0.9, 1 / 3, 1.3, 2.1, 2.35]
    x = data(1, 1, 1, W(10))
    heads = [
        op._contrib_BilinearResize2D(x, scale_height=1, scale_width=scale)
        for scale in scales
    ]
    model, _ = load(tmp_path, *heads)
    for width in [*range(10, 400), *range(400, 13000, 70)]:
        outputs = model(data=np.zeros((1, 1, 1, width), np.float32))
        expected = (np.float32(scales) * np.float32(width)).astype(int)
        assert [y.shape[3] for y in outputs.values()] == list(expected), width


@pytest.mark.parametrize("rank", [1, 3])
def test_im2col_and_col2im_beyond_two_dimensions(rank, tmp_path):
    size, kernel, stride = (6, 5, 7)[:rank], (3, 2, 2)[:rank], (2, 1, 3)[:rank]
    window = {
        "kernel": kernel,
        "stride": stride,
        "dilate": (2,) * rank,
        "pad": (1,) * rank,
    }
    columns = op.im2col(data(N(2), 3, *size), **window)
    model, inputs = load(
        tmp_path, columns, op.col2im(columns, output_size=size, **window)
    )
    actual_columns, actual_sums = model(**inputs).values()

    padded = np.pad(inputs["data"], [(0, 0)] * 2 + [(1, 1)] * rank)
    taps, sums = [], np.zeros_like(padded)
    for tap in np.ndindex(*kernel):
        lines = zip(tap, size, kernel, stride, strict=True)
        under = (..., *(slice(2 * t, n + 4 + 2 * (t - k), s) for t, n, k, s in lines))
        taps.append(padded[under].reshape(2, 3, -1))
        sums[under] += padded[under]
    assert np.array_equal(
        actual_columns, np.stack(taps, 2).reshape(2, 3 * len(taps), -1)
    )
    np.testing.assert_allclose(
        actual_sums, sums[(..., *[slice(1, -1)] * rank)], rtol=1e-6
    )
