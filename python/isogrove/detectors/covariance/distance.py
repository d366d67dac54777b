"""What the Gaussian, MCD and PCA detectors share: a covariance, and a distance built on it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.quadratic import Covariance, QuadraticForm, check_size
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.storage import Array, Maybe, Part, Real, Saved
from isogrove.table import Rows

_BLOCK_CELLS = 2**15


@dataclass
class Distance(Saved):
    """A multiple of the root of a quadratic form, in the standardised rows."""

    form: QuadraticForm
    centre: Floats | None = None  # None is the origin
    unit: float = 1.0

    saved_state: ClassVar = {
        "form": Part(QuadraticForm, width="width"),
        "centre": Maybe(Array("width")),
        "unit": Real(0),
    }

    def __call__(self, Z: Floats, threads: int) -> Floats:
        """Return each standardised row's distance. ``Z`` is overwritten."""
        return np.sqrt(self.form.squared(self.centred(Z), threads)) * self.unit

    def centred(self, Z: Floats) -> Floats:
        """Subtract the centre, in place."""
        return Z if self.centre is None else np.subtract(Z, self.centre, out=Z)


def training_covariance(
    rows: Rows, standardizer: Standardizer, scale: Floats | None = None
) -> Covariance:
    """Return the covariance of the standardizer's own training rows, a block at a time."""
    n, width = len(rows), standardizer.width
    check_size(n, width)
    if n <= width:
        return Covariance.of_rows(standardizer.transform(rows, slice(0, n)), scale)
    scatter = np.diag(n * standardizer.lost_variance())
    size = max(_BLOCK_CELLS // width, 1024)
    for start in range(0, n, size):
        Z = standardizer.transform(rows, slice(start, start + size))
        scatter += Z.T @ Z
    return Covariance.of_scatter(scatter, n, scale)


def leave_one_out(distances: Floats, covariance: Covariance) -> Floats | None:
    """Turn rows' Mahalanobis distances into those from the other rows (Sherman and Morrison).

    There is no answer if ``covariance`` is shrunk or is not of just these rows, or if a row is
    alone in some direction.
    """
    n = len(distances)
    leverage = distances * distances * n / max(n - 1, 1) ** 2
    if n < 3 or covariance.n != n or covariance.underdetermined or leverage.max() > 1 - 1e-6:
        return None
    return np.sqrt(n * (n - 2) / (n - 1) * leverage / (1 - leverage))
