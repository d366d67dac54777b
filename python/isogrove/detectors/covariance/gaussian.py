"""The Mahalanobis distance from the training rows' mean."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import chdtrc

from isogrove._types import Floats, Indices
from isogrove.detectors.covariance.distance import Distance, leave_one_out, training_covariance
from isogrove.detectors.dense.detector import DenseDetector
from isogrove.detectors.dense.quadratic import Covariance, check_size
from isogrove.storage import Field, Fields, Part
from isogrove.table import Rows

_ROWS_A_COLUMN = 200  # with this many, training rows score as new ones do


@dataclass(eq=False, repr=False)
class GaussianDetector(DenseDetector):
    """Score rows by their Mahalanobis distance, which is ``|z|`` for one column.

    The covariance has the divisor n - 1. With no more rows than columns + 1, it is shrunk
    towards its diagonal.

    Parameters
    ----------
    false_alarm_rate, novelty, contamination, threshold, columns, by, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, default=0
        Draws the rows that set the threshold. Scores do not depend on it.

    Attributes
    ----------
    location_ : ndarray of shape (columns,)
    covariance_ : ndarray of shape (columns, columns)

    Examples
    --------
    >>> GaussianDetector().fit([[1.0], [2.0], [3.0]]).anomaly_score([[5.0]])
    array([3.])
    """

    kind = "gaussian"
    saved_state: ClassVar[Fields] = {
        "covariance": Field("_covariance", Part(Covariance, width="width")),
        "distance": Field("_distance", Part(Distance, width="width")),
    }

    @property
    def location_(self) -> Floats:
        """The Gaussian's mean, in the input's units."""
        centre, scale = self.standardizer_.units()
        return centre if self._distance.centre is None else centre + scale * self._distance.centre

    @property
    def covariance_(self) -> Floats:
        """The Gaussian's covariance, in the input's units."""
        scale = self.standardizer_.units()[1]
        return self._covariance.matrix() * scale * scale[:, None]

    def log_density(self, X: Any) -> Floats:
        """Return the log of the Gaussian's density at each row, in the input's units.

        With constant or dependent columns, it is the density within the training rows' subspace.
        """
        squared = self.anomaly_score(X) ** 2
        covariance, dimensions = self._covariance, self._dimensions()
        variances, rest = covariance.regularized()
        units = covariance.scale * self.standardizer_.units()[1]
        if dimensions == covariance.n_varying:
            log_volume = 2 * np.log(units[units > 0]).sum()
            log_volume += (dimensions - len(variances)) * np.log(rest)
        else:
            sides = np.linalg.qr(covariance.axes[:, :dimensions] * units[:, None])[1].diagonal()
            log_volume = 2 * np.log(np.abs(sides)).sum()
        log_volume += np.log(variances[:dimensions]).sum()
        return -0.5 * (squared + log_volume + dimensions * np.log(2 * np.pi))  # type: ignore[no-any-return]

    def tail_probability(self, X: Any) -> Floats:
        """Return the chance that the Gaussian gives a row at least this far out (chi-square)."""
        squared = self.anomaly_score(X) ** 2
        return chdtrc(max(self._dimensions(), 1), squared)  # type: ignore[no-any-return]

    def _fit(self, rows: Rows, seed: int) -> None:
        check_size(len(rows), rows.width)  # before any work; categories may widen it further
        super()._fit(rows, seed)

    def _learn(self, rows: Rows, seed: int) -> None:
        self._set_gaussian(None, training_covariance(rows, self.standardizer_))

    def _set_gaussian(self, mean: Floats | None, covariance: Covariance) -> None:
        self._covariance, self._distance = covariance, Distance(covariance.mahalanobis(), mean)

    def _dimensions(self) -> int:
        covariance = self._covariance
        return covariance.n_varying if covariance.underdetermined else covariance.rank

    def _score_block(self, Z: Floats) -> Floats:
        return self._distance(Z, self._threads)

    def _blame_block(self, Z: Floats) -> Floats:
        """Add each cell's squared z-score given the rest of its row to its plain one."""
        Z, scale = self._distance.centred(Z), self._covariance.scale
        blame = self._distance.form.contributions(Z, self._threads)
        Z /= np.where(scale > 0, scale, 1.0)
        return np.add(blame, np.square(Z, out=Z), out=blame)

    def _influential_rows(self, n: int, seed: int) -> Indices:
        return np.arange(n if n < _ROWS_A_COLUMN * self.standardizer_.width else 0)

    def _leave_one_out(self, rows: Rows) -> Floats | None:
        return leave_one_out(self._score(rows), self._covariance)
