"""A uniform sample of rows that lie in partitions.

Each row is kept independently (Bernoulli sampling), so a partition needs to know nothing of the
others. The probability is set to keep a few rows too many, and the surplus is dropped afterwards.
"""

import math
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from isogrove.evaluation.tables import height, indexable, take

_LEAST_ROWS = 50  # fewer may be in order by chance or by a sort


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


def row_numbers(drawn: Any, total: int) -> list[str]:
    """Name the columns of a sample that count the ``total`` rows of its table.

    A detector leaves these out of a whole table, but the gaps of a sample hide them from it.
    """
    frame = indexable(drawn)
    if not isinstance(frame, nw.DataFrame) or not _LEAST_ROWS <= len(frame) < total:
        return []
    if not all(isinstance(name, str) for name in frame.columns):
        return []
    found = []
    for name, kind in frame.schema.items():
        if kind.is_integer() and not frame[name].null_count():
            steps = np.diff(frame[name].to_numpy().astype(np.int64))
            if ((steps > 0).all() or (steps < 0).all()) and 0.5 < abs(steps.sum()) / total < 2:
                found.append(name)
    return found if len(found) < len(frame.columns) else []
