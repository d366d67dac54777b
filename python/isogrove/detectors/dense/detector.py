"""The bases of the methods that need a complete, finite, standardised matrix."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from isogrove._checks import threads_for
from isogrove._core import InfiniteCellError, thread_count, threshold_for
from isogrove._types import Floats, Indices
from isogrove._wording import listed
from isogrove.detectors.base import Detector
from isogrove.detectors.dense.arrays import row_sums, squared_norms
from isogrove.detectors.dense.sampling import random_sample
from isogrove.detectors.dense.standardizer import Scaling, Standardizer
from isogrove.errors import InputError, Option
from isogrove.storage import Field, Fields, Part
from isogrove.table import BadCellsWarning, Rows
from isogrove.table.warnings import warn

_BLOCK_CELLS = 2**16  # a block stays in a core's cache
_ANSWER_ROWS = 2000  # enough to show what most of the flagged rows are flagged for
_BLOCK_ROWS = 256  # at least, to pay for laying out the weights
_LEAST_ROWS = 50
MOST_LEVERAGE = 0.5  # beyond it, a first-order correction for leaving a row out fails


@dataclass(eq=False, repr=False, kw_only=True)
class ScaledDetector(Detector):
    """A detector that works on standardised rows, ``Z``, with no missing value and no category.

    A method is a dataclass of its own parameters, and supplies ``_learn``.

    Attributes
    ----------
    standardizer_ : Standardizer
        Each feature's ``centre`` and ``scale``, and how gaps and categories become numbers.
    """

    false_alarm_rate: float = 0.01
    novelty: bool = False
    contamination: float | None = None
    threshold: float | None = None
    columns: dict[Any, str] | None = None
    by: Any = None
    bad_cells: str = "raise"
    random_state: Any = 0
    n_jobs: int | None = None

    saved_state: ClassVar[Fields] = {
        "standardizer": Field(
            "standardizer_", Part(Standardizer, features="features", width="width")
        ),
    }
    _takes_sparse: ClassVar[bool] = False
    _scaling: ClassVar[Scaling] = "plain"

    @abstractmethod
    def _learn(self, rows: Rows, seed: int) -> None:
        """Check the method's own parameters, and learn from the rows.

        Cross-validation calls this on shallow copies: replace attributes, never change them.
        """

    @property
    def _threads(self) -> int:
        return threads_for(self.n_jobs)

    def _fit_size(self, n: int) -> int:
        """How many of ``n`` rows, drawn at random, ``_learn`` is given."""
        return n

    def _influential_rows(self, n: int, seed: int) -> Indices:
        size = self._fit_size(n)
        return random_sample(n, size, seed) if size < n else np.arange(n)

    def _accepted(self, rows: Rows) -> Rows:
        threads_for(self.n_jobs)
        if sparse.issparse(rows.data) and not self._takes_sparse:
            raise TypeError(
                f"{type(self).__name__} does not take sparse input, because it centres every "
                "column: pass X.toarray(), or use AutoDetector or IsolationForest, which take it"
            )
        return self._without_infinities(rows) if self.bad_cells == "missing" else rows

    def _learn_standardizer(self, rows: Rows) -> Standardizer:
        features = self.schema_.learned or ()
        categories = [j for j, feature in enumerate(features) if feature.categories]
        return Standardizer.learn(rows, categories, self._scaling)

    def _fit(self, rows: Rows, seed: int) -> None:
        with self._naming_infinities():
            self.standardizer_ = self._learn_standardizer(rows)
            if (size := self._fit_size(len(rows))) < len(rows):
                rows = rows.take(random_sample(len(rows), size, seed))
            self._learn(rows, seed)

    def _check_loaded(self) -> None:
        threads_for(self.n_jobs)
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
        if sparse.issparse(rows.data):
            if not np.isinf(rows.data.data).any():
                return rows
            rows = Rows(rows.dense())
        if not isinstance(rows.data, list) and not np.isinf(rows.data).any():
            return rows
        columns, counts = [rows.column(j) for j in range(rows.width)], {}
        for j, column in enumerate(columns):
            if count := np.count_nonzero(infinite := np.isinf(column)):
                columns[j] = np.where(infinite, np.nan, column)
                counts[str(self._column_of(j))] = int(count)
        if counts:
            found = listed((f"{n:,} in column {name!r}" for name, n in counts.items()), spell=str)
            warn(BadCellsWarning(f"infinite cells count as missing: {found}", counts))
        return Rows(columns)

    def _column_of(self, feature: int) -> str | int:
        source, names = self.schema_.features[feature].source, self.schema_.names
        return source if names is None else names[source]


class DenseDetector(ScaledDetector):
    """A method that scores and blames in Python, a block of float64 rows at a time.

    It passes ``_threads`` to the core's kernels, in which a row's score is the same in any batch.
    """

    _is_fold = False  # a fold's copy only scores, and need not learn what `explain` uses

    @abstractmethod
    def _score_block(self, Z: Floats) -> Floats:
        """Score each row, from 0 up. ``Z`` is C-ordered and may be overwritten."""

    @abstractmethod
    def _blame_block(self, Z: Floats) -> Floats:
        """Weigh each cell, from 0 up. ``explain`` divides the row's score by these weights."""

    def _working_width(self) -> int:
        """How many numbers ``_score_block`` holds for each row, which sets a block's length."""
        return self.standardizer_.width

    def _fold_clone(self) -> Self:
        clone = super()._fold_clone()
        clone._is_fold = True
        return clone

    def _calibrated_threshold(self, rows: Rows, seed: int) -> float:
        """Count every row as normal if what stands apart is only the rarer answers of a column.

        On standardised scales, an answer that one row in ten gives is three deviations out.
        """
        scores, rate = self._out_of_sample_scores(rows, seed), self.false_alarm_rate
        threshold = self._threshold_for(scores)
        if self.novelty or np.mean(scores > threshold) <= 2 * rate:
            return threshold
        sample = rows.take(random_sample(len(rows), _ANSWER_ROWS, seed))
        X = sample.dense()
        answers = ((np.fmin.reduce(X) == X) | (np.fmax.reduce(X) == X) | np.isnan(X)).all(axis=0)
        answers[[j for j, f in enumerate(self.schema_.learned or ()) if f.categories]] = True
        own = self._score(sample)
        with_usual_answers = np.where(answers, X[own.argmin()], X)[own > threshold]
        still_flagged = np.count_nonzero(self._score(Rows(with_usual_answers)) > threshold)
        if 2 * still_flagged >= len(with_usual_answers):
            return threshold
        return threshold_for(scores, rate, True, False)

    def _stretches(self, rows: Rows) -> Floats | None:
        """How much longer each training row would be on the scales of the other rows.

        There is no answer where a row may change more than the deviations: in a short table, one
        with gaps or categories, or one in which rows often have a column nearly to themselves.
        """
        n = len(rows)
        if n < _LEAST_ROWS or not self.standardizer_.linear:
            return None

        def leverage(Z: Floats) -> Floats:
            """The row's share of each column's variance, averaged by the sizes of its cells."""
            squares = np.square(Z, out=Z)
            return squared_norms(squares) / np.maximum(row_sums(squares), 1) / n

        leverages = self._apply(leverage, rows, rows.width)
        if np.count_nonzero(leverages > MOST_LEVERAGE) > n // 1000:
            return None
        stretches: Floats = 1 / np.sqrt(1 - np.minimum(leverages, MOST_LEVERAGE))
        return stretches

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

    def _matrix(self, rows: Rows) -> Floats:
        """Standardise all of ``rows`` into one new matrix."""
        return self.standardizer_.transform(rows, slice(None), threads=self._threads)

    def _apply(self, work: Callable[[Floats], Floats], rows: Rows, width: int = 0) -> Floats:
        """Stack ``work`` of each standardised block. It holds ``width`` numbers for each row."""
        n, threads, size = (
            len(rows),
            self._threads,
            _BLOCK_CELLS // (width or self._working_width()),
        )
        if n > size and (count := thread_count(threads)) > 1:
            size *= 8 * min(count, 8)  # so that each kernel has work for them all
        size = max(size, _BLOCK_ROWS)
        with self._naming_infinities():
            result = work(self.standardizer_.transform(rows, slice(size), threads=threads))
            if n > size:
                first, result = result, np.empty((n, *result.shape[1:]))
                result[:size] = first
            for start in range(size, n, size):
                block = slice(start, start + size)
                result[block] = work(self.standardizer_.transform(rows, block, threads=threads))
        return result
