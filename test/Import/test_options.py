"""--input, --weight and --output, and what dlc decides without them."""

import json

import numpy as np
import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run
from harness.graph import data, op, weight


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1x3x4x4", "[1, 3, 4, 4]"),
        ("1,3,4,4", "[1, 3, 4, 4]"),
        ("(1, 3, 4, 4)", "[1, 3, 4, 4]"),
        ("(7,)", "[7]"),
        ("()", "[]"),
        ("Nx3xHxW", "[N, 3, H, W]"),
        ("Boxesx4", "[Boxes, 4]"),
        ("MaxLength,4", "[MaxLength, 4]"),
        ("2x3:uint8", "[2, 3] type ui8"),
    ],
)
def test_input_shapes(text, expected, model, emit):
    graph = emit("sym", model.symbol, "--input", f"data={text}")
    assert f'input "data" shape {expected}' in graph


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--input data", "expected NAME=SHAPE"),
        ("--input data=1x0", "extent '0'"),
        ("--input data=1xx3", "extent '1x'"),
        ("--input data=n,3", "extent 'n'"),
        ("--input data=3:float", "unknown type 'float'"),
        ("--input data=" + "1x" * 16 + "1", "limit of 16"),
        ("--input data=2000000x2000000", "limit of 2^40"),
        ("--input data=1 --input data=2", "given twice"),
        ("--input data=1 --weight data", "both --input and --weight"),
    ],
)
def test_bad_usage(options, cause, model, refusal):
    assert cause in refusal(model.symbol, *options.split(), status=2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--input dta=1x3", "did you mean 'data'?"),
        ("--weight image", "its variables are 'data', 'conv_weight'"),
        ("--weight data", "lacks the weight 'data'"),
        ("--output rellu_output", "did you mean 'relu'?"),
        ("--output fc:1", "node 'fc': its output 1 is used, but it has only 1"),
        ("--input data=1x48", "input 'data' has shape (1, 48), but must have 4 axes"),
    ],
)
def test_options_that_do_not_fit(options, cause, model, refusal):
    assert cause in refusal(model.symbol, *options.split())


@pytest.mark.parametrize("options", [[], ["--input", "softmax_label=1"]])
def test_labels_are_dropped(options, model, emit):
    assert "softmax_label" not in emit("sym", model.symbol, *options)


def test_a_stored_variable_can_be_an_input(model, emit):
    graph = emit("sym", model.symbol, "--input", "fc_weight=5x8")
    assert 'input "fc_weight"' in graph


def test_roles_without_a_weights_file(tmp_path, emit):
    gluon = weight(3, name="table")
    gluon.node.attributes["__lr_mult__"] = 1.0
    x = op.LeakyReLU(data(1, 3, name="z"), weight(3, name="slope"), act_type="prelu")
    terms = [x, gluon, weight(3, name="my_bias"), data(3, name="a"), data(3, name="b")]
    model = save_checkpoint(tmp_path, op.add_n(*terms))
    model.params.unlink()
    lines = emit("sym", model.symbol, "--weight", "b").splitlines()
    assert [line.split()[3:5] for line in lines if "sym.variable" in line] == [
        ["input", '"z"'],
        ["weight", '"slope"'],
        ["weight", '"table"'],
        ["weight", '"my_bias"'],
        ["input", '"a"'],
        ["weight", '"b"'],
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("model-shapes.json", [{"name": "data", "shape": [9, 3, 4, 4]}]),
        (
            "signature.json",
            {"inputs": [{"data_name": "data", "data_shape": [9, 3, 4, 4]}]},
        ),
    ],
)
def test_side_files(name, content, model, emit):
    model.symbol.with_name(name).write_text(json.dumps(content))
    assert 'input "data" recorded [9, 3, 4, 4]' in emit("sym", model.symbol)


def test_a_broken_side_file_is_ignored(model, emit):
    model.symbol.with_name("signature.json").write_text('{"inputs": [1]}')
    assert "recorded" not in emit("sym", model.symbol)


@pytest.mark.parametrize(
    ("requests", "names"),
    [
        (["parts"], '["parts_output0", "parts_output1"]'),
        (["parts:1", "data"], '["parts_output1", "data"]'),
        (["parts_output1", "parts_output0"], '["parts_output1", "parts_output0"]'),
    ],
)
def test_outputs_cut_off_what_is_unsupported(requests, names, tmp_path, emit):
    parts = op.split(data(1, 4), num_outputs=2, name="parts")
    model = save_checkpoint(tmp_path, op.Mystery(parts, data(1, name="other")))
    options = [word for request in requests for word in ("--output", request)]
    graph = emit("sym", model.symbol, *options)
    assert names in graph
    assert "other" not in graph


def test_unknown_rank_shows_the_option(tmp_path, refusal):
    model = save_checkpoint(tmp_path, op.relu(data(2, 3)))
    assert "add --input data=SHAPE" in refusal(model.symbol)


def test_unknown_weight_shape_shows_the_option(model, refusal):
    model.params.unlink()
    assert "--input data=NxCxHxW with a number for C" in refusal(model.symbol)


def test_a_scalar_input(tmp_path):
    head = op._mul_scalar(data(), scalar=2, name="twice")
    model = save_checkpoint(tmp_path, head, numpy_shapes=True)
    inputs = {"data": np.array(1.5, "float32")}
    [outputs] = compile_and_run(model.symbol, [inputs], "--input", "data=()")
    np.testing.assert_array_equal(outputs["twice_output"], np.float32(3), strict=True)
