"""The random operators have MXNet's names, types, shapes and distributions.

Both sides are seeded, so the outcome is the same in every run.
"""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pytest

from conformance.judge import mx, run_mxnet
from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run
from harness.distributions import (
    DISTRIBUTIONS,
    ERRORS_ALLOWED,
    SAMPLES,
    estimate_moments,
    sample_rows,
)

# Two samples of one distribution are this far apart once in a million times.
LARGEST_DISTANCE = np.sqrt(np.log(2e6) / SAMPLES)


@functools.cache
def both_outputs(is_numpy):
    """For each row, the name and value of dlc's output, and of MXNet's."""
    rows = DISTRIBUTIONS[is_numpy]
    heads = [row.head for row in rows.values()]
    with tempfile.TemporaryDirectory() as folder:
        model = save_checkpoint(Path(folder), *heads, numpy_shapes=is_numpy)
        mx.random.seed(1)
        with mx.np_shape(is_numpy):
            expected = run_mxnet(model.symbol, model.params, model.inputs)
        [actual] = compile_and_run(
            model.symbol, [model.inputs], shapes=model.runtime_shapes
        )
    pairs = zip(actual.items(), expected.items(), strict=True)
    return dict(zip(rows, pairs, strict=True))


def kolmogorov_smirnov(first, second):
    """The largest gap between two empirical distribution functions."""
    points = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(x), points, "right") for x in (first, second)]
    return np.abs(below[0] - below[1]).max() / SAMPLES


@pytest.mark.parametrize(
    ("is_numpy", "row"),
    [(is_numpy, row) for is_numpy, rows in DISTRIBUTIONS.items() for row in rows],
)
def test_distribution(is_numpy, row):
    (name, actual), (expected_name, expected) = both_outputs(is_numpy)[row]
    assert name == expected_name
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)

    ours, theirs = sample_rows(actual), sample_rows(expected)
    assert max(map(kolmogorov_smirnov, ours, theirs)) < LARGEST_DISTANCE
    (moments, noise), (wanted, more_noise) = map(estimate_moments, (ours, theirs))
    allowed = ERRORS_ALLOWED * np.sqrt(noise + more_noise)
    assert (np.abs(moments - wanted) <= allowed).all(), (moments, wanted)
