"""A uniform sample of rows that lie in partitions.

Each row is kept independently (Bernoulli sampling), so a partition needs to know nothing of the
others. The probability is set to keep a few rows too many, and the surplus is dropped afterwards.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from isogrove.evaluation.tables import height, indexable, take
from isogrove.table.groups.keys import KeyIndex, Keys, row_keys
from isogrove.table.inputs import as_frame, open_table

Chances = Callable[[int, int], tuple[float, int]]
"""From the numbers of groups and of rows, to each row's least chance and each group's quota."""


def sampling_probability(size: int, total: int) -> float:
    """The chance of each row. It gives fewer than ``size`` rows less than once in a billion."""
    if total == 0:
        raise ValueError("data has no rows, so there is nothing to sample")
    return min(1.0, (size + 7 * math.sqrt(size) + 25) / total)


def bernoulli_sample(table: Any, probability: float, seed: tuple[int, int]) -> Any:
    """Keep each row with ``probability``, in a time that depends only on those kept."""
    rng = np.random.default_rng(seed)
    return simple_random_sample(table, int(rng.binomial(height(table), probability)), rng)


def count_groups(table: Any, by: list[int]) -> KeyIndex:
    """Count the rows of each group that the columns at the positions ``by`` make."""
    return KeyIndex.count(_keys(table, by))


def stratified_sample(
    table: Any, by: list[int], groups: KeyIndex, least: float, quota: int, seed: tuple[int, int]
) -> Any:
    """Keep each row with the chance that leaves its group ``quota`` rows, or ``least`` if more."""
    sizes = groups.counts[groups.find(_keys(table, by))]
    chances = np.maximum(least, (sizes > 0) * quota / np.maximum(sizes, 1))
    kept = np.random.default_rng(seed).random(len(sizes)) < chances
    return take(indexable(table), np.flatnonzero(kept))


def _keys(table: Any, by: list[int]) -> Keys:
    if not height(table):
        return np.empty(0, np.uint64)
    return row_keys(as_frame(open_table(table), "by"), by)


def simple_random_sample(table: Any, size: int, rng: np.random.Generator) -> Any:
    """Keep ``size`` rows, or all if there are fewer, in their order."""
    count = height(table)
    if size >= count:
        return table
    return take(indexable(table), np.sort(rng.choice(count, size, replace=False, shuffle=False)))
