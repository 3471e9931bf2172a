"""Nodes that are refused, and what is said of them.

What the operators compute is checked against MXNet by the rows of test/cases.
"""

import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import ROOT, input_options, run_tool
from harness.graph import H, data, op, weight
from harness.layers import conv, deconv

X = data(2, 4, 6, 6)

FAULTS = {
    "unknown attribute 'strides'; did you mean 'stride'?": conv(
        X, 4, 2, (3, 3), strides=(2, 2)
    ),
    "attribute 'kernel' is missing; is 'kernal' meant for it?": op.Pooling(
        X, kernal=(2, 2)
    ),
    "attribute 'act_type' is 'gelu', but it must be 'relu', 'sigmoid'": op.Activation(
        X, act_type="gelu"
    ),
    "attribute 'axis' is 'one', but it must be an integer": op.softmax(X, axis="one"),
    "attribute 'axis' is '4', but there is no axis 4": op.softmax(X, axis=4),
    "it must be True or False": op.sum(X, keepdims="yes"),
    "it must not repeat an axis": op.sum(X, axis=(1, -3)),
    "attribute 'stride' is '(0, 1)'": conv(X, 4, 2, (3, 3), stride=(0, 1)),
    "it must have 2 numbers": conv(X, 4, 2, (3, 3), pad=(1,)),
    "it must divide the 3 filters": conv(X, 4, 3, (3, 3), num_group=2),
    "spatial axis 0 of the input is 6, but must be at least 7": conv(X, 4, 2, (7, 3)),
    "input 2, the bias, is missing": op.FullyConnected(X, weight(3, 144), num_hidden=3),
    "it has 2 inputs, but with these attributes it takes 1": op.relu(X, X),
    "the node has 2 inputs": op.Concat(X, X, num_args=3),
    "the second operand has shape (2, 4), but must have (2, 4, 6, 6)": op.elemwise_add(
        X, data(2, 4)
    ),
    "axis 3 of the second operand is 5, but must be 6": op.broadcast_add(X, data(5)),
    "the number of elements to reshape is 288": op.Reshape(X, shape=(5, -1)),
    "it may hold one -1": op.Reshape(X, shape=(-1, -1)),
    "the input has too few axes": op.Reshape(X, shape=(-2, 0)),
    "split into 3 equal parts, is 4": op.split(X, num_outputs=3),
    "the limit is 65536": op.split(X, num_outputs=10**9),
    "past the limit of 2^40 elements": op.tile(data(H(2), 4, 4), reps=(2**30, 2**30)),
    "it must be from 0 to 1": op.Dropout(X, p=1.5),
    "k elements from is 6, but must be at least 7": op.topk(X, k=7),
    "axis 0 of the indices is 5, but must be from 1 to 4": op.gather_nd(X, data(5, 2)),
    "the update has shape (2, 4, 6, 6)": op.scatter_nd(X, data(1, 2), shape=(3, 4)),
    "they must ascend": op._split_v2(X, indices=(0, 3, 1)),
    "it must be another axis than axis1": op.diag(X, axis1=1, axis2=-3),
    "MXNet reverses only along axis 0": op.SequenceReverse(X, axis=1),
    "the range from 5 to 2.5 in steps of 1 is empty": op._arange(start=5, stop=2.5),
    "an unknown extent": op._zeros(shape=(0, 3)),
    "cannot be left to run time here": op.gather_nd(X, data(H(2), 3)),
    "target_shape can be is 6, but must be at least 7": deconv(
        data(1, 2, 4, 4), 2, 2, (3, 3), target_shape=(7, 5)
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faulty_node(cause, tmp_path, refusal):
    head = FAULTS[cause]
    model = save_checkpoint(tmp_path, head)
    message = refusal(model.symbol, *input_options(model.runtime_shapes))
    assert f"node '{head.node.op.lower()}'" in message
    assert cause in message


def test_unknown_operators_are_listed_at_once(tmp_path, refusal):
    head = op.Mystery(
        op.Convoluton(op.relu(op.Mystery(X, name="first")), name="second")
    )
    message = refusal(save_checkpoint(tmp_path, head).symbol)
    assert "Mystery, in node 'first' and 1 more" in message
    assert "Convoluton, in node 'second'; did you mean 'Convolution'?" in message


def test_quantized_models_get_advice(tmp_path, refusal):
    model = save_checkpoint(tmp_path, op._contrib_dequantize(X))
    assert "compile the float model" in refusal(model.symbol)


def test_missing_operators_come_with_the_reason(tmp_path, refusal):
    model = save_checkpoint(tmp_path, op._contrib_boolean_mask(X, data(2)))
    assert "it gives a result whose shape depends on the data" in refusal(model.symbol)


def test_the_list_of_operators_is_current():
    listed = run_tool("dlc", "--list-operators")
    assert listed.returncode == 0
    assert listed.stdout == (ROOT / "docs" / "operators.md").read_text(), (
        "run: build/bin/dlc --list-operators > docs/operators.md"
    )


def test_an_operator_without_attributes_ignores_stray_ones(tmp_path):
    model = save_checkpoint(tmp_path, op.zeros_like(X, dtype="int32"))
    result = run_tool("dlc", model.symbol, "--input", "data=2x3", "--emit", "nn")
    assert result.returncode == 0, result.stderr
    assert "i32" not in result.stdout
