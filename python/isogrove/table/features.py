"""One number that a detector sees, and how a column becomes it."""

import math
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove.storage import Stored
from isogrove.table import dates
from isogrove.table.columns import Column, Numbers, Texts, Times, Unusable, spell
from isogrove.table.parsing import parse_numbers, parse_times, to_number
from isogrove.table.warnings import quote


@dataclass
class Feature(Stored):
    """One column of ``Rows``. The C interface shows these to programs that have no Python.

    With ``t`` a date in whole seconds since 1970 on the clocks of ``zone``, the kinds are:

    ``"number"``
        The cell itself: 0 or 1 for a boolean, seconds for a duration.
    ``"category"``
        ``categories.get(text, unseen)``. A missing cell is the text "", so this is never NaN.
    ``"date"``
        The days by which ``t`` lies outside the span: ``(t - clip(t, start, end)) / 86400``.
    ``"hour"``
        The hours since the time of day ``start``: ``((t - start) mod 86400) / 3600``.
    ``"weekday"``
        As a category, whose text is the day's English name, "Monday" to "Sunday".

    A missing cell is NaN for the kinds "number", "date" and "hour".
    """

    name: str
    source: int  # the input column that it comes from
    kind: str = "number"
    categories: dict[str, float] = field(default_factory=dict)  # each has a value of its own
    unseen: float = 0.0  # the value of any other category
    counts: list[int] = field(default_factory=list)  # training rows in each category, if known
    start: float = 0.0
    end: float = 0.0
    zone: str = ""
    style: str = ""  # for display: "boolean", "duration", or "clock" for an hour with no date
    unit: str = ""  # what stands beside a number that comes as text, such as "$" or "kg"
    lenient: bool = False  # training had unreadable cells, so those count as missing

    def conform(self, column: Column) -> NDArray[Any] | Texts:
        """Return the column's numbers, wall-clock seconds or texts, whichever this kind takes."""
        if isinstance(column, Unusable):
            raise self.unusable(column)
        if self.kind == "category":
            return self._as_texts(column)
        if isinstance(column, Texts):
            column = self._parse(column)
        if isinstance(column, Numbers):
            if self.kind == "number" or np.isnan(column.values).all():
                return column.values
        elif self.kind != "number" or np.isnan(column.seconds).all():
            return dates.wall_clock(column, self.zone)
        raise self._changed(column)

    def encode(self, cells: NDArray[Any] | Texts) -> NDArray[Any]:
        """Turn what ``conform`` returned into this feature."""
        if isinstance(cells, Texts):
            return self._look_up(cells.labels, cells.codes)
        if self.kind == "number":
            return cells
        if self.kind == "weekday":
            return self._look_up([*dates.WEEKDAYS, ""], dates.weekday(cells))
        if self.kind == "hour":
            return dates.modulo(cells - self.start, dates.DAY) / dates.HOUR
        outside: NDArray[Any] = (cells - np.clip(cells, self.start, self.end)) / dates.DAY
        return outside

    def check(self) -> None:
        """Raise unless the attributes, which came from a model file, can be used."""
        texts = [self.name, self.zone, self.style, self.unit, *self.categories]
        numbers = [self.unseen, self.start, self.end, *self.categories.values(), *self.counts]
        if not (
            self.kind in ("number", "category", "date", "hour", "weekday")
            and set(map(type, texts)) == {str}
            and all(map(math.isfinite, numbers))
            and len(self.counts) in (0, len(self.categories))
            and min(self.counts, default=1) > 0
        ):
            raise ValueError(f"the feature of column {self.source} is not valid")

    def unusable(self, column: Unusable) -> TypeError:
        """The error for cells that are not single values."""
        return TypeError(
            f"column {self.name!r} of X holds {column.what}, but each cell of the argument must "
            "be a string, a real number, a boolean, a date or missing"
        )

    def _look_up(self, labels: list[str], codes: NDArray[Any]) -> NDArray[np.float32]:
        values = map(self.categories.get, labels, repeat(self.unseen))
        return np.take(np.fromiter(values, np.float32, len(labels)), codes)

    def _as_texts(self, column: Numbers | Texts | Times) -> Texts:
        if isinstance(column, Texts):
            return column
        values = column.values if isinstance(column, Numbers) else column.seconds
        distinct, codes = np.unique(values, return_inverse=True)
        if isinstance(column, Times) and not np.isnan(distinct).all():
            raise self._changed(column)
        # A reader turns the category "007" into 7 when a file happens to hold only such codes.
        known = {to_number(text): text for text in reversed(self.categories)}
        cells = distinct.tolist()
        return Texts(codes, ["" if math.isnan(v) else known.get(v, spell(v)) for v in cells])

    def _parse(self, texts: Texts) -> Numbers | Times:
        parsed = parse_numbers(texts, self.unit) if self.kind == "number" else parse_times(texts)
        if not self.lenient and len(rows := np.flatnonzero(parsed.stray[texts.codes])):
            wanted = "a number" if self.kind == "number" else "a date such as 2024-01-31 09:30"
            raise ValueError(
                f"row {rows[0]} of column {self.name!r} holds "
                f"{quote(texts.labels[texts.codes[rows[0]]])}, which is not {wanted}; correct it "
                "or leave it empty"
            )
        return parsed.column

    def _changed(self, column: Column) -> ValueError:
        now = "dates" if isinstance(column, Times) else "numbers"
        then = {"number": "numbers", "category": "text"}.get(self.kind, "dates")
        return ValueError(
            f"column {self.name!r} holds {now}, but held {then} in training; convert it to {then}"
        )
