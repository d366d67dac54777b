"""AutoDetector, corrected by an analyst's marks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from isogrove._checks import check_count
from isogrove._types import Floats, Indices
from isogrove.detectors.auto import AutoDetector
from isogrove.detectors.feedback.process import MarkProcess
from isogrove.errors import InputError
from isogrove.storage import Field, Part
from isogrove.table import Rows

_SAMPLE_ROWS = 2048  # whose scores are ranked
_BLOCK_CELLS = 2**16  # of the kernel matrix, which then stay in the cache
_DRY_RUN = 5  # after so many marks in a row that found nothing, suggestions explore
_CANDIDATES = 100  # for each suggestion that explores


@dataclass(eq=False, repr=False)
class FeedbackDetector(AutoDetector):
    """An `AutoDetector` that improves with each row that an analyst marks.

    Until the first mark it has AutoDetector's scores. A row marked as an anomaly raises the scores
    of the rows like it, and a row marked as normal lowers them. The threshold stays where it is.
    Marks are saved with the model, and ``fit`` forgets them. The parameters are AutoDetector's.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> detector = FeedbackDetector().fit(rows)
    >>> detector.mark([[0, 9]], [0]).is_anomaly([[0.1, 9.2], [-9, 0]])
    array([False,  True])
    """

    _process: MarkProcess = field(init=False)

    kind = "feedback"
    saved_state: ClassVar = {"marks": Field("_process", Part(MarkProcess, width="width"))}

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is usual in ``X``. In ``y``, 1 is an anomaly, 0 is normal and -1 unknown."""
        with self._fitting(X) as (rows, seed):
            labels = np.full(len(rows), -1.0) if y is None else _checked_labels(y, len(rows))
            self.__dict__.pop("_process", None)
            self._fit(rows, seed)
            self._set_threshold(rows, seed)
            order = np.random.default_rng(seed).choice(
                len(rows), min(len(rows), _SAMPLE_ROWS), replace=False
            )
            self._process = MarkProcess.learn(*self._unmarked(rows.take(order)), self.threshold_)
            if len(known := np.flatnonzero(labels >= 0)):
                marks = self._unmarked(rows.take(known))
                self._process = self._process.marked(*marks, labels[known])
        return self

    def mark(self, X: Any, y: Any) -> Self:
        """Learn that these rows are anomalies (1) or normal (0); -1 takes a row's mark back.

        Marks add up, and a row's latest one counts. P-values must be calibrated again.
        """
        rows = self._rows(X)
        labels = _checked_labels(y, len(rows))
        self._process = self._process.marked(*self._unmarked(rows), labels)
        self.__dict__.pop("calibration_scores_", None)
        return self

    def suggest(self, X: Any, n: int = 5, exclude: Iterable[int] | None = None) -> Indices:
        """Return the positions in ``X`` of up to ``n`` rows to look at next, the best first.

        They are the highest-scoring rows but for those at the positions ``exclude``. When the last
        five marks were all normal, they are chosen to be unlike each other too.
        """
        rows, n = self._rows(X), check_count("n", n)
        seen = np.array([] if exclude is None else list(exclude))
        if seen.size and (
            seen.dtype.kind not in "iu" or not 0 <= seen.min() <= seen.max() < len(rows)
        ):
            raise InputError(f"exclude must hold positions in X, from 0 to {len(rows) - 1:,}")
        scores = self._score(rows)
        scores[seen.astype(np.intp)] = -1
        latest = self._process.labels[-_DRY_RUN:]
        if len(latest) < _DRY_RUN or latest.any():
            return _highest(scores, n)
        best = _highest(scores, _CANDIDATES * min(n, _CANDIDATES) + n)
        if len(best) <= n:
            return best
        Z = self.standardizer_.transform(rows.take(best), slice(None))
        return best[self._process.spread_out(Z, scores[best], n)]

    @property
    def n_marks_(self) -> int:
        """The number of different rows that are marked."""
        return len(self._process.labels)

    def anomaly_score(self, X: Any) -> Floats:
        """Score each row, from 0 up; higher is stranger."""
        return self._score(self._rows(X))

    def _unmarked(self, rows: Rows) -> tuple[Floats, Floats]:
        """The standardised rows, and AutoDetector's scores."""
        scores = super()._score(rows)
        return self.standardizer_.transform(rows, slice(None)), scores

    def _score(self, rows: Rows) -> Floats:
        scores, process = super()._score(rows), self.__dict__.get("_process")
        if process is None or not len(process.labels):
            return scores
        size = max(_BLOCK_CELLS // max(process.points.shape), 256)
        for start in range(0, len(rows), size):
            block = slice(start, start + size)
            shifts = process.shifts(self.standardizer_.transform(rows, block))
            scores[block] = process.shifted(scores[block], shifts)
        return scores

    def _explain(self, rows: Rows) -> Floats:
        blame = super()._explain(rows)
        if not self.n_marks_:
            return blame
        blame[~blame.any(axis=1)] = 1
        return blame * (self._score(rows) / blame.sum(axis=1))[:, None]  # type: ignore[no-any-return]

    def _check_exportable(self, target: str) -> None:
        raise InputError(f"{target} does not take a FeedbackDetector, for it would lose the marks")

    def _section_prefix(self) -> str:
        return "feedback "  # C must not take the AutoDetector inside for the whole model


def _checked_labels(y: Any, n: int) -> Floats:
    labels = np.atleast_1d(np.asarray(y))
    if labels.shape != (n,):
        raise InputError(
            f"y must have a label for each of the {n:,} rows; its shape is {labels.shape}"
        )
    if len(wrong := np.flatnonzero(~np.isin(labels, (1, 0, -1)))):
        raise InputError(
            f"the label is {labels.tolist()[wrong[0]]!r}; give 1 for an anomaly, 0 for a normal "
            "row and -1 for one that is unknown",
            row=int(wrong[0]),
        )
    return labels.astype(np.float64)


def _highest(scores: Floats, count: int) -> Indices:
    """The positions of the highest scores that are not negative; the earlier first, in a tie."""
    least = np.partition(scores, -count)[-count] if count < len(scores) else 0
    high = np.flatnonzero(scores >= max(least, 0))
    return high[np.argsort(-scores[high], kind="stable")[:count]]
