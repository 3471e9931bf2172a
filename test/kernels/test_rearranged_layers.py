"""Layers that the stage 'layout' thins out or reorders keep their results."""

import re

import pytest

from harness import nn
from harness.compiler import run_tool
from harness.nn import H, N, W
from harness.reference import CPUS, check_library, save

SAME = {"low": 1, "high": 1}
SIZES = [
    {"N": n, "H": h, "W": w}
    for n, h, w in [(0, 4, 4), (1, 2, 2), (2, 3, 6), (1, 12, 13), (1, 25, 7)]
]
fixed_and_run_time = pytest.mark.parametrize(
    ("image", "runs"),
    [((2, 13, 10), [{}]), ((N, H, W), SIZES)],
    ids=["fixed", "run_time"],
)


def count_changes(module, folder, name):
    options = ["--run-stages=until=layout", "--mlir-pass-statistics"]
    result = run_tool("dlc-opt", save(module, folder), *options)
    return int(re.search(rf"(\d+) {name} ", result.stderr)[1])


@fixed_and_run_time
def test_unread_pixels(image, runs, tmp_path):
    module = nn.Module()
    x = module.input(*image, 6)

    block = nn.relu(nn.per_channel("add", nn.conv(x, 3, (3, 3), **SAME)))
    block = nn.apply("add", nn.conv(block, 6, (1, 1)), x)
    module.output("branch", nn.conv(block, 5, (1, 1), stride=2))
    module.output("shortcut", nn.pool("max", block, (1, 1), stride=2))

    pooled = nn.pool("max", x, (3, 2), stride=(2, 1), **SAME)
    columns = nn.broadcast(module.input(1, 1, *pooled.shape[2:]), pooled.shape)
    twice = nn.conv(nn.apply("mul", pooled, columns), 4, (1, 1), stride=(1, 2))
    module.output("twice", nn.conv(twice, 4, (1, 1), stride=3))

    rows = nn.conv(x, 6, (3, 3), groups=6, dilation=2, low=2, high=3)
    module.output("rows", nn.conv(rows, 4, (1, 3), stride=2, low=(0, 1), high=(0, 1)))

    assert count_changes(module, tmp_path, "skip-unread-pixels") == 9
    check_library(module, tmp_path, CPUS[0], runs)


@fixed_and_run_time
def test_pooling(image, runs, tmp_path):
    module = nn.Module()
    x = module.input(*image, 24)

    biased = nn.per_channel("add", nn.conv(x, 20, (1, 1)))
    module.output("biased", nn.pool("sum", biased, (2, 2), stride=2))
    grouped = nn.conv(x, 30, (1, 1), groups=3)
    module.output("padded", nn.pool("sum", grouped, (3, 3), stride=2, **SAME))
    # At the border, fewer than nine biases add up.
    biased = nn.per_channel("add", nn.conv(x, 30, (1, 1)))
    module.output("unchanged", nn.pool("sum", biased, (3, 3), stride=2, **SAME))

    sums = nn.pool("sum", x, (3, 3), **SAME)
    module.output("averaged", nn.conv(nn.apply("div", sums, 9.0), 5, (1, 1)))
    sums = nn.pool("sum", x, (2, 3), **SAME)
    counts = nn.apply("exp", module.input(1, *sums.shape[1:3], 1))
    average = nn.apply("div", sums, nn.broadcast(counts, sums.shape))
    module.output("counted", nn.conv(average, 5, (1, 1)))

    assert count_changes(module, tmp_path, "reorder-pooling") == 4
    check_library(module, tmp_path, CPUS[0], runs)
