"""The default detector."""

from typing import Any, Self

import numpy as np

from isogrove._checks import check_choice
from isogrove._types import Floats
from isogrove.detectors.auto.reconstruction import Surface
from isogrove.detectors.auto.rescaling import discount_rare_flags, discount_wild_values
from isogrove.detectors.auto.trimmed import Bulk
from isogrove.detectors.neighbors import ReferenceDetector
from isogrove.table import Rows

_FIT_ROWS = 8192  # a search among them takes a few microseconds


class AutoDetector(ReferenceDetector):
    """The most accurate detector on average, with nothing to tune.

    By default it expects anomalies among the training rows. It adds a row's distance to the bulk
    of the table, which leaves them out, to its whitened distance to its neighbours. With
    ``novelty=True`` it measures the distance to the surface through the nearest training rows.

    The score runs from 0 up, and does not depend on the columns' units. A row's contributions
    from ``explain`` add up to it. The model holds some of the training rows.

    Parameters
    ----------
    novelty : bool
        True says that the training rows are known to be clean.
    false_alarm_rate : float
        The share of new, normal rows to flag, unless ``contamination`` or ``threshold`` is given.
    contamination : float, optional
        Flag this share of the training rows.
    threshold : float, optional
        Flag scores above this, and skip the calibration.
    random_state : int, RandomState or Generator, optional
        One seed gives the same bits at any number of threads.
    n_jobs : int, optional
        At most this many threads. By default, the cores that the process is allowed.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> AutoDetector().fit(rows).is_anomaly([[0, 0], [0, 9]])
    array([False,  True])
    """

    model_: Bulk | Surface
    _balance: float | None = None  # a cross-fitted copy takes it over, to score on the same scale

    def __init__(
        self,
        *,
        novelty: bool = False,
        false_alarm_rate: float = 0.01,
        contamination: float | None = None,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.novelty = novelty
        self.false_alarm_rate = false_alarm_rate
        self.contamination = contamination
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit_size(self, n: int) -> int:
        return min(n, _FIT_ROWS)

    def _working_width(self) -> int:
        return max(self.standardizer_.width, 64 if isinstance(self.model_, Surface) else 40)

    def _learn(self, rows: Rows, seed: int) -> None:
        check_choice("novelty", self.novelty, (True, False))
        features = list(self.schema_.learned or ())
        tamed = discount_wild_values(self.standardizer_, rows.dense())
        self.standardizer_ = discount_rare_flags(tamed, features)
        Z, rng = self._matrix(rows), np.random.default_rng(seed)
        if self.novelty:
            self.model_ = Surface.learn(Z, rng)
        else:
            flags = [j for j, f in enumerate(features) if f.categories or f.style == "boolean"]
            self.model_ = Bulk.learn(Z, flags, rng, self._balance)

    def _check_learned(self, width: int) -> None:
        self.model_.check(width)

    def _score_block(self, Z: Floats, skips: int = 1) -> Floats:
        model = self.model_
        return model.score(Z, skips) if isinstance(model, Surface) else model.score(Z)

    def _blame_block(self, Z: Floats) -> Floats:
        return self.model_.blame(Z)

    def _twin(self) -> Self:
        twin = super()._twin()
        if isinstance(self.model_, Bulk):
            twin._balance = self.model_.balance
        return twin
