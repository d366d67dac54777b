"""What the Gaussian, MCD and PCA detectors share: a covariance, and a distance built on it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import by_column, map_blocks, product_norms, stack_blocks
from isogrove.detectors.dense.quadratic import Covariance, QuadraticForm, check_size
from isogrove.detectors.dense.standardizer import LARGEST, Standardizer, centred
from isogrove.storage import Array, Maybe, Part, Real, Saved
from isogrove.table import Rows

_TRUSTED = LARGEST / 1e10  # a larger distance may come from a cell that standardising would clip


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
        """Return the distance of rows that are not yet standardised.

        Where standardising is linear, it is merged into the form, which saves two passes. A
        missing or infinite cell then shows in the result, and its block is standardised after all.
        """
        form, n, width = self.form, len(rows), standardizer.width

        def standardized(block: slice) -> Floats:
            return self(standardizer.transform(rows, block))

        # A column whose weights are all 0 would hide its missing cells.
        if not (standardizer.linear and form.diagonal is None and form.factor.any(axis=1).all()):
            return stack_blocks(standardized, n, width, n_jobs)
        with np.errstate(all="ignore"):
            factor, centre = form.factor / standardizer.scale[:, None], standardizer.centre
            if self.centre is not None:
                centre = centre + standardizer.scale * self.centre
        distances = np.empty(n)

        def merged(block: slice) -> None:
            with np.errstate(all="ignore"):
                roots = np.sqrt(product_norms(centred(rows.take(block), centre), factor))
                np.multiply(roots, self.unit, out=distances[block])
            if not roots.max() < _TRUSTED:
                np.copyto(distances[block], standardized(block), where=~(roots < _TRUSTED))

        for _ in map_blocks(merged, n, width, n_jobs):
            pass
        return distances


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

    scatter = standardizer.scatter
    if scatter is None:
        parts = map_blocks(part, n, min(width, 64), n_jobs)
        scatter = sum(parts, np.diag(n * standardizer.lost_variance()))
    return Covariance.of_scatter(scatter, n, scale)
