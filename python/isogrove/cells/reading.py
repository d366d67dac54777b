"""Reading a column in a known format, and saying what is wrong with a cell that does not fit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.cells.columns import Column, Numbers, Texts, Times, spell
from isogrove.cells.formats import MISSING, Format
from isogrove.errors import InputError, Option

_NO_ROWS = np.empty(0, np.intp)
_NOUNS = {
    "number": "a number",
    "boolean": "true or false",
    "duration": "a duration",
    "time": "a date or time like the others",
}
# The field of a format that may be in doubt, the two readings, and the field in words.
_DOUBTS = {
    "number": ("decimal", "a number of thousands or a decimal", "decimal mark"),
    "time": ("dates", "a date with the day first or the month first", "order of day and month"),
}


@dataclass(slots=True)
class Reading:
    """A column that has been read. Its ``bad`` rows did not fit the format, and hold NaN."""

    column: Column
    bad: Indices
    source: Column
    format: Format

    @property
    def values(self) -> Floats:
        """The numbers or the seconds that were read."""
        assert isinstance(self.column, Numbers | Times)
        return self.column.values if isinstance(self.column, Numbers) else self.column.seconds

    def error(self, name: str | int | None, *advice: str | Option) -> InputError:
        """The error for the first bad row, with ``advice`` unless the cause has a cure of its own.

        Advice to read bad cells as missing would lose a value that is only in another unit or
        spelling, so such a cell is reported first. Nor is it given if it would empty the column.
        """
        assert isinstance(self.source, Texts)
        more = f" ({len(self.bad):,} cells cannot be read)" if len(self.bad) > 1 else ""
        for row in self.bad[:100].tolist():
            cell = self.source.cell(row)
            if cause := misfit(cell, self.format):
                return InputError(f"{cell[:60]!r} ", *cause, more, column=name, row=row)
        row = int(self.bad[0])
        problem = f"{self.source.cell(row)[:60]!r} is not {_NOUNS[self.format.kind]}{more}"
        if more and np.isnan(self.values).all():
            advice = ("; no cell of this column can, so check how it is written",)
        return InputError(
            problem, *(advice or ["; correct it or leave it empty"]), column=name, row=row
        )


def read(column: Column, form: Format, need_dates: bool = False) -> Reading:
    """Read text as ``form`` says. A typed column only loses its markers, such as -999.

    With ``need_dates`` a bare time of day is a bad cell, even where there is no date beside it.
    """
    result, bad = column, _NO_ROWS
    if isinstance(column, Texts):
        if form.kind in ("text", "verbatim"):
            result = _categories(column, form)
        else:
            result, bad = _parse(column, form, need_dates)
    if form.missing and isinstance(result, Numbers):
        result = _without_markers(result, form)
    elif form.kind == "time" and isinstance(column, Numbers):
        result = compact_dates(column.values) or column
    return Reading(result, bad, column, form)


def compact_dates(values: NDArray[Any]) -> Times | None:
    """Read numbers such as 20240331 as dates, if all of them are."""
    if not len(values) or not 1e7 <= np.fmin.reduce(values) <= np.fmax.reduce(values) < 3e7:
        return None
    distinct, codes = np.unique(values, return_inverse=True)
    times, bad = _parse(Texts(codes, list(map(spell, distinct.tolist()))), Format("time"))
    return times if isinstance(times, Times) and not len(bad) else None


def parse_labels(
    labels: list[str] | _core.ArrowStrings, form: Format
) -> tuple[Floats, Floats | None, NDArray[np.uint8] | None]:
    """Values, offsets if any, and statuses if any is ``BAD_CELL`` or ``TIME_OF_DAY``."""
    return _core.read_cells(labels, form.kind, form.decimal, form.unit, form.dates, form.missing)


def looks_like_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark, bare or with a symbol such as $ or %."""
    unit = _core.unit_of(cell)
    if cell.strip().lower() in ("true", "false") or not is_symbol(unit):
        return False
    return bool(_fitting(cell, Format("number", unit=unit)))


def looks_like_time(cell: str) -> bool:
    """Whether a cell is a date, in either order of day and month, or a time of day."""
    return bool(_fitting(cell, Format("time"))) and not cell.strip().isdigit()


