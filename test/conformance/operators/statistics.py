"""Densities, losses and histograms."""

import numpy as np

from conformance.operators import FLOATS, INTEGERS, draws
from harness.distributions import RANDOM_OPERATORS
from harness.graph import given
from harness.seeded import STANDARD, integers, normal, uniform

# MXNet has the three named here only on a GPU.
JUDGED_ELSEWHERE = RANDOM_OPERATORS | {
    "_contrib_count_sketch",
    "_contrib_fft",
    "_contrib_ifft",
}

REALS = ["float32", "float64"]
POSITIVE, CHANCE, COUNT = uniform(0.3, 4), uniform(0.1, 0.9), integers(0, 9)
# How the samples are drawn, and then each parameter.
DENSITIES = {
    "uniform": [STANDARD, uniform(-2, -1), POSITIVE],
    "normal": [STANDARD, STANDARD, POSITIVE],
    "gamma": [POSITIVE, POSITIVE, POSITIVE],
    "exponential": [POSITIVE, POSITIVE],
    "poisson": [COUNT, POSITIVE],
    "negative_binomial": [COUNT, POSITIVE, CHANCE],
    "generalized_negative_binomial": [COUNT, POSITIVE, POSITIVE],
}


def add_density(name, samples, *parameters):
    @draws(f"_random_pdf_{name}")
    def density(r, operator):
        outer, dtype = r.shape(1, 2), r.dtype(REALS)
        x = r.data(*outer, *r.shape(0, 2), dtype=dtype, draw=samples)
        inputs = [r.data(*outer, dtype=dtype, draw=draw) for draw in parameters]
        return operator(x, *inputs, **r.some(is_log=r.flag()))


for _name, _row in DENSITIES.items():
    add_density(_name, *_row)


@draws("_random_pdf_dirichlet")
def dirichlet(r, operator):
    outer, classes, dtype = r.shape(0, 2), r.size(), r.dtype(REALS)
    x = r.data(*outer, *r.shape(0, 1), classes, dtype=dtype, draw=CHANCE)
    alphas = r.data(*outer, classes, dtype=dtype, draw=POSITIVE)
    return operator(x, alphas, **r.some(is_log=r.flag()))


@draws("softmax_cross_entropy")
def cross_entropy(r, operator):
    rows, classes, dtype = r.size(), r.size(2), r.dtype(REALS)
    x = r.data(rows, classes, dtype=dtype, draw=normal(0, r.pick(1, 20)))
    return operator(x, r.data(rows, dtype=dtype, draw=integers(0, classes)))


@draws("CTCLoss")
def ctc(r, operator):
    """Some rows have no labels, and some too many for their steps."""
    attributes = r.some(
        use_data_lengths=r.random() < 0.8,
        use_label_lengths=r.random() < 0.8,
        blank_label=r.pick("first", "last"),
    )
    batch, classes, width = r.size(3), r.size(2, 5), r.size(1, 4)
    steps, dtype = r.size(width, 12), r.dtype(["float32", "int32"])
    # The padding, then the labels.
    lowest = -1 if attributes.get("blank_label") == "last" else 0
    has_lengths = bool(attributes.get("use_label_lengths"))
    labels = integers(lowest + has_lengths, lowest + classes)
    inputs = [
        r.data(steps, batch, classes),
        r.data(batch, width, dtype=dtype, draw=labels),
    ]
    if attributes.get("use_data_lengths"):
        inputs.append(r.data(batch, draw=integers(1, steps + 1)))
    if has_lengths:
        inputs.append(r.data(batch, dtype=dtype, draw=integers(0, width + 1)))
    return operator(*inputs, **attributes)


@draws("_contrib_hawkesll")
def hawkes(r, operator):
    (batch, marks, events), dtype = r.shape(3, 3), r.dtype(REALS)
    return operator(
        r.data(batch, marks, dtype=dtype, draw=POSITIVE),
        r.data(marks, dtype=dtype, draw=CHANCE),
        r.data(marks, dtype=dtype, draw=CHANCE),
        r.data(batch, marks, dtype=dtype, draw=POSITIVE),
        r.data(batch, events, dtype=dtype, draw=CHANCE),
        r.data(batch, events, dtype="int32", draw=integers(0, marks)),
        r.data(batch, dtype=dtype, draw=integers(0, events + 1)),
        r.data(batch, dtype=dtype, draw=uniform(7, 9)),
    ).outputs(2)


@draws("_histogram")
def histogram(r, operator):
    """Whole numbers fall on the edges."""
    dtype = r.dtype(REALS + INTEGERS)
    values = r.pick(integers(0, 12), uniform(0, 12))
    x = r.data(r.size(20, 40), *r.shape(0, 2), dtype=dtype, draw=values)
    if r.flag():
        # MXNet reads past the edges for an element that equals the last.
        edges = [*sorted(r.sample(range(1, 11), r.randint(1, 5))), 13]
        return operator(x, given(edges, dtype)).outputs(2)
    low = r.randint(1, 4)
    bounds = (low, low + r.pick(0, 3, 6, 6.5))
    return operator(x, bin_cnt=r.randint(1, 9), range=bounds).outputs(2)


@draws("erfinv")
def erfinv(r, operator):
    dtype = r.dtype(FLOATS)
    ends = [0, 1e-4, 0.5, 0.999, 1 - 1e-7, 1, -1, 2, np.nan]
    return [
        operator(r.data(*r.shape(1, 3), dtype=dtype, draw=uniform(-1, 1))),
        operator(given(ends, dtype)),
    ]
