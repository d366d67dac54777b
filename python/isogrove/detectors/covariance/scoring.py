"""The base of the detectors whose score is the root of a quadratic form."""

import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats
from isogrove.detectors.dense.blocks import by_column, map_blocks, product_norms
from isogrove.detectors.dense.detector import DenseDetector
from isogrove.detectors.dense.quadratic import Quadratic, Spread, check_order
from isogrove.detectors.dense.standardizer import LARGEST, centred
from isogrove.detectors.saved import check_floats
from isogrove.table import Rows


class CovarianceDetector(DenseDetector):
    """A detector whose ``_learn`` sets these four attributes."""

    spread_: Spread
    form_: Quadratic
    shift_: Floats | None  # the form's centre among the standardised rows, unless it is 0
    unit_: float  # multiplies the score
    _wants_scatter = True

    def _fit(self, rows: Rows, seed: int) -> None:
        check_order(len(rows), rows.width)  # before any work; categories may widen it further
        super()._fit(rows, seed)

    def _spread(self, rows: Rows, scale: Floats | None = None) -> Spread:
        """Return the principal axes of the standardised rows, without holding all of them."""
        standardizer = self.standardizer_
        n, width = len(rows), standardizer.width
        check_order(n, width)
        if n <= width:
            return Spread.of_rows(self._matrix(rows), scale)

        def part(block: slice) -> Floats:
            Z = standardizer.transform(rows.take(block))
            return Z.T @ Z

        scatter = standardizer.take_scatter()
        if scatter is None:
            parts = map_blocks(part, n, min(width, 64), self.n_jobs)
            scatter = sum(parts, np.diag(n * standardizer.lost_variance()))
        return Spread.of_scatter(scatter, n, scale)

    def _score_block(self, Z: Floats) -> Floats:
        return np.sqrt(self.form_.squared(self._centred(Z))) * self.unit_

    def _check_learned(self, width: int) -> None:
        self.spread_.check(width)
        self.form_.check(width)
        check_number("unit_", self.unit_, 0)
        if self.shift_ is not None:
            check_floats("shift_", self.shift_, width)

    def _centred(self, Z: Floats) -> Floats:
        return Z if self.shift_ is None else by_column(np.subtract, Z, self.shift_, out=Z)

    def _score(self, rows: Rows) -> Floats:
        """Where standardising is linear, fold it into the form, and check only the results."""
        standardizer, form = self.standardizer_, self.form_
        # A gap or an infinity reaches the result only through a weight that is not 0.
        if not (standardizer.linear and form.diagonal is None and form.factor.any(axis=1).all()):
            return super()._score(rows)
        self._refuse_sparse(rows)
        with np.errstate(all="ignore"):
            factor, centre = form.factor / standardizer.scale[:, None], standardizer.centre
            if self.shift_ is not None:
                centre = centre + standardizer.scale * self.shift_
        scores = np.empty(len(rows))

        def run(block: slice) -> None:
            with np.errstate(all="ignore"):
                roots = np.sqrt(product_norms(centred(rows.take(block), centre), factor))
                np.multiply(roots, self.unit_, out=scores[block])
            if not roots.max() < LARGEST / 1e10:
                careful = self._score_block(self._standardized(rows, block))
                np.copyto(scores[block], careful, where=~(roots < LARGEST / 1e10))

        for _ in map_blocks(run, len(rows), len(centre), self.n_jobs):
            pass
        return scores
