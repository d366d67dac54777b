"""Scored rows: the columns added to the output, and what a summary says of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from isogrove._types import Flags, Floats, Indices
from isogrove.cli.causes import EXAMPLES, Explainer, Group, Strange, by_cause, in_parts
from isogrove.cli.inputs import RESULTS
from isogrove.cli.marks import no_marks, read_marks, with_rows
from isogrove.cli.messages import note
from isogrove.cli.options.flags import Command
from isogrove.cli.options.shared import Results, Tabular
from isogrove.files import Table
from isogrove.files.layout import unique_names
from isogrove.files.writing import csv_text
from isogrove.table import Kind

Reasons = Callable[[Indices], list[str]]  # words the reasons of some of a batch's rows
TERMINAL_ROWS, REPORT_ROWS = 10, 100
_SHOWN_CELLS = 60


class Findings:
    """Gathers batches of scores. It holds them all only if a report or a measure needs them."""

    def __init__(self, args: Command, threshold: float, id_column: str | None = None) -> None:
        labelled = bool(getattr(args, "label", None))
        args = args if isinstance(args, Results) else Results()  # `evaluate` shows no rows
        self.id_column = id_column
        self.groups: dict[tuple[Kind, tuple[str, ...]], Group] = {}
        self.threshold, self.rows, self.flagged = threshold, 0, 0
        self.strangest: list[Strange] = []
        self.brief = TERMINAL_ROWS if args.top is None else args.top
        self.top = REPORT_ROWS if args.top is None and args.report else self.brief
        self._which = args.reasons
        self._grouping = bool(self.top and (args.reasons != "none" or args.report))
        self.keep_scores = labelled or bool(args.report)
        self._scores: list[Floats] = []
        self._marks: pl.DataFrame | None = None  # those so far, for a report's buttons to add to
        if args.report and isinstance(args, Tabular):
            path = getattr(args, "marks", None)
            self._marks = no_marks() if path is None else read_marks(path)

    @property
    def scores(self) -> Floats:
        """Every row's score."""
        if len(self._scores) > 1:
            self._scores = [np.concatenate(self._scores)]
        return self._scores[0]

    @property
    def causes(self) -> list[Group]:
        """The groups of flagged rows, the largest first."""
        return sorted(self.groups.values(), key=lambda g: (-g.count, -g.examples[0].score))

    def start_of_marks(self) -> str:
        """The header and the earlier marks, as the lines that a report's marks are put below."""
        return "" if self._marks is None else csv_text(self._marks, header=True)

    def add(self, cells: pl.DataFrame, scores: Floats, reasons: Reasons) -> None:
        """Count a batch, and remember its strangest rows. With an ``Explainer``, group flags."""
        if self._grouping and isinstance(reasons, Explainer):
            self._group(cells, scores, reasons)
        if self.top:
            full = len(self.strangest) == self.top
            rows = np.flatnonzero(scores > (self.strangest[-1].score if full else -np.inf))
            if len(rows) > self.top:
                rows = rows[scores[rows] >= np.partition(scores[rows], -self.top)[-self.top]]
            rows = rows[np.argsort(-scores[rows], kind="stable")[: self.top]]
            self.strangest += self._shown(cells, scores, reasons, rows)
            self.strangest.sort(key=lambda strange: -strange.score)
            del self.strangest[self.top :]
        self.count(scores)

    def count(self, scores: Floats) -> None:
        """Count a batch."""
        self.rows += len(scores)
        self.flagged += int(np.count_nonzero(scores > self.threshold))
        if self.keep_scores:
            self._scores.append(scores)

    def output(
        self, table: Table, scores: Floats, reasons: Reasons, flags: Flags | None = None
    ) -> Table:
        """Return the table with ``anomaly_score``, ``is_anomaly`` and ``reason`` added."""
        flags = scores > self.threshold if flags is None else flags
        worded = pl.Series(dtype=pl.String).extend_constant(None, len(scores))
        if self._which != "none":
            rows = np.flatnonzero(flags | (self._which == "all"))
            if parts := [pl.Series(reasons(part)) for part in in_parts(rows)]:
                worded = worded.scatter(rows, pl.concat(parts))
        added = pl.DataFrame(dict(zip(RESULTS, (scores, flags, worded), strict=True)))
        table = _make_room(table)
        return replace(table, cells=table.cells.hstack(added))

    def _group(self, cells: pl.DataFrame, scores: Floats, explainer: Explainer) -> None:
        flagged = np.flatnonzero(scores > self.threshold)
        flagged = flagged[np.argsort(-scores[flagged], kind="stable")]
        entrants: dict[int, Group] = {}
        for key, places in by_cause(explainer.causes(flagged)).items():
            group = self.groups.setdefault(key, Group(*key))
            group.count += len(places)
            rows = flagged[places[:EXAMPLES]]
            if len(group.examples) == EXAMPLES:
                rows = rows[scores[rows] > group.examples[-1].score]
            entrants |= dict.fromkeys(rows.tolist(), group)
        shown = self._shown(cells, scores, explainer, np.array(list(entrants)))
        for strange, group in zip(shown, entrants.values(), strict=True):
            group.examples = sorted([*group.examples, strange], key=lambda s: -s.score)[:EXAMPLES]

    def _shown(
        self, cells: pl.DataFrame, scores: Floats, reasons: Reasons, rows: Indices
    ) -> list[Strange]:
        if not len(rows):
            return []
        names = [n for j, n in enumerate(cells.columns) if j < _SHOWN_CELLS or n == self.id_column]
        shown = zip(rows.tolist(), reasons(rows), cells[rows, names].to_dicts(), strict=True)
        return [
            Strange(self.rows + row, scores[row], reason, own, self._mark_line(cells[row]))
            for row, reason, own in shown
        ]

    def _mark_line(self, row: pl.DataFrame) -> str:
        if self._marks is None:
            return ""
        joined = with_rows(self._marks, row, None)
        self._marks = joined.head(-1)  # the same marks, now with this row's columns too
        return csv_text(joined.tail(1), header=False)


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
