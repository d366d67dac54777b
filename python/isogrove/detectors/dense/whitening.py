"""Coordinates in which correlated columns no longer move together."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats
from isogrove.detectors.dense.arrays import product, row_sums
from isogrove.storage import Array, Real, Saved

_RIDGE = 0.01  # of the mean variance: no direction counts as under a tenth of a column's deviation
_FULL_WIDTH = 200  # beyond it, the cost of all the axes would pass that of the distances
_AXES = 32  # those that a wider table keeps; the other directions share one variance


@dataclass
class Whitening(Saved):
    """The symmetric whitening ``z - z F F'``, which keeps coordinate j closest to column j.

    It shrinks each principal axis to the variance of the least one.
    """

    factor: Floats
    stretch: float  # the multiple of the result that has the rows' own total variance

    saved_state: ClassVar = {"factor": Array("width", None), "stretch": Real(0)}

    @classmethod
    def identity(cls, width: int) -> "Whitening":
        """Return the whitening that changes nothing."""
        return cls(np.zeros((width, 1)), 1.0)

    @classmethod
    def learn(
        cls, Z: NDArray[Any], added: Floats | None = None, full_width: int = _FULL_WIDTH
    ) -> "Whitening":
        """Learn from rows about the origin. With few rows a column, it whitens less.

        Each column counts as having the ``added`` variance too, independent of the rest.
        """
        Z = Z.astype(np.float64, copy=False)
        n, width = Z.shape
        added = np.zeros(width) if added is None else added
        total = float(np.einsum("ij,ij", Z, Z) / n + added.sum())
        if total == 0:
            return cls.identity(width)
        if width <= full_width:
            variances, axes = np.linalg.eigh(Z.T @ Z / n + np.diag(added))
            variances, rest = np.maximum(variances, 0), max(variances[0], 0)
        else:
            from sklearn.utils.extmath import randomized_svd

            _, roots, components = randomized_svd(Z, min(_AXES, n), n_iter=2, random_state=0)
            variances, axes = roots**2 / n, components.T
            rest = max(total - variances.sum(), 0) / (width - len(roots))
        ridge = (_RIDGE + (width / n) ** 2) * total / width
        kept = np.minimum((rest + ridge) / (variances + ridge), 1)
        left = variances @ kept + rest * (width - len(kept))
        factor = np.ascontiguousarray(axes * np.sqrt(1 - np.sqrt(kept)))
        return cls(factor, float(np.sqrt(total / left)))

    def __call__(self, Z: Floats) -> Floats:
        """Return the whitened rows."""
        along = product(product(Z, self.factor), self.factor.T)
        np.subtract(Z, along, out=along)
        along *= self.stretch
        return along


def divide_among_cells(scores: Floats | float, offsets: Floats) -> Floats:
    """Divide each row's score among its cells, by their squared offsets."""
    squares: Floats = np.square(offsets)
    totals = row_sums(squares)
    squares /= np.where(totals > 0, totals, 1)[:, None]
    squares *= np.reshape(scores, (-1, 1))
    return squares
