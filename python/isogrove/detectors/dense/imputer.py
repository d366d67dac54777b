"""Missing values: a usual gap is filled from the rest of its row, and an unusual one is extreme."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from isogrove._checks import check_count, check_number
from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.dense.blocks import product
from isogrove.detectors.saved import check_floats
from isogrove.storage import Stored

MAX_WIDTH = 128  # wider tables take the centre: a row's regression costs the cube of its gaps
_EM_ROUNDS = 6
_CLIP = 10.0  # deviations; outliers neither shape the regression nor spread into a row's gaps
_SCATTERED = 0.002  # of the rows are alone in lacking some column
_MARGIN = 1.5  # fresh rows pass the training rows' greatest surprise, but not by this factor


@dataclass
class Gaps(Stored):
    """The gaps that a training table had."""

    shares: Floats  # of each column's cells
    limit: float  # the most surprise, minus the log of the shares, that a usual row adds up to
    precision: Floats | None  # of the standardised columns

    @classmethod
    def learn(cls, missing: Flags, sample: Floats | None) -> "Gaps":
        """Learn from where the gaps are, and from some standardised rows that keep theirs."""
        n = len(missing)
        counts = np.count_nonzero(missing, axis=0)
        # Where gaps fall here and there, a column that had none was only lucky.
        scattered = np.count_nonzero(counts == 1) - 1 >= _SCATTERED * n
        shares = np.maximum(counts, int(scattered)) / n
        surprise = _surprise(shares)
        limit = _MARGIN * float(np.einsum("ij,j->i", missing, surprise).max()) + 1e-9
        if shares.all() and not missing.all(axis=1).any():  # an empty row stays news
            limit = min(limit, surprise.sum() - surprise.min() / 2)
        return cls(shares, limit, None if sample is None else _precision(sample))

    def fill(self, Z: Floats, missing: Flags) -> Flags:
        """Fill the gaps of ``Z`` in place, and return those that are unusual."""
        Z[missing] = 0
        if self.precision is not None:
            known = np.clip(Z, -_CLIP, _CLIP)
            for rows, columns, values, _ in _regressions(known, missing, self.precision):
                Z[rows, columns] = values
        too_many = np.einsum("ij,j->i", missing * 1.0, _surprise(self.shares)) > self.limit
        return missing & ((self.shares == 0) | too_many[:, None])  # type: ignore[no-any-return]

    def check(self, width: int) -> None:
        """Refuse gaps, read from a file, that are not those of ``width`` columns."""
        check_floats("shares", self.shares, width)
        check_number("limit", self.limit)
        if self.precision is not None:
            check_count("the width of the precision matrix", width, 1, MAX_WIDTH)
            check_floats("precision", self.precision, width, width)
            np.linalg.cholesky(self.precision)  # then every row's regression can be solved

    def lost_variance(self) -> Floats:
        """Return what each column's variance lacks because its gaps hold their expected values."""
        return self.shares if self.precision is None else self.shares / self.precision.diagonal()


def _surprise(shares: Floats) -> Floats:
    return -np.log(np.where(shares > 0, shares, 1.0))


def _regressions(
    known: Floats, missing: Flags, precision: Floats
) -> Iterator[tuple[Indices, Indices, Floats, Floats]]:
    """For the rows with each number of gaps: where they are, their means and their precision."""
    counts = missing.sum(axis=1)
    pull = product(known, precision)
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        columns = np.nonzero(missing[rows])[1].reshape(-1, count)
        inner = precision[columns[:, :, None], columns[:, None, :]]
        target: Any = -pull[rows[:, None], columns]
        if count == 1:
            values = target / inner[:, 0]
        else:
            values = np.linalg.solve(inner, target[:, :, None])[:, :, 0]
        yield rows[:, None], columns, values, inner


def _precision(sample: Floats) -> Floats:
    """Estimate a Gaussian from incomplete rows, by expectation and maximisation."""
    n, width = sample.shape
    missing = np.isnan(sample)
    known = np.where(missing, 0.0, np.clip(sample, -_CLIP, _CLIP))
    prior = np.eye(width) * (width / 4 + 1e-4 * n)  # keeps short tables from overfitting
    precision = np.linalg.inv((known.T @ known + prior) / n)
    for _ in range(_EM_ROUNDS):
        filled, scatter = known.copy(), prior.flatten()
        for rows, columns, values, inner in _regressions(known, missing, precision):
            filled[rows, columns] = values
            cells = columns[:, :, None] * width + columns[:, None, :]
            scatter += np.bincount(cells.ravel(), np.linalg.inv(inner).ravel(), width * width)
        precision = np.linalg.inv((filled.T @ filled + scatter.reshape(width, width)) / n)
    return precision
