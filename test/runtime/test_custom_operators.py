"""Python functions as Custom operators, on the hand-written fixture."""

import gc

import numpy as np
import pytest

import dlc
from harness.compiler import run_tool
from harness.window_sum import assert_correct, build, make_inputs


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(tmp_path_factory.mktemp("custom"), "window", 2, "custom")


def load(library, rows):
    operators = {"rows": rows, "done": lambda *_: None, "unused": None}
    return dlc.load(library, threads=2, operators=operators)


def copy(node, inputs, outputs):
    return np.positive(inputs[0], out=outputs[0])


def test_functions_get_the_node_and_views(library):
    seen = []

    def add_bias(node, inputs, outputs):
        seen.append((node, inputs))
        outputs[0][...] = inputs[0] + inputs[1][:, None]

    model = load(library, add_bias)
    assert model.operators == ("done", "rows")
    for shape in [(0, 4), (5, 7), (300, 900)]:
        inputs = make_inputs(*shape)
        outputs = model(**inputs)
        outputs["sums"] -= 3 * inputs["bias"][:, None]
        assert_correct(outputs, inputs)
    node, (scaled, bias) = seen[-1]
    assert node == dlc.Node("adjust", "rows", {"axis": "1", "mode": ""})
    assert np.shares_memory(bias, inputs["bias"])
    assert not scaled.flags.writeable

    # A view that was kept is still memory of this process.
    del model
    gc.collect()
    np.testing.assert_array_equal(scaled, 2 * inputs["data"])


@pytest.mark.parametrize("exception", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_exceptions_reach_the_caller(library, exception):
    pending = [exception]

    def fail_once(*arguments):
        if pending:
            raise pending.pop()
        copy(*arguments)

    model, inputs = load(library, fail_once), make_inputs()
    with pytest.raises(type(exception)) as raised:
        model(**inputs)
    assert raised.value is exception
    assert_correct(model(**inputs), inputs)


def test_a_returned_result_is_not_silently_dropped(library):
    assert_correct(load(library, copy)(**make_inputs()), make_inputs())
    with pytest.raises(TypeError, match=r"node 'adjust'.*write its outputs in place"):
        load(library, lambda node, inputs, outputs: inputs[0] * 2)(**make_inputs())


def test_a_function_may_run_the_model_again(library):
    def recurse(node, inputs, outputs):
        if len(inputs[0]) > 1:
            assert_correct(model(**make_inputs(1, 4)), make_inputs(1, 4))
        copy(node, inputs, outputs)

    model = load(library, recurse)
    assert_correct(model(**make_inputs()), make_inputs())


def test_what_is_missing_is_named(library):
    message = "node 'adjust': no function is registered for its op_type 'rows'"
    with pytest.raises(dlc.InputError, match=message):
        dlc.load(library)(**make_inputs())
    assert message in run_tool("dlc-run", library, "--input", "data=2x5").stderr
    assert "operator rows" in run_tool("dlc-run", library, "--info").stdout
    assert "//   rows\n" in library.with_suffix(".h").read_text()
