"""The base of the methods that need a complete, finite, standardised float64 matrix."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from isogrove._types import Floats, Indices
from isogrove.detectors.base import Detector
from isogrove.detectors.dense.blocks import check_jobs, map_blocks, row_sums, single_blas
from isogrove.detectors.dense.standardizer import InfiniteCellError, Standardizer, stratified
from isogrove.detectors.thresholds import calibration_size
from isogrove.table import Rows


class DenseDetector(Detector):
    """A detector that works on standardised rows, ``Z``, and never sees a gap or a category.

    A method supplies ``_learn``, ``_score_block``, ``_blame_block`` and ``_check_learned``, and
    has an ``n_jobs``. Several threads work on blocks at once, and must not change the detector.
    They multiply with ``blocks.product``, which keeps a row's bits apart from its batch.

    A method that learns from only ``_fit_size`` rows is calibrated on the others. One that
    learns from all is cross-fitted, unless it overrides ``_fresh_scores`` with a closed form.

    Attributes
    ----------
    standardizer_ : Standardizer
        Each feature's ``centre`` and ``scale``, and how gaps and categories become numbers.
    """

    n_jobs: int | None
    _robust: ClassVar[bool] = False  # standardise by median and MAD, not mean and deviation
    _wants_scatter: ClassVar[bool] = False  # have ``standardizer_.scatter`` where it comes free

    @abstractmethod
    def _learn(self, rows: Rows, seed: int) -> None:
        """Check the method's own parameters, and learn from ``self._matrix(rows)``.

        Cross-fitting calls this on shallow copies: replace attributes, never change them in place.
        """

    @abstractmethod
    def _score_block(self, Z: Floats) -> Floats:
        """Score each row, from 0 up. ``Z`` is C-ordered and may be overwritten."""

    @abstractmethod
    def _blame_block(self, Z: Floats) -> Floats:
        """Weigh each cell, from 0 up. ``explain`` shares out the row's score by these weights."""

    def _fit_size(self, n: int) -> int:
        """How many of ``n`` rows, drawn at random, ``_learn`` is given."""
        return n

    def _working_width(self) -> int:
        """How many numbers ``_score_block`` holds for each row, which sets a block's length."""
        return self.standardizer_.width

    def _fit(self, rows: Rows, seed: int) -> None:
        check_jobs(self.n_jobs)
        self._refuse_sparse(rows)
        features = self.schema_.learned or ()
        categories = [j for j, feature in enumerate(features) if feature.categories]
        with single_blas():
            try:
                self.standardizer_ = Standardizer.learn(
                    rows, categories, self.n_jobs, self._robust, self._wants_scatter
                )
            except InfiniteCellError as cell:
                raise self._infinite(rows, *cell.args) from None
            size = self._fit_size(len(rows))
            self._learn(rows if size >= len(rows) else rows.take(draw(len(rows), size, seed)), seed)

    def _score(self, rows: Rows) -> Floats:
        return self._apply(self._score_block, rows)

    def _explain(self, rows: Rows) -> Floats:
        return self._share_out(self._blame_block, rows)

    def _share_out(self, blame: Callable[[Floats], Floats], rows: Rows) -> Floats:
        def share_out(Z: Floats) -> Floats:
            scores = self._score_block(Z.copy())
            weights = self.standardizer_.fold(blame(Z))
            totals = row_sums(weights)
            if not totals.all():
                weights[totals == 0] = 1
                totals = row_sums(weights)
            return weights * (scores / totals)[:, None]

        return self._apply(share_out, rows)

    def _fresh_scores(self, rows: Rows, seed: int) -> Floats:
        n, wanted = len(rows), calibration_size(self.false_alarm_rate)
        size = self._fit_size(n)
        if n - size < min(wanted, n // 4) or size >= n:
            return self._cross_scores(rows, seed)
        unused = np.delete(np.arange(n), draw(n, size, seed))
        return self._score(rows.take(unused[draw(len(unused), wanted, seed)]))

    def _cross_scores(self, rows: Rows, seed: int) -> Floats:
        """Score rows with copies of this detector, standardising included, fitted without them."""
        n, wanted = len(rows), calibration_size(self.false_alarm_rate)
        if n < 3:
            return self._score(rows)
        order = np.random.default_rng(seed).choice(n, min(n, wanted), replace=False)
        # Short tables get more folds, because each row that a copy lacks makes it worse.
        fold = min(max(n // (5 if n >= 200 else 10), 1), wanted)
        scores = []
        for start in range(0, len(order), fold):
            held_out = order[start : start + fold]
            twin = self._twin()
            twin._fit(rows.take(np.delete(np.arange(n), held_out)), seed)
            scores.append(twin._score(rows.take(held_out)))
        return self._at_least_own(np.concatenate(scores), rows.take(order))

    def _at_least_own(self, fresh: Floats, rows: Rows) -> Floats:
        """Tied rows can score a little higher here than in every copy, and would all be flagged."""
        return np.maximum(np.sort(fresh), np.sort(self._score(rows)))

    def _twin(self) -> Self:
        """Return a copy to cross-fit, on which a method may pin the choices that its fit made."""
        return copy.copy(self)

    def _calibration_sample(self, n: int, seed: int) -> slice | Indices:
        """Choose as many of ``n`` rows as the false-alarm rate needs."""
        return stratified(n, calibration_size(self.false_alarm_rate), seed)

    def _matrix(self, rows: Rows) -> Floats:
        """Standardise all of ``rows`` into one new matrix."""
        return self._apply(lambda Z: Z, rows, self.standardizer_.width)

    def _apply(self, work: Callable[[Floats], Floats], rows: Rows, width: int = 0) -> Floats:
        """Stack ``work`` of each standardised block."""
        self._refuse_sparse(rows)

        def run(block: slice) -> tuple[slice, Floats]:
            return block, work(self._standardized(rows, block))

        n = len(rows)
        result = None
        for block, part in map_blocks(run, n, width or self._working_width(), self.n_jobs):
            if result is None:
                result = np.empty((n, *part.shape[1:]))
            result[block] = part
        return run(slice(0, 0))[1] if result is None else result

    def _standardized(self, rows: Rows, block: slice) -> Floats:
        try:
            return self.standardizer_.transform(rows.take(block))
        except InfiniteCellError as cell:
            raise self._infinite(rows, block.start + cell.args[0], cell.args[1]) from None

    def _check_loaded(self) -> None:
        check_jobs(self.n_jobs)
        self.standardizer_.check(self._feature_count())
        self._check_learned(self.standardizer_.width)
        probes = np.zeros((2, self._feature_count()))
        probes[1] = np.nan
        with np.errstate(all="ignore"):
            super()._check_loaded()
            if not np.isfinite(self._explain(Rows(probes))).all():
                raise ValueError("its scores are not numbers")

    def _check_learned(self, width: int) -> None:
        """Raise unless what ``_learn`` set, as read from a file, suits a matrix of this width."""

    def _refuse_sparse(self, rows: Rows) -> None:
        if sparse.issparse(rows.data):
            raise TypeError(
                f"{type(self).__name__} does not take sparse input, because it centres every "
                "column: pass X.toarray(), or use IsolationForest, which reads sparse data as it is"
            )

    def _infinite(self, rows: Rows, row: int, feature: int) -> ValueError:
        value = rows.take(slice(row, row + 1)).dense()[0, feature]
        column, names = self.schema_.features[feature].source, self.schema_.names
        return ValueError(
            f"X has an infinite value ({value}) in row {row}, column "
            f"{column if names is None else repr(names[column])} (counting from 0); "
            f"{type(self).__name__} needs finite numbers: make it NaN, or use IsolationForest"
        )


def draw(n: int, size: int, seed: int) -> Indices:
    """Return up to ``size`` different numbers below ``n``, at random and in order."""
    return np.sort(
        np.random.default_rng(seed).choice(n, min(size, n), replace=False, shuffle=False)
    )
