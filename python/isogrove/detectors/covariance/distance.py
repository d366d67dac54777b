"""What the Gaussian, MCD and PCA detectors share: a covariance, and a distance built on it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import by_column, map_blocks, stack_blocks
from isogrove.detectors.dense.quadratic import Covariance, QuadraticForm, check_size
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.storage import Array, Maybe, Part, Real, Saved
from isogrove.table import Rows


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

    def __call__(self, Z: Floats) -> Floats:
        """Return each standardised row's distance. ``Z`` is overwritten."""
        return np.sqrt(self.form.squared(self.centred(Z))) * self.unit

    def centred(self, Z: Floats) -> Floats:
        """Subtract the centre, in place."""
        return Z if self.centre is None else by_column(np.subtract, Z, self.centre, out=Z)

    def of_rows(self, rows: Rows, standardizer: Standardizer, n_jobs: int | None) -> Floats:
        """Return the distance of rows that are not yet standardised."""

        def standardized(block: slice) -> Floats:
            return self(standardizer.transform(rows, block))

        return stack_blocks(standardized, len(rows), standardizer.width, n_jobs)


def training_covariance(
    rows: Rows, standardizer: Standardizer, n_jobs: int | None, scale: Floats | None = None
) -> Covariance:
    """Return the covariance of the standardizer's own training rows, a block at a time."""
    n, width = len(rows), standardizer.width
    check_size(n, width)
    if n <= width:
        return Covariance.of_rows(standardizer.transform(rows, slice(0, n)), scale)

    def part(block: slice) -> Floats:
        Z = standardizer.transform(rows, block)
        return Z.T @ Z

    parts = map_blocks(part, n, min(width, 64), n_jobs)
    scatter = sum(parts, np.diag(n * standardizer.lost_variance()))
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
    return np.sqrt(n * (n - 2) / (n - 1) * leverage / (1 - leverage))  # type: ignore[no-any-return]
