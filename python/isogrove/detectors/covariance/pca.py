"""What is left of a row outside the leading principal components."""

from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral
from typing import ClassVar, Self

import numpy as np

from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Floats, Indices
from isogrove.detectors.covariance.distance import Distance, leave_one_out, training_covariance
from isogrove.detectors.dense.detector import MOST_LEVERAGE, DenseDetector
from isogrove.detectors.dense.quadratic import Covariance, check_size
from isogrove.errors import InputError, Option
from isogrove.storage import Field, Part, Whole
from isogrove.table import Rows

_STANDS_OUT = 1.5  # times the mean variance; two columns reach it at a correlation of 0.5
# With this many rows a column, training rows score as new ones do. It takes more where the last
# component kept is not clearly larger than the next.
_ROWS_A_COLUMN = {True: 200, False: 2000}


@dataclass(eq=False, repr=False)
class PCADetector(DenseDetector):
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
    false_alarm_rate, novelty, contamination, threshold, columns, by, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, default=0
        Draws the rows that set the threshold.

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

    n_components: float | str = "auto"
    _: KW_ONLY
    standardize: bool = True
    distance: str = "norm"

    # A fold's copy keeps as many components, to score on the same scale.
    _pinned_count: int | None = field(default=None, init=False)

    kind = "pca"
    saved_state: ClassVar = {
        "covariance": Field("_covariance", Part(Covariance, width="width")),
        "distance": Field("_distance", Part(Distance, width="width")),
        "n_components": Field("n_components_", Whole(below="width")),
    }

    @property
    def components_(self) -> Floats:
        """The components that are kept, one in each row."""
        return self._covariance.axes[:, : self.n_components_].T

    @property
    def explained_variance_ratio_(self) -> Floats:
        """The share of the variance that each of them holds."""
        variances = self._covariance.variances
        return variances[: self.n_components_] / variances.sum()  # type: ignore[no-any-return]

    def _fit(self, rows: Rows, seed: int) -> None:
        check_size(len(rows), rows.width)  # before any work; categories may widen it further
        super()._fit(rows, seed)

    def _learn(self, rows: Rows, seed: int) -> None:
        check_choice("standardize", self.standardize, (True, False))
        check_choice("distance", self.distance, ("norm", "mahalanobis"))
        units = np.ones(self.standardizer_.width)
        if not self.standardize:
            units = self.standardizer_.units()[1]
        unit = float(units.max())  # taken out until the end, so that no square overflows
        covariance = training_covariance(rows, self.standardizer_, unit / units)
        self._covariance, self.n_components_ = covariance, self._count(covariance)
        variances, rest = covariance.regularized()
        left = (np.arange(len(variances)) >= self.n_components_).astype(np.float64)
        if self.distance == "norm":
            form = covariance.weighted_form(left, 1.0, (units / unit) ** 2)
            self._distance = Distance(form, unit=unit)
        else:
            self._distance = Distance(covariance.weighted_form(left / variances, 1 / rest))

    def _count(self, covariance: Covariance) -> int:
        if self._pinned_count is not None:
            return min(self._pinned_count, covariance.rank)
        variances, wanted = covariance.variances, self.n_components
        if isinstance(wanted, str):
            check_choice("n_components", wanted, ("auto",))
            count = np.count_nonzero(
                variances * covariance.n_varying > _STANDS_OUT * variances.sum()
            )
        elif isinstance(wanted, Integral):
            count = check_count("n_components", wanted, 0)
            if count >= self.standardizer_.width:
                raise InputError(
                    Option("n_components", count),
                    " leaves nothing to score by; it must be less than "
                    f"n_features = {self.standardizer_.width}",
                )
            return min(count, covariance.rank)
        else:
            share = check_number("n_components", wanted, 0, 1)
            count = np.count_nonzero(np.cumsum(variances) < share * variances.sum()) + 1
        return max(min(int(count), covariance.rank, covariance.n_varying - 1), 0)

    def _score_block(self, Z: Floats) -> Floats:
        return self._distance(Z, self._threads)

    def _explain(self, rows: Rows) -> Floats:
        # The residual alone cannot tell apart columns that point the same way in it.
        whole = self._covariance.mahalanobis()
        return self._divide_scores(
            lambda Z: self._blame_block(Z) + whole.contributions(Z, self._threads), rows
        )

    def _blame_block(self, Z: Floats) -> Floats:
        covariance, kept = self._covariance, self.n_components_
        blame = self._distance.form.contributions(Z, self._threads)
        if self.distance == "norm":
            noise = covariance.variances[kept:].sum() / max(covariance.n_varying - kept, 1)
            blame /= max(noise, covariance.regularized()[1])
        return blame

    @property
    def _clear_cut(self) -> bool:
        variances, kept = self._covariance.variances, self.n_components_
        return bool(not kept or variances[kept - 1] > 2 * variances[kept:].max(initial=0))

    def _influential_rows(self, n: int, seed: int) -> Indices:
        return np.arange(n if n < _ROWS_A_COLUMN[self._clear_cut] * self.standardizer_.width else 0)

    def _leave_one_out(self, rows: Rows) -> Floats | None:
        is_long = len(rows) >= 2 * self.standardizer_.width
        if self.distance == "norm":
            return self._left_out_norms(rows) if is_long and self._clear_cut else None
        if is_long:
            return None
        # A fold of so short a table may be shrunk, and would score on another scale. The whole
        # Mahalanobis distance is no less than the residual's.
        squared = self._apply(self._covariance.mahalanobis().squared, rows)
        return leave_one_out(np.sqrt(squared), self._covariance)

    def _left_out_norms(self, rows: Rows) -> Floats | None:
        """Undo each row's pull on the components, to first order in its leverage.

        A row turns a component towards an axis of the residual by the product of its coordinates
        on them, over the gap between their variances.
        """
        covariance, kept, n = self._covariance, self.n_components_, len(rows)
        if kept >= covariance.rank or (stretches := self._stretches(rows)) is None:
            return None
        leading, rest = covariance.variances[:kept, None], covariance.variances[kept:]
        weights = (rest / (leading - rest)).sum(axis=1) / rest.sum() / (n - 1)
        pull = covariance.weighted_form(np.append(weights, np.zeros(len(rest))), 0.0, 0.0)
        leverages = 1 / n + self._apply(lambda Z: pull.squared(Z, self._threads), rows)
        if leverages.max() > MOST_LEVERAGE:
            return None
        return self._score(rows) / (1 - leverages) * (stretches if self.standardize else 1.0)

    def _fold_clone(self) -> Self:
        clone = super()._fold_clone()
        clone._pinned_count = self.n_components_
        return clone
