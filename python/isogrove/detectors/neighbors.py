"""The mean distance to the nearest training rows."""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from isogrove._checks import check_count
from isogrove._types import Floats
from isogrove.detectors.dense.arrays import row_sums
from isogrove.detectors.dense.detector import DenseDetector
from isogrove.detectors.dense.neighbor_index import MAX_NEIGHBORS, NeighborIndex
from isogrove.detectors.dense.sampling import random_sample
from isogrove.detectors.dense.whitening import Whitening, divide_among_cells
from isogrove.storage import Field, Part, Whole
from isogrove.table import Rows


@dataclass(eq=False, repr=False)
class NeighborsDetector(DenseDetector):
    """Score rows by their mean Euclidean distance to the nearest standardised training rows.

    The search is exact. One exact copy of a row is passed over, so that a training row is not its
    own neighbour. A row's contributions from ``explain`` add up to its score.

    Parameters
    ----------
    n_neighbors : int
        How many neighbours, 10,000 at the most. A shorter table lends all the rows that it has.
    max_samples : int
        Keep this many training rows at the most, drawn at random. They are saved with the model.
    false_alarm_rate, novelty, contamination, threshold, columns, by, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, default=0
        Chooses the rows that are kept, and those that set the threshold.

    Attributes
    ----------
    n_neighbors_ : int
        The number of neighbours in use.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> NeighborsDetector().fit(rows).is_anomaly([[0, 0], [0, 9]])
    array([False,  True])
    """

    n_neighbors: int = 5
    _: KW_ONLY
    max_samples: int = 10_000

    kind = "neighbors"
    _scaling = "without wild"
    saved_state: ClassVar = {
        "n_neighbors": Field("n_neighbors_", Whole(1, MAX_NEIGHBORS)),
        "index": Field("_index", Part(NeighborIndex, width="width")),
        "whitening": Field("_whitening", Part(Whitening, width="width")),
    }

    def _fit_size(self, n: int) -> int:
        return min(n, check_count("max_samples", self.max_samples, 2))

    def _working_width(self) -> int:
        return max(self.standardizer_.width, 4 * self.n_neighbors_)

    def _learn(self, rows: Rows, seed: int) -> None:
        wanted = check_count("n_neighbors", self.n_neighbors, 1, MAX_NEIGHBORS)
        self.n_neighbors_ = min(wanted, max(len(rows) - 1, 1))
        Z = self._matrix(rows)
        self._index = NeighborIndex.of(Z)
        if not self._is_fold:
            self._whitening = Whitening.learn(Z[random_sample(len(Z), 2048, seed)])

    def _score_block(self, Z: Floats) -> Floats:
        distances, _ = self._index.nearest(Z, self.n_neighbors_, threads=self._threads)
        return row_sums(distances) / self.n_neighbors_

    def _leave_one_out(self, rows: Rows) -> Floats | None:
        # A training row passes over itself. On a short table, its part in the deviations lowers
        # its score too.
        is_short = len(rows) < max(200, 20 * self.standardizer_.width)
        stretches = self._stretches(rows) if is_short else 1.0
        if stretches is None or self._index.counts.max() > 1:
            return None
        return self._score(rows) * stretches

    def _blame_block(self, Z: Floats) -> Floats:
        # Whitening brings out the offsets that are small but run against a correlation.
        offsets = self._index.offsets(Z, self.n_neighbors_, self._threads)
        return np.add(
            divide_among_cells(1, offsets), divide_among_cells(1, self._whitening(offsets))
        )
