"""Draws of matrices that are safe to invert."""

import numpy as np

from harness.seeded import Array, Shape


def regular(random: np.random.RandomState, shape: Shape) -> Array:
    """Its triangles are well conditioned too, and its diagonal is positive."""
    size = shape[-1]
    return np.asarray(random.uniform(-1, 1, shape) / size + 1.5 * np.eye(size))


def needing_pivots(random: np.random.RandomState, shape: Shape) -> Array:
    return regular(random, shape)[..., random.permutation(shape[-1]), :]
