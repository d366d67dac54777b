"""The exact nearest of a bounded set of reference rows, with the same bits for any batch.

A matrix product in single precision, whose rounding follows the batch, only rules rows out, by a
margin that covers its error. The distances of those that remain are computed one by one.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats, Indices
from isogrove.detectors.dense.blocks import squared_norms
from isogrove.storage import Array, Saved

MAX_NEIGHBORS = 10_000
_TREE_WIDTH = 4  # up to here a k-d tree beats the matrix product
_GROUP = 32  # reference rows that share one minimum
_CELLS = 2**18  # of the product at a time, so that it stays in a core's cache
_SPARE = 64  # with more candidates than this beyond 2 k, double precision is quicker
_SINGLE_REACH = 1e9  # of the reference rows; its fourth power still fits in single precision


@dataclass
class NeighborIndex(Saved):
    """Distinct rows, and how often each occurred."""

    points: Floats
    counts: Indices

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

    def nearest(self, Z: Floats, k: int, skips: int = 1) -> tuple[Floats, Indices]:
        """Return the distances and indices of each row's ``k`` nearest, in order, repeats counted.

        Up to ``skips`` exact copies of the row are passed over, so that a reference row is not
        its own neighbour. If the rows run out, the furthest one repeats.
        """
        distances, indices = self._search(Z, min(k + 1, len(self.points)))
        ends = self.counts[indices]
        ends[:, 0] = np.maximum(ends[:, 0] - skips * (distances[:, 0] == 0), 0)
        ends = np.minimum(ends.cumsum(axis=1), k)
        ends[:, -1] = k
        repeats = np.diff(ends, prepend=0).ravel()
        return distances.repeat(repeats).reshape(-1, k), indices.repeat(repeats).reshape(-1, k)

    def offsets(self, Z: Floats, k: int) -> Floats:
        """Return each row minus the mean of its ``k`` nearest."""
        indices = self.nearest(Z, k)[1]
        return sum((Z - self.points[column] for column in indices.T), np.zeros_like(Z)) / k

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.saved_state}  # without ``_search``

    @cached_property
    def _search(self) -> "_KDTree | _BruteForce":
        return (_KDTree if self.points.shape[1] <= _TREE_WIDTH else _BruteForce)(self.points)


class _KDTree:
    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        self.tree = KDTree(points, 16, balanced_tree=False, compact_nodes=False)

    def __call__(self, Z: Floats, k: int) -> tuple[Floats, Indices]:
        distances, indices = self.tree.query(Z, k)
        return distances.reshape(-1, k), indices.reshape(-1, k)


class _BruteForce:
    """Ranks the points ``r`` for a row ``z`` by ``|r|^2 - 2 z.r``."""

    def __init__(self, points: Floats, precision: type[np.floating[Any]] = np.float32) -> None:
        n, width = points.shape
        some = points[:: -(-n // 64)]
        self.points = points
        self.centre = np.sort(some, axis=0)[len(some) // 2]  # outliers do not move it
        shifted = points - self.centre
        if np.abs(shifted).max() > _SINGLE_REACH:
            precision = np.float64
        self.panel = np.zeros((-(-n // _GROUP) * _GROUP, width + 1), dtype=precision)
        self.panel[:n, :-1] = -2 * shifted
        self.panel[:, -1] = np.finfo(precision).max
        self.panel[:n, -1] = squared_norms(shifted)
        self.finer: _BruteForce | None = None

    def __call__(self, Z: Floats, k: int) -> tuple[Floats, Indices]:
        single = self.panel.dtype == np.float32
        step = max(_CELLS // len(self.panel) // 16, 3) * 16
        if not single and len(Z) > step:  # any number of points may tie, which takes memory
            parts = [self(Z[start : start + step], k) for start in range(0, len(Z), step)]
            return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])
        rows, indices = self._candidates(Z, k, step, 2 * k + _SPARE if single else len(self.points))
        distances, indices = self._best(Z, k, rows, indices)
        if (crowded := np.flatnonzero(np.isinf(distances[:, 0]))).size and single:
            self.finer = self.finer or _BruteForce(self.points, np.float64)
            distances[crowded], indices[crowded] = self.finer(Z[crowded], k)
        return distances, indices

    def _candidates(self, Z: Floats, k: int, step: int, most: int) -> tuple[Indices, Indices]:
        """Pair each row with every point that may be among its nearest, unless over ``most`` do."""
        (size, depth), limits = self.panel.shape, np.finfo(self.panel.dtype)
        shifted = Z - self.centre
        norms = squared_norms(shifted)
        left = np.ones((len(Z), depth), dtype=limits.dtype)
        left[:, :-1] = shifted.clip(-(limits.max**0.47), limits.max**0.47)
        # The product is off by at most (depth + 3) eps/2 (|r|^2 + 2 |z||r|), and |r| <= |z| + d
        # for a point at distance d. Both the bound and the point held against it may be off.
        error = (depth + 3) * float(limits.eps)
        group = _GROUP
        while group > 1 and size < 8 * k * group:
            group //= 2
        groups = size // group
        space = np.empty(size * min(step, len(Z)), dtype=limits.dtype)
        found = [np.empty(0, dtype=np.intp)]
        for start in range(0, len(Z), step):
            part, n = slice(start, start + step), min(step, len(Z) - start)
            rough = np.matmul(self.panel, left[part].T, out=space[: size * n].reshape(size, n))
            rough = rough.reshape(group, groups * n)
            minima = rough.min(axis=0).reshape(groups, n).T.copy()
            # At least k points are no further than the k-th least of the groups' minima.
            bound = np.partition(minima, k - 1)[:, k - 1]
            cut = bound + error * (8 * norms[part] + 3 * bound) + limits.tiny * depth
            cut = np.minimum(cut, limits.max / 2).astype(limits.dtype)
            rows, near = np.divmod(np.flatnonzero(minima <= cut[:, None]), groups)
            flat = np.flatnonzero(rough.take(near * n + rows, axis=1) <= cut[rows])
            members, pairs = np.divmod(flat, max(len(rows), 1))
            rows = rows[pairs]
            keys = (rows + start) * size + members * groups + near[pairs]
            found.append(keys[np.bincount(rows)[rows] <= most])
        return np.divmod(np.sort(np.concatenate(found)), size)

    def _best(self, Z: Floats, k: int, rows: Indices, indices: Indices) -> tuple[Floats, Indices]:
        """Order the pairs by exact distance, then by index. A row with none gets infinities."""
        squares = np.empty(len(rows))
        step = max(_CELLS // 8 // Z.shape[1], 16)
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            steps = self.points.take(indices[part], axis=0)
            steps -= Z.take(rows[part], axis=0)
            squares[part] = squared_norms(steps)
        counts = np.bincount(rows, minlength=len(Z))
        table = np.full((len(Z), counts.max(initial=k)), np.inf)
        table[np.arange(table.shape[1]) < counts[:, None]] = squares
        order: NDArray[Any] = table.argsort(axis=1, kind="stable")[:, :k]
        chosen = np.append(indices, 0).take(
            order + (counts.cumsum() - counts)[:, None], mode="clip"
        )
        return np.sqrt(np.take_along_axis(table, order, axis=1)), chosen
