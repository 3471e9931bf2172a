"""Published graphs that came without weights, given seeded ones."""

import json
import tempfile
from pathlib import Path

import pytest

from conformance.detectors import CUTS, cut_open, plausible_constants
from conformance.inputs import realistic_inputs
from conformance.judge import mx, run_mxnet, variable_shapes
from conformance.precisions import in_f32
from harness.accuracy import DEFAULT_PRECISION, NETWORK_TOLERANCE
from harness.checkpoint import shapes_of, write_model
from harness.compiler import compile_and_run, input_options, run_tool
from harness.corpus import corpus_model, corpus_names
from harness.weights import seeded_weights

# What dlc refuses without further options, and operators that its message names.
REFUSED = {
    "ncf-int8": ["_contrib_quantized_embedding", "_sg_mkldnn_fully_connected"],
    "scala-vgg16-fakequant": ["Custom"],
    "sockeye-transformer": ["Custom"],
    "ssd512-mobilenet-int8": ["_sg_mkldnn_conv"],
}
# In place of the corpus's own shapes.
SHAPES = {
    "mxnet-dnnl-model1": {"data": (2, 3, 300, 300)},  # A batch of 32 is only slower.
    "mxnet-save-000800": {"data": (16, 784)},  # It gives few probabilities.
}
# Models that are made for images of any size also get another.
SECOND_SHAPES = {
    "fcn8s": (2, 3, 97, 130),
    "mobileface-yolo3": (2, 192, 320, 3),
    "resnet18-image-ops": (2, 97, 130, 3),
    "simple-pose-resnet18": (2, 3, 97, 130),
    "ssd512-vgg16-gluoncv": (2, 3, 300, 340),
    "ssh-face": (1, 3, 97, 130),
}
ACCEPTED = [name for name in corpus_names(trained=False) if name not in REFUSED]


class Graph:
    """A model with seeded weights. A detector's `symbol` is cut open."""

    def __init__(self, name, folder):
        model = corpus_model(name)
        self.name, self.published = name, model.symbol
        self.shapes = SHAPES.get(name, model.shapes)
        symbol = mx.sym.load(str(model.symbol))
        shapes = {
            variable: shape
            for variable, shape in variable_shapes(symbol, self.shapes).items()
            if variable not in self.shapes and not variable.endswith("label")
        }
        graph = json.loads(symbol.tojson())
        weights = seeded_weights(graph, shapes)
        weights |= plausible_constants(name, shapes)
        _, self.params = write_model(folder, graph, weights)

        # The file as it was published, not as MXNet would save it today.
        self.symbol = self.probed = model.symbol
        if name in CUTS:
            self.probed, self.symbol = cut_open(model.symbol, CUTS[name], folder)
        self.inputs, self.expected = self.judge(self.shapes)

    def judge(self, shapes):
        inputs = realistic_inputs(self.name, shapes)
        expected = run_mxnet(self.probed, self.params, inputs)
        cuts = CUTS.get(self.name, [])
        inputs |= {f"{cut}_given": expected[f"{cut}_output"] for cut in cuts}
        return inputs, expected

    def run(self, runs, shapes, precision, symbol=None):
        return compile_and_run(
            symbol or self.symbol,
            runs,
            *("--params", self.params),
            shapes=shapes,
            precision=precision,
        )

    def runtime_shapes(self):
        """Names the first axis of each input, and those that may vary after it."""
        shapes = {name: ["N", *x.shape[1:]] for name, x in self.inputs.items()}
        for index, (name, shape) in enumerate(shapes.items()):
            if len(shape) == 4:
                first = 1 if shape[3] == 3 else 2
                shape[first : first + 2] = "HW"
            elif name.endswith("_given"):
                shape[:2] = f"B{index}", f"R{index}"
            elif self.name == "bert-base-qa" and len(shape) == 2:
                shape[1] = "T"
        return shapes


@pytest.fixture(scope="module", params=ACCEPTED)
def graph(request):
    with tempfile.TemporaryDirectory() as folder:
        yield Graph(request.param, Path(folder))


@in_f32
def test_seeded(graph, precision, check_network):
    actual = graph.run([graph.inputs], shapes_of(graph.inputs), precision)
    check_network(actual, [graph.expected])


@pytest.mark.parametrize("precision", [pytest.param(None, id="default")])
def test_runtime_extents(graph, precision, check_network):
    runs = [(graph.inputs, graph.expected)]
    if graph.name in SECOND_SHAPES:
        runs.append(graph.judge({"data": SECOND_SHAPES[graph.name]}))
    inputs, expected = zip(*runs, strict=True)
    check_network(graph.run(inputs, graph.runtime_shapes(), precision), expected)


@pytest.mark.parametrize("graph", CUTS, indirect=True)
def test_uncut_detector_finds_the_best_score(graph):
    inputs = {"data": graph.inputs["data"]}
    shapes = {"data": graph.runtime_shapes()["data"]}
    [actual] = graph.run([inputs], shapes, None, symbol=graph.published)
    expected = dict(list(graph.expected.items())[: -len(CUTS[graph.name])])
    assert shapes_of(actual) == shapes_of(expected)
    _, scores, *_ = expected
    assert actual[scores].max() == pytest.approx(
        expected[scores].max(), rel=NETWORK_TOLERANCE[DEFAULT_PRECISION]
    )


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name, tmp_path):
    model = corpus_model(name)
    library = tmp_path / "model.so"
    result = run_tool("dlc", model.symbol, "-o", library, *input_options(model.shapes))
    assert result.returncode == 1
    assert [op for op in REFUSED[name] if op not in result.stderr] == [], result.stderr
    assert not library.exists()
