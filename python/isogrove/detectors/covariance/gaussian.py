"""The Mahalanobis distance from the training rows' mean."""

from typing import Any

from isogrove.detectors.covariance.elliptic import EllipticDetector
from isogrove.table import Rows


class GaussianDetector(EllipticDetector):
    """Score rows by their Mahalanobis distance, which is ``|z|`` for one column.

    The covariance has the divisor n - 1. With no more rows than columns + 1, it is shrunk
    towards its diagonal.

    Parameters
    ----------
    false_alarm_rate : float, default=0.01
        The share of fresh normal rows to flag.
    contamination : float, optional
        Flag this share of the training rows instead.
    threshold : float, optional
        Flag scores above this instead.
    random_state : int, RandomState or Generator, default=0
        Draws the rows that set the threshold. Scores do not depend on it.
    n_jobs : int, optional
        The number of threads; by default, the cores that the process may use.

    Attributes
    ----------
    location_ : ndarray of shape (columns,)
    covariance_ : ndarray of shape (columns, columns)

    Examples
    --------
    >>> GaussianDetector().fit([[1.0], [2.0], [3.0]]).anomaly_score([[5.0]])
    array([3.])
    """

    def __init__(
        self,
        *,
        false_alarm_rate: float = 0.01,
        contamination: float | None = None,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.false_alarm_rate = false_alarm_rate
        self.contamination = contamination
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, rows: Rows, seed: int) -> None:
        self._set_gaussian(None, self._spread(rows))
