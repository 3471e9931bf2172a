"""Seeded inputs for the detection operators."""

import numpy as np

from harness.graph import op
from harness.seeded import integers


def pinned(variable):
    """Keeps the judge from computing in float64, where rounding picks the pixels."""
    return op.Cast(variable, dtype=variable.node.dtype)


def corners(low=0.0, high=1.0, whole=False):
    """Boxes that often overlap. Whole numbers give overlaps right at a threshold."""

    def draw(random, shape):
        start = random.uniform(low, low + (high - low) * 0.5, (*shape[:-1], 2))
        size = random.uniform(0.2, 0.6, start.shape) * (high - low)
        boxes = np.concatenate([start, start + size], axis=-1)
        return np.round(boxes) if whole else boxes

    return draw


def with_columns(base, columns):
    """Like `base`, but with other draws for the (start, length) in `columns`."""

    def draw(random, shape):
        table = base(random, shape).astype(float)
        for (start, length), part in columns.items():
            table[..., start : start + length] = part(random, (*shape[:-1], length))
        return table

    return draw


def tenths(random, shape):
    """Scores with many ties."""
    return random.randint(-1, 10, shape) / 10 + 0.03


def padded_labels(random, shape):
    """Objects as (class, corners), and then rows of -1."""
    columns = {(1, 4): corners()}
    labels = with_columns(integers(0, 3), columns)(random, shape)
    for image in labels:
        image[random.randint(shape[1] + 2) :] = -1
    return labels
