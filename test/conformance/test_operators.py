"""Every operator agrees with MXNet over seeded attributes, shapes and types.

All draws of an operator go into one graph. DLC_DRAWS sets their number.
"""

import json
import os

import pytest

from conformance.judge import mx, run_precisely
from conformance.operators import DRAWERS, NUMPY_MODE, Equivalent, draw
from harness.accuracy import OPERATOR_TOLERANCE, assert_outputs_match
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run, input_options, run_tool
from harness.graph import name_nodes, symbol_json

DRAWS = int(os.environ.get("DLC_DRAWS", "12"))
# The type rounds to 5e-4, and dlc rounds after each step of a formula.
FLOAT16_TOLERANCE = 4e-3


def describe(head):
    inputs = [
        f"{value.node.dtype}{list(value.node.shape)}"
        if value.node.role
        else describe(value)
        for value in head.node.inputs
    ]
    return f"{head.node.op}({', '.join(inputs)}, {head.node.attributes})"


def save_references(folder, heads, references, is_numpy):
    """Saves the graph that MXNet judges; what it shares with dlc's keeps its names."""
    for node, name in name_nodes(heads).items():
        node.name = name
    for index, node in enumerate(name_nodes(references)):
        node.name = node.name or f"equivalent{index}"
    path = folder / "reference.json"
    path.write_text(json.dumps(symbol_json(references, is_numpy)))
    return path


@pytest.mark.parametrize("name", DRAWERS)
def test_operator(name, tmp_path):
    drawn = [each for index in range(DRAWS) for each in draw(name, index)]
    pairs = [each if isinstance(each, Equivalent) else (each, each) for each in drawn]
    heads, references = zip(*pairs, strict=True)
    is_numpy = name in NUMPY_MODE
    model = save_checkpoint(tmp_path, *heads, numpy_shapes=is_numpy)
    judged = save_references(tmp_path, heads, references, is_numpy)
    with mx.np_shape(is_numpy):
        expected = run_precisely(judged, model.params, model.inputs)
    [actual] = compile_and_run(
        model.symbol, [model.inputs], shapes=model.runtime_shapes, precision="highest"
    )

    faults = []
    for (head, stand_in), output, (wanted_name, reference) in zip(
        pairs, actual, expected.items(), strict=True
    ):
        assert output == wanted_name or head != stand_in
        tolerance = OPERATOR_TOLERANCE["highest"] if reference.dtype.kind == "f" else 0
        tolerance = FLOAT16_TOLERANCE if reference.dtype == "float16" else tolerance
        try:
            assert_outputs_match(
                {output: actual[output]}, {output: reference}, tolerance
            )
        except AssertionError as error:
            got = f"{actual[output].dtype}{list(actual[output].shape)}"
            wanted = f"{reference.dtype}{list(reference.shape)}"
            faults.append(f"{describe(head)}: {error}; {got} for {wanted}")
    assert not faults, "\n".join([str(model.symbol), *faults])


@pytest.mark.parametrize("name", [name for name in DRAWERS if "/" not in name])
def test_a_stray_attribute_is_accepted_only_where_mxnet_ignores_it(name, tmp_path):
    drawn = draw(name, 0)[0]
    head = drawn[0] if isinstance(drawn, Equivalent) else drawn
    for node in name_nodes([head]):
        if node.op == name:
            node.attributes["stray"] = 1
    model = save_checkpoint(tmp_path, head, numpy_shapes=name in NUMPY_MODE)
    options = input_options(model.fixed_shapes)
    result = run_tool("dlc", model.symbol, "--emit", "nn", *options)
    if result.returncode != 0:
        assert "unknown attribute 'stray'" in result.stderr
    elif name in ("mish", "log_sigmoid"):
        pytest.skip("it came with MXNet 2")
    else:
        mx.sym.load(str(model.symbol))
