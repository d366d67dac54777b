"""Scored rows: the columns added to the output, and what a summary says of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from isogrove._types import Flags, Floats, Indices
from isogrove.cli.inputs import RESULTS
from isogrove.cli.messages import note
from isogrove.cli.options.shared import Labelled, Results
from isogrove.files import Table
from isogrove.files.layout import unique_names
from isogrove.table import Hinted

Reasons = Callable[[Indices], list[str]]  # words the reasons of some of a batch's rows
TERMINAL_ROWS, REPORT_ROWS = 10, 100
_SHOWN_CELLS = 60
_REASONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Strange:
    """One of the highest-scoring rows."""

    row: int  # among the data rows, from 0
    score: float
    reason: str
    cells: dict[str, Any]


class Findings:
    """Gathers batches of scores. It holds them all only if a report or a measure needs them."""

    def __init__(self, args: Results, threshold: float) -> None:
        self.threshold, self.rows, self.flagged = threshold, 0, 0
        self.strangest: list[Strange] = []
        self.brief = TERMINAL_ROWS if args.top is None else args.top
        self.top = REPORT_ROWS if args.top is None and args.report else self.brief
        self._which = args.reasons
        self._keep = bool(args.report or (isinstance(args, Labelled) and args.label))
        self._scores: list[Floats] = []

    @property
    def scores(self) -> Floats:
        """Every row's score."""
        self._scores = [np.concatenate(self._scores)] if len(self._scores) > 1 else self._scores
        return self._scores[0]

    def keep_scores(self) -> None:
        """Hold all the scores, whatever the options say."""
        self._keep = True

    def add(self, cells: pl.DataFrame, scores: Floats, reasons: Reasons) -> None:
        """Count a batch, and remember its strangest rows."""
        if self.top:
            full = len(self.strangest) == self.top
            rows = np.flatnonzero(scores > (self.strangest[-1].score if full else -np.inf))
            if len(rows) > self.top:
                rows = rows[scores[rows] >= np.partition(scores[rows], -self.top)[-self.top]]
            rows = rows[np.argsort(-scores[rows], kind="stable")[: self.top]]
            shown = cells[rows, :_SHOWN_CELLS].iter_rows(named=True)
            for row, reason, own in zip(
                rows, reasons(rows) if len(rows) else [], shown, strict=True
            ):
                self.strangest.append(Strange(self.rows + int(row), scores[row], reason, own))
            self.strangest.sort(key=lambda strange: -strange.score)
            del self.strangest[self.top :]
        self.count(scores)

    def count(self, scores: Floats) -> None:
        """Count a batch."""
        self.rows += len(scores)
        self.flagged += int(np.count_nonzero(scores > self.threshold))
        if self._keep:
            self._scores.append(scores)

    def output(self, table: Table, scores: Floats, reasons: Reasons) -> Table:
        """Return the table with ``anomaly_score``, ``is_anomaly`` and ``reason`` added."""
        flags: Flags = scores > self.threshold
        worded = pl.Series(dtype=pl.String).extend_constant(None, len(scores))
        if self._which != "none":
            rows = np.flatnonzero(flags | (self._which == "all"))
            starts = range(0, len(rows), _REASONS_AT_ONCE)
            if parts := [pl.Series(reasons(rows[i : i + _REASONS_AT_ONCE])) for i in starts]:
                worded = worded.scatter(rows, pl.concat(parts))
        added = pl.DataFrame(dict(zip(RESULTS, (scores, flags, worded), strict=True)))
        table = _make_room(table)
        return replace(table, cells=table.cells.hstack(added))


def own_threshold(detector: Any, scores: Floats, clean: bool = False) -> float:
    """Return the cut for a detector's scores of its own training rows.

    On few rows the usual cut lies at the strangest row's score or above, so that no row could be
    flagged however wild it is. An exponential tail through the upper scores' median reaches the
    same rate, and a few wild rows do not move it.
    """
    rate, threshold, n = detector.false_alarm_rate, float(detector.threshold_), len(scores)
    chosen = (detector.threshold, detector.contamination) != (None, None)
    upper = max(n // 4, min(n // 2, 10))
    if chosen or clean or n * rate >= 2 or upper <= n * rate:
        return threshold
    base = np.sort(scores)[-upper - 1]
    excess = scores[scores > base] - base
    if not len(excess):
        return threshold
    return min(threshold, float(base + np.median(excess) * np.log2(upper / (n * rate))))


def reasons_from(detector: Any, X: pl.DataFrame | Hinted) -> Reasons:
    """Ask a tabular detector about rows of ``X``."""
    return lambda rows: detector.reasons(X[rows])


def _make_room(table: Table) -> Table:
    """Keep the user's own "reason" or "is_anomaly" column, under another name."""
    names = table.cells.columns
    clashes = [name for name in RESULTS if name in names]
    if not clashes:
        return table
    free = unique_names([*names, *(f"input_{name}" for name in clashes)])[len(names) :]
    moved = dict(zip(clashes, free, strict=True))
    for old, new in moved.items():
        note(f"the input's column {old!r} is {new!r} in the output")
    return replace(
        table, cells=table.cells.rename(moved), values=table.values.rename(moved, strict=False)
    )
