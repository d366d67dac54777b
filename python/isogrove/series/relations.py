"""How each sensor of a frame follows from the others at the same moment."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from isogrove._types import Floats, Indices
from isogrove.storage import Array, Saved

_MOST_ROWS = 8192
# The others must explain this share of a sensor's variance for a relation to be worth scoring.
_WEAKEST = 0.5
# Added to the correlations' diagonal: no relation is trusted to better than 1% of a deviation.
_RIDGE = 1e-4
# Rows further than this many robust deviations from a relation are left out of the second fit.
_OUTLYING = 4.0


@dataclass
class Relations(Saved):
    """A linear regression of each sensor on all the others, where that explains it.

    A *miss* is a regression's residual. When one sensor goes wrong, the misses of all sensors that
    are predicted from it grow, but its own standardised miss grows most, which identifies it.

    Attributes
    ----------
    sensors : ndarray of shape (r,)
        The columns that have a relation.
    mean, deviation : ndarray of shape (d,)
        Of each column.
    weights : ndarray of shape (d, r)
        ``(row - mean) @ weights`` is each of those sensors' miss, in standard deviations.
    """

    sensors: Indices
    mean: Floats
    deviation: Floats
    weights: Floats

    saved_state: ClassVar = {
        "mean": Array("d"),
        "deviation": Array("d"),
        "sensors": Array("r", dtype=np.integer, below="d"),
        "weights": Array("d", "r"),
    }

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Learn from rows in which NaN is a missing value."""
        rows = values[:: -(-len(values) // _MOST_ROWS)]
        found = cls._regress(rows[:0])
        if rows.shape[1] > 1:
            rows = np.where(np.isnan(rows).all(axis=0), 0.0, rows)
            low, high = np.nanquantile(rows, [0.05, 0.95], axis=0)
            reach = np.where(high > low, 2 * (high - low), np.inf)
            rows = rows[~((rows < low - reach) | (rows > high + reach)).any(axis=1)]
            complete = ~np.isnan(rows).any(axis=1)
            # Filling gaps weakens a relation, so it is done only where few rows are complete.
            enough = 4 * np.count_nonzero(complete) >= len(rows)
            rows = rows[complete] if enough else np.where(np.isnan(rows), (low + high) / 2, rows)
            found = cls._regress(rows)
            if len(found.sensors):
                misses = np.abs(found.misses(rows))
                usual = misses <= _OUTLYING * 1.48 * np.median(misses, axis=0)
                found = cls._regress(rows[usual.all(axis=1)])
        return found

    @classmethod
    def _regress(cls, rows: Floats) -> Self:
        count, width = rows.shape
        if count < 3 * width:
            return cls(np.empty(0, np.intp), np.zeros(width), np.ones(width), np.empty((width, 0)))
        mean, deviation = rows.mean(axis=0), rows.std(axis=0)
        varies = deviation > 1e-9
        unit = np.where(varies, deviation, np.inf)
        standard = (rows - mean) / unit
        precision = np.linalg.inv(standard.T @ standard / count + _RIDGE * np.eye(width))
        # The diagonal is 1 / unexplained variance, which is optimistic for new rows.
        unexplained = (count / (count - width)) ** 2 / precision.diagonal()
        sensors = np.flatnonzero(varies & (unexplained < 1 - _WEAKEST))
        weights = precision / (precision.diagonal() * np.sqrt(unexplained)) / unit[:, None]
        return cls(sensors, mean, deviation, np.ascontiguousarray(weights[:, sensors]))

    def misses(self, values: Floats) -> Floats:
        """Return the standardised misses, with NaN for any that needs a missing value."""
        missing = np.isnan(values)
        misses = np.where(missing, 0.0, values - self.mean) @ self.weights
        if missing.any():
            misses[missing @ (self.weights * self.deviation[:, None]) ** 2 > 0.25] = np.nan
        return misses

    @property
    def units(self) -> Floats:
        """The change in each related sensor that moves its own miss by 1."""
        return 1 / self.weights[self.sensors, np.arange(len(self.sensors))]
