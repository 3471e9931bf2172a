"""A use of every random operator, with the moments that it must have."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from harness.graph import N, Value, data, given, name_nodes, op
from harness.seeded import Array, exactly

SAMPLES = 50_000
# A moment is this many standard errors off once in 1.7 million times.
ERRORS_ALLOWED = 5


@dataclass(frozen=True)
class Sampled:
    """One axis of `head` has SAMPLES draws. Along the others, the moments vary."""

    head: Value
    mean: ArrayLike
    variance: ArrayLike


def sample_rows(output: Array) -> Array:
    """A row of draws for each setting of the parameters."""
    moved = np.moveaxis(output, output.shape.index(SAMPLES), -1)
    return moved.reshape(-1, SAMPLES).astype(np.float64)


def estimate_moments(rows: Array) -> tuple[Array, Array]:
    """Each row's mean and variance, and the squares of their standard errors."""
    squares = (rows - rows.mean(1, keepdims=True)) ** 2
    moments = np.array([rows.mean(1), squares.mean(1)])
    return moments, np.array([rows.var(1), squares.var(1)]) / SAMPLES


def _two(first: float, second: float) -> Value:
    return data(N(2), draw=exactly([first, second]))


def _classic(
    name: str,
    defaults: tuple[float, float],
    moments: tuple[float, float],
    **set_: float,
) -> dict[str, Sampled]:
    plain, like = getattr(op, f"_random_{name}"), getattr(op, f"_random_{name}_like")
    return {
        f"{name}_defaults": Sampled(plain(shape=SAMPLES), *defaults),
        name: Sampled(plain(shape=(2, SAMPLES), dtype="float64", **set_), *moments),
        f"{name}_like": Sampled(like(data(N(2), SAMPLES), **set_), *moments),
    }


_CHANCES = [[0.1, 0, 0.6, 0.3], [0.5, 0.5, 0, 0]]
_RATES = [0, 0.3, 9.9, 10, 57, 3000]
_ALPHAS = [0.05, 0.7, 1, 2.5, 400]

CLASSIC = {
    **_classic("uniform", (1 / 2, 1 / 12), (1, 3), low=-2, high=4),
    **_classic("normal", (0, 1), (3, 4), loc=3, scale=2),
    **_classic("gamma", (1, 1), (6, 12), alpha=3, beta=2),
    **_classic("exponential", (1, 1), (1 / 4, 1 / 16), lam=4),
    **_classic("poisson", (1, 1), (25, 25), lam=25),
    **_classic("negative_binomial", (0, 0), (9, 36), k=3, p=0.25),
    **_classic("generalized_negative_binomial", (1, 2), (4, 12), mu=4, alpha=0.5),
    "half": Sampled(op._random_normal(shape=SAMPLES, dtype="float16"), 0, 1),
    "randint": Sampled(op._random_randint(low=-3, high=4, shape=SAMPLES), 0, 4),
    "wide_randint": Sampled(
        op._random_randint(low=0, high=2**36, shape=SAMPLES, dtype="int64"),
        2**35,
        2**72 / 12,
    ),
    "each_uniform": Sampled(
        op._sample_uniform(_two(0, 2), _two(6, 5), shape=SAMPLES), [3, 3.5], [3, 0.75]
    ),
    "each_normal": Sampled(
        op._sample_normal(_two(0, 2), _two(1, 3), shape=(SAMPLES, 1), dtype="float64"),
        [0, 2],
        [1, 9],
    ),
    "one_each": Sampled(
        op._sample_normal(*[data(SAMPLES, draw=exactly(x)) for x in (1, 2)]), 1, 4
    ),
    "each_gamma": Sampled(
        op._sample_gamma(given(_ALPHAS), given([2] * 5), shape=SAMPLES),
        np.multiply(_ALPHAS, 2),
        np.multiply(_ALPHAS, 4),
    ),
    "each_exponential": Sampled(
        op._sample_exponential(_two(0.5, 2), shape=SAMPLES), [2, 0.5], [4, 0.25]
    ),
    "each_poisson": Sampled(
        op._sample_poisson(given(_RATES), shape=SAMPLES), _RATES, _RATES
    ),
    "each_negative_binomial": Sampled(
        op._sample_negative_binomial(_two(2, 20), _two(0.5, 0.8), shape=SAMPLES),
        [2, 5],
        [4, 6.25],
    ),
    "each_generalized": Sampled(
        op._sample_generalized_negative_binomial(_two(3, 2), _two(0, 2), shape=SAMPLES),
        [3, 2],
        [3, 10],
    ),
    "categories": Sampled(
        op._sample_multinomial(data(N(2), 4, draw=exactly(_CHANCES)), shape=SAMPLES),
        [2.1, 0.5],
        [0.69, 0.25],
    ),
    "one_category": Sampled(
        op._sample_multinomial(
            data(SAMPLES, 4, draw=exactly(_CHANCES[0])), dtype="uint8"
        ),
        2.1,
        0.69,
    ),
    "log_chances": Sampled(
        op._sample_multinomial(given([0.2, 0.8]), shape=SAMPLES, get_prob=True)[1],
        0.2 * math.log(0.2) + 0.8 * math.log(0.8),
        0.16 * math.log(4) ** 2,
    ),
    "shuffle": Sampled(op._shuffle(given(np.arange(SAMPLES) % 5)), 2, 2),
    # Only 0, with the chance log2(1.5), and 1 are below 2.
    "zipfian": Sampled(
        op._sample_unique_zipfian(range_max=2, shape=(SAMPLES, 2)),
        [1 - math.log2(1.5), math.log2(1.5)],
        math.log2(1.5) * (1 - math.log2(1.5)),
    ),
    "zipfian_draws": Sampled(
        op._sample_unique_zipfian(range_max=2, shape=(SAMPLES, 2))[1], 3.1189, 2.6088
    ),
}

