"""A uniform sample of rows that lie in partitions.

Each row is kept independently (Bernoulli sampling), so a partition needs to know nothing of the
others. The probability is set to keep a few rows too many, and the surplus is dropped afterwards.
"""

import math
from typing import Any

import numpy as np

from isogrove.evaluation.tables import height, indexable, take


def sampling_probability(size: int, total: int) -> float:
    """The chance of each row. It gives fewer than ``size`` rows less than once in a billion."""
    if total == 0:
        raise ValueError("data has no rows, so there is nothing to sample")
    return min(1.0, (size + 7 * math.sqrt(size) + 25) / total)


def bernoulli_sample(table: Any, probability: float, seed: tuple[int, int]) -> Any:
    """Keep each row with ``probability``, in a time that depends only on those kept."""
    rng = np.random.default_rng(seed)
    return simple_random_sample(table, int(rng.binomial(height(table), probability)), rng)


def simple_random_sample(table: Any, size: int, rng: np.random.Generator) -> Any:
    """Keep ``size`` rows, or all if there are fewer, in their order."""
    count = height(table)
    if size >= count:
        return table
    return take(indexable(table), np.sort(rng.choice(count, size, replace=False, shuffle=False)))
