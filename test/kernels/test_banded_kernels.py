"""Chains of kernels that take turns on bands of rows."""

import pytest

from harness import nn
from harness.nn import H, N, W
from harness.reference import check_library, output_of, save

SAME = {"low": 1, "high": 1}
SIZES = [
    {"N": n, "H": h, "W": w}
    for n, h, w in [(0, 4, 4), (1, 1, 1), (2, 3, 5), (1, 37, 18), (3, 50, 7)]
]


def check_banded(module, folder, cpu, runs, chains):
    fused = output_of("dlc", save(module, folder), "--cpu", cpu, "--emit", "fuse")
    assert fused.count("in_bands_along") == chains
    check_library(module, folder, cpu, runs)


def inverted_residual(x, stride):
    wide = nn.relu(nn.per_channel("add", nn.conv(x, 58, (1, 1))))
    wide = nn.relu(nn.conv(wide, 58, (3, 3), groups=58, stride=stride, **SAME))
    return nn.conv(wide, x.shape[-1], (1, 1))


@pytest.mark.parametrize(
    ("image", "runs"),
    [((1, 101, 97), [{}]), ((N, H, W), SIZES)],
    ids=["fixed", "run_time"],
)
def test_images(image, runs, cpu, tmp_path):
    module = nn.Module()
    x = module.input(*image, 3)
    module.output("residual", nn.apply("add", inverted_residual(x, 1), x))
    module.output("strided", inverted_residual(module.input(*image, 2), 2))

    stem = nn.relu(nn.conv(module.input(*image, 1), 24, (5, 3), low=2, high=2))
    pooled = nn.pool("max", stem, (3, 3), stride=2, **SAME)
    module.output("pooled", nn.conv(pooled, 5, (3, 3), dilation=2, low=2, high=2))

    # Some bands lie wholly in the padding, and some rows are never read.
    scaled = nn.relu(nn.per_channel("mul", module.input(*image, 17)))
    module.output("gaps", nn.pool("sum", scaled, (2, 2), stride=3, low=(14, 0)))
    check_banded(module, tmp_path, cpu, runs, chains=4)


def test_attention(cpu, tmp_path):
    module = nn.Module()
    queries, keys = module.input(N, 3, H, 5), module.input(N, 3, W, 5)
    scores = nn.matmul(queries, nn.transpose(keys, 0, 1, 3, 2))
    mask = nn.broadcast(module.input(N, 1, 1, W), scores.shape)
    weights = nn.softmax(nn.apply("add", scores, mask), 3)
    module.output("y", nn.matmul(weights, module.input(N, 3, W, 19)))
    check_banded(module, tmp_path, cpu, SIZES, chains=1)