_PAIRS = (SAMPLES, 2)
_NONE = {"low": None, "high": None}
_SIGMOID = 1 / (1 + np.exp([1, -2]))

NUMPY = {
    "uniform": Sampled(op._npi_uniform(low=1, high=7, size=SAMPLES), 4, 3),
    "uniform_inputs": Sampled(
        op._npi_uniform(_two(0, 3), given([6]), size=_PAIRS, dtype="float64", **_NONE),
        [3, 4.5],
        [3, 0.75],
    ),
    "uniform_n": Sampled(
        op._npi_uniform_n(_two(6, 3), low=0, high=None, size=SAMPLES),
        [3, 1.5],
        [3, 0.75],
    ),
    "normal": Sampled(
        op._npi_normal(
            _two(0, 5), data(SAMPLES, 1, draw=exactly(2)), loc=None, scale=None
        ),
        [0, 5],
        4,
    ),
    "normal_n": Sampled(
        op._npi_normal_n(_two(0, 5), loc=None, scale=3, size=SAMPLES), [0, 5], 9
    ),
    "gamma": Sampled(
        op._npi_gamma(_two(0.5, 4), shape=None, scale=2, size=_PAIRS), [1, 8], [2, 16]
    ),
    "gumbel": Sampled(
        op._npi_gumbel(loc=1, scale=2, size=SAMPLES),
        1 + 2 * np.euler_gamma,
        4 * math.pi**2 / 6,
    ),
    "logistic": Sampled(
        op._npi_logistic(_two(1, 3), loc=2, scale=None, size=_PAIRS),
        2,
        [math.pi**2 / 3, 3 * math.pi**2],
    ),
    "exponential_default": Sampled(op._npi_exponential(size=SAMPLES), 1, 1),
    "exponential": Sampled(
        op._npi_exponential(_two(2, 3), scale=None, size=_PAIRS), [2, 3], [4, 9]
    ),
    "rayleigh": Sampled(
        op._npi_rayleigh(scale=2, size=SAMPLES), math.sqrt(2 * math.pi), 8 - 2 * math.pi
    ),
    "pareto": Sampled(op._npi_pareto(a=11, size=SAMPLES), 0.1, 11 / 900),
    "power": Sampled(
        op._npi_powerd(_two(1, 3), size=_PAIRS), [0.5, 0.75], [1 / 12, 3 / 80]
    ),
    "weibull": Sampled(
        op._npi_weibull(a=2, size=SAMPLES), math.sqrt(math.pi) / 2, 1 - math.pi / 4
    ),
    "bernoulli": Sampled(
        op._npi_bernoulli(
            prob=0.2, logit=None, is_logit=False, size=SAMPLES, dtype="bool"
        ),
        0.2,
        0.16,
    ),
    "bernoulli_logits": Sampled(
        op._npi_bernoulli(
            _two(-1, 2), prob=None, logit=None, is_logit=True, size=_PAIRS
        ),
        _SIGMOID,
        _SIGMOID * (1 - _SIGMOID),
    ),
    "choice": Sampled(op._npi_choice(a=5, size=SAMPLES), 2, 2),
    "weighted_choice": Sampled(
        op._npi_choice(
            data(4), given(_CHANCES[0]), a=None, size=SAMPLES, weighted=True
        ),
        2.1,
        0.69,
    ),
    "distinct_choice": Sampled(
        op._npi_choice(a=10**6, size=SAMPLES, replace=False), 5e5, 1e12 / 12
    ),
    "multinomial": Sampled(
        op._npi_multinomial(n=10, pvals=(0.1, 0.6, 0.1), size=SAMPLES),
        [1, 6, 3],
        [0.9, 2.4, 2.1],
    ),
    "multinomial_input": Sampled(
        op._npi_multinomial(_two(0.25, 0.75), n=4, size=SAMPLES), [1, 3], 0.75
    ),
}

# By whether the file has NumPy's shapes.
DISTRIBUTIONS = {False: CLASSIC, True: NUMPY}
RANDOM_OPERATORS = {
    node.op
    for node in name_nodes([row.head for row in [*CLASSIC.values(), *NUMPY.values()]])
    if node.op != "null"
}
