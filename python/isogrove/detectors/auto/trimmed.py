"""AutoDetector's model of a table that holds anomalies of its own."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.auto.rescaling import usual_range
from isogrove.detectors.auto.subsamples import SubsampleNeighbors
from isogrove.detectors.dense.blocks import TILE, by_column, row_sums, squared_norms
from isogrove.detectors.dense.neighbor_index import NeighborIndex
from isogrove.detectors.dense.whitening import Whitening, divide_among_cells
from isogrove.detectors.forest import IsolationForest
from isogrove.storage import Array, Part, Real, Saved, Whole
from isogrove.table.quantiles import SortedColumns

_FIT_ROWS = 4096
_INNER = 0.75  # the usual share for MCD: it withstands a quarter of anomalies
_BULK = 0.6  # about what is left when each of three scores has trimmed its quarter
_ROUNDS = 4  # of trimming; the subset seldom changes much later
_SUBSAMPLE_SIZE = 16  # a cluster with under a sixteenth of the rows is missing from many subsamples
_SAMPLE_SIZE = 256  # twice as many add 0.001 to the mean AUC, and 40% to the time
_ROUNDING = 1e-6  # of a row's length; a distance from a difference of squares is good to 1e-7
_LOCAL_WEIGHT = 0.5  # alone, the local distance is the weaker: anomalies hide one another from it
_LEAST_DEVIATION = 0.01  # keeps tied distances from taking all the weight


@dataclass
class TrimmedModel(Saved):
    """Two distances, which fail on different tables.

    The *global* one is the city-block distance, for each column, to the nearest row of a small
    subsample, averaged over subsamples. They are drawn from the *bulk*, the rows that are left
    when every suspect one is trimmed, so that an anomaly is not measured against another.

    The *local* one is the whitened distance to the nearest few of a sample of all rows. It sees
    broken correlations and the space between clusters, and it knows the small clusters.

    One impossible cell moves either distance little. So, as in the forest's range guard, their sum
    is multiplied by 1 plus the greatest excess of a cell over its column's fences.
    """

    subsamples: SubsampleNeighbors
    whitening: Whitening
    sample: Floats  # whitened
    balance: float  # the local distance's weight
    middle: Floats  # of each column's usual range
    span: Floats  # its length
    fence: float = 0.75  # spans from the middle of the usual range: 3.5 deviations of a Gaussian
    n_neighbors: int = 3
    groups: int = 16  # the nearest row of each group stands in for a search among all the sample

    saved_state: ClassVar = {
        "subsamples": Part(SubsampleNeighbors, width="width"),
        "whitening": Part(Whitening, width="width"),
        "sample": Array(None, "width"),
        "balance": Real(0),
        "middle": Array("width"),
        "span": Array("width", low=1),
        "fence": Real(0),
        "n_neighbors": Whole(1, _SAMPLE_SIZE),
        "groups": Whole(2, _SAMPLE_SIZE),
    }

    @classmethod
    def learn(
        cls, Z: Floats, flags: list[int], rng: np.random.Generator, balance: float | None
    ) -> "TrimmedModel":
        """Learn from standardised rows, whose columns ``flags`` are categories or booleans.

        Without a ``balance``, it comes from the two distances' deviations.
        """
        Z = Z[rng.permutation(len(Z))[:_FIT_ROWS]]
        bulk = _trim(Z, rng)
        # Trimming takes out a flag's rare answers, and whitening would then magnify them.
        lost = np.maximum(Z[:, flags].var(axis=0) - bulk[:, flags].var(axis=0), 0.5)
        restored = np.zeros((len(flags), Z.shape[1]))
        restored[range(len(flags)), flags] = np.sqrt(lost * len(bulk))
        whitening = Whitening.learn(np.vstack([bulk - bulk.mean(axis=0), restored]))
        subsamples = SubsampleNeighbors.of(bulk, _SUBSAMPLE_SIZE, rng)
        low, high = usual_range(SortedColumns.of(Z))
        sample, span = whitening(Z[:_SAMPLE_SIZE]), np.maximum(high - low, 1)
        span[flags] = np.maximum(span[flags], 16)  # a rare answer is no impossible cell
        model = cls(subsamples, whitening, sample, balance or 0.0, (low + high) / 2, span)
        if balance is None:
            deviations = (
                _clipped_deviation(subsamples.distances(Z)),
                _clipped_deviation(model._local(whitening(Z))),
            )
            model.balance = _LOCAL_WEIGHT * deviations[0] / deviations[1]
        return model

    def score(self, Z: Floats) -> Floats:
        """Return the weighted sum of the two distances, times the guard."""
        distances = self.subsamples.distances(Z) + self.balance * self._local(self.whitening(Z))
        return distances * (1 + self._excess(Z).max(axis=0))  # type: ignore[no-any-return]

    def blame(self, Z: Floats) -> Floats:
        """Divide each distance among the cells, by the offset from the rows it was measured to."""
        white = self.whitening(Z)
        sample = NeighborIndex(self.sample, np.ones(len(self.sample), dtype=np.intp))
        global_, local = self.subsamples.distances(Z), self.balance * self._local(white)
        excess = self._excess(Z)
        blame = divide_among_cells(global_, self.subsamples.offsets(Z))
        blame += divide_among_cells(local, sample.offsets(white, self.n_neighbors))
        blame += divide_among_cells((global_ + local) * excess.max(axis=0), excess.T.copy())
        return blame

    def _excess(self, Z: Floats) -> Floats:
        """The spans by which each cell is outside its fences, as (columns, rows)."""
        spans = by_column(np.subtract, Z, self.middle)
        excess = np.abs(by_column(np.divide, spans, self.span, out=spans).T, order="C")
        excess -= self.fence
        return np.maximum(excess, 0, out=excess)

    def _local(self, white: Floats) -> Floats:
        """The mean distance of whitened rows to their nearest in the sample, per column."""
        (n, width), size, groups = white.shape, len(self.sample), self.groups
        panel = np.zeros((-(-size // groups) * groups, width + 1))
        panel[:size, :-1] = -2 * self.sample
        panel[:, -1] = np.finfo(np.float64).max
        panel[:size, -1] = squared_norms(self.sample)
        # As in blocks.product, every call has one shape. Only a tile's minima leave the cache.
        tiles = np.ones((-(-n // TILE), TILE, width + 1))
        tiles.reshape(-1, width + 1)[:n, :-1] = white
        least = np.empty((len(tiles), groups * TILE))
        for start in range(0, len(tiles), 4):
            part = slice(start, start + 4)
            rough = panel @ tiles[part].transpose(0, 2, 1)
            rough.reshape(len(rough), -1, groups * TILE).min(axis=1, out=least[part])
        least = least.reshape(-1, groups, TILE).transpose(0, 2, 1).reshape(-1, groups)[:n].copy()
        least.sort(axis=1)
        norms, k = squared_norms(white), min(self.n_neighbors, max(size - 1, 1))
        roots = np.sqrt(np.maximum(least.T[: min(size, k + 1)] + norms, 0))
        # A row that finds itself takes one more neighbour, and so scores as a new row would.
        np.copyto(roots[0], roots[-1], where=roots[0] <= _ROUNDING * np.sqrt(norms))
        # Unlike ``mean``, this adds in the same order for one row as for many.
        return sum(roots[1:k], roots[0]) / (k * np.sqrt(width))  # type: ignore[no-any-return]


def _trim(Z: Floats, rng: np.random.Generator) -> Floats:
    """Keep the rows that none of three scores finds strange, since each misses some anomalies.

    A cluster of anomalies hides from the forest and the subsamples, and neither sees a broken
    correlation. The Mahalanobis distance sees both, but knows only one ellipse.
    """
    # Start from the median: a covariance that takes in a tight cluster of anomalies keeps it.
    inner = _lowest(Z, row_sums(np.abs(Z - np.median(Z, axis=0))), 0.5)
    for _ in range(_ROUNDS):
        centre = inner.mean(axis=0)
        mahalanobis = squared_norms(Whitening.learn(inner - centre)(Z - centre))
        inner = _lowest(Z, mahalanobis, _INNER)
    forest = IsolationForest(threshold=1, random_state=rng, n_jobs=1).fit(Z).anomaly_score(Z)
    scores = mahalanobis, forest, SubsampleNeighbors.of(Z, _SUBSAMPLE_SIZE // 2, rng).distances(Z)
    return _lowest(Z, np.max([_ranks(score) for score in scores], axis=0), _BULK)


def _ranks(scores: Floats) -> Floats:
    """Mid-ranks. Importing SciPy's would take longer than a whole fit."""
    _, indices, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return np.take(np.cumsum(ties) - ties / 2, indices)


def _lowest(Z: Floats, scores: Floats, share: float) -> Floats:
    return Z[scores <= np.quantile(scores, share, method="higher")]


def _clipped_deviation(distances: Floats) -> float:
    """The deviation, with the top hundredth pulled in, so that an extreme row does not set it."""
    top = np.quantile(distances, 0.99, method="lower")
    return float(np.minimum(distances, top).std()) + _LEAST_DEVIATION
