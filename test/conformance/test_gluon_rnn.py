"""Recurrent models, as MXNet itself saves them.

Gluon's fused layers keep each matrix apart and join them with _rnn_param_concat.
Zero states leave their batch to shape inference. Unrolled cells fix the number
of steps, and valid lengths bring in the sequence operators.
"""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest

from conformance.judge import mx, run_mxnet, variable_shapes
from harness.checkpoint import shapes_of
from harness.compiler import compile_and_run
from harness.seeded import STANDARD, integers, seeded_array, uniform

FEATURES, UNITS, STEPS, CLASSES = 24, 58, 7, 11
WEIGHTS = uniform(-(UNITS**-0.5), UNITS**-0.5)
RUNS = [{"T": STEPS, "N": 3}, {"T": 4, "N": 1}, {"T": 12, "N": 9}]
gluon = mx.gluon
pytestmark = pytest.mark.filterwarnings("ignore:NTC layout detected")


class Model(NamedTuple):
    save: Callable  # Takes a prefix and sample inputs.
    shapes: dict  # By input. T and N vary from run to run.
    operators: set  # Some that the file must have, to test what it is meant to.


def draw_inputs(shapes, sizes):
    draws = {"lengths": integers(1, STEPS + 1), "labels": integers(1, CLASSES - 1)}
    return {
        name: seeded_array(
            name, tuple(sizes.get(n, n) for n in shape), draws.get(name, STANDARD)
        )
        for name, shape in shapes.items()
    }


def save_symbol(build, prefix, inputs):
    symbol = build(*map(mx.sym.var, inputs))
    weights = {
        name: mx.nd.array(seeded_array(name, shape, WEIGHTS))
        for name, shape in variable_shapes(symbol, shapes_of(inputs)).items()
        if name not in inputs
    }
    mx.model.save_checkpoint(prefix, 0, symbol, weights, {})


def export_block(make_child, forward, prefix, inputs):
    class Network(gluon.HybridBlock):
        def __init__(self):
            super().__init__()
            self.child = make_child()

        def hybrid_forward(self, _, *arguments):
            return forward(self.child, *arguments)

    # Gluon would call the inputs data0, data1 and so on.
    network, variables = Network(), list(map(mx.sym.var, inputs))
    outputs = network(*variables)
    block = gluon.SymbolBlock(outputs, variables, network.collect_params())
    block.initialize()
    block.hybridize()
    block(*map(mx.nd.array, inputs.values()))
    for index, parameter in enumerate(block.collect_params().values()):
        parameter.set_data(seeded_array(str(index), parameter.shape, WEIGHTS))
    block.export(prefix)


def fused(kind, states=(), **options):
    def forward(layer, x, *first):
        if not first:
            return layer(x)
        y, last = layer(x, list(first))
        return [y, *last]

    layer = partial(getattr(gluon.rnn, kind), UNITS, input_size=FEATURES, **options)
    passes = options.get("num_layers", 1) * (1 + options.get("bidirectional", False))
    shapes = {"data": (*options.get("layout", "TNC")[:2], FEATURES)}
    shapes |= dict.fromkeys(states, (passes, "N", UNITS))
    operators = {"RNN", "_rnn_param_concat"} | (set() if states else {"_zeros"})
    return Model(partial(export_block, layer, forward), shapes, operators)


def unrolled_gluon(make_cell, operators=(), with_lengths=False):
    def forward(cell, x, lengths=None):
        y, last = cell.unroll(STEPS, x, merge_outputs=True, valid_length=lengths)
        return [y, *last]

    shapes = {"data": ("N", STEPS, FEATURES)}
    shapes |= {"lengths": ("N",)} if with_lengths else {}
    save = partial(export_block, make_cell, forward)
    return Model(save, shapes, {"SliceChannel", *operators})


def unrolled_symbol(make_cell, operators):
    def build(x):
        return make_cell().unroll(STEPS, x, merge_outputs=True)[0]

    shapes = {"data": ("N", STEPS, FEATURES)}
    return Model(partial(save_symbol, build), shapes, {"_zeros", *operators})


