"""Winograd's longest transforms, strides and groups, and pooling in the same kernel."""

import re

import pytest

from harness import nn
from harness.nn import H, N, W
from harness.reference import check_library, output_of, save

pytestmark = pytest.mark.cpu_only

SIZES = [
    {"N": n, "H": h, "W": w}
    for n, h, w in [(0, 8, 8), (1, 5, 5), (2, 6, 7), (1, 41, 18), (3, 23, 31)]
]


def emit(stage, module, folder, cpu):
    options = ["--cpu", cpu, "--precision", "high", "--emit", stage]
    return output_of("dlc", save(module, folder), *options)


def list_points(packed):
    """Of each layer's transform, down and across."""
    layers = re.findall(
        r"nn.winograd .*size = \[(\d+), (\d+)].*tile \[(\d+), (\d+)]", packed
    )
    return [(int(h) + int(y) - 1, int(w) + int(x) - 1) for h, w, y, x in layers]


@pytest.mark.parametrize(
    ("size", "channels", "points"),
    [((5, 5), 128, (8, 8)), ((1, 7), 512, (1, 10)), ((7, 1), 58, (10, 1))],
    ids=str,
)
def test_long_transforms(size, channels, points, cpu, tmp_path):
    """The first two have as many channels as their error allows."""
    module = nn.Module()
    module.output("y", nn.conv(module.input(2, 19, 23, channels), 24, size, low=1))
    assert list_points(emit("pack", module, tmp_path, cpu)) == [points]
    check_library(module, tmp_path, cpu, precision="high")


def test_more_channels_get_fewer_points(tmp_path):
    module = nn.Module()
    for size, channels in [((5, 5), 129), ((1, 7), 1000)]:
        x = module.input(2, 19, 23, channels)
        module.output(f"y{channels}", nn.conv(x, 24, size, low=1))
    square, line = list_points(emit("pack", module, tmp_path, "x86-64-v4"))
    assert (sorted(square), line) == ([6, 8], (1, 8))


@pytest.mark.parametrize(
    ("image", "runs"),
    [((1, 61, 59), [{}]), ((N, H, W), SIZES)],
    ids=["fixed", "run_time"],
)
def test_strides(image, runs, cpu, tmp_path):
    module = nn.Module()
    planes = nn.transpose(module.input(image[0], 3, *image[1:]), 0, 2, 3, 1)
    module.output("stem", nn.conv(planes, 64, (7, 7), stride=2, low=3, high=3))
    module.output("wide", nn.conv(planes, 96, (11, 11), stride=4, low=(6, 2), high=4))
    x = module.input(*image, 24)
    module.output("even", nn.conv(x, 58, (4, 4), stride=2, low=1, high=1))
    module.output("one_way", nn.conv(x, 58, (3, 5), stride=(1, 2), high=(1, 0)))
    assert len(list_points(emit("pack", module, tmp_path, cpu))) == 4
    check_library(module, tmp_path, cpu, runs, "high")


@pytest.mark.parametrize(
    ("image", "runs"),
    [((2, 23, 19), [{}]), ((N, H, W), SIZES)],
    ids=["fixed", "run_time"],
)
def test_groups(image, runs, cpu, tmp_path):
    module = nn.Module()
    for groups, depth, columns in [(2, 24, 58), (3, 58, 24), (32, 16, 16)]:
        x = module.input(*image, groups * depth)
        y = nn.conv(x, groups * columns, (3, 3), groups, low=1, high=1)
        module.output(f"y{groups}", nn.per_channel("add", y))
    assert len(list_points(emit("pack", module, tmp_path, cpu))) == 3
    check_library(module, tmp_path, cpu, runs, "high")


@pytest.mark.parametrize(
    ("image", "runs"),
    [((2, 101, 67), [{}]), ((N, H, W), SIZES)],
    ids=["fixed", "run_time"],
)
def test_pooling(image, runs, cpu, tmp_path):
    module = nn.Module()

    def layer(size):
        x = module.input(*image, 12)
        return nn.relu(nn.conv(x, 58, size, low=2, high=1))

    module.output("halved", nn.pool("max", layer((3, 3)), (2, 2), stride=2))
    overlapping = nn.pool("max", layer((4, 4)), (3, 3), stride=2, low=1, high=1)
    module.output("overlapping", nn.conv(overlapping, 5, (1, 1)))
    # Bands start within a patch, and some lie wholly in the padding.
    module.output("gaps", nn.pool("sum", layer((3, 3)), (2, 2), stride=7, low=(30, 0)))
    fused = emit("fuse", module, tmp_path, cpu)
    assert fused.count("in_bands_along") == len(list_points(fused)) == 3
    check_library(module, tmp_path, cpu, runs, "high")
