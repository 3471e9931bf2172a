"""The published graphs with Custom nodes compile. MXNet cannot run them without
their authors' code, so stand-ins for it only show that every call is made."""

import numpy as np
import pytest

import dlc
from harness.compiler import compile_model
from harness.corpus import corpus_model
from harness.params import write_params

SIGNATURES = {
    "scala-vgg16-fakequant": [
        "*_in_act_quantizer=(*), (1), (1) -> (*)",
        "*_weight_quantizer=(*), (1) -> (*)",
        "merge_bn*=(F, C, H, W), (F), (F), (F), (F), (F) -> (F, C, H, W), (F)",
        "*_merge_two_streams=(*)",
    ],
    "sockeye-transformer": [
        "positional_encodings=(1, length, depth)",
        "auto_regressive_bias=(1, length, length)",
        "variable_length_bias=(N) -> (N, max_length)",
    ],
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_compiles_and_calls(name, tmp_path):
    model = corpus_model(name)
    options = [word for text in SIGNATURES[name] for word in ("--custom", text)]
    library = compile_model(model.symbol, tmp_path, *options, shapes=model.shapes)
    signature = dlc.load(library)
    weights = {w.name: np.full(w.shape, 1e-3, w.dtype) for w in signature.weights}
    write_params(tmp_path / "model.params", weights)
    called = set()

    def stand_in(node, inputs, outputs):
        called.add(node.op_type)
        for output in outputs:
            output[...] = 0

    operators = dict.fromkeys(signature.operators, stand_in)
    loaded = dlc.load(library, params=tmp_path / "model.params", operators=operators)
    outputs = loaded(**{x.name: np.ones(x.shape, x.dtype) for x in loaded.inputs})
    assert called == set(operators) != set()
    assert all(np.isfinite(output).all() for output in outputs.values())
