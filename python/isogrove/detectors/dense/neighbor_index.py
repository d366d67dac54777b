"""The exact nearest of a set of reference rows, some of which may repeat."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.storage import Array, Saved

MAX_NEIGHBORS = 10_000


@dataclass
class NeighborIndex(Saved):
    """Distinct rows, and how often each occurred."""

    points: Floats
    counts: Indices
    # Not a cached_property, whose lock a forked child can inherit while another thread holds it.
    _search: _core.NeighborSearch | None = field(default=None, init=False, compare=False)

    saved_state: ClassVar = {
        "points": Array("n", "width"),
        "counts": Array("n", dtype=np.integer, low=1),
    }

    @classmethod
    def of(cls, Z: Floats) -> "NeighborIndex":
        """Merge the repeats among some rows."""
        Z = np.ascontiguousarray(Z + 0.0)  # -0.0 becomes 0.0
        if np.diff(np.sort(Z[:, 0])).all():
            return cls(Z, np.ones(len(Z), dtype=np.intp))
        whole = Z.view(np.dtype((np.void, Z.shape[1] * Z.itemsize))).ravel()
        _, first, counts = np.unique(whole, return_index=True, return_counts=True)
        return cls(Z[first], counts)

    def nearest(self, Z: Floats, k: int, threads: int = 1) -> tuple[Floats, Indices]:
        """Return the distances and indices of each row's ``k`` nearest, in order, repeats counted.

        One exact copy of the row is passed over, so that a reference row is not its own neighbour.
        If the rows run out, the furthest one repeats.
        """
        self._search = self._search or _core.NeighborSearch(self.points)
        distances, indices = self._search.nearest(Z, min(k + 1, len(self.points)), None, threads)
        ends = self.counts[indices]
        ends[:, 0] -= distances[:, 0] == 0
        ends = np.minimum(ends.cumsum(axis=1), k)
        ends[:, -1] = k
        repeats = np.diff(ends, prepend=0).ravel()
        return distances.repeat(repeats).reshape(-1, k), indices.repeat(repeats).reshape(-1, k)

    def offsets(self, Z: Floats, k: int, threads: int = 1) -> Floats:
        """Return each row minus the mean of its ``k`` nearest."""
        indices = self.nearest(Z, k, threads)[1]
        return sum((Z - self.points[column] for column in indices.T), np.zeros_like(Z)) / k
