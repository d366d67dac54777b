"""Seeded choices of rows."""

import numpy as np

from isogrove._types import Indices


def random_sample(n: int, size: int, seed: int) -> Indices:
    """Return up to ``size`` different numbers below ``n``, at random and in order."""
    rng = np.random.default_rng(seed)
    return np.sort(rng.choice(n, min(size, n), replace=False, shuffle=False))


def stratified_sample(n: int, size: int, seed: int) -> slice | Indices:
    """Choose one of ``n`` rows at random from each of ``size`` equal stretches, or all the rows."""
    if n <= size:
        return slice(None)
    indices = (np.arange(size) + np.random.default_rng(seed).random(size)) * (n / size)
    return np.minimum(indices.astype(np.intp), n - 1)
