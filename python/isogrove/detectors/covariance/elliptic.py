"""What the Gaussian and MCD detectors share: a Gaussian, and the Mahalanobis distance from it."""

from typing import Any

import numpy as np
from scipy.special import chdtrc

from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.covariance.scoring import CovarianceDetector
from isogrove.detectors.dense.blocks import by_column
from isogrove.detectors.dense.quadratic import Spread, leave_one_out
from isogrove.table import Rows


class EllipticDetector(CovarianceDetector):
    """A detector whose ``_learn`` ends with ``_set_gaussian``."""

    @property
    def location_(self) -> Floats:
        """The Gaussian's mean, in the input's units."""
        centre, scale = self.standardizer_.units()
        return centre if self.shift_ is None else centre + scale * self.shift_

    @property
    def covariance_(self) -> Floats:
        """The Gaussian's covariance, in the input's units."""
        scale = self.standardizer_.units()[1]
        return self.spread_.covariance() * scale * scale[:, None]

    def log_density(self, X: Any) -> Floats:
        """Return the log of the Gaussian's density at each row, in the input's units.

        With constant or dependent columns, it is the density within the training rows' subspace.
        """
        squared = self.anomaly_score(X) ** 2
        spread, dimensions = self.spread_, self._dimensions()
        variances, rest = spread.regular()
        units = spread.scale * self.standardizer_.units()[1]
        if dimensions == spread.live:
            log_volume = 2 * np.log(units[units > 0]).sum()
            log_volume += (dimensions - len(variances)) * np.log(rest)
        else:
            sides = np.linalg.qr(spread.axes[:, :dimensions] * units[:, None])[1].diagonal()
            log_volume = 2 * np.log(np.abs(sides)).sum()
        log_volume += np.log(variances[:dimensions]).sum()
        return -0.5 * (squared + log_volume + dimensions * np.log(2 * np.pi))  # type: ignore[no-any-return]

    def tail_probability(self, X: Any) -> Floats:
        """Return the chance that the Gaussian gives a row at least this far out (chi-square)."""
        squared = self.anomaly_score(X) ** 2
        return chdtrc(max(self._dimensions(), 1), squared)  # type: ignore[no-any-return]

    def _dimensions(self) -> int:
        return self.spread_.live if self.spread_.short else self.spread_.rank

    def _set_gaussian(self, shift: Floats | None, spread: Spread) -> None:
        self.shift_, self.unit_ = shift, 1.0
        self.spread_ = spread
        self.form_ = spread.mahalanobis()

    def _blame_block(self, Z: Floats) -> Floats:
        Z, scale = self._centred(Z), self.spread_.scale
        blame = self.form_.relief(Z)
        Z = by_column(np.divide, Z, np.where(scale > 0, scale, 1.0), out=Z)
        return np.add(blame, np.square(Z, out=Z), out=blame)

    def _fresh_scores(self, rows: Rows, seed: int) -> Floats:
        n = self.spread_.n
        if n < 3 or self.spread_.short:
            return self._cross_scores(rows, seed)
        which = self._calibration_sample(len(rows), seed)
        scores = self._score(rows.take(which))
        fitted, inflation = self._fitted_to(which)
        squared = scores * scores * inflation * fitted
        fresh: Floats = np.maximum(np.sqrt(leave_one_out(squared, n) / inflation), scores)
        # A row that is alone in some direction has no finite distance from the others.
        alone = squared * n > (1 - 1e-6) * (n - 1) ** 2
        if np.count_nonzero(alone) < self.false_alarm_rate * len(scores) / 2:
            return fresh
        fresh = np.sort(np.where(alone, scores, fresh))
        return np.maximum(fresh, self._cross_scores(rows, seed))

    def _fitted_to(self, which: slice | Indices) -> tuple[Flags | bool, float]:
        """Which of these rows gave the covariance, and what it was then multiplied by."""
        return True, 1.0
