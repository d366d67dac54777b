"""The mean distance to the nearest training rows."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

from isogrove._checks import check_count
from isogrove._types import Floats
from isogrove.detectors.dense.blocks import row_sums
from isogrove.detectors.dense.detector import DenseDetector, draw
from isogrove.detectors.dense.neighbor_index import Reference
from isogrove.detectors.dense.whitening import Whitening, share_out
from isogrove.table import Rows

MAX_NEIGHBORS = 10_000


class ReferenceDetector(DenseDetector):
    """A detector that keeps its training rows, and can leave one out without a second fit."""

    @abstractmethod
    def _score_block(self, Z: Floats, skips: int = 1) -> Floats:
        """Score each row as if up to ``skips`` copies of it were not among the kept rows."""

    def _fresh_scores(self, rows: Rows, seed: int) -> Floats:
        n, size = len(rows), self._fit_size(len(rows))
        # On a short table, a row's part in the standardising flatters it too.
        if n > 2 * size or size < max(200, 20 * self.standardizer_.width):
            return super()._fresh_scores(rows, seed)
        kept = rows.take(draw(n, size, seed)).take(self._calibration_sample(size, seed))
        # One copy is the row itself, and any row that is scored passes over one more.
        return self._apply(partial(self._score_block, skips=2), kept)


class NeighborsDetector(ReferenceDetector):
    """Score rows by their mean Euclidean distance to the nearest standardised training rows.

    The search is exact. One exact copy of a row is passed over, so that a training row is not its
    own neighbour. A row's contributions from ``explain`` add up to its score.

    Parameters
    ----------
    n_neighbors : int
        How many neighbours, 10,000 at the most. A shorter table lends all the rows that it has.
    max_samples : int
        Keep this many training rows at the most, drawn at random. They are saved with the model.
    false_alarm_rate : float
        The share of new, normal rows to flag, unless ``contamination`` or ``threshold`` is given.
    contamination : float, optional
        Flag this share of the training rows.
    threshold : float, optional
        Flag scores above this, and skip the calibration.
    random_state : int, RandomState or Generator, optional
        Chooses the rows that are kept, and those that set the threshold.
    n_jobs : int, optional
        At most this many threads. By default, the cores that the process is allowed.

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

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        max_samples: int = 10_000,
        false_alarm_rate: float = 0.01,
        contamination: float | None = None,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.max_samples = max_samples
        self.false_alarm_rate = false_alarm_rate
        self.contamination = contamination
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_size(self, n: int) -> int:
        return min(n, check_count("max_samples", self.max_samples, 2))

    def _working_width(self) -> int:
        return max(self.standardizer_.width, 16 * self.n_neighbors_, 128)

    def _learn(self, rows: Rows, seed: int) -> None:
        wanted = check_count("n_neighbors", self.n_neighbors, 1, MAX_NEIGHBORS)
        self.n_neighbors_ = min(wanted, max(len(rows) - 1, 1))
        Z = self._matrix(rows)
        self.reference_ = Reference.of(Z)
        self.whitening_ = Whitening.learn(Z[draw(len(Z), 2048, seed)])

    def _check_learned(self, width: int) -> None:
        check_count("n_neighbors_", self.n_neighbors_, 1, MAX_NEIGHBORS)
        self.reference_.check(width)
        self.whitening_.check(width)

    def _score_block(self, Z: Floats, skips: int = 1) -> Floats:
        return row_sums(self.reference_.nearest(Z, self.n_neighbors_, skips)[0]) / self.n_neighbors_

    def _blame_block(self, Z: Floats) -> Floats:
        # Whitening brings out the offsets that are small but run against a correlation.
        offsets = self.reference_.offsets(Z, self.n_neighbors_)
        return np.add(share_out(1, offsets), share_out(1, self.whitening_(offsets)))
