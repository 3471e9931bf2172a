"""dlc agrees with MXNet's recorded results on every row of test/cases.

For time's sake this tries two of the four pairings of sizes and precision, and
`make conformance` tries all.
"""

import pytest

from cases import ALL_CASES
from harness.accuracy import assert_outputs_match
from harness.compiler import compile_and_run
from harness.recorded import recorded_outputs

RESIZABLE_CASES = [case for case in ALL_CASES if case.has_runtime_extents]


def check(case, model, shapes, precision):
    expected = recorded_outputs(case)
    [actual] = compile_and_run(
        model.symbol, [model.inputs], shapes=shapes, precision=precision
    )
    assert_outputs_match(actual, expected, case.tolerance(precision))


@pytest.mark.parametrize("case", ALL_CASES, ids=str)
def test_fixed_sizes(case, tmp_path):
    model = case.save(tmp_path)
    check(case, model, model.fixed_shapes, "highest")


@pytest.mark.parametrize("case", RESIZABLE_CASES, ids=str)
def test_runtime_sizes(case, tmp_path):
    model = case.save(tmp_path)
    check(case, model, model.runtime_shapes, "high")
