"""The city-block distance to the nearest row of a small subsample, averaged over many.

This is the aNNE score of Ting and others (2017). No matrix product gives a city-block distance,
but it is a sum over columns. So each column has a table, from a grid of values to their distances
from every drawn row, and scoring adds up one line of each: five times quicker than SciPy's cdist.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import by_column, row_sums
from isogrove.storage import Array, Saved, Whole

_COUNT = 16  # more subsamples change the ranking little, and each costs as much as the first
_SIZE = 16  # a power of two, for the halving in ``distances``
_MAX_LEVELS = 30_000  # tables of 30 MB


@dataclass
class SubsampleNeighbors(Saved):
    """Small random subsamples of standardised rows."""

    rows: Floats  # (rows in a subsample, subsamples, columns)
    levels: int  # of the grid, over all columns

    saved_state: ClassVar = {
        "rows": Array(_SIZE, _COUNT, "width"),
        "levels": Whole(1, _MAX_LEVELS),
    }

    @classmethod
    def of(cls, Z: Floats, size: int, rng: np.random.Generator) -> "SubsampleNeighbors":
        """Draw ``size`` rows at a time, 16 at the most."""
        # On a short table a row would be in most subsamples, and score less than a new one.
        size = min(size, max(len(Z) // 4, 1))
        orders = [rng.permutation(len(Z)) for _ in range(-(-_COUNT * size // len(Z)))]
        indices = np.concatenate(orders)[: _COUNT * size].reshape(_COUNT, size)
        # About 50 levels a column for 20 columns, which fit in a core's cache.
        levels = min(512 + 24 * Z.shape[1], _MAX_LEVELS)
        return cls(Z[indices.T[np.arange(_SIZE) % size]], levels)

    def distances(self, Z: Floats) -> Floats:
        """Return each row's mean distance to the nearest of a subsample, per column."""
        steps, beyond = self._look_up(Z)
        while steps.shape[1] > _COUNT:
            steps = np.minimum(*np.hsplit(steps, 2))
        within = row_sums(steps.astype(np.float64)) * (self._tables.step / _COUNT)
        return (within + beyond) / Z.shape[1]  # type: ignore[no-any-return]

    def offsets(self, Z: Floats) -> Floats:
        """Return each row minus the mean of its nearest in each subsample."""
        nearest = self._look_up(Z)[0].reshape(-1, _SIZE, _COUNT).argmin(axis=1)
        rows = (self.rows[indices, which] for which, indices in enumerate(nearest.T))
        return Z - sum(rows, np.zeros_like(Z)) / _COUNT

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.saved_state}  # without ``_tables``

    @cached_property
    def _tables(self) -> "_Tables":
        return _Tables(self.rows.reshape(_SIZE * _COUNT, -1), self.levels)

    def _look_up(self, Z: Floats) -> tuple[NDArray[Any], Floats]:
        """The grid steps to every drawn row, and the distance to the box that holds them all."""
        tables = self._tables
        inside = by_column(np.minimum, by_column(np.maximum, Z, tables.low), tables.high)
        lines = tables.levels(inside).T.copy()
        steps = tables.columns[0].take(lines[0], axis=0)
        part = np.empty_like(steps)
        for table, line in zip(tables.columns[1:], lines[1:], strict=True):
            steps += table.take(line, axis=0, out=part, mode="clip")
        inside -= Z
        return steps, row_sums(np.abs(inside, out=inside))


class _Tables:
    def __init__(self, points: Floats, total: int) -> None:
        self.low, self.high = points.min(axis=0), points.max(axis=0)
        self.step = max(float((self.high - self.low).sum()) / total, 1e-9)
        # Rounding at most doubles a column's levels, so that 16 bits hold any sum.
        self.columns = [
            np.abs(np.arange(levels.max() + 1, dtype=np.int16)[:, None] - levels).view(np.uint16)
            for levels in self.levels(points).T.astype(np.int16, order="C")
        ]

    def levels(self, inside: Floats) -> NDArray[np.intp]:
        levels = by_column(np.subtract, inside, self.low)
        levels /= self.step
        return np.rint(levels, out=levels).astype(np.intp)
