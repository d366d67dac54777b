"""What the readers of all formats hand over."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

import polars as pl

from isogrove.files.columns import by_name
from isogrove.files.layout import Layout, Row

Note = Callable[[str], None]
BATCH_CELLS = 1_500_000


@dataclass(frozen=True)
class Batch:
    """Some rows, with their cells as the file has them."""

    cells: pl.DataFrame
    lines: pl.Series  # each row's line or row number in the file, from 1
    done: float  # the share of the file read so far

    def keep(self, wanted: pl.Series) -> "Batch":
        """Return the rows where ``wanted`` is true."""
        return Batch(self.cells.filter(wanted), self.lines.filter(wanted), self.done)


class Source(Protocol):
    """A file of one format."""

    names: list[str]
    has_header: bool
    typed: bool  # whether the format says what each column holds, so that text is text
    unit: str  # what users call a place in it: "line" or "row"

    def batches(self) -> Iterator[Batch]:
        """Yield the data rows."""


def numbered(cells: pl.DataFrame, first: int, done: float) -> Batch:
    """Make a batch of consecutive rows."""
    return Batch(cells, pl.int_range(first, first + len(cells), eager=True), done)


def note_layout(rows: list[Row], layout: Layout, skip: int, note: Note) -> None:
    """Tell the user of anything that was passed over before the data."""
    for span, what in ((range(layout.top), "above the table"), (layout.units, "as units")):
        if words := [cell.strip() for i in span for cell in rows[i] if cell.strip()]:
            first, last = skip + span.start + 1, skip + span.stop
            lines = f"line {first}" if first == last else f"lines {first} to {last}"
            note(f"skipped {lines}, {what}: {' '.join(words)[:60]!r}")


def empty_rows(cells: pl.DataFrame) -> pl.Series:
    """Mark the rows that hold nothing but separators and spaces."""
    empty = pl.repeat(True, len(cells), eager=True)
    for column in by_name(cells).values():
        blank = column.is_null()
        if column.dtype == pl.String:
            blank |= column.str.strip_chars() == ""
        if not (empty := empty & blank).any():
            break
    return empty
