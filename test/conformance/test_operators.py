"""Every operator agrees with MXNet over seeded attributes, shapes and types.

All draws of an operator go into one graph. DLC_DRAWS sets their number.
"""

import os

import pytest

from conformance.judge import mx, run_precisely
from conformance.operators import DRAWERS, NUMPY_MODE, draw
from harness.accuracy import OPERATOR_TOLERANCE, assert_outputs_match
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run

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


@pytest.mark.parametrize("name", DRAWERS)
def test_operator(name, tmp_path):
    heads = [head for index in range(DRAWS) for head in draw(name, index)]
    is_numpy = name in NUMPY_MODE
    model = save_checkpoint(tmp_path, *heads, numpy_shapes=is_numpy)
    with mx.np_shape(is_numpy):
        expected = run_precisely(model.symbol, model.params, model.inputs)
    [actual] = compile_and_run(
        model.symbol, [model.inputs], shapes=model.runtime_shapes, precision="highest"
    )

    assert list(actual) == list(expected)
    faults = []
    for head, (output, reference) in zip(heads, expected.items(), strict=True):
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
