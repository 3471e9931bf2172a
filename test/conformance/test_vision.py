"""The vision operators, where equal outputs for small seeded draws do not say all."""

import numpy as np
import pytest

import dlc
from conformance.judge import mx, run_mxnet
from conformance.operators import draw
from conformance.test_operators import FLOAT16_TOLERANCE
from harness.accuracy import assert_outputs_match
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run, compile_model
from harness.graph import DTYPE_CODES, H, W, data, name_nodes, op
from harness.seeded import integers, seeded_array, uniform

RUNS = 4000
RANGE = {"min_factor": 0.2, "max_factor": 0.9}
RANDOM = {
    "random_flip_left_right": {},
    "random_flip_top_bottom": {},
    "random_brightness": RANGE,
    "random_contrast": RANGE,
    "random_saturation": RANGE,
    "random_hue": RANGE,
    "random_lighting": {},
    "random_color_jitter": {
        "brightness": 0.3,
        "contrast": 0.9,
        "saturation": 0.9,
        "hue": 0.2,
    },
}


def distance_of_distributions(first, second):
    """Kolmogorov and Smirnov's, for two samples of one size."""
    points = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(x), points, "right") for x in (first, second)]
    return np.abs(below[0] - below[1]).max() / len(first)


def test_random_images_have_the_same_distributions(tmp_path):
    image = data(2, 2, 3, draw=uniform(0, 256))
    heads = [getattr(op, f"_image_{name}")(image, **RANDOM[name]) for name in RANDOM]
    model = save_checkpoint(tmp_path, *heads)
    compiled = dlc.load(
        compile_model(model.symbol, tmp_path, shapes=model.fixed_shapes)
    )
    runs = [list(compiled(**model.inputs).values()) for _ in range(RUNS)]
    mx.random.seed(1)
    x = mx.nd.array(model.inputs["data"])
    for index, (name, attributes) in enumerate(RANDOM.items()):
        operator = getattr(mx.nd.image, name)
        expected = np.array([operator(x, **attributes).asnumpy() for _ in range(RUNS)])
        actual = np.array([run[index] for run in runs])
        # Each value, and its difference to the next, which shows what they share.
        samples = [y.reshape(RUNS, -1).round(2) for y in (actual, expected)]
        samples = [np.hstack([y, np.diff(y).round(0)]).T for y in samples]
        distance = max(map(distance_of_distributions, *samples))
        # Equal distributions exceed this once in 100,000 comparisons.
        assert distance < 2.47 * np.sqrt(2 / RUNS), name


def test_hue_of_bytes_is_within_one(tmp_path):
    image = data(40, 40, 3, dtype="uint8", draw=integers(0, 256))
    head = op._image_random_hue(image, min_factor=0.37, max_factor=0.37)
    model = save_checkpoint(tmp_path, head)
    [expected] = run_mxnet(model.symbol, model.params, model.inputs).values()
    [actual] = compile_and_run(model.symbol, [model.inputs], shapes=model.fixed_shapes)
    assert np.abs(next(iter(actual.values())).astype(int) - expected).max() <= 1


def test_large_images_of_bytes_resize_exactly(tmp_path):
    image = data(H(2), W(2), 3, dtype="uint8")
    heads = [op._image_resize(image, size=(150, 112), interp=i) for i in range(5)]
    model = save_checkpoint(tmp_path, *heads)
    sizes = [(576, 1024), (224, 300), (336, 600), (56, 75), (33, 500), (112, 151)]
    runs = [
        {"data": seeded_array("data", (*size, 3), integers(0, 256), "uint8")}
        for size in sizes
    ]
    actual = compile_and_run(model.symbol, runs, shapes=model.runtime_shapes)
    for inputs, outputs in zip(runs, actual, strict=True):
        assert_outputs_match(outputs, run_mxnet(model.symbol, model.params, inputs), 0)


@pytest.mark.parametrize(
    "name",
    [
        "BilinearSampler",
        "Correlation",
        "GridGenerator",
        "ROIPooling",
        "SpatialTransformer",
        "_contrib_DeformableConvolution",
        "_contrib_DeformablePSROIPooling",
        "_contrib_ModulatedDeformableConvolution",
        "_contrib_MultiBoxDetection",
        "_contrib_MultiBoxPrior",
        "_contrib_MultiBoxTarget",
        "_contrib_MultiProposal",
        "_contrib_PSROIPooling",
        "_contrib_ROIAlign",
        "_contrib_RROIAlign",
        "_contrib_box_encode",
        "_contrib_box_iou",
        "_contrib_box_nms",
    ],
)
def test_float16_is_computed_in_float32(name, tmp_path):
    """MXNet judges the same values, held in float32."""
    heads = [head for index in range(3) for head in draw(name, index)]

    def save(dtype):
        for node in name_nodes(heads):
            if node.role:
                node.dtype = dtype
                node.attributes["__dtype__"] = DTYPE_CODES[dtype]
            elif node.op == "Cast":
                node.attributes["dtype"] = dtype
        return save_checkpoint(tmp_path / dtype, *heads)

    half, single = save("float16"), save("float32")
    inputs = {key: x.astype("float32") for key, x in half.inputs.items()}
    expected = run_mxnet(single.symbol, single.params, inputs)
    [actual] = compile_and_run(half.symbol, [half.inputs], shapes=half.runtime_shapes)
    rounded = {key: y.astype("float16") for key, y in expected.items()}
    assert_outputs_match(actual, rounded, FLOAT16_TOLERANCE)