def is_symbol(unit: str) -> bool:
    """Whether a unit is no word: "5%" and "5°C" are surely amounts, but "5 B" may be a code."""
    return not unit[:1].isalpha()


def is_multiplier(unit: str) -> bool:
    """Whether a unit is one like the "k" of 1.2k, which the grammar lets no cell omit."""
    return not _fits("1", Format("number", unit=unit))


def misfit(cell: str, form: Format) -> list[str | Option]:
    """Why a cell that is a number or a date cannot be read in this format; [] if it is neither."""
    if form.kind == "number" and (clash := _unit_clash(cell, form.unit)):
        return [f"{clash}; convert them to one unit"]
    if form.kind not in _DOUBTS:
        return []
    field, doubt, other = _DOUBTS[form.kind]
    options = [Option(field, getattr(each, field)) for each in _fitting(cell, form)]
    if len(options) == 2 and not _fits(cell, form):
        cause = f"may be {doubt}; convert the column to a {form.kind} type or, for a file, give "
        return [cause, options[0], " or ", options[1]]
    if len(options) == 1:
        cause = f"has another {other} than the column was read with; write all its cells alike"
        return [f"{cause} or, if a whole file is written so, give ", options[0]]
    return []


def _unit_clash(cell: str, usual: str) -> str:
    """Say how a number's unit differs from the ``usual`` one, or return ""."""
    unit = _core.unit_of(cell) or _core.unit_of(cell.replace(usual, ""))  # the "k" of $1.2k
    others = "the column's other values " + (f"are in {usual}" if usual else "have no unit")
    if not unit and is_multiplier(usual) and looks_like_number(cell):
        return f"has no unit, but {others}"
    if unit not in ("", usual) and (usual or is_symbol(unit) or is_multiplier(unit)):
        return f"is in {unit}, but {others}"
    return ""


def _fitting(cell: str, form: Format) -> list[Format]:
    return [each for each in form.alternatives() if _fits(cell, each)]


def _fits(cell: str, form: Format) -> bool:
    return not math.isnan(parse_labels([cell], form)[0][0])


def _parse(texts: Texts, form: Format, need_dates: bool = False) -> tuple[Numbers | Times, Indices]:
    values, offsets, status = parse_labels(texts.arrow or texts.labels, form)
    if texts.typed and form.kind == "number":
        typed = list(texts.typed)
        values[typed] = list(texts.typed.values())
        if status is not None:
            status[typed] = 0
    if texts.arrow is None:
        values = values[texts.codes]
        offsets = None if offsets is None else offsets[texts.codes]
        status = None if status is None else status[texts.codes]
    bad, dated = _NO_ROWS, True
    if status is not None:
        unread = status == _core.BAD_CELL
        if (clocks := status == _core.TIME_OF_DAY).any():  # dates and bare times do not mix
            dates = ~np.isnan(values) & ~clocks
            dated = need_dates or bool(np.count_nonzero(dates) >= np.count_nonzero(clocks))
            unread |= clocks if dated else dates
            values[unread] = np.nan
        bad = np.flatnonzero(unread)
    if form.kind == "time":
        return Times(values, offset=offsets, dated=dated), bad
    return Numbers(values, "" if form.kind == "number" else form.kind), bad


def _categories(texts: Texts, form: Format) -> Texts:
    labels, blank = texts.labels, {*form.missing}
    if form.kind == "text":
        labels, blank = list(map(str.strip, labels)), blank.union(MISSING)
    if not blank.isdisjoint(labels):
        labels = ["" if label in blank else label for label in labels]
    return Texts(texts.codes, labels, texts.declared)


def _without_markers(numbers: Numbers, form: Format) -> Numbers:
    markers = parse_labels(list(form.missing), Format("number", form.decimal))[0]
    if numbers.values.dtype == np.float32:  # whose -999.9 is not the double's
        markers = markers.astype(np.float32).astype(np.float64)
    marked = np.isin(numbers.values, markers)
    if not marked.any():
        return numbers
    return Numbers(np.where(marked, np.nan, numbers.values), numbers.style)
