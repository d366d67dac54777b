"""AutoDetector's model of a table that holds anomalies of its own."""

from dataclasses import dataclass

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.auto.rescaling import usual_range
from isogrove.detectors.auto.subsamples import Draws
from isogrove.detectors.dense.blocks import TILE, by_column, row_sums, squared_norms
from isogrove.detectors.dense.neighbor_index import Reference
from isogrove.detectors.dense.whitening import Whitening, share_out
from isogrove.detectors.forest import IsolationForest
from isogrove.detectors.saved import check_floats
from isogrove.storage import Stored

_FIT_ROWS = 4096
_INNER = 0.75  # the usual share for MCD: it withstands a quarter of anomalies
_BULK = 0.6  # about what is left when each of three judges has taken its quarter
_ROUNDS = 4  # of trimming; the subset seldom changes much later
_DRAW_SIZE = 16  # a cluster with under a sixteenth of the rows is missing from many draws
_SAMPLE_SIZE = 256  # twice as many add 0.001 to the mean AUC, and 40% to the time
_GROUPS = 16  # the nearest row of each group stands in for a search among all the sample
_NEIGHBORS = 3
_ROUNDING = 1e-6  # of a row's length; a distance from a difference of squares is good to 1e-7
_LOCAL_WEIGHT = 0.5  # alone, the local distance is the weaker: anomalies hide one another from it
_FENCE = 0.75  # spans from the middle of the usual range: 3.5 deviations of a Gaussian
_LEAST_SPREAD = 0.01  # standard deviations; it keeps tied distances from taking all the weight


