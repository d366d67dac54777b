"""Order statistics of many columns at once."""

from dataclasses import dataclass, replace

import numpy as np

from isogrove._types import Floats, Indices


@dataclass(frozen=True)
class SortedColumns:
    """A sample's columns, each in rising order, of which a stretch is taken into account."""

    values: Floats  # (columns, rows); gaps come last
    start: Indices
    stop: Indices

    @classmethod
    def of(cls, X: Floats) -> "SortedColumns":
        """Sort a (rows, columns) matrix. Every value that is not missing counts."""
        values = np.array(X.T, dtype=np.float64, order="C")
        values.sort()
        known = len(X) - np.count_nonzero(np.isnan(values), axis=1)
        return cls(values, np.zeros_like(known), known)

    @property
    def count(self) -> Indices:
        """How many values count in each column."""
        return self.stop - self.start

    def at(self, places: Indices) -> Floats:
        """Return the value at a place in each column, or at the nearest place that it has."""
        rows = np.maximum(np.minimum(places, self.values.shape[1] - 1), 0)
        found: Floats = self.values[np.arange(len(self.values)), rows]
        return found

    def quantiles(self, *shares: float) -> Floats:
        """Return (shares, columns) values, each the nearest to its quantile."""
        steps = np.multiply.outer(shares, self.count - 1) + 0.5
        return self.at(self.start + steps.astype(np.intp))

    def between(self, start: Indices, stop: Indices) -> "SortedColumns":
        """Narrow the stretch that counts."""
        return replace(self, start=np.maximum(start, self.start), stop=np.minimum(stop, self.stop))
