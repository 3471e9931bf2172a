"""Convolution and pooling, at sizes around each edge of a tile, panel or block."""

import pytest

from harness import nn
from harness.nn import C, H, N, W
from harness.reference import check_library

SAME = {"low": 1, "high": 1}
# Channels, filters, window size, the rest.
DENSE = {
    "one_channel": (1, 1, (3, 3), SAME),
    "stem": (3, 24, (7, 7), {"stride": 2, "low": 3, "high": 3}),
    "ragged_panels": (24, 58, (3, 3), SAME),
    "pointwise": (58, 65, (1, 1), {}),
    "strided_pointwise": (17, 33, (1, 1), {"stride": 2}),
    "dilated": (5, 7, (3, 2), {"dilation": (2, 3), "low": (2, 3), "high": (2, 0)}),
    "wide_padding": (3, 9, (2, 3), {"stride": (1, 3), "low": 4, "high": (3, 5)}),
    "grouped": (15, 21, (3, 3), {"groups": 3, **SAME}),
}
DEPTHWISE = {
    "depthwise": (58, 58, (3, 3), {"groups": 58, **SAME}),
    "strided": (24, 24, (5, 5), {"groups": 24, "stride": 2, "low": 2, "high": 2}),
    "dilated": (3, 3, (3, 3), {"groups": 3, "dilation": 2, "low": 6, "high": 2}),
    "multiplier": (7, 21, (3, 3), {"groups": 7, **SAME}),
}
TRANSPOSED = {
    "doubling": (5, 17, (4, 4), {"stride": 2, **SAME}),
    "gaps": (3, 2, (2, 1), {"stride": (3, 2), "high": (-2, -1)}),
    "dilated": (4, 6, (3, 3), {"stride": (2, 1), "dilation": 2, "groups": 2, **SAME}),
    "depthwise": (9, 9, (3, 3), {"stride": 2, "groups": 9, "low": 1}),
}
# What `high` may compute with fewer multiplications.
WINOGRAD = {
    "3x3": (24, 58, (3, 3), SAME),
    "5x5": (16, 16, (5, 5), {"low": 2, "high": 2}),
    "1x7": (17, 32, (1, 7), {"low": (0, 3), "high": (0, 3)}),
    "2x2": (32, 32, (2, 2), {"low": 1}),
    "4x4": (48, 40, (4, 4), {"low": 2, "high": 1}),
    "1x5": (64, 64, (1, 5), {"low": (0, 2), "high": (0, 2)}),
    "2x1": (96, 96, (2, 1), {"low": (1, 0)}),
    "3x1": (32, 19, (3, 1), {"low": (2, 0), "high": (0, 0)}),
}
SIZES = [
    {"N": n, "H": h, "W": w}
    for n, h, w in [(0, 4, 4), (1, 1, 1), (2, 2, 3), (1, 7, 8), (3, 5, 9), (1, 17, 29)]
]
fixed_and_run_time = pytest.mark.parametrize(
    ("image", "runs"),
    [((2, 13, 11), [{}]), ((N, H, W), SIZES)],
    ids=["fixed", "run_time"],
)


def build_layers(layers, image, transposed=False):
    module = nn.Module()
    for name, (channels, filters, size, rest) in layers.items():
        x = module.input(*image, channels)
        module.output(name, nn.conv(x, filters, size, transposed=transposed, **rest))
    return module


@fixed_and_run_time
def test_dense(image, runs, cpu, tmp_path):
    check_library(build_layers(DENSE, image), tmp_path, cpu, runs)


@fixed_and_run_time
def test_depthwise(image, runs, cpu, tmp_path):
    check_library(build_layers(DEPTHWISE, image), tmp_path, cpu, runs)


@fixed_and_run_time
def test_transposed(image, runs, cpu, tmp_path):
    check_library(build_layers(TRANSPOSED, image, True), tmp_path, cpu, runs)


@fixed_and_run_time
def test_high_precision(image, runs, cpu, tmp_path):
    module = build_layers(WINOGRAD, image)
    x = module.input(*image, 64)
    y = nn.apply("add", nn.per_channel("add", nn.conv(x, 64, (3, 3), **SAME)), x)
    module.output("residual", y)
    module.output("activated", nn.relu(y))
    check_library(module, tmp_path, cpu, runs, precision="high")


