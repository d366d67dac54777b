"""The bases of the methods that need a complete, finite, standardised float64 matrix."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from isogrove._types import Floats, Indices
from isogrove.detectors.base import Detector
from isogrove.detectors.dense.blocks import check_jobs, row_sums, single_blas, stack_blocks
from isogrove.detectors.dense.sampling import random_sample, stratified_sample
from isogrove.detectors.dense.standardizer import InfiniteCellError, Standardizer
from isogrove.detectors.thresholds import calibration_size
from isogrove.errors import InputError, Option
from isogrove.storage import Field, Fields, Part
from isogrove.table import BadCellsWarning, Rows
from isogrove.table.warnings import listing, warn


@dataclass(eq=False, repr=False, kw_only=True)
class DenseDetector(Detector):
    """A detector that works on standardised rows, ``Z``, with no missing value and no category.

    A method is a dataclass of its own parameters, and supplies ``_learn``, ``_score_block`` and
    ``_blame_block``. Several threads work on blocks at once, and must not change the detector.
    They multiply with ``blocks.product``, so that a row's score is the same in any batch.

    A method that learns from only ``_fit_size`` rows is calibrated on the others. One that learns
    from all is cross-validated, unless it overrides ``_out_of_sample_scores`` with a closed form.

    Attributes
    ----------
    standardizer_ : Standardizer
        Each feature's ``centre`` and ``scale``, and how gaps and categories become numbers.
    """

    false_alarm_rate: float = 0.01
    contamination: float | None = None
    threshold: float | None = None
    columns: dict[Any, str] | None = None
    bad_cells: str = "raise"
    random_state: Any = 0
    n_jobs: int | None = None

    saved_state: ClassVar[Fields] = {
        "standardizer": Field(
            "standardizer_", Part(Standardizer, features="features", width="width")
        ),
    }
    _robust: ClassVar[bool] = False  # standardise by median and MAD, not mean and deviation
    _wants_scatter: ClassVar[bool] = False  # the method decomposes the covariance of all its rows

    @abstractmethod
    def _learn(self, rows: Rows, seed: int) -> None:
        """Check the method's own parameters, and learn from ``self._matrix(rows)``.

        Cross-validation calls this on shallow copies: replace attributes, never change them.
        """

    @abstractmethod
    def _score_block(self, Z: Floats) -> Floats:
        """Score each row, from 0 up. ``Z`` is C-ordered and may be overwritten."""

    @abstractmethod
    def _blame_block(self, Z: Floats) -> Floats:
        """Weigh each cell, from 0 up. ``explain`` divides the row's score by these weights."""

    def _fit_size(self, n: int) -> int:
        """How many of ``n`` rows, drawn at random, ``_learn`` is given."""
        return n

    def _working_width(self) -> int:
        """How many numbers ``_score_block`` holds for each row, which sets a block's length."""
        return self.standardizer_.width

    def _fold_clone(self) -> Self:
        """Return a copy to fit on one fold, on which a method may pin the choices of its fit."""
        return copy.copy(self)

    def _accepted(self, rows: Rows) -> Rows:
        check_jobs(self.n_jobs)
        if sparse.issparse(rows.data):
            raise TypeError(
                f"{type(self).__name__} does not take sparse input, because it centres every "
                "column: pass X.toarray(), or use IsolationForest, which reads sparse data as it is"
            )
        return self._without_infinities(rows) if self.bad_cells == "missing" else rows

    def _fit(self, rows: Rows, seed: int) -> None:
        features = self.schema_.learned or ()
        categories = [j for j, feature in enumerate(features) if feature.categories]
        with single_blas(), self._naming_infinities():
            self.standardizer_ = Standardizer.learn(
                rows, categories, self.n_jobs, self._robust, self._wants_scatter
            )
            if (size := self._fit_size(len(rows))) < len(rows):
                rows = rows.take(random_sample(len(rows), size, seed))
            self._learn(rows, seed)

    def _score(self, rows: Rows) -> Floats:
        return self._apply(self._score_block, rows)

    def _explain(self, rows: Rows) -> Floats:
        return self._divide_scores(self._blame_block, rows)

    def _divide_scores(self, blame: Callable[[Floats], Floats], rows: Rows) -> Floats:
        """Divide each row's score among its features, in proportion to ``blame``."""

        def divide(Z: Floats) -> Floats:
            scores = self._score_block(Z.copy())
            weights = self.standardizer_.by_feature(blame(Z))
            totals = row_sums(weights)
            if not totals.all():
                weights[totals == 0] = 1
                totals = row_sums(weights)
            return weights * (scores / totals)[:, None]

        return self._apply(divide, rows)

    def _out_of_sample_scores(self, rows: Rows, seed: int) -> Floats:
        n, wanted = len(rows), calibration_size(self.false_alarm_rate)
        size = self._fit_size(n)
        if n - size < min(wanted, n // 4) or size >= n:
            return self._cross_validated_scores(rows, seed)
        unused = np.delete(np.arange(n), random_sample(n, size, seed))
        return self._score(rows.take(unused[random_sample(len(unused), wanted, seed)]))

    def _cross_validated_scores(self, rows: Rows, seed: int) -> Floats:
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
            clone = self._fold_clone()
            clone._fit(rows.take(np.delete(np.arange(n), held_out)), seed)
            scores.append(clone._score(rows.take(held_out)))
        return self._at_least_in_sample(np.concatenate(scores), rows.take(order))

    def _at_least_in_sample(self, scores: Floats, rows: Rows) -> Floats:
        """Raise each quantile of the rows' out-of-sample scores to that of their own scores.

        Tied rows can score a little higher here than in every fold, and would all be flagged.
        """
        return np.maximum(np.sort(scores), np.sort(self._score(rows)))

    def _calibration_sample(self, n: int, seed: int) -> slice | Indices:
        """Choose as many of ``n`` rows as the false-alarm rate needs."""
        return stratified_sample(n, calibration_size(self.false_alarm_rate), seed)

    def _matrix(self, rows: Rows) -> Floats:
        """Standardise all of ``rows`` into one new matrix."""
        return self._apply(lambda Z: Z, rows, self.standardizer_.width)

    def _apply(self, work: Callable[[Floats], Floats], rows: Rows, width: int = 0) -> Floats:
        """Stack ``work`` of each standardised block."""

        def run(block: slice) -> Floats:
            return work(self.standardizer_.transform(rows, block))

        with self._naming_infinities():
            return stack_blocks(run, len(rows), width or self._working_width(), self.n_jobs)

    def _check_loaded(self) -> None:
        check_jobs(self.n_jobs)
        probes = np.zeros((2, len(self.standardizer_.centre)))
        probes[1] = np.nan
        with np.errstate(all="ignore"):
            super()._check_loaded()
            if not np.isfinite(self._explain(Rows(probes))).all():
                raise ValueError("its scores are not numbers")

    @contextmanager
    def _naming_infinities(self) -> Iterator[None]:
        """Name an infinite cell in the user's terms. Standardising finds it at no extra cost."""
        try:
            yield
        except InfiniteCellError as cell:
            row, feature, value = cell.args
            raise InputError(
                f"the value is infinite ({value}), and {type(self).__name__} needs finite "
                "numbers; correct it, or count it as missing with ",
                Option("bad_cells", "missing"),
                column=self._column_of(feature),
                row=row,
            ) from None

    def _without_infinities(self, rows: Rows) -> Rows:
        if not isinstance(rows.data, list) and not np.isinf(rows.data).any():
            return rows
        columns, counts = [rows.column(j) for j in range(rows.width)], {}
        for j, column in enumerate(columns):
            if count := np.count_nonzero(infinite := np.isinf(column)):
                columns[j] = np.where(infinite, np.nan, column)
                counts[str(self._column_of(j))] = int(count)
        if counts:
            found = listing([f"{count:,} in column {name!r}" for name, count in counts.items()])
            warn(BadCellsWarning(f"infinite cells count as missing: {found}", counts))
        return Rows(columns)

    def _column_of(self, feature: int) -> str | int:
        source, names = self.schema_.features[feature].source, self.schema_.names
        return source if names is None else names[source]


class InstanceBasedDetector(DenseDetector):
    """A detector that keeps its training rows, and so can leave one out without a second fit."""

    @abstractmethod
    def _score_block(self, Z: Floats, skips: int = 1) -> Floats:
        """Score each row as if up to ``skips`` copies of it were not among the kept rows."""

    def _out_of_sample_scores(self, rows: Rows, seed: int) -> Floats:
        n, size = len(rows), self._fit_size(len(rows))
        # On a short table, a row's part in the mean and deviation lowers its score too.
        if n > 2 * size or size < max(200, 20 * self.standardizer_.width):
            return super()._out_of_sample_scores(rows, seed)
        kept = rows.take(random_sample(n, size, seed)).take(self._calibration_sample(size, seed))
        # One copy is the row itself, and any row that is scored passes over one more.
        return self._apply(partial(self._score_block, skips=2), kept)
