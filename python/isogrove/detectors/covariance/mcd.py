"""The Mahalanobis distance from the Gaussian of the most concentrated half of the rows."""

from typing import Any

import numpy as np
from scipy.special import chdtr, chdtri

from isogrove._checks import check_number
from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.covariance.elliptic import EllipticDetector
from isogrove.detectors.covariance.fastmcd import best_subset
from isogrove.detectors.dense.blocks import map_blocks
from isogrove.detectors.dense.quadratic import Spread, check_order
from isogrove.table import Rows

_KEPT = 0.975  # reweighting keeps the rows within this chi-square quantile
_WILD = 10.0  # times a tied column's usual step away from its commonest value
_GAPPY = 0.2  # filled gaps lie in a hyperplane, and this share of them draws the subset to it


class MCDDetector(EllipticDetector):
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
    false_alarm_rate, contamination, threshold, n_jobs
        As in `GaussianDetector`.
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

    _robust, _wants_scatter = True, False

    def __init__(
        self,
        support_fraction: float | None = None,
        *,
        false_alarm_rate: float = 0.01,
        contamination: float | None = None,
        threshold: float | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.support_fraction = support_fraction
        self.false_alarm_rate = false_alarm_rate
        self.contamination = contamination
        self.threshold = threshold
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _learn(self, rows: Rows, seed: int) -> None:
        n, width = len(rows), self.standardizer_.width
        h = min((n + rows.width + 1) // 2, n)
        if self.support_fraction is not None:
            share = check_number("support_fraction", self.support_fraction, 0.5, 1, "[]")
            h = min(max(int(share * n), (n + 1) // 2, rows.width + 1), n)
        check_order(n, width)
        Z = self._matrix(rows)
        ties = np.count_nonzero(Z[:, : rows.width] == 0, axis=0)
        numbers = np.ones(rows.width, dtype=bool)
        numbers[[expansion.feature for expansion in self.standardizer_.expansions]] = False
        gaps = self.standardizer_.gaps
        complete = True if gaps is None else gaps.shares < _GAPPY
        free = np.flatnonzero(numbers & complete & (2 * ties < n))
        self.raw_support_, kept, self.consistency_ = self._choose(
            Z if len(free) == width else Z[:, free], h, seed
        )
        for j in np.flatnonzero(numbers & (2 * ties >= n) & (ties < n)):
            steps = np.abs(Z[:, j])
            tame = kept & (steps <= _WILD * np.median(steps[steps > 0]))
            kept = tame if 2 * np.count_nonzero(tame) > n else kept
        self.support_ = kept
        shift, spread = _gaussian(Z, kept, self.standardizer_.lost_variance())
        spread.scale[free] *= np.sqrt(self.consistency_)
        self._set_gaussian(shift, spread)

    def _choose(self, Z: Floats, h: int, seed: int) -> tuple[Flags, Flags, float]:
        """Return the best subset, the rows that reweighting keeps, and their consistency factor."""
        n, p = Z.shape
        raw = (
            np.arange(n) < h if p == 0 or h == n else best_subset(Z, h, np.random.default_rng(seed))
        )
        # With so few rows, the best subset is one that happens to be flat, not one that is clean.
        if p == 0 or n <= max(1.5 * p, p + 1):
            return raw, np.ones(n, dtype=bool), 1.0
        shift, spread = _gaussian(Z, raw, np.zeros(p))
        rank = spread.rank
        if rank < p and (rank := _gaussian(Z, np.ones(n, bool), np.zeros(p))[1].rank) > spread.rank:
            # Half of the rows lie in a hyperplane. One that misses it by a rounding is no outlier.
            shift, spread = _gaussian(Z, raw, _rounding_variances(Z))
        form, rank = spread.mahalanobis(), max(rank, 1)
        parts = map_blocks(lambda block: form.squared(Z[block] - shift), n, p, self.n_jobs)
        cut = chdtri(rank, 1 - _KEPT) * _consistency(h / n, rank)
        kept = np.concatenate(list(parts)) <= cut
        return raw, kept, _consistency(_KEPT, rank)

    def _fitted_to(self, which: slice | Indices) -> tuple[Flags, float]:
        return self.support_[which], self.consistency_


def _gaussian(Z: Floats, chosen: Flags, extra: Floats) -> tuple[Floats, Spread]:
    """The chosen rows' mean, and their covariance with ``extra`` added to its diagonal."""
    rows = Z.compress(chosen, axis=0)
    first = rows[0].copy()  # taken off first, so that a constant column becomes exactly 0
    rows -= first
    mean = np.einsum("ij->j", rows) / len(rows)
    rows -= mean
    if len(rows) <= rows.shape[1]:
        return first + mean, Spread.of_rows(rows)
    return first + mean, Spread.of_scatter(rows.T @ rows + np.diag(len(rows) * extra), len(rows))


def _rounding_variances(Z: Floats) -> Floats:
    """The variance of rounding each column to the usual step between its values."""
    steps = (np.diff(np.unique(column)) for column in Z.T)
    return np.array([np.median(step) ** 2 / 12 if step.size else 0.0 for step in steps])


def _consistency(share: float, dimensions: int) -> float:
    """What the covariance of a Gaussian's innermost ``share`` must be multiplied by."""
    return float(share / chdtr(dimensions + 2, chdtri(dimensions, 1 - share)))