def test_rows_that_are_prefetched(cpu, tmp_path):
    """The last tiles ask for rows past the end, which must not be touched."""
    module = nn.Module()
    module.output("y", nn.conv(module.input(1, H, W, 58), 3, (1, 1)))
    check_library(module, tmp_path, cpu, [{"H": 1, "W": 1}, {"H": 9, "W": 37}])


def test_oldest_x86(tmp_path):
    layers = {name: DENSE[name] for name in ("stem", "ragged_panels")}
    layers["depthwise"] = DEPTHWISE["depthwise"]
    check_library(build_layers(layers, (N, H, W)), tmp_path, "x86-64-v2", SIZES)


def test_other_ranks_and_depths(cpu, tmp_path):
    module = nn.Module()
    line, volume = module.input(N, W, 6), module.input(1, 4, 5, W, 6)
    module.output("line", nn.conv(line, 10, (5,), stride=2, low=3, high=2))
    module.output("line_depthwise", nn.conv(line, 6, (3,), groups=6, **SAME))
    module.output("volume", nn.conv(volume, 5, (3, 2, 3), stride=(1, 2, 1), **SAME))
    module.output("volume_up", nn.conv(volume, 3, (2, 1, 3), 1, True, stride=2))
    module.output("volume_pool", nn.pool("max", volume, (2, 3, 3), stride=2, **SAME))
    module.output("deep", nn.conv(module.input(1, 3, 4, 1000), 3, (3, 3), **SAME))
    module.output("prime", nn.conv(module.input(1, 2, 3, 1009), 17, (3, 3), **SAME))
    module.output("wide", nn.conv(module.input(1, 3, 3, 3), 1000, (3, 3)))
    runs = [{"N": 2, "W": 1}, {"N": 1, "W": 37}]
    check_library(module, tmp_path, cpu, runs)


def test_channels_first_with_epilogues(cpu, tmp_path):
    module = nn.Module()
    x = nn.transpose(module.input(N, 3, H, W), 0, 2, 3, 1)
    x = nn.relu(nn.per_channel("add", nn.per_channel("mul", nn.conv(x, 20, (1, 1)))))
    before = nn.apply("add", nn.conv(x, 20, (3, 3), **SAME), x)
    after = nn.relu(nn.per_channel("mul", before))
    joined = nn.concat(3, after, nn.conv(after, 7, (1, 1)))
    module.output("before", nn.transpose(before, 0, 3, 1, 2))
    module.output("joined", nn.transpose(joined, 0, 3, 1, 2))
    check_library(module, tmp_path, cpu, SIZES)


@pytest.mark.parametrize("shape", [(2, 13, 11, 58), (N, H, W, C)], ids=str)
def test_pooling(shape, cpu, tmp_path):
    module = nn.Module()
    x = module.input(*shape)
    module.output("max", nn.pool("max", x, (3, 3), stride=2, **SAME))
    module.output("sum", nn.pool("sum", x, (3, 3), **SAME))
    module.output("ceil", nn.pool("max", x, (2, 2), stride=2, high=1))
    module.output("gaps", nn.pool("sum", x, (1, 2), stride=3, dilation=2, low=3))
    module.output("only_padding", nn.pool("max", x, (2, 1), low=2, high=3))
    channels = [3, 1000, 17, 1, 64, 24]
    runs = [{**sizes, "C": c} for sizes, c in zip(SIZES, channels, strict=True)]
    check_library(module, tmp_path, cpu, runs if shape[0] == N else [{}])


@pytest.mark.parametrize("precision", ["highest", "high"])
def test_sums_that_overwrite_their_addend(precision, cpu, tmp_path):
    """Partial sums must not reach the buffer while the addend is still in it."""
    module = nn.Module()
    x, deep = module.input(1, 6, W, 20), module.input(1, 6, W, 300)
    total = nn.softmax(x, 3)
    for branch in (
        lambda: nn.conv(deep, 20, (3, 3), **SAME),
        lambda: nn.conv(x, 20, (3, 3), groups=20, **SAME),
        lambda: nn.normalize(x, 3),
        lambda: nn.softmax(x, 2),
    ):
        total = nn.apply("add", branch(), total)
    module.output("y", nn.pool("max", total, (1, 2), high=(0, 1)))
    check_library(module, tmp_path, cpu, [{"W": 1}, {"W": 11}], precision)
