"""dlc agrees with MXNet on every row of test/cases, and so do the recordings."""

import pytest

from cases import ALL_CASES
from conformance.judge import mx, run_precisely
from harness.accuracy import DEFAULT_PRECISION, assert_outputs_match
from harness.compiler import compile_and_run
from harness.recorded import recorded_outputs

VARIANTS = [
    (case, sizes)
    for case in ALL_CASES
    for sizes in (["fixed", "runtime"] if case.has_runtime_extents else ["fixed"])
]


@pytest.mark.parametrize(("case", "sizes"), VARIANTS, ids=str)
def test_case(case, sizes, precision, tmp_path):
    model = case.save(tmp_path)
    with mx.np_shape(case.has_numpy_shapes):
        expected = run_precisely(model.symbol, model.params, model.inputs)
    shapes = model.fixed_shapes if sizes == "fixed" else model.runtime_shapes
    [actual] = compile_and_run(
        model.symbol, [model.inputs], shapes=shapes, precision=precision
    )
    assert_outputs_match(
        actual, expected, case.tolerance(precision or DEFAULT_PRECISION)
    )


@pytest.mark.parametrize("case", ALL_CASES, ids=str)
def test_recording_is_current(case, tmp_path):
    model = case.save(tmp_path)
    with mx.np_shape(case.has_numpy_shapes):
        live = run_precisely(model.symbol, model.params, model.inputs)
    # MXNet's last bits may differ from one processor to the next.
    assert_outputs_match(recorded_outputs(case), live, 5e-7)
