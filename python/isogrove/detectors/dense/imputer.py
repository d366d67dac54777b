"""Missing values: a usual gap is filled from the rest of its row, and an unusual one is extreme."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from isogrove._types import Flags, Floats, Indices
from isogrove.storage import Array, Maybe, Real, Saved

MAX_WIDTH = 128  # wider tables take the centre: a row's regression costs the cube of its gaps
_EM_ROUNDS = 6
_CLIP = 10.0  # deviations; outliers neither shape the regression nor leak into a row's gaps
_SCATTERED = 0.002  # gaps are scattered if this share of the rows has a column's only gap
_MARGIN = 1.5  # new rows pass the training rows' greatest surprise, but not by this factor


@dataclass
class Imputer(Saved):
    """What the scaler needs to give a gap its conditional mean, and to tell an unusual one.

    A row's *surprise* is minus the log of the chance of its gaps, taken as independent.
    """

    rates: Floats  # the share of each column's cells that training lacked
    max_surprise: float  # beyond it, a row's gaps are unusual
    precision: Floats | None  # the inverse covariance of the standardised columns
    clip: float = _CLIP

    saved_state: ClassVar = {
        "rates": Array("features", low=0),
        "max_surprise": Real(),
        "precision": Maybe(Array("features", "features")),
        "clip": Real(0),
    }

    @classmethod
    def learn(cls, missing: Flags, sample: Floats | None) -> "Imputer":
        """Learn from where the gaps are, and from some standardised rows that keep theirs."""
        n = len(missing)
        counts = np.count_nonzero(missing, axis=0)
        # Where gaps fall here and there, a column that had none was only lucky.
        scattered = np.count_nonzero(counts == 1) - 1 >= _SCATTERED * n
        rates = np.maximum(counts, int(scattered)) / n
        surprise = _surprise(rates)
        max_surprise = _MARGIN * float(np.einsum("ij,j->i", missing, surprise).max()) + 1e-9
        if rates.all() and not missing.all(axis=1).any():  # an empty row stays unusual
            max_surprise = min(max_surprise, surprise.sum() - surprise.min() / 2)
        return cls(rates, max_surprise, None if sample is None else _precision(sample))

    @property
    def surprise(self) -> Floats:
        """Of a gap in each column; 0 where training had none."""
        return _surprise(self.rates)

    def lost_variance(self) -> Floats:
        """Return what each column's variance lacks because its gaps hold their expected values."""
        return self.rates if self.precision is None else self.rates / self.precision.diagonal()


def _surprise(rates: Floats) -> Floats:
    return -np.log(np.where(rates > 0, rates, 1.0))


def _regressions(
    known: Floats, missing: Flags, precision: Floats
) -> Iterator[tuple[Indices, Indices, Floats, Floats]]:
    """Group rows by their number of gaps; yield the gaps' cells, means and precision matrices."""
    counts = missing.sum(axis=1)
    gradient = known @ precision
    for count in np.unique(counts[counts > 0]):
        rows = np.flatnonzero(counts == count)
        columns = np.nonzero(missing[rows])[1].reshape(-1, count)
        block = precision[columns[:, :, None], columns[:, None, :]]
        target: Any = -gradient[rows[:, None], columns]
        if count == 1:
            values = target / block[:, 0]
        else:
            values = np.linalg.solve(block, target[:, :, None])[:, :, 0]
        yield rows[:, None], columns, values, block


def _precision(sample: Floats) -> Floats:
    """Estimate a Gaussian from incomplete rows, by expectation-maximisation (EM)."""
    n, width = sample.shape
    missing = np.isnan(sample)
    known = np.where(missing, 0.0, np.clip(sample, -_CLIP, _CLIP))
    prior = np.eye(width) * (width / 4 + 1e-4 * n)  # keeps short tables from overfitting
    precision = np.linalg.inv((known.T @ known + prior) / n)
    for _ in range(_EM_ROUNDS):
        filled, scatter = known.copy(), prior.flatten()
        for rows, columns, values, block in _regressions(known, missing, precision):
            filled[rows, columns] = values
            cells = columns[:, :, None] * width + columns[:, None, :]
            scatter += np.bincount(cells.ravel(), np.linalg.inv(block).ravel(), width * width)
        precision = np.linalg.inv((filled.T @ filled + scatter.reshape(width, width)) / n)
    return precision
