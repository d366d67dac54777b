"""The words for one column's values. Each distinct clause is written once, however many rows."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats, Indices
from isogrove.cells import Texts
from isogrove.table import dates
from isogrove.table.features import Feature
from isogrove.table.identifiers import words_of
from isogrove.table.ranges import TAIL
from isogrove.table.reasons import Clauses, Kind
from isogrove.table.warnings import quote

Range = tuple[float, float, float]  # low, high, share missing
Verdict = tuple[str, Kind]  # the words after the name, and what they say of the value

_RARE = 2 * TAIL
_FAR = 2  # in widths of the usual range; for a bell curve, ten deviations from the mean
_YEARS = (1800, 2200)
_UNITS = ((dates.DAY, " days"), (dates.HOUR, " h"), (60, " min"), (1, " s"))


def describe(
    name: str,
    parts: list[tuple[Feature, Range | None]],
    cells: NDArray[Any] | Texts,
    rows: Indices,
    hole: tuple[float, float] | None = None,
) -> Clauses:
    """Describe ``cells[rows]`` of a column, given its features and their usual ranges."""
    feature, usual = parts[0]
    if isinstance(cells, Texts):
        used, codes = np.unique(cells.codes[rows], return_inverse=True)
        verdicts = _categories(feature, [cells.labels[at] for at in used.tolist()])
    elif feature.style == "counter":
        codes, verdicts = _counters(feature, usual, cells[rows].astype(np.float64))
    elif feature.kind == "number":
        codes, verdicts = _numbers(feature, usual, hole, cells[rows].astype(np.float64))
    else:
        minutes, codes = np.unique(np.floor(cells[rows] / 60) * 60.0, return_inverse=True)
        verdicts = _dates(parts, minutes)
    texts = [name + words for words, _ in verdicts]
    return Clauses(codes, texts, [kind for _, kind in verdicts])


def duration_unit(low: float, high: float) -> tuple[float, str]:
    """The seconds in the unit that suits a usual range, and its name."""
    return next((unit for unit in _UNITS if max(-low, high) >= 3 * unit[0]), _UNITS[-1])


def side(value: float, low: float, high: float) -> Kind:
    """Where a value lies that is outside a usual range."""
    reach = _FAR * (high - low) or math.inf  # a constant gives no scale to be far on
    if value > high:
        return Kind.FAR_ABOVE if value > high + reach else Kind.ABOVE
    return Kind.FAR_BELOW if value < low - reach else Kind.BELOW


def _percent(share: float) -> str:
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"


def _missing(share: float) -> Verdict:
    if share < _RARE:
        return " is missing; usually present", Kind.MISSING
    return f" is missing, as in {_percent(share)} of training rows", Kind.COMBINATION


def _categories(feature: Feature, texts: list[str]) -> list[Verdict]:
    if not feature.counts:  # C or C++ made the model
        known, unseen = ("", Kind.OTHER), ("; never seen in training", Kind.UNSEEN)
        remarks = (known if text in feature.categories else unseen for text in texts)
        return [(f" = {quote(t)}{r[0]}", r[1]) for t, r in zip(texts, remarks, strict=True)]
    counts = dict(zip(feature.categories.values(), feature.counts, strict=False))
    total = sum(feature.counts)
    rare = min(max(_RARE * total, 1), feature.counts[0] / 4)  # the largest count that is rare
    common = [quote(text) if text else "missing" for text in list(feature.categories)[:3]]
    common = common[: sum(count > rare for count in feature.counts[:3])]
    covered = sum(feature.counts[: len(common)]) >= total / 2
    usual = f" (usually {' or '.join(common)})" if covered else ""

    def verdict(text: str, value: float) -> Verdict:
        count = counts.get(value, 0)
        if not text:
            return _missing(count / total)
        if not count:
            return f" = {quote(text)}; never seen in training{usual}", Kind.UNSEEN
        share = f"{_percent(count / total)} of training rows"
        if count <= rare:
            return f" = {quote(text)}; rare, {share}{usual}", Kind.RARE
        return f" = {quote(text)}, as in {share}", Kind.COMBINATION

    return list(map(verdict, texts, feature.category_values(texts).tolist()))


def _counters(
    feature: Feature, usual: Range | None, values: Floats
) -> tuple[Indices, list[Verdict]]:
    def verdict(value: float) -> Verdict:
        if math.isnan(value):
            return _missing(usual[2] if usual else 0.0)
        if feature.start <= value <= feature.end:
            return f" = {value:.15g}; a usual value", Kind.COMBINATION
        if value < feature.start:
            return f" = {value:.15g}; far below the training values", Kind.FAR_BELOW
        return f" = {value:.15g}; far above the training values", Kind.FAR_ABOVE

    distinct, codes = np.unique(values, return_inverse=True)
    return codes, list(map(verdict, distinct.tolist()))


def _numbers(
    feature: Feature, usual: Range | None, hole: tuple[float, float] | None, values: Floats
) -> tuple[Indices, list[Verdict]]:
    start, end = hole or (math.nan, math.nan)
    low, high, missing = usual or (math.nan, math.nan, 0.0)
    style, unit = feature.style, ""
    if style == "duration":
        size, unit = duration_unit(low, high)
        values = values / size
        low, high, start, end = (figure / size for figure in (low, high, start, end))
    distinct, codes = np.unique(_rounded(values, low, high), return_inverse=True)
    low, high, start, end = _rounded(np.array([low, high, start, end]), low, high).tolist()
    margin = (end - start) / 10  # a cluster thins out beyond its outermost quantile

    years = _YEARS[0] <= low <= high <= _YEARS[1] and low % 1 == high % 1 == 0
    comma = "" if years or words_of(feature.name).split()[-1:] in (["year"], ["yr"]) else ","

    def show(value: float) -> str:
        if style == "boolean" and value in (0, 1):
            return "true" if value else "false"
        return f"{value:{comma}.15g}" if abs(value) < 1e15 else f"{value:.6g}"

    span = (show(low) if low == high else f"{show(low)} to {show(high)}") + unit
    outside = f"; usually {span}" if low == high else f"; usual {span}"
    inside = (
        "; a usual value" if style == "boolean" or low == high else f"; within the usual {span}"
    )
    if math.isnan(low) or missing > 1 - _RARE:
        low, outside = math.nan, "; usually missing" if usual else ""

    def verdict(value: float) -> Verdict:
        if math.isnan(value):
            return _missing(missing) if usual else (" is missing", Kind.MISSING)
        if start + margin < value < end - margin:
            between = f"few training values lie between {show(start)} and {show(end)}{unit}"
            return f" = {show(value)}{unit}; {between}", Kind.RARE
        if low <= value <= high:
            return f" = {show(value)}{unit}{inside}", Kind.COMBINATION
        if math.isnan(low):
            kind = Kind.PRESENT if usual else Kind.OTHER
        else:
            kind = side(value, low, high)
        return f" = {show(value)}{unit}{outside}", kind

    return codes, list(map(verdict, distinct.tolist()))


def _rounded(values: Floats, low: float, high: float) -> Floats:
    """Keep the digits that place a value in or beside a range: at least three, and the whole part.

    Beside a constant, keep seven.
    """
    with np.errstate(all="ignore"):
        size = np.floor(np.log10(np.abs(values)))
        digits = 6 - size
        if 0 < high - low < math.inf:
            extent = np.maximum(high - low, np.abs(values - values.clip(low, high)))
            digits = 2 - np.minimum(np.floor(np.log10(extent)), size)
        scale = 10.0 ** np.maximum(digits, 0)
        rounded = np.rint(values * scale) / scale
    return np.where(np.isfinite(rounded), rounded, values) + 0.0  # which turns -0 into 0


def _dates(parts: list[tuple[Feature, Range | None]], seconds: Floats) -> list[Verdict]:
    """Name the plainest thing that is odd: the date, or else the hour, or else the weekday."""
    remarks = ["; a usual time"]
    remark = np.zeros(len(seconds), np.intp)
    for feature, usual in reversed(parts):
        values = feature.encode(seconds)
        if feature.kind == "weekday" and feature.counts:
            counts = dict(zip(feature.categories, feature.counts, strict=True))
            cases = [
                (
                    dates.weekday(seconds) == day,
                    f"; a {name}, {'rare' if name in counts else 'never seen'} in training",
                )
                for day, name in enumerate(dates.WEEKDAYS)
                if counts.get(name, 0) <= feature.counts[0] / 4
            ]
        elif feature.kind == "hour" and usual:
            low, high = (math.floor(end * 60 + 1e-6) for end in usual[:2])
            minute = np.rint(values * 60)
            ends = (divmod(int(feature.start / 60 + end) % 1440, 60) for end in (low, high))
            span = " to ".join(dict.fromkeys(f"{h:02}:{m:02}" for h, m in ends))
            round_the_clock = high - low > 21.5 * 60
            odd = ((minute < low) | (minute > high)) & (not round_the_clock)
            cases = [(odd, f"; usual time of day {span}")]
        elif feature.kind != "date":
            cases = []
        else:
            cases = [
                (values < 0, "; long before the training dates"),
                (values > 0, "; long after the training dates"),
            ]
        for where, words in cases:
            remark[where] = len(remarks)
            remarks.append(words)

    feature, usual = parts[0]
    known = np.nan_to_num(seconds)
    timed = any(part.kind == "hour" for part, _ in parts) or dates.modulo(known, dates.DAY) != 0
    stamps = np.datetime_as_string(known.astype(np.int64).astype("M8[s]"), unit="m").tolist()
    timed_each = np.broadcast_to(timed, len(stamps)).tolist()
    shown = (
        stamp[-5:] if feature.style == "clock" else stamp.replace("T", " ") if full else stamp[:-6]
        for stamp, full in zip(stamps, timed_each, strict=True)
    )
    verdicts = [
        (f" = {s}{remarks[r]}", Kind.TIME if r else Kind.COMBINATION)
        for s, r in zip(shown, remark.tolist(), strict=True)
    ]
    if np.isnan(seconds[-1]):  # sorted, so it is last
        verdicts[-1] = _missing(usual[2] if usual else 0.0)
    return verdicts
