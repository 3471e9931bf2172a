"""Reductions, softmax and normalisation, along every kind of axis."""

import numpy as np
import pytest

from harness import nn
from harness.nn import C, H, N
from harness.reference import check_library
from harness.seeded import exactly, normal, uniform

AXES = [(2,), (1,), (0, 2), (0, 1, 2)]
SIZES = [
    {"N": n, "H": h, "C": c}
    for n, h, c in [(0, 3, 4), (2, 1, 1), (3, 7, 17), (2, 65, 3), (1, 5, 1000)]
]
fixed_and_run_time = pytest.mark.parametrize(
    ("shape", "runs"),
    [((3, 24, 58), [{}]), ((N, H, C), SIZES)],
    ids=["fixed", "run_time"],
)


@fixed_and_run_time
def test_reduce(shape, runs, cpu, tmp_path):
    module = nn.Module()
    # Away from zero, so that no sum cancels.
    x = module.input(*shape, draw=normal(1, 1))
    for axes in AXES:
        module.output(f"sum{axes}", nn.reduce("sum", x, *axes))
    module.output("max", nn.reduce("max", x, 2))
    module.output("min", nn.reduce("min", x, 0, 1))
    factors = module.input(*shape, draw=uniform(0.9, 1.1))
    module.output("product", nn.reduce("product", factors, 1))
    squares = nn.apply("mul", x, x)
    module.output("norm", nn.apply("sqrt", nn.reduce("sum", squares, 1, 2)))
    check_library(module, tmp_path, cpu, runs)


@fixed_and_run_time
def test_softmax_and_normalize(shape, runs, cpu, tmp_path):
    module = nn.Module()
    x = module.input(*shape, draw=normal(0, 3))
    for axes in AXES[:3]:
        module.output(f"softmax{axes}", nn.softmax(x, *axes))
        module.output(f"normalize{axes}", nn.normalize(x, *axes))
    module.output("log_softmax", nn.softmax(x, 2, log=True))
    module.output("affine", nn.apply("mul", nn.normalize(x, 1, 2), x))
    check_library(module, tmp_path, cpu, runs)


def test_long_rows(cpu, tmp_path):
    module = nn.Module()
    x = module.input(800_003, draw=uniform(0, 1))
    module.output("sum", nn.reduce("sum", x, 0))
    module.output("softmax", nn.softmax(x, 0))
    columns = module.input(50_001, 17, draw=uniform(0, 1))
    module.output("columns", nn.reduce("sum", columns, 0))
    module.output("normalize", nn.normalize(columns, 0))
    check_library(module, tmp_path, cpu)


def test_special_values(cpu, tmp_path):
    rows = np.tile(np.linspace(-2, 2, 19), (6, 1))
    rows[0, 18], rows[1, 3], rows[2, 5], rows[3] = np.nan, np.inf, -np.inf, -np.inf
    rows[4] *= 1e4
    module = nn.Module()
    x = module.input(*rows.shape, draw=exactly(rows))
    for combiner in ("max", "min"):
        module.output(combiner, nn.reduce(combiner, x, 1))
        module.output(f"{combiner}_of_columns", nn.reduce(combiner, x, 0))
    module.output("softmax", nn.softmax(x, 1))
    module.output("log_softmax", nn.softmax(x, 1, log=True))
    module.output("pool", nn.pool("max", nn.reshape(x, 6, 19, 1), (3,), stride=2))
    # The variance must not come from a difference of large squares.
    shifted = module.input(4, 100, draw=normal(20, 1))
    module.output("shifted", nn.normalize(shifted, 1))
    check_library(module, tmp_path, cpu)


def test_a_strided_load_with_one_lane_left_reads_nothing_more(cpu, tmp_path):
    module = nn.Module()
    padded = nn.pad(module.input(1, 9, 17, 3), [0, 0, 0, 1], [0, 3, 1, 0], 0)
    module.output("y", nn.reduce("max", nn.relu(padded), 3))
    check_library(module, tmp_path, cpu)
