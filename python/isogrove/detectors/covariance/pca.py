"""What is left of a row outside the leading principal components."""

from numbers import Integral
from typing import Any, Self

import numpy as np

from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Floats
from isogrove.detectors.covariance.scoring import CovarianceDetector
from isogrove.detectors.dense.blocks import single_blas, squared_norms
from isogrove.detectors.dense.quadratic import Spread
from isogrove.detectors.thresholds import calibration_size
from isogrove.table import Rows

_STANDS_OUT = 1.5  # times the mean variance; two columns reach it at a correlation of 0.5
# From here, the fit flatters its own rows too little to move the cut. It takes more rows where
# the last component kept is hard to tell from the next.
_ROWS_A_COLUMN = {True: 200, False: 2000}
_DOWNDATE_WIDTH = 500  # beyond it, the matrices of all folds at once take too much memory


class _AtMost(int):
    """A count of components that is lowered, not refused, where the table is too narrow."""


class PCADetector(CovarianceDetector):
    """Score rows by the part that the leading principal components do not account for.

    Parameters
    ----------
    n_components : int, float or "auto", default="auto"
        How many components to keep, or the share of the variance that they must hold. "auto"
        keeps those with 1.5 times a column's mean variance, which may be none. At least one
        direction is always left to score by.
    standardize : bool, default=True
        Divide each column by its deviation. Otherwise scores are in the columns' own unit.
    distance : {"norm", "mahalanobis"}, default="norm"
        The length of what is left, or its Mahalanobis distance within the residual space.
    false_alarm_rate, contamination, threshold, random_state, n_jobs
        As in `GaussianDetector`.

    Attributes
    ----------
    n_components_ : int
    components_ : ndarray of shape (n_components_, columns)
    explained_variance_ratio_ : ndarray of shape (n_components_,)

    Examples
    --------
    >>> line = [[t, t] for t in range(10)]
    >>> PCADetector().fit(line).is_anomaly([[4, 5]])
    array([ True])
    """

    def __init__(
        self,
        n_components: float | str = "auto",
        *,
        standardize: bool = True,
        distance: str = "norm",
        false_alarm_rate: float = 0.01,
        contamination: float | None = None,
        threshold: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.standardize = standardize
        self.distance = distance
        self.false_alarm_rate = false_alarm_rate
        self.contamination = contamination
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def components_(self) -> Floats:
        """The components that are kept, one in each row."""
        return self.spread_.axes[:, : self.n_components_].T

    @property
    def explained_variance_ratio_(self) -> Floats:
        """The share of the variance that each of them holds."""
        variances = self.spread_.variances
        return variances[: self.n_components_] / variances.sum()  # type: ignore[no-any-return]

    def _learn(self, rows: Rows, seed: int) -> None:
        check_choice("standardize", self.standardize, (True, False))
        check_choice("distance", self.distance, ("norm", "mahalanobis"))
        units = np.ones(self.standardizer_.width)
        if not self.standardize:
            units = self.standardizer_.units()[1]
        unit = float(units.max())  # taken out until the end, so that no square overflows
        spread = self.spread_ = self._spread(rows, unit / units)
        self.n_components_, self.shift_ = self._count(spread), None
        variances, rest = spread.regular()
        left = (np.arange(len(variances)) >= self.n_components_).astype(np.float64)
        if self.distance == "norm":
            self.form_, self.unit_ = spread.distance(left, 1.0, (units / unit) ** 2), unit
        else:
            self.form_, self.unit_ = spread.distance(left / variances, 1 / rest), 1.0

    def _count(self, spread: Spread) -> int:
        variances, wanted = spread.variances, self.n_components
        if isinstance(wanted, str):
            check_choice("n_components", wanted, ("auto",))
            count = np.count_nonzero(variances * spread.live > _STANDS_OUT * variances.sum())
        elif isinstance(wanted, Integral):
            count = check_count("n_components", wanted, 0)
            if count >= self.standardizer_.width and not isinstance(wanted, _AtMost):
                raise ValueError(
                    f"n_components={count} leaves nothing to score by; it must be less than "
                    f"n_features = {self.standardizer_.width}"
                )
            return min(count, spread.rank)
        else:
            share = check_number("n_components", wanted, 0, 1)
            count = np.count_nonzero(np.cumsum(variances) < share * variances.sum()) + 1
        return max(min(int(count), spread.rank, spread.live - 1), 0)

    def _check_learned(self, width: int) -> None:
        super()._check_learned(width)
        check_count("n_components_", self.n_components_, 0, len(self.spread_.variances))

    def _explain(self, rows: Rows) -> Floats:
        whole = self.spread_.mahalanobis()
        return self._share_out(lambda Z: self._blame_block(Z) + whole.relief(Z), rows)

    def _blame_block(self, Z: Floats) -> Floats:
        """Weigh by the residual, which cannot tell apart columns that point the same way in it."""
        spread, kept = self.spread_, self.n_components_
        blame = self.form_.relief(Z)
        if self.distance == "norm":
            noise = spread.variances[kept:].sum() / max(spread.live - kept, 1)
            blame /= max(noise, spread.regular()[1])
        return blame

    def _fresh_scores(self, rows: Rows, seed: int) -> Floats:
        n, width = len(rows), self.standardizer_.width
        variances, kept = self.spread_.variances, self.n_components_
        clear_cut = not kept or variances[kept - 1] > 2 * variances[kept:].max(initial=0)
        if n >= _ROWS_A_COLUMN[bool(clear_cut)] * width:
            return self._score(rows.take(self._calibration_sample(n, seed)))
        plain = self.standardizer_.linear and width <= _DOWNDATE_WIDTH and self.distance == "norm"
        if plain and n >= max(2 * width, 20):
            return self._downdated_scores(rows, seed)
        return self._cross_scores(rows, seed)

    def _downdated_scores(self, rows: Rows, seed: int) -> Floats:
        """Cross-fit all folds at once, by taking each one's share out of ``Z' Z``."""
        n, width, folds = len(rows), rows.width, 5 if len(rows) >= 200 else 10
        size = min(n, calibration_size(self.false_alarm_rate)) // folds
        held_out = rows.take(np.random.default_rng(seed).choice(n, folds * size, replace=False))
        Z = self._matrix(held_out).reshape(folds, size, width)
        means = -np.einsum("fij->fj", Z)[:, None] / (n - size)
        with single_blas():
            scatters = (n - 1) * self.spread_.covariance() - Z.transpose(0, 2, 1) @ Z
            scatters -= (n - size) * means.transpose(0, 2, 1) * means
            variances = np.einsum("fjj->fj", scatters)[:, None] / (n - size - 1)
            if variances.min() < 1e-9:  # a constant column, in the table or without some fold
                return self._cross_scores(rows, seed)
            weights = variances**-0.5 if self.standardize else 1 / self.spread_.scale[None, None]
            axes = np.linalg.eigh(scatters * weights * weights.transpose(0, 2, 1))[1]
            axes = axes[:, :, : width - self.n_components_] * weights.transpose(0, 2, 1)
            left = ((Z - means) @ axes).reshape(folds * size, -1)
        return self._at_least_own(np.sqrt(squared_norms(left)) * self.unit_, held_out)

    def _twin(self) -> Self:
        twin = super()._twin()
        # Another count would score on another scale. A copy may lack a category's own column.
        twin.n_components = _AtMost(self.n_components_)
        return twin
