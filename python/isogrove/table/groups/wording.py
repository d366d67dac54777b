"""The words for a value that is judged against its group, as in "usual for C0 45 to 55"."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats
from isogrove.cells import Texts, spell
from isogrove.table.features import Feature
from isogrove.table.groups.categories import GroupedCategory
from isogrove.table.groups.keys import Places
from isogrove.table.groups.numbers import GroupedNumber
from isogrove.table.reasons import Kind
from isogrove.table.rows import Rows
from isogrove.table.warnings import quote
from isogrove.table.wording import Range, Verdict, duration_unit, side


@dataclass(frozen=True)
class Cases:
    """Rows of known groups, one of whose columns is to be put into words."""

    feature: Feature
    cells: NDArray[Any] | Texts  # that column, conformed
    rows: Rows  # encoded without groups
    group: Places
    whose: list[str]  # the name of each one's group


def numbers(
    number: GroupedNumber, cases: Cases, usual: Range, predictors: str
) -> list[Verdict | None]:
    """Give the group's range or, where only the relation is broken, its range given the others."""
    values = cases.rows.column(number.feature).astype(np.float64)
    ends, given = number.alone.ranges(cases.rows, cases.group), np.zeros(len(values), bool)
    if number.related is not None:
        narrower = number.related.ranges(cases.rows, cases.group)
        given = _outside(values, narrower) & ~_outside(values, ends)
        ends = np.where(given, narrower, ends)
    size, unit = duration_unit(*usual[:2]) if cases.feature.style == "duration" else (1, "")
    ends = np.maximum(ends, 0) if usual[0] >= 0 else ends
    whole = size == 1 and usual[0] % 1 == usual[1] % 1 == 0

    def verdict(value: float, low: float, high: float, who: str, joint: bool) -> Verdict | None:
        if value != value:
            return None
        shown = f" = {value:,.12g}{unit}"
        span = f"{low:,.12g}" + f" to {high:,.12g}" * (low != high) + unit
        if low <= value <= high:
            return f"{shown}; within the usual {span} for {who}", Kind.COMBINATION
        context = f" with this {predictors}" if joint else ""
        return f"{shown}; usual for {who}{context} {span}", side(value, low, high)

    figures = _rounded(values / size, ends / size, whole).tolist()
    return list(map(verdict, *figures, cases.whose, given.tolist()))


def hours(number: GroupedNumber, cases: Cases) -> list[Verdict | None]:
    """Give the group's usual times of day, where the row lies outside them."""
    ends = number.alone.ranges(cases.rows, cases.group).clip(0, 24 - 1 / 60)
    odd = _outside(cases.rows.column(number.feature), ends)
    minutes = np.rint(np.nan_to_num(ends) * 60 + cases.feature.start / 60).astype(int) % 1440
    moments = np.nan_to_num(np.asarray(cases.cells)).astype(np.int64).astype("M8[s]")

    def verdict(stamp: str, first: int, last: int, who: str, named: bool) -> Verdict | None:
        shown = stamp[-5:] if cases.feature.style == "clock" else stamp.replace("T", " ")
        span = " to ".join(f"{minute // 60:02}:{minute % 60:02}" for minute in (first, last))
        return (f" = {shown}; usual time of day for {who} {span}", Kind.TIME) if named else None

    stamps = np.datetime_as_string(moments, unit="m").tolist()
    return list(map(verdict, stamps, *minutes.tolist(), cases.whose, odd.tolist()))


def categories(category: GroupedCategory, cases: Cases, sizes: Places) -> list[Verdict | None]:
    """Say how often the group has had the category."""
    values, cells = cases.rows.column(category.feature), cases.cells
    if isinstance(cells, Texts):
        shown = [cells.labels[code] and quote(cells.labels[code]) for code in cells.codes.tolist()]
    else:
        words = {0: "false", 1: "true"} if cases.feature.style == "boolean" else {}
        shown = [words.get(cell, spell(cell)) for cell in cells.tolist()]

    def verdict(cell: str, count: int, size: int, who: str, odd: bool) -> Verdict:
        head = f" = {cell}" if cell else " is missing"
        if not count:
            return f"{head}; never seen for {who} in {size:,} rows", Kind.UNSEEN
        if odd:
            return f"{head}; rare for {who}, {count:,} of {size:,} rows", Kind.RARE
        return f"{head}, as in {count:,} of {size:,} rows for {who}", Kind.COMBINATION

    counts = category.counts(values, cases.group).tolist()
    rare = (category.encode(values, cases.group, sizes) > np.log(2)).tolist()
    return list(map(verdict, shown, counts, sizes[cases.group].tolist(), cases.whose, rare))


def _outside(values: Floats, ends: Floats) -> Flags:
    outside: Flags = (values < ends[0]) | (values > ends[1])
    return outside


def _rounded(values: Floats, ends: Floats, whole: bool) -> Floats:
    """Return the values and the ends of their ranges, which are estimates, with few digits."""
    exact = np.vstack([values, ends])
    with np.errstate(all="ignore"):
        unit = 10 ** np.floor(np.log10(np.minimum(ends[1] - ends[0], 3 * np.abs(exact)) / 5))
        unit[0] /= 10
        rounded = np.rint(exact / np.minimum(unit, 1)) * np.minimum(unit, 1)
        rounded = np.where(np.isfinite(rounded), rounded, exact) + 0.0
        inner = np.array([np.ceil(ends[0]), np.floor(ends[1])]) + 0.0
        rounded[1:] = np.where(
            whole & (values % 1 == 0) & (inner[0] <= inner[1]), inner, rounded[1:]
        )
    # Rounding must not move a value to the other side of an end.
    return np.where(_outside(rounded[0], rounded[1:]) == _outside(values, ends), rounded, exact)
