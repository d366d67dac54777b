"""Working out how a column is written, from a sample of its cells where that is enough."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from isogrove import _core
from isogrove._types import Flags, Floats, Indices
from isogrove.cells.columns import Column, Numbers, Texts, Times, Unusable
from isogrove.cells.formats import NO_HINTS, Format, Hints
from isogrove.cells.reading import (
    compact_dates,
    is_multiplier,
    is_symbol,
    misfit,
    parse_labels,
    read,
)
from isogrove.errors import InputError

Name = str | int | None

_SAMPLE_ROWS = 1000
_FEW_LEVELS = 12  # so few distinct values work as categories
_MOST_UNITS = 4  # more words than this after the numbers, as in "12 High" and "7 Mill", are names
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_IP_ADDRESS = re.compile(r"(?:[012]?\d?\d\.){3}[012]?\d?\d")  # 192.168.100.200 is not 192 billion
_PADDED = re.compile(r"0\d\d+")


class _Sample:
    """The distinct cells that are not missing among some rows, and how often each comes."""

    def __init__(self, texts: Texts, missing: tuple[str, ...] = ()) -> None:
        def present(labels: list[str]) -> Flags:
            absent = (_core.is_missing(label) or label.strip() in missing for label in labels)
            return ~np.fromiter(absent, bool, len(labels))

        some = texts.take(_scattered(len(texts)))
        kept = present(some.labels)
        if len(texts) > _SAMPLE_ROWS and kept[some.codes].mean() < 0.05:  # a sparse column
            rows = np.flatnonzero(present(texts.labels)[texts.codes])
            some = texts.take(rows[_scattered(len(rows))])
            kept = present(some.labels)
        used = np.flatnonzero(kept).tolist()
        self.cells = [some.labels[code].strip() for code in used]
        self.counts = some.counts()[kept]
        self.texts = some

    def fits(self, *forms: Format) -> Flags:
        """For each cell, whether any of the formats reads it."""
        values = [parse_labels(self.cells, form)[0] for form in forms]
        fitting: Flags = ~np.isnan(np.fmax.reduce(values))
        return fitting

    def mostly(self, passed: Flags) -> bool:
        """Whether half of the rows pass, or most distinct cells, since a "<0.1" may be common."""
        many = np.count_nonzero(passed) > max(_FEW_LEVELS, 0.8 * len(passed))
        return bool(many or 2 * self.counts[passed].sum() >= self.counts.sum())


def infer(column: Column, hints: Hints = NO_HINTS, name: Name = None) -> Format:
    """Find a column's format. Raises ``InputError`` if its cells have two readings."""
    if not isinstance(column, Texts):
        return _typed_format(column, hints).with_hints(hints)
    if hints.kind == "category" or (column.declared and hints.kind is None):
        return Format("verbatim", missing=hints.missing)
    form = _guess(_Sample(column, hints.missing), hints.kind).with_hints(hints)
    if form.kind == "number" and not form.decimal:
        return _settle(column, form, hints.usual_decimal, name)
    return _settle(column, form, None, name) if form.kind == "time" and not form.dates else form


def decimal_shown(columns: Iterable[Column]) -> str | None:
    """The one decimal mark that these columns show beyond doubt, as 1,5 does and 1,500 does not."""
    shown = set()
    for column in columns:
        if isinstance(column, Texts) and not column.declared:
            sample = _Sample(column)
            if (form := _guess(sample, None)).kind == "number":
                shown.add(_compare(sample.texts, form)[0])
    marks = {form.decimal for form in shown if form}
    return marks.pop() if len(marks) == 1 else None


def as_numbers(column: Column, name: Name = None, hints: Hints = NO_HINTS) -> Floats:
    """Read a column as floats, with NaN for a gap. A bad cell raises ``InputError``."""
    found = _read_strictly(column, name, replace(hints, kind="number"))
    if not isinstance(found, Numbers):
        raise InputError("expected numbers, but got dates or times", column=name)
    return found.values.astype(np.float64, copy=False)


def as_times(column: Column, name: Name = None, hints: Hints = NO_HINTS) -> Times | Numbers:
    """Read a column as moments, durations or plain numbers. A bad cell raises ``InputError``."""
    return _read_strictly(column, name, replace(hints, kind="time"))


def _read_strictly(column: Column, name: Name, hints: Hints) -> Numbers | Times:
    if isinstance(column, Unusable):
        raise InputError(f"expected {hints.kind}s, but got {column.what}", column=name)
    reading = read(column, infer(column, hints, name))
    if len(reading.bad):
        raise reading.error(name)
    assert isinstance(reading.column, Numbers | Times)
    return reading.column


def _scattered(count: int) -> Indices:
    """Rows from all parts of a column, at no fixed step that a cycle in the data could share."""
    if count <= _SAMPLE_ROWS:
        return np.arange(count)
    return (np.arange(_SAMPLE_ROWS) * _GOLDEN_RATIO % 1 * count).astype(np.intp)