def stacked_cells():
    cells = mx.rnn.SequentialRNNCell()
    cells.add(mx.rnn.LSTMCell(UNITS, prefix="first_"))
    cells.add(mx.rnn.DropoutCell(0.3))
    cells.add(mx.rnn.ResidualCell(mx.rnn.GRUCell(UNITS, prefix="second_")))
    cells.add(mx.rnn.RNNCell(UNITS, prefix="third_"))
    return cells


def cells_both_ways():
    return mx.rnn.BidirectionalCell(
        mx.rnn.LSTMCell(UNITS, prefix="left_"), mx.rnn.GRUCell(UNITS, prefix="right_")
    )


def gluon_cells_both_ways():
    return gluon.rnn.BidirectionalCell(
        gluon.rnn.LSTMCell(UNITS), gluon.rnn.GRUCell(UNITS)
    )


def speech_model(x, labels):
    cell = mx.rnn.FusedRNNCell(UNITS, mode="lstm", bidirectional=True)
    # The length matters only to cells that are really unrolled.
    y, _ = cell.unroll(STEPS, x, layout="TNC", merge_outputs=True)
    scores = mx.sym.FullyConnected(y, num_hidden=CLASSES, flatten=False)
    loss = mx.sym.MakeLoss(mx.sym.CTCLoss(scores, labels))
    return mx.sym.Group([mx.sym.BlockGrad(mx.sym.softmax(scores)), loss])


FUSED = {
    "lstm": fused("LSTM", num_layers=2),
    "lstm_batch_first": fused("LSTM", layout="NTC", bidirectional=True),
    "lstm_states": fused("LSTM", ["hidden", "cell"], num_layers=2, bidirectional=True),
    "gru": fused("GRU", num_layers=2),
    "gru_batch_first": fused("GRU", layout="NTC", bidirectional=True),
    "gru_states": fused("GRU", ["hidden"]),
    "plain_states": fused("RNN", ["hidden"], layout="NTC", activation="tanh"),
}
MODELS = FUSED | {
    "gluon_lstm_cell": unrolled_gluon(partial(gluon.rnn.LSTMCell, UNITS)),
    "gluon_cells_with_lengths": unrolled_gluon(
        gluon_cells_both_ways,
        {"SequenceLast", "SequenceMask", "SequenceReverse"},
        with_lengths=True,
    ),
    "stacked_cells": unrolled_symbol(stacked_cells, {"SliceChannel", "Dropout"}),
    "cells_both_ways": unrolled_symbol(cells_both_ways, {"SliceChannel"}),
    "fused_cell": unrolled_symbol(partial(mx.rnn.FusedRNNCell, UNITS, 2), {"RNN"}),
    "ctc_head": Model(
        partial(save_symbol, speech_model),
        {"data": ("T", "N", FEATURES), "labels": ("N", 2)},
        {"RNN", "CTCLoss"},
    ),
}


@pytest.fixture(scope="module", params=MODELS)
def saved(request):
    """A model's symbol file and input shapes, some inputs, and MXNet's outputs."""
    model = MODELS[request.param]
    runs = [draw_inputs(model.shapes, sizes) for sizes in RUNS]
    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model", runs[0])
        symbol = Path(folder, "model-symbol.json")
        nodes = json.loads(symbol.read_text())["nodes"]
        assert model.operators <= {node["op"] for node in nodes}
        params = Path(folder, "model-0000.params")
        yield symbol, model.shapes, runs, [run_mxnet(symbol, params, x) for x in runs]


@pytest.mark.parametrize("sizes", ["fixed", "runtime"])
def test_saved(saved, sizes, precision, check_network):
    symbol, shapes, runs, expected = saved
    if sizes == "fixed":
        shapes, runs, expected = shapes_of(runs[0]), runs[:1], expected[:1]
    actual = compile_and_run(symbol, runs, shapes=shapes, precision=precision)
    check_network(actual, expected)


@pytest.mark.parametrize("saved", FUSED, indirect=True)
def test_saved_without_shapes(saved, precision, check_network):
    """A fused layer tells the rank of its input, which unrolled cells do not."""
    symbol, _, runs, expected = saved
    check_network(compile_and_run(symbol, runs, precision=precision), expected)
