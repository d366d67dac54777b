"""One number that a detector sees, and how a column becomes it."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove import cells
from isogrove._wording import listed
from isogrove.cells import Column, Format, Hints, Numbers, Texts, Times, Unusable
from isogrove.cells.formats import NO_HINTS
from isogrove.cells.reading import misfit
from isogrove.errors import InputError, Option
from isogrove.storage import Flag, List, Map, Part, Real, Saved, Text, Whole
from isogrove.table import counters, dates
from isogrove.table.categories import MAX_FOLDED, fold
from isogrove.table.warnings import BadCellsWarning, quote, warn

_BY_KIND = Format()  # the default format, which stands for the plainest one of a kind


class BadCells:
    """What to do with cells that cannot be read, and a count of those that were let through."""

    def __init__(self, policy: str) -> None:
        if policy not in ("raise", "missing"):
            raise InputError(Option("bad_cells"), f" must be 'raise' or 'missing'; got {policy!r}")
        self.allowed = policy == "missing"
        self.counts: dict[str, int] = {}
        self.examples: list[str] = []

    def add(self, name: str, texts: Texts, rows: NDArray[Any]) -> None:
        """Count these rows of a column."""
        self.counts[name] = len(rows)
        example = f"{quote(texts.cell(rows[0]))} in row {rows[0]}"
        self.examples.append(f"{len(rows):,} in {name!r} (such as {example})")

    def report(self) -> None:
        """Warn once of all that were counted."""
        if self.counts:
            message = "cells that cannot be read count as missing: " + listed(self.examples, 8, str)
            warn(BadCellsWarning(message, self.counts))


@dataclass
class Feature(Saved):
    """One column of ``Rows``. The C interface shows these to programs that have no Python.

    With ``t`` a date in whole seconds since 1970 on the clocks of ``zone``, the kinds are:

    ``"number"``
        The cell itself: 0 or 1 for a boolean, seconds for a duration.
    ``"category"``
        ``categories.get(text, unseen)``. A missing cell is the text "", so this is never NaN.
    ``"date"``
        The days by which ``t`` lies outside the span: ``(t - clip(t, start, end)) / 86400``.
        With the style "counter", ``t`` is the cell itself: a number that only counts up.
    ``"hour"``
        The hours since the time of day ``start``: ``((t - start) mod 86400) / 3600``.
    ``"weekday"``
        As a category, whose text is the day's English name, "Monday" to "Sunday".

    A missing cell is NaN for the kinds "number", "date" and "hour".
    """

    name: str
    source: int  # the input column that it comes from
    kind: str = "number"
    categories: dict[str, float] = field(default_factory=dict)  # commonest first, then respellings
    unseen: float = 0.0  # the value of any other category
    counts: list[int] = field(default_factory=list)  # training rows in each category, if known
    start: float = 0.0
    end: float = 0.0
    zone: str = ""
    style: str = ""  # for display: "boolean", "duration", "counter", or "clock" (no date)
    format: Format = _BY_KIND  # how its text is spelled
    calendar: str = ""  # for dates that are written as numbers: one of counters.CALENDARS
    lenient: bool = False  # training had unreadable cells, so those count as missing

    saved_state: ClassVar = {
        "name": Text(),
        "source": Whole(below="columns"),
        "kind": Text("number", "category", "date", "hour", "weekday"),
        "categories": Map(Text(), Real()),
        "unseen": Real(),
        "counts": List(Whole(1)),
        "start": Real(),
        "end": Real(),
        "zone": Text(),
        "style": Text("", "boolean", "duration", "counter", "clock"),
        "format": Part(Format),
        "calendar": Text("", *counters.CALENDARS),
        "lenient": Flag(),
    }

    def __post_init__(self) -> None:
        if self.format is _BY_KIND and self.kind != "number" and self.style != "counter":
            self.format = Format("verbatim" if self.kind == "category" else "time")

    def read(
        self, column: Column, hints: Hints, bad: BadCells, learning: bool = False
    ) -> Numbers | Texts | Times:
        """Read a column's cells as the numbers, texts or times that this feature takes."""
        if isinstance(column, Unusable):
            raise self.unusable(column)
        if self.kind == "category" and not isinstance(column, Texts):
            column = self._as_texts(column, learning)
        reading = self._reading(column, hints, need_dates=self.kind == "date" and not learning)
        if len(reading.bad):
            assert isinstance(column, Texts)
            if self.format.kind == "time" and not bad.allowed:
                self._refuse_numbered_dates(column, reading.bad[:100])
            if learning and not hints.kind and not bad.allowed:
                # Training reads stray words as missing, but not values in another unit or spelling.
                strays = column.take(reading.bad).labels
                self.lenient = not any(misfit(cell, reading.format) for cell in strays)
            if not (bad.allowed or self.lenient):
                advice = "; correct it, or read such cells as missing with "
                raise reading.error(self.name, advice, Option("bad_cells", "missing"))
            bad.add(self.name, column, reading.bad)
        read = reading.column
        assert not isinstance(read, Unusable)
        if self.calendar and isinstance(read, Numbers):
            return Times(counters.to_seconds(read.values, self.calendar))
        return read

    def conform(self, column: Column, hints: Hints, bad: BadCells) -> NDArray[Any] | Texts:
        """Return the column's numbers, wall-clock seconds or texts, whichever this kind takes."""
        numeric = self.kind == "number" or self.style == "counter"
        if numeric and isinstance(column, Numbers) and not (self.format.missing or hints.missing):
            return column.values
        read = self.read(column, hints, bad)
        if isinstance(read, Texts):
            return read
        if isinstance(read, Numbers):
            if numeric or np.isnan(read.values).all():
                return read.values
        elif not numeric or np.isnan(read.seconds).all():
            return dates.wall_clock(read, self.zone)
        raise self._changed(read)

    def encode(self, values: NDArray[Any] | Texts) -> NDArray[Any]:
        """Turn what ``conform`` returned into this feature."""
        if isinstance(values, Texts):
            return np.take(self.category_values(values.labels), values.codes)
        if self.kind == "number":
            return values
        if self.kind == "weekday":
            return np.take(self.category_values([*dates.WEEKDAYS, ""]), dates.weekday(values))
        values = values.astype(np.float64, copy=False)
        if self.kind == "hour":
            return dates.modulo(values - self.start, dates.DAY) / dates.HOUR
        outside: NDArray[Any] = (values - np.clip(values, self.start, self.end)) / dates.DAY
        return outside

    def category_values(self, labels: list[str]) -> NDArray[np.float32]:
        """Return the value of each text, whose letter case may differ from the training rows'."""
        found = map(self.categories.get, labels, repeat(np.nan))
        values = np.fromiter(found, np.float32, len(labels))
        if len(new := np.flatnonzero(np.isnan(values))):
            values[new] = self.unseen
            if self.format.kind == "text" and len(self.counts) <= MAX_FOLDED:
                folded = {fold(text): value for text, value in self.categories.items()}
                values[new] = [folded.get(fold(labels[at]), self.unseen) for at in new.tolist()]
        return values

    def _check_loaded(self) -> None:
        if len(self.counts) not in (0, len(set(self.categories.values()))):
            raise ValueError(f"the counts of the feature {self.name!r} do not match its categories")
        if (self.kind == "category") != (self.format.kind in ("text", "verbatim")):
            raise ValueError(f"the format of the feature {self.name!r} does not match its kind")

    def unusable(self, column: Unusable) -> TypeError:
        """The error for cells that are not single values."""
        return TypeError(
            f"column {self.name!r} of X holds {column.what}, but each cell of the argument must "
            "be a string, a real number, a boolean, a date or missing"
        )

    def _reading(self, column: Column, hints: Hints, need_dates: bool) -> cells.Reading:
        """Read in the saved format, as far as the user's hints do not overrule it."""
        form = self.format if hints == NO_HINTS else self.format.with_hints(hints)
        reading = cells.read(column, form, need_dates)
        if len(reading.bad) and not (form.decimal or form.dates):
            # Training did not show the decimal mark or the order of day and month; these cells may.
            with suppress(InputError):
                shown = cells.infer(column, hints)
                form = replace(form, decimal=shown.decimal, dates=shown.dates)
                return cells.read(column, form, need_dates)
        return reading

    def _refuse_numbered_dates(self, texts: Texts, rows: NDArray[Any]) -> None:
        """A date that a spreadsheet wrote as 45382 is a value, which a gap would lose."""
        some = texts.take(rows)
        for row, number in zip(rows.tolist(), cells.read(some, Format()).values, strict=True):
            if counters.calendar_of(number):
                problem = f"{texts.cell(row)!r} is a number, but this is a column of dates; "
                advice = "write it as a date, such as 2024-03-31"
                raise InputError(problem, advice, column=self.name, row=row)

    def _as_texts(self, column: Numbers | Times, learning: bool) -> Texts:
        if isinstance(column, Times):
            distinct, codes = np.unique(dates.wall_clock(column, ""), return_inverse=True)
            if not learning and self.format.kind == "text" and not np.isnan(distinct).all():
                raise self._changed(column)
            stamps = np.datetime_as_string(distinct.astype("m8[s]") + np.datetime64(0, "s"))
            spelled = (s.replace("T00:00:00", "").replace("NaT", "") for s in stamps.tolist())
            return Texts(codes, [stamp.replace("T", " ") for stamp in spelled])
        distinct, codes = np.unique(column.values, return_inverse=True)
        # A reader turns the category "007" into 7 when a file happens to hold only such codes.
        texts = [*reversed(self.categories), ""]
        labels = Texts(np.arange(len(texts)), texts)
        numbers = cells.read(labels, Format(column.style or "number", ".")).values
        known = dict(zip(numbers.tolist(), texts, strict=True))
        if column.style == "boolean":
            known = {0.0: "False", 1.0: "True"} | known
        return Texts(codes, [known.get(v, cells.spell(v)) for v in distinct.tolist()])

    def _changed(self, column: Column) -> InputError:
        now = "dates" if isinstance(column, Times) else "numbers"
        then = "text" if self.kind == "category" else {"dates": "numbers"}.get(now, "dates")
        return InputError(
            f"it holds {now}, but held {then} in training; convert it to {then}", column=self.name
        )
