"""Networks that Gluon exports after `npx.set_np()`.

Such a file mixes classic layers with NumPy's operators, and writes -1 for an
extent that it does not know.
"""

import json
import tempfile
from pathlib import Path

import pytest

from conformance.judge import mx, run_mxnet
from harness.compiler import compile_and_run
from harness.seeded import integers, seeded_array

nn = mx.gluon.nn
WORDS, WIDTH, HEADS = 50, 32, 4


class Classifier(nn.HybridBlock):
    """A residual CNN with a squeeze-and-excitation gate."""

    def __init__(self):
        super().__init__()
        self.stem = nn.HybridSequential()
        self.stem.add(
            nn.Conv2D(16, 3, padding=1),
            nn.BatchNorm(),
            nn.Activation("relu"),
            nn.MaxPool2D(),
        )
        self.branch = nn.Conv2D(16, 3, groups=4)
        self.gate = nn.Dense(16)
        self.head = nn.HybridSequential()
        self.head.add(nn.GlobalAvgPool2D(), nn.Flatten(), nn.Dropout(0.5), nn.Dense(10))

    def hybrid_forward(self, f, image):
        x = self.stem((image - 0.5) / 0.25)
        y = self.branch(f.np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)), mode="reflect"))
        gate = f.npx.sigmoid(self.gate(y.mean(axis=(2, 3))))
        y = f.npx.relu(x + y * f.npx.reshape(gate, (-2, -2, 1, 1)))
        return self.head(f.np.concatenate([x, y], axis=1))


class Tagger(nn.HybridBlock):
    """A fused LSTM whose first states leave their batch to shape inference."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(WORDS, WIDTH)
        self.lstm = mx.gluon.rnn.LSTM(
            24, num_layers=2, layout="NTC", bidirectional=True, input_size=WIDTH
        )
        self.tags = nn.Dense(9, flatten=False)

    def hybrid_forward(self, f, words):
        zeros = f.np.zeros((4, -1, 24))
        states, _ = self.lstm(self.embedding(words), [zeros, zeros])
        return f.npx.log_softmax(self.tags(states)), states[:, -1]


class Transformer(nn.HybridBlock):
    """One block of causal attention that also masks the padding word, 0."""

    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(WORDS, WIDTH)
        self.qkv = nn.Dense(3 * WIDTH, flatten=False)
        self.merge = nn.Dense(WIDTH, flatten=False)
        self.widen = nn.Dense(2 * WIDTH, flatten=False)
        self.gelu = nn.GELU()
        self.narrow = nn.Dense(WIDTH, flatten=False)
        self.norm = nn.LayerNorm()

    def hybrid_forward(self, f, words):
        np, npx = f.np, f.npx
        place = np.expand_dims(npx.arange_like(words, axis=1), -1)
        angle = place * np.power(100.0, np.arange(WIDTH // 2) / -16)
        x = self.embedding(words) + np.concatenate([np.sin(angle), np.cos(angle)], -1)

        q, k, v = (
            npx.reshape(part, (-2, -2, HEADS, -1)).transpose(0, 2, 1, 3)
            for part in np.split(self.qkv(x), 3, axis=-1)
        )
        scores = np.einsum("bhqd,bhkd->bhqk", q, k) / (WIDTH // HEADS) ** 0.5
        is_word = npx.reshape(words != 0, (-2, 1, 1, -1))
        is_visible = np.tril(np.ones_like(scores)) * is_word
        attention = npx.softmax(np.where(is_visible, scores, -1e9))
        context = np.swapaxes(np.matmul(attention, v), 1, 2)
        x = self.norm(x + self.merge(npx.reshape(context, (-2, -2, -5))))

        x = x + self.narrow(self.gelu(self.widen(x)))
        centred = x - x.mean(axis=-1, keepdims=True)
        return centred / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5)


def images(*shapes):
    return [{"data": seeded_array("data", shape)} for shape in shapes]


SENTENCES = [
    {"data": seeded_array("data", shape, integers(0, WORDS))}
    for shape in [(3, 7), (1, 1), (5, 18)]
]
# The block, its input with run-time extents, and the runs.
NETWORKS = {
    "cnn": (Classifier, ("N", 3, "H", "W"), images((4, 3, 12, 10), (2, 3, 7, 17))),
    "lstm": (Tagger, ("N", "T"), SENTENCES),
    "transformer": (Transformer, ("N", "T"), SENTENCES),
}


def export(block, sample, folder):
    mx.npx.set_np()
    try:
        mx.random.seed(1)
        network = block()
        network.initialize(mx.init.Xavier())
        network.hybridize()
        network(mx.np.array(sample))
        network.export(str(folder / "model"))
    finally:
        mx.npx.reset_np()
    return folder / "model-symbol.json", folder / "model-0000.params"


@pytest.fixture(scope="module")
def exported(request):
    block, resizable, runs = NETWORKS[request.param]
    with tempfile.TemporaryDirectory() as folder:
        symbol, params = export(block, runs[0]["data"], Path(folder))
        assert json.loads(symbol.read_text())["attrs"]["is_np_shape"] == ["int", 1]
        with mx.np_shape(True):
            expected = [run_mxnet(symbol, params, inputs) for inputs in runs]
        yield symbol, resizable, runs, expected


# Nothing in the transformer tells its input's rank, so it needs --input.
VARIANTS = [
    (name, sizes)
    for name in NETWORKS
    for sizes in ("fixed", "runtime", "bare")
    if (name, sizes) != ("transformer", "bare")
]


@pytest.mark.parametrize(("exported", "sizes"), VARIANTS, indirect=["exported"])
def test_numpy_export(exported, sizes, precision, check_network):
    symbol, shape, runs, expected = exported
    if sizes == "fixed":
        shape, runs = runs[0]["data"].shape, runs[:1]
    shapes = None if sizes == "bare" else {"data": shape}
    actual = compile_and_run(symbol, runs, shapes=shapes, precision=precision)
    check_network(actual, expected[: len(runs)])
