"""The random operators, judged by their moments and by what always holds."""

import numpy as np
import pytest

from harness.checkpoint import save_checkpoint
from harness.compiler import compile_and_run, compile_model, run_library
from harness.distributions import (
    DISTRIBUTIONS,
    ERRORS_ALLOWED,
    SAMPLES,
    estimate_moments,
    sample_rows,
)
from harness.graph import N, data, given, op


def run_often(folder, heads, runs=1, numpy_shapes=True):
    """For each head, its outputs from several runs of one context."""
    import dlc

    model = save_checkpoint(folder, *heads, numpy_shapes=numpy_shapes)
    library = dlc.load(compile_model(model.symbol, folder, shapes=model.runtime_shapes))
    outputs = [library(**model.inputs).values() for _ in range(runs)]
    return [np.array(output) for output in zip(*outputs, strict=True)]


@pytest.mark.parametrize("is_numpy", DISTRIBUTIONS)
def test_moments(is_numpy, tmp_path):
    rows = DISTRIBUTIONS[is_numpy]
    outputs = run_often(tmp_path, [row.head for row in rows.values()], 1, is_numpy)
    faults = []
    for (name, row), output in zip(rows.items(), outputs, strict=True):
        moments, noise = estimate_moments(sample_rows(output))
        wanted = np.array(
            [np.resize(x, len(noise[0])) for x in (row.mean, row.variance)]
        )
        # Estimating the mean moves the variance too, if only by this much.
        allowed = ERRORS_ALLOWED * np.sqrt(noise) + [[0], [25 / SAMPLES]] * wanted
        if not (np.abs(moments - wanted) <= allowed).all():
            faults.append(f"{name}: {moments.tolist()} for {wanted.tolist()}")
    assert not faults, "\n".join(faults)


def test_choices(tmp_path):
    chances = np.array([0.1, 0, 0.6, 0.3])
    picks = op._sample_multinomial(given(chances / 2), shape=5, get_prob=True)
    heads = [
        op._shuffle(given([[0, 10], [1, 11], [2, 12]], "int32")),
        op._npi_choice(given(chances), a=4, size=3, replace=False, weighted=True),
        op._sample_unique_zipfian(range_max=20, shape=(2, 20)),
        op._npi_multinomial(n=7, pvals=(0.5, 0.25, 0.25)),
        *picks.outputs(2),
    ]
    shuffled, distinct, classes, counts, picked, logs = run_often(tmp_path, heads, 2000)

    assert (shuffled[..., 1] == shuffled[..., 0] + 10).all()
    orders, times = np.unique(shuffled[..., 0], axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all()
    np.testing.assert_allclose(times / 2000, [1 / 6] * 6, atol=0.04)

    assert (np.sort(distinct) == [0, 2, 3]).all()
    np.testing.assert_allclose(np.bincount(distinct[:, 0]) / 2000, chances, atol=0.05)
    assert (np.sort(classes) == np.arange(20)).all()
    assert (counts.sum(1) == 7).all()
    # Chances that sum to less than 1 are scaled up.
    np.testing.assert_allclose(np.bincount(picked.flat) / 10000, chances, atol=0.03)
    np.testing.assert_allclose(np.exp(logs), chances[picked] / 2, rtol=1e-6)


def test_draws_are_independent(tmp_path):
    """Across nodes that are alike, across runs, and from one element to the next."""
    rates = data(N(10_000), draw=lambda _, shape: np.full(shape, 30))
    heads = [op._random_normal_like(rates) for _ in range(2)]
    heads += [op._sample_poisson(rates) for _ in range(2)]
    rows = np.concatenate(run_often(tmp_path, heads, 2))
    correlations = np.corrcoef(np.concatenate([rows, np.roll(rows, 1, 1)]))
    assert np.abs(correlations - np.eye(16)).max() < 0.05


def test_threads_change_nothing(tmp_path):
    model = save_checkpoint(
        tmp_path, op._random_negative_binomial_like(data(9999), p=0.1)
    )
    library = compile_model(model.symbol, tmp_path, shapes=model.fixed_shapes)
    [alone], [shared] = (run_library(library, model.inputs, n).values() for n in (1, 3))
    assert alone.any() and (alone == shared).all()


def test_corner_cases(tmp_path):
    odd = given([-1, np.nan, 0])
    heads = [
        op._sample_poisson(odd),
        op._sample_gamma(odd, given([1, 1, 1])),
        op._npi_rayleigh(odd, scale=None),
        op._random_uniform(shape=SAMPLES, dtype="float16"),
        op.elemwise_add(data(N(3), 2), op._random_normal(shape=(0, 2))),
    ]
    model = save_checkpoint(tmp_path, *heads)
    [outputs] = compile_and_run(
        model.symbol, [model.inputs], shapes=model.runtime_shapes
    )
    *from_odd, fractions, inferred = outputs.values()
    np.testing.assert_array_equal(from_odd, [[np.nan, np.nan, 0]] * 3)
    assert fractions.max() < 1
    assert inferred.shape == (3, 2)
