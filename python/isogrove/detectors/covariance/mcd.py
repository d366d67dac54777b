"""The Mahalanobis distance from the Gaussian of the most concentrated half of the rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import chdtr, chdtri

from isogrove._checks import check_number
from isogrove._types import Flags, Floats
from isogrove.detectors.covariance.fastmcd import best_subset
from isogrove.detectors.covariance.gaussian import GaussianDetector
from isogrove.detectors.dense.quadratic import Covariance, check_size
from isogrove.storage import Array, Field, Real
from isogrove.table import Rows

_KEPT = 0.975  # reweighting keeps the rows within this chi-square quantile
_EXTREME = 10.0  # in a column of mostly ties, rows beyond this many median offsets are dropped
_MOST_MISSING = 0.2  # imputed cells lie in a hyperplane, and this share draws the subset to it


@dataclass(eq=False, repr=False)
class MCDDetector(GaussianDetector):
    """Minimum covariance determinant: a Gaussian that up to half of the rows cannot bend.

    The estimate is reweighted, and has both consistency factors. A column in which half of the
    rows tie would make every determinant 0, so such columns take no part in choosing the rows,
    nor do categories or columns with 20% gaps; all of them count in the Gaussian and the score.
    With at most 1.5 rows for each column, the Gaussian is that of all the rows.

    Parameters
    ----------
    support_fraction : float, optional
        The share of the rows in the subset, from 0.5 to 1. By default there are
        ``(rows + columns + 1) // 2``, which resists the most outliers.
    false_alarm_rate, novelty, contamination, threshold, columns, by, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, optional
        Draws the subsets that the search starts from.

    Attributes
    ----------
    location_ : ndarray of shape (columns,)
    covariance_ : ndarray of shape (columns, columns)
    raw_support_ : ndarray of bool, shape (rows,)
        The best subset.
    support_ : ndarray of bool, shape (rows,)
        The rows that reweighting kept, which give ``location_`` and ``covariance_``.
    consistency_ : float
        The factor that makes up for the tail that reweighting cuts off.

    Examples
    --------
    >>> X = [[1.0], [1.2], [0.9], [1.1], [0.8], [50.0], [51.0]]
    >>> MCDDetector(random_state=0).fit(X).location_.round(1)
    array([1.])
    """

    support_fraction: float | None = None
    _: KW_ONLY
    random_state: Any = None

    _scaling = "robust"

    kind = "mcd"
    saved_state: ClassVar = {
        "raw_support": Field("raw_support_", Array("rows", dtype=np.bool_)),
        "support": Field("support_", Array("rows", dtype=np.bool_)),
        "consistency": Field("consistency_", Real(0)),
    }

    def _learn(self, rows: Rows, seed: int) -> None:
        n, width = len(rows), self.standardizer_.width
        h = min((n + rows.width + 1) // 2, n)
        if self.support_fraction is not None:
            share = check_number("support_fraction", self.support_fraction, 0.5, 1, "[]")
            h = min(max(int(share * n), (n + 1) // 2, rows.width + 1), n)
        check_size(n, width)
        Z = self._matrix(rows)
        ties = np.count_nonzero(Z[:, : rows.width] == 0, axis=0)
        numbers = np.ones(rows.width, dtype=bool)
        numbers[[one_hot.feature for one_hot in self.standardizer_.one_hots]] = False
        imputer = self.standardizer_.imputer
        complete = True if imputer is None else imputer.rates < _MOST_MISSING
        # The columns that take part in choosing the rows. Z is centred on medians, so ties are 0.
        free = np.flatnonzero(numbers & complete & (2 * ties < n))
        self.raw_support_, kept, self.consistency_ = self._choose(
            Z if len(free) == width else Z[:, free], h, seed
        )
        for j in np.flatnonzero(numbers & (2 * ties >= n) & (ties < n)):
            steps = np.abs(Z[:, j])
            within = kept & (steps <= _EXTREME * np.median(steps[steps > 0]))
            kept = within if 2 * np.count_nonzero(within) > n else kept
        self.support_ = kept
        mean, covariance = _gaussian(Z, kept, self.standardizer_.lost_variance())
        covariance.scale[free] *= np.sqrt(self.consistency_)
        self._set_gaussian(mean, covariance)

    def _choose(self, Z: Floats, h: int, seed: int) -> tuple[Flags, Flags, float]:
        """Return the best subset, the rows that reweighting keeps, and their consistency factor."""
        n, p = Z.shape
        raw = np.arange(n) < h
        if p and h < n:
            raw = best_subset(Z, h, np.random.default_rng(seed), quick=self._is_fold)
        # With so few rows, the best subset is one that happens to be flat, not one that is clean.
        if p == 0 or n <= max(1.5 * p, p + 1):
            return raw, np.ones(n, dtype=bool), 1.0
        mean, covariance = _gaussian(Z, raw, np.zeros(p))
        rank = covariance.rank
        if (
            rank < p
            and (rank := _gaussian(Z, np.ones(n, bool), np.zeros(p))[1].rank) > covariance.rank
        ):
            # Half of the rows lie in a hyperplane. One that misses it by a rounding is no outlier.
            mean, covariance = _gaussian(Z, raw, _rounding_variances(Z))
        form, rank = covariance.mahalanobis(), max(rank, 1)
        cut = chdtri(rank, 1 - _KEPT) * _consistency(h / n, rank)
        kept = form.squared(Z - mean, self._threads) <= cut
        return raw, kept, _consistency(_KEPT, rank)


def _gaussian(Z: Floats, chosen: Flags, extra: Floats) -> tuple[Floats, Covariance]:
    """The chosen rows' mean, and their covariance with ``extra`` added to its diagonal."""
    rows = Z.compress(chosen, axis=0)
    first = rows[0].copy()  # taken off first, so that a constant column becomes exactly 0
    rows -= first
    mean = np.einsum("ij->j", rows) / len(rows)
    rows -= mean
    if len(rows) <= rows.shape[1]:
        return first + mean, Covariance.of_rows(rows)
    return first + mean, Covariance.of_scatter(
        rows.T @ rows + np.diag(len(rows) * extra), len(rows)
    )


def _rounding_variances(Z: Floats) -> Floats:
    """The variance of rounding each column to the usual step between its values."""
    steps = (np.diff(np.unique(column)) for column in Z.T)
    return np.array([np.median(step) ** 2 / 12 if step.size else 0.0 for step in steps])


def _consistency(share: float, dimensions: int) -> float:
    """What the covariance of a Gaussian's innermost ``share`` must be multiplied by."""
    return float(share / chdtr(dimensions + 2, chdtri(dimensions, 1 - share)))