@dataclass
class Bulk(Stored):
    """Two distances, which fail on different tables.

    The *global* one is the city-block distance, for each column, to the nearest row of a small
    draw from the bulk, averaged over draws. The bulk leaves out every suspect row, so that
    anomalies cannot vouch for each other.

    The *local* one is the whitened distance to the nearest few of a sample of all rows. It sees
    broken correlations and the gaps between clusters, and it knows the small clusters.

    One impossible cell moves either distance little. So, as in the forest's range guard, their sum
    is multiplied by 1 plus the greatest excess of a cell over its column's fences.
    """

    draws: Draws
    whitening: Whitening
    sample: Floats  # whitened
    balance: float  # the local distance's weight
    middle: Floats  # of each column's usual range
    span: Floats  # its length

    @classmethod
    def learn(
        cls, Z: Floats, flags: list[int], rng: np.random.Generator, balance: float | None
    ) -> "Bulk":
        """Learn from standardised rows, whose columns ``flags`` are categories or booleans.

        Without a ``balance``, it comes from the two distances' spreads.
        """
        Z = Z[rng.permutation(len(Z))[:_FIT_ROWS]]
        bulk = _trim(Z, rng)
        # Trimming takes out a flag's rare answers, and whitening would then magnify them.
        lost = np.maximum(Z[:, flags].var(axis=0) - bulk[:, flags].var(axis=0), 0)
        restored = np.zeros((len(flags), Z.shape[1]))
        restored[range(len(flags)), flags] = np.sqrt(lost * len(bulk))
        whitening = Whitening.learn(np.vstack([bulk - bulk.mean(axis=0), restored]))
        draws = Draws.of(bulk, _DRAW_SIZE, rng)
        low, high = usual_range(Z)
        sample, span = whitening(Z[:_SAMPLE_SIZE]), np.maximum(high - low, 1)
        model = cls(draws, whitening, sample, balance or 0.0, (low + high) / 2, span)
        if balance is None:
            spreads = _spread(draws.distances(Z)), _spread(model._local(whitening(Z)))
            model.balance = _LOCAL_WEIGHT * spreads[0] / spreads[1]
        return model

    def check(self, width: int) -> None:
        """Refuse a model, read from a file, that is not of this width."""
        self.draws.check(width)
        check_floats("sample", self.sample, None, width)
        check_floats("balance", np.array(self.balance))
        check_floats("middle", self.middle, width)
        check_floats("span", self.span, width)
        self.whitening.check(width)

    def score(self, Z: Floats) -> Floats:
        """Return the weighted sum of the two distances, times the guard."""
        distances = self.draws.distances(Z) + self.balance * self._local(self.whitening(Z))
        return distances * (1 + self._excess(Z).max(axis=0))  # type: ignore[no-any-return]

    def blame(self, Z: Floats) -> Floats:
        """Share out each distance by the row's offset from the rows that it was measured to."""
        white = self.whitening(Z)
        sample = Reference(self.sample, np.ones(len(self.sample), dtype=np.intp))
        far, near = self.draws.distances(Z), self.balance * self._local(white)
        excess = self._excess(Z)
        blame = share_out(far, self.draws.offsets(Z))
        blame += share_out(near, sample.offsets(white, _NEIGHBORS))
        blame += share_out((far + near) * excess.max(axis=0), excess.T.copy())
        return blame

    def _excess(self, Z: Floats) -> Floats:
        """The spans by which each cell is outside its fences, as (columns, rows)."""
        spans = by_column(np.subtract, Z, self.middle)
        excess = np.abs(by_column(np.divide, spans, self.span, out=spans).T, order="C")
        excess -= _FENCE
        return np.maximum(excess, 0, out=excess)

    def _local(self, white: Floats) -> Floats:
        (n, width), size = white.shape, len(self.sample)
        panel = np.zeros((-(-size // _GROUPS) * _GROUPS, width + 1))
        panel[:size, :-1] = -2 * self.sample
        panel[:, -1] = np.finfo(np.float64).max
        panel[:size, -1] = squared_norms(self.sample)
        # As in blocks.product, every call has one shape. Only a tile's minima leave the cache.
        tiles = np.ones((-(-n // TILE), TILE, width + 1))
        tiles.reshape(-1, width + 1)[:n, :-1] = white
        least = np.empty((len(tiles), _GROUPS * TILE))
        for start in range(0, len(tiles), 4):
            part = slice(start, start + 4)
            rough = panel @ tiles[part].transpose(0, 2, 1)
            rough.reshape(len(rough), -1, _GROUPS * TILE).min(axis=1, out=least[part])
        least = least.reshape(-1, _GROUPS, TILE).transpose(0, 2, 1).reshape(-1, _GROUPS)[:n].copy()
        least.sort(axis=1)
        norms, k = squared_norms(white), min(_NEIGHBORS, max(size - 1, 1))
        roots = np.sqrt(np.maximum(least.T[: min(size, k + 1)] + norms, 0))
        # A row that finds itself takes one more neighbour, and so scores as a new row would.
        np.copyto(roots[0], roots[-1], where=roots[0] <= _ROUNDING * np.sqrt(norms))
        # Unlike ``mean``, this adds in the same order for one row as for many.
        return sum(roots[1:k], roots[0]) / (k * np.sqrt(width))  # type: ignore[no-any-return]


def _trim(Z: Floats, rng: np.random.Generator) -> Floats:
    """Keep the rows that none of three judges finds strange, for each has a blind spot.

    A cluster of anomalies hides from the forest and from the draws, and neither sees a broken
    correlation. The Mahalanobis distance sees both, but knows only one ellipse.
    """
    # A covariance that began with a tight cluster of anomalies inside it would never let it go.
    inner = _lowest(Z, row_sums(np.abs(Z - np.median(Z, axis=0))), 0.5)
    for _ in range(_ROUNDS):
        centre = inner.mean(axis=0)
        mahalanobis = squared_norms(Whitening.learn(inner - centre)(Z - centre))
        inner = _lowest(Z, mahalanobis, _INNER)
    forest = IsolationForest(threshold=1, random_state=rng, n_jobs=1).fit(Z).anomaly_score(Z)
    judges = mahalanobis, forest, Draws.of(Z, _DRAW_SIZE // 2, rng).distances(Z)
    return _lowest(Z, np.max([_ranks(judge) for judge in judges], axis=0), _BULK)


def _ranks(scores: Floats) -> Floats:
    """Mid-ranks. Importing SciPy's would take longer than a whole fit."""
    _, places, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return np.take(np.cumsum(ties) - ties / 2, places)


def _lowest(Z: Floats, scores: Floats, share: float) -> Floats:
    return Z[scores <= np.quantile(scores, share, method="higher")]


def _spread(distances: Floats) -> float:
    """The deviation, with the top hundredth pulled in, so that a wild row does not set it."""
    top = np.quantile(distances, 0.99, method="lower")
    return float(np.minimum(distances, top).std()) + _LEAST_SPREAD
