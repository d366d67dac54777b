"""The file of an analyst's marks: each marked row's cells, after a column that holds the mark.

It keeps whole rows, so that marks outlive the file that they were made on.
"""

import os
from dataclasses import dataclass
from typing import Any

import polars as pl

from isogrove._types import Flags
from isogrove._wording import counted, listed
from isogrove.cli import inputs
from isogrove.cli.labels import ANOMALOUS, NORMAL, label_keys
from isogrove.cli.messages import note
from isogrove.errors import InputError
from isogrove.files import Options, Table, TableFile, table_writer
from isogrove.files.options import NoRowsError
from isogrove.files.writing import as_text, without_apostrophes
from isogrove.table import Hinted

MARK = "anomaly_mark"
_OTHER_NAMES = ("mark", "label")  # in a file that somebody typed
_ANSWERS = dict.fromkeys([*ANOMALOUS, "1", "yes"], 1) | dict.fromkeys(
    [*NORMAL, "0", "no", "fine"], 0
)


def no_marks() -> pl.DataFrame:
    """Return the marks of a review that has not begun."""
    return pl.DataFrame(schema={MARK: pl.String})


def read_marks(path: str, may_be_new: bool = False) -> pl.DataFrame:
    """Return the marked rows as text. ``MARK`` comes first, and is "anomaly" or "normal"."""
    if may_be_new and not (os.path.exists(path) and os.path.getsize(path)):
        return no_marks()
    try:
        with TableFile(path, Options(header=1), note) as file:
            table = file.read([])
    except NoRowsError:
        return no_marks()
    names = (inputs.named_like(file.names, name) for name in (MARK, *_OTHER_NAMES))
    if (column := next(filter(None, names), None)) is None:
        raise InputError(f"{file.name} has no column {MARK!r}, only {listed(file.names, 30)}")
    cells = without_apostrophes(as_text(table.cells))
    keys = label_keys(cells[column]).cast(pl.String)
    answers = keys.replace_strict(_ANSWERS, default=None, return_dtype=pl.Int8)
    if len(wrong := (keys.is_not_null() & answers.is_null()).arg_true()):
        raise InputError(
            f"{file.name}, {table.place(wrong[0])}: the mark is {cells[column][wrong[0]]!r}; "
            "write anomaly or normal"
        )
    words = answers.replace_strict({0: "normal", 1: "anomaly"}, return_dtype=pl.String)
    return cells.drop(column).insert_column(0, words.alias(MARK)).filter(words.is_not_null())


def write_marks(path: str, marks: pl.DataFrame) -> None:
    """Replace the file, atomically."""
    with table_writer(path) as write:
        write(Table(marks, pl.DataFrame(), typed=False))


def with_rows(marks: pl.DataFrame, cells: pl.DataFrame, mark: str | None) -> pl.DataFrame:
    """Add rows of a file below the marks."""
    new = as_text(cells.drop(MARK, strict=False)).with_columns(pl.lit(mark, pl.String).alias(MARK))
    return pl.concat([marks, new], how="diagonal")


@dataclass(frozen=True)
class MarkedRows:
    """Marks beside the file that a detector learned from."""

    file: TableFile
    data: inputs.Training
    id_column: str | None

    def complete(self, marks: pl.DataFrame) -> pl.DataFrame:
        """Name the columns as the file does. A row that has only its id gets the file's cells."""
        found = {inputs.named_like(marks.columns, name): name for name in self.file.names}
        marks = marks.rename({own: name for own, name in found.items() if own not in (None, MARK)})
        others = [name for name in marks.columns if name in self.file.names]
        others = [name for name in others if name != self.id_column]
        bare = pl.all_horizontal(pl.lit(True), *(pl.col(name).is_null() for name in others))
        marks = with_rows(marks, self.data.table.cells.clear(), None)
        if marks.filter(bare).is_empty():
            return marks
        if self.id_column is None:
            raise InputError(
                f"some marks have none of the cells of {self.file.name}; name the column that "
                "identifies a row with --id"
            )
        wanted = marks.filter(bare)[self.id_column].str.strip_chars()
        parts = (as_text(table.cells) for table in self.file.batches([]))
        rows = pl.concat(part.filter(self._among(part, wanted)) for part in parts)
        if lost := len(set(wanted) - set(rows[self.id_column].str.strip_chars())):
            note(f"{counted(lost, 'marked id')} not found in {self.file.name}, and passed over")
        marks = marks.with_columns(pl.col(self.id_column).str.strip_chars())
        rows = rows.with_columns(pl.col(self.id_column).str.strip_chars()).unique(self.id_column)
        filled = marks.with_row_index("$").filter(bare).select("$", MARK, self.id_column)
        filled = filled.join(rows.drop(MARK, strict=False), on=self.id_column)
        whole = marks.with_row_index("$").filter(~bare)
        return pl.concat([whole, filled], how="diagonal").sort("$").drop("$")

    def teach(self, detector: Any, marks: pl.DataFrame, name: str) -> Any:
        """Give ``complete`` marks, from the file of this name, to a ``FeedbackDetector``."""
        if marks.is_empty():
            return detector
        try:
            return detector.mark(self._rows(marks), (marks[MARK] == "anomaly").to_numpy())
        except InputError as error:
            where = "" if error.row is None else f", mark {error.row + 1}"
            where += "" if error.column is None else f", column {error.column!r}"
            raise InputError(f"{os.path.basename(name)}{where}: ", *error.args) from error

    def keys(self, detector: Any, marks: pl.DataFrame | None = None) -> pl.Series:
        """What tells the marked rows apart, or else the file's: an id, or their encoded cells."""
        cells = self.data.table.cells if marks is None else marks
        if self.id_column is not None:
            return cells[self.id_column].cast(pl.String).str.strip_chars()
        if cells.is_empty():
            return pl.Series(dtype=pl.UInt64)
        rows = detector._rows(self.data.X if marks is None else self._rows(marks))
        return pl.DataFrame(rows.dense(), orient="row").hash_rows()

    def _rows(self, marks: pl.DataFrame) -> Hinted:
        return Hinted(marks[self.data.X.table.columns], self.data.X.hints)

    def _among(self, cells: pl.DataFrame, ids: pl.Series) -> Flags:
        return cells[str(self.id_column)].str.strip_chars().is_in(ids.to_list()).to_numpy()
