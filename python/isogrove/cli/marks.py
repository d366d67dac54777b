"""The file of an analyst's marks: each marked row's cells, after a column that holds the mark.

It keeps whole rows, so that marks outlive the file that they were made on.
"""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from isogrove._wording import counted, listed
from isogrove.cells import decimal_shown
from isogrove.cli import inputs
from isogrove.cli.labels import ANOMALOUS, NORMAL, label_keys
from isogrove.cli.messages import note
from isogrove.errors import InputError
from isogrove.files import Options, TableFile
from isogrove.files.columns import by_name
from isogrove.files.options import NoRowsError
from isogrove.files.writing import as_text, without_apostrophes
from isogrove.table import Hinted, read_column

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


def with_rows(marks: pl.DataFrame, cells: pl.DataFrame, mark: str | None) -> pl.DataFrame:
    """Add rows of a file below the marks, whose columns take the file's spelling of their names."""
    found = {inputs.named_like(marks.columns, name): name for name in cells.columns}
    marks = marks.rename({own: name for own, name in found.items() if own not in (None, MARK)})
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
        marks = with_rows(marks, self.data.table.cells.clear(), None)
        cells = by_name(marks)
        bare = np.ones(len(marks), bool)
        for name in set(self.file.names) - {MARK, self.id_column}:
            bare &= cells[name].is_null().to_numpy()
        if not bare.any():
            return marks
        if self.id_column is None:
            raise InputError(
                f"some marks have none of the cells of {self.file.name}; name the column that "
                "identifies a row with --id"
            )
        ids, wanted = self._ids(marks), self._ids(marks).filter(bare).to_list()
        parts = (table.cells for table in self.file.batches([]))
        rows = pl.concat(as_text(part.filter(self._ids(part).is_in(wanted))) for part in parts)
        # The file's rows go below the marks, and each bare mark takes the one with its id.
        below = {name: at for at, name in enumerate(self._ids(rows), len(marks))}
        if lost := len(set(wanted) - below.keys()):
            note(f"{counted(lost, 'marked id')} not found in {self.file.name}, and passed over")
        kept = [at for at, name in enumerate(ids) if not bare[at] or name in below]
        filled = with_rows(marks, rows, None)[[below[ids[at]] if bare[at] else at for at in kept]]
        return filled.with_columns(marks[MARK].gather(kept))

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
            return self._ids(cells)
        if cells.is_empty():
            return pl.Series(dtype=pl.UInt64)
        rows = detector._rows(self.data.X if marks is None else self._rows(marks))
        return pl.DataFrame(rows.dense(), orient="row").hash_rows()

    def _ids(self, cells: pl.DataFrame) -> pl.Series:
        return cells[str(self.id_column)].rename("").cast(pl.String).str.strip_chars()

    def _rows(self, marks: pl.DataFrame) -> Hinted:
        """Turn the marks' text back into the values that the detector gets from the file."""
        columns = {}
        for name, dtype in self.data.X.table.schema.items():
            text = columns[name] = marks[name].rename("")
            if dtype == pl.Binary:
                columns[name] = text.str.decode("hex", strict=False)
            elif dtype.is_float():  # in its own precision, and whatever the text's decimal mark
                numbers = text.cast(dtype, strict=False)
                columns[name] = numbers if numbers.count() == text.count() else text
            elif self._respelled.get(name):
                columns[name] = text.replace(self._respelled[name])
        # A spreadsheet may have saved the marks with another decimal mark than the file has.
        decimal = decimal_shown(map(read_column, columns.values()))
        return Hinted(pl.DataFrame(columns), replace(self.data.X.hints, usual_decimal=decimal))

    @cached_property
    def _respelled(self) -> dict[str, dict[str, str]]:
        """By column, the marks' texts that stand for others, as 1.125 among decimal commas does."""
        found = {}
        for name, values in by_name(self.data.X.table).items():
            if values.dtype in (pl.String, pl.Categorical, pl.Enum):
                text = without_apostrophes(as_text(self.data.table.cells[name].to_frame()))
                pairs = pl.DataFrame({"text": text[name], "value": values.cast(pl.String)})
                found[name] = dict(pairs.filter(pl.col("text") != pl.col("value")).unique().rows())
        return found