def _typed_format(column: Column, hints: Hints) -> Format:
    if hints.kind == "category":
        return Format("verbatim")
    if isinstance(column, Numbers):
        if hints.kind == "time" and compact_dates(column.values):
            return Format("time")
        return Format(column.style or "number")
    return Format("time" if isinstance(column, Times) else "text")


def _guess(sample: _Sample, kind: str | None) -> Format:
    """The kind and unit of a column. ``kind`` is the user's word, which rules out text."""
    if not sample.cells:
        return Format("time" if kind == "time" else "number")
    truths = np.array([cell.lower() in ("true", "false") for cell in sample.cells])
    if truths.any() and sample.fits(Format("boolean")).all():
        return Format("boolean")
    unit = _usual_unit(sample.cells, forced=kind == "number")
    # 950 beside 1.2k is a column of numbers, whose clash of units is reported when it is read.
    units = {"", unit, *_multipliers(sample.cells)}
    numbers = sample.fits(*(f for u in units for f in Format("number", unit=u).alternatives()))
    times = sample.fits(*Format("time").alternatives())
    durations = sample.fits(Format("duration"))
    if kind == "time" and times.all():  # even 20240331, which is otherwise a number
        return Format("time")
    if not sample.mostly(numbers):
        if sample.mostly(durations) and (kind == "number" or durations.sum() > times.sum()):
            return Format("duration")
        if kind == "time" or (kind is None and sample.mostly(times)):
            return Format("time")
    numeric = kind or unit or _are_quantities(sample, numbers)
    return Format("number", unit=unit) if numeric else Format("text")


def _usual_unit(cells: list[str], forced: bool) -> str:
    """The commonest unit, if at least half of the distinct cells have some unit."""
    units = Counter(filter(None, map(_core.unit_of, cells)))
    if 2 * units.total() < len(cells):
        return ""
    unit = min(units, key=lambda each: (-units[each], each))
    if forced or is_symbol(unit) or unit in _multipliers(cells):
        return unit
    # "36 months" and "60 months" work as categories, and "12A" and "14B" are codes.
    measured = any(" " in cell or "." in cell or "," in cell for cell in cells)
    return unit if measured and len(cells) > _FEW_LEVELS and len(units) <= _MOST_UNITS else ""


def _multipliers(cells: list[str]) -> set[str]:
    """The units such as "k" and "M". With no fraction and no "k", 12B and 4K may be codes."""
    units = set(filter(is_multiplier, set(map(_core.unit_of, cells))))
    amounts = "k" in units or any("." in cell or "," in cell for cell in cells)
    return units if amounts and len(cells) > _FEW_LEVELS else set()


def _are_quantities(sample: _Sample, numbers: Flags) -> bool:
    """Whether these are numbers with a few accidents, and not codes: 02134; 1, 2, 3+; 113, A5."""
    cells = sample.cells
    addresses = sum(bool(_IP_ADDRESS.fullmatch(cell)) for cell in cells)
    if not sample.mostly(numbers) or 2 * addresses > len(cells):
        return False
    widths = {len(cell) for cell in cells if cell.isdigit()}
    if len(widths) == 1 and any(map(_PADDED.fullmatch, cells)):
        return False
    if all(map(str.isdecimal, cells)) and any(float(cell) >= 2**63 for cell in cells):
        return False
    others = sample.counts[~numbers]
    share = others.sum() / sample.counts.sum()
    if share < 0.02 or (others.sum() <= 2 and share < 0.5):
        return True
    return bool(numbers.sum() > _FEW_LEVELS and (share <= 0.1 or len(others) <= 3))


def _settle(texts: Texts, form: Format, usual_decimal: str | None, name: Name) -> Format:
    """Choose the decimal mark or day order that reads more cells, or leave it open if no matter."""
    winner, differing = _compare(texts.take(_scattered(len(texts))), form)
    # Marks may come only in a few large numbers, whereas a sample shows how all dates are written.
    if not winner and len(texts) > _SAMPLE_ROWS and (len(differing) or form.kind == "number"):
        winner, differing = _compare(texts, form)
    if winner or usual_decimal or not len(differing):
        return winner or replace(form, decimal=usual_decimal or form.decimal)
    # The grammar reads 1.234 and 01.02.2024 in the first way by custom, and refuses other doubts.
    for row in np.intersect1d(read(texts, form).bad, differing)[:1].tolist():
        cell = texts.cell(row)
        raise InputError(f"{cell[:60]!r} ", *misfit(cell, form), column=name, row=row)
    return form.alternatives()[0]


def _compare(texts: Texts, form: Format) -> tuple[Format | None, Indices]:
    """The alternative that reads more rows, if any; and the rows that the two read differently."""
    a, b = (read(texts, each) for each in form.alternatives())
    winner = None if len(a.bad) == len(b.bad) else min(a, b, key=lambda one: len(one.bad)).format
    return winner, np.flatnonzero((a.values < b.values) | (a.values > b.values))
