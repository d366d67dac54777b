"""A user's values and time stamps as plain numbers. ``isogrove.cells`` reads any text."""

import datetime
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from isogrove import cells
from isogrove._types import Floats
from isogrove._wording import counted
from isogrove.cells import Column, Format, Hints, Numbers, Times
from isogrove.errors import InputError, Option
from isogrove.table import BadCellsWarning, read_column
from isogrove.table.warnings import warn

NUMBERS, TIMES = Hints("number"), Hints("time")
_ADVICE = "; correct it, or count it as missing with ", Option("bad_cells", "missing")


class Stamps(NamedTuple):
    """Time stamps: microseconds if ``dated``, and otherwise in the user's own unit."""

    values: Floats
    dated: bool


@dataclass(slots=True)
class Reader:
    """Reads one column of a series.

    ``hints.kind`` is "number" or "time". ``learned`` is the format that training had, if known.
    ``bad_cells`` is None where no option would let a bad cell pass.
    """

    name: str
    hints: Hints
    learned: Format | None = None
    bad_cells: str | None = None

    def read(self, data: Any) -> tuple[Numbers | Times, Format]:
        """Return the column, with NaN in its gaps, and the format that it was read in."""
        reading = self._reading(self._open(data))
        if count := len(reading.bad):
            self._pass_over(count, reading.error(self.name, *(_ADVICE if self.bad_cells else ())))
        assert isinstance(reading.column, Numbers | Times)
        return reading.column, reading.format

    def numbers(self, data: Any) -> tuple[Floats, Format]:
        """Read values, which may be missing or infinite."""
        column, form = self.read(data)
        if isinstance(column, Times):
            problem = "expected numbers, but got dates; name those with "
            raise InputError(problem, Option("times"), column=self.name)
        return column.values.astype(np.float64, copy=False), form

    def values(self, data: Any) -> tuple[Floats, Format]:
        """Read values, which may be missing but not infinite."""
        values, form = self.numbers(data)
        if count := np.count_nonzero(infinite := np.isinf(values)):
            row = int(infinite.argmax())
            error = InputError(f"{values[row]} is not finite", *_ADVICE, column=self.name, row=row)
            self._pass_over(int(count), error)
            values = np.where(infinite, np.nan, values)
        return values, form

    def stamps(self, data: Any) -> tuple[Stamps, Format]:
        """Read time stamps, with NaN for a missing one."""
        column, form = self.read(data)
        return as_stamps(column, self.name), form

    def _pass_over(self, count: int, error: InputError) -> None:
        if self.bad_cells != "missing":
            raise error
        text = f"read {counted(count, 'bad cell')} of {self.name!r} as missing"
        warn(BadCellsWarning(text, {self.name: count}))

    def _open(self, data: Any) -> Column:
        if isinstance(data, Column):
            return self._usable(data)
        if len(getattr(data, "shape", ())) != 1:  # a list, a single value or a table
            array = np.asanyarray(data)
            if array.ndim > 1 and array.shape[1:] != (1,):
                raise InputError(f"{self.name} must be one column; got shape {array.shape}")
            # In a list that mixes numbers and text, NumPy would turn the numbers into text.
            data = (np.asarray(data, dtype=object) if array.dtype.kind == "U" else array).ravel()
        return self._usable(read_column(data) if len(data) else Numbers(np.empty(0)))

    def _usable(self, column: Column) -> Column:
        if isinstance(column, cells.Unusable):
            raise InputError(
                f"expected {self.hints.kind}s, but got {column.what}", column=self.name
            )
        return column

    def _reading(self, column: Column) -> cells.Reading:
        if (form := self.learned) is not None:
            reading = cells.read(column, form)
            # Training with typed values or plain text fixed no format, so one may be inferred now.
            if not len(reading.bad) or form.decimal or form.dates or form.unit:
                return reading
        return cells.read(column, cells.infer(column, self.hints, self.name))


def as_stamps(column: Numbers | Times, name: str) -> Stamps:
    """Take a column that has been read for time stamps."""
    if isinstance(column, Times):
        if not column.dated:
            raise InputError(
                "times of day have no order past midnight; add their dates, or give no times",
                column=name,
            )
        return Stamps(column.microseconds(), True)
    if column.style == "duration":
        return Stamps(np.rint(column.values * 1e6), True)
    return Stamps(column.values.astype(np.float64), False)


def index_of_times(y: Any) -> Any:
    """Return a pandas object's index if it holds times. Numbers there are mostly row labels."""
    index = getattr(y, "index", None)
    kind = getattr(getattr(index, "dtype", None), "kind", None)
    if index is None or kind is None or not len(index):
        return None
    if kind in "Mm" or hasattr(index, "to_timestamp") or isinstance(index[0], datetime.timedelta):
        return index
    if kind not in "OU" or not cells.looks_like_time(first := cells.spell(index[0])):
        return None
    # A bare time of day, which reads alike in either order of day and month, is only a label.
    moment = cells.read(cells.from_cells([first]), Format("time", dates="dmy")).column
    return index if isinstance(moment, Times) and moment.dated else None
