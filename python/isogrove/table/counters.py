"""Numbers that only count up: time stamps, order numbers, running totals.

Later rows lie beyond every training value, so such a column cannot be used by its size. It gets
a span of believable values instead, as a date does, and only a value outside the span is strange.
"""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats
from isogrove.table import dates
from isogrove.table.identifiers import FEW, MANY, words_of

_REACH = 1000  # a counter may grow by this many times its range in training
_STRAYS = 0.05  # the share of rows that may be wild, or out of order
_TAIL_WIDTH = 2.5  # a last tenth of the rows this much wider than the usual tenth is a tail
_NAMES = {
    "time": re.compile(
        r"\b(time|timestamp|ts|date|datetime|epoch|unix\w*|created|updated"
        r"|year|yr|month|day)\b| at$"
    ),
    "serial": re.compile(r"\b(no|nr|num|number|key|code)$"),
    "total": re.compile(r"\b(cum|cumulative|cumsum|running|total|elapsed|ytd)\b"),
}

Span = tuple[float, float]


@dataclass(frozen=True)
class _Calendar:
    """A way to write a date as a number: its values in 1990 and 2040, and how much a year adds."""

    first: float
    last: float
    year: float


_CALENDARS = {
    "year": _Calendar(1990, 2040, 1),
    "spreadsheet days": _Calendar(32_874, 51_136, 365),
    "yyyymm": _Calendar(199_001, 204_001, 100),
    "yyyymmdd": _Calendar(19_900_101, 20_400_101, 10_000),
    **{
        unit: _Calendar(6.3e8 * scale, 2.21e9 * scale, dates.YEAR * scale)
        for unit, scale in {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}.items()
    },
}
CALENDARS = tuple(_CALENDARS)


def may_count(names: list[str], sample: NDArray[Any]) -> Flags:
    """A quick test of which columns need ``counter_span``, from a (columns, rows) sample."""
    lag = max(sample.shape[1] // 4, 1)
    earlier, later = sample[:, :-lag], sample[:, lag:]
    against = np.minimum((later > earlier).sum(axis=1), (later < earlier).sum(axis=1))
    maybe: Flags = against <= 2 * _STRAYS * earlier.shape[1]
    whole = np.flatnonzero(~(sample[:, :FEW] > np.floor(sample[:, :FEW])).any(axis=1))
    ordered = np.sort(sample[whole])
    distinct = (ordered[:, 1:] != ordered[:, :-1]).all(axis=1)
    maybe[whole] |= distinct | (ordered[:, ordered.shape[1] // 2] > _CALENDARS["s"].first)
    return maybe | [_suggests(name) != "" for name in names]


def counter_span(name: str, sample: NDArray[Any], column: NDArray[Any]) -> Span | None:
    """Return a counter's believable values, or None for a measurement.

    ``sample`` holds rows from all parts of ``column``, in the table's order. A name can settle a
    doubt, as in a shuffled table, but the values must always look like a counter's.
    """
    sample = sample[np.isfinite(sample)].astype(np.float64)
    if len(sample) < FEW or np.abs(sample).max() > 1e300:
        return None
    hint, in_order = _suggests(name), _in_order(sample)
    values = np.sort(sample) if in_order is None else in_order
    trim = int(_STRAYS * len(values)) if in_order is None else 0
    low, high = float(values[trim]), float(values[-1 - trim])
    reach = _REACH * (high - low)

    calendar = _CALENDARS.get(calendar_of(low))
    if calendar and high <= calendar.last and _are_dates(values, calendar, in_order, hint):
        margin = max(high - low, calendar.year)
        # Unless the name says that they are dates, they may be order numbers, which grow faster.
        ahead = max(2 * margin, 10 * calendar.year, 0 if hint == "time" else reach)
        return low - margin, high + ahead
    if len(np.unique(values)) < FEW or _is_bell_shaped(values):
        return None
    if _ends_in_tail(values) or _ends_in_tail(-values[::-1]):
        return None
    if _are_serials(values, column, hint) if in_order is None else _counts(values, column, hint):
        return max(low - reach, 0.0) if low >= 0 else low - reach, high + reach
    return None


def calendar_of(value: float) -> str:
    """The calendar in which ``value`` is a date of our time, or ""."""
    return next((name for name, c in _CALENDARS.items() if c.first <= value <= c.last), "")


def to_seconds(values: NDArray[Any], calendar: str) -> Floats:
    """Turn dates that are written as numbers into seconds since 1970."""
    numbers, year = values.astype(np.float64), _CALENDARS[calendar].year
    if year >= dates.YEAR:
        return numbers / (year / dates.YEAR)
    if year == 365:
        return np.rint((numbers - 25_569) * dates.DAY)
    digits = numbers * (10_000 / year) + {1: 101, 100: 1}.get(int(year), 0)  # as yyyymmdd
    months = (digits // 10_000 - 1970) * 12 + digits // 100 % 100 - 1
    months = np.clip(np.nan_to_num(months), -1e6, 1e6).astype(np.int64).astype("M8[M]")
    seconds: Floats = (months.astype("M8[D]").astype(np.int64) + digits % 100 - 1) * dates.DAY
    return seconds


@lru_cache(maxsize=4096)
def _suggests(name: str) -> str:
    """The sort of counter that a column's name suggests, or ""."""
    return next((sort for sort, words in _NAMES.items() if words.search(words_of(name))), "")


def _are_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all())


def _are_dates(values: Floats, calendar: _Calendar, in_order: Floats | None, hint: str) -> bool:
    """Whether sorted values that lie within a calendar's years are dates."""
    ordered, whole = in_order is not None, _are_whole(values)
    if len(levels := np.unique(values)) < FEW:
        if len(levels) == 1:  # a constant 2024 is a year, but 2000 or 40,000 may be anything
            return whole and (hint == "time" or (calendar.year == 1 and levels[0] > 2000))
        return whole and (hint == "time" or (ordered and np.diff(levels).min() == 1))
    unix = whole and calendar.year >= dates.YEAR and len(values) >= 4 * MANY
    likely = hint == "time" or ordered or unix
    return likely and not _ends_in_tail(values) and not _is_bell_shaped(values)


def _counts(values: Floats, column: NDArray[Any], hint: str) -> bool:
    """Whether values in order, with no tails, count up and are not merely sorted."""
    steps = np.diff(np.unique(values))
    far_from_zero = values[0] > 3 * (values[-1] - values[0])
    if len(steps) < len(values) / 2:
        # Day and batch numbers repeat, and start at 0, at 1 or far from 0. Sorted ages do not.
        from_one = values[0] <= 1 and steps.min() == 1
        return _are_whole(values) and bool(hint or from_one or far_from_zero)
    if hint or np.allclose(steps, steps[0]) or (far_from_zero and _are_whole(values)):
        return True
    # A small sample of sorted measurements may lack a tail by chance, so ask for more evidence.
    return len(values) >= MANY and not _are_sorted_draws(column[:512].astype(np.float64))


def _are_serials(values: Floats, column: NDArray[Any], hint: str) -> bool:
    """Whether shuffled values with no tails are serial numbers."""
    if len(values) < MANY or not _are_whole(values):
        return False
    if hint == "serial":
        return len(np.unique(values)) > len(values) / 2
    # So many measurements in so narrow a range would have repeated ten times or more.
    crowded = len(column) ** 2 > 20 * (values[-1] - values[0])
    return crowded and len(np.unique(column, equal_nan=False)) == len(column)


def _in_order(sample: Floats) -> Floats | None:
    """If nearly all values stand where sorting would put them, either way up, return those."""
    for values in (sample, sample[::-1]):
        order = np.argsort(values, kind="stable")
        near = np.abs(order - np.arange(len(order))) <= _STRAYS * len(order)
        if near.mean() >= 1 - _STRAYS:
            kept: Floats = values[order[near]]
            return kept
    return None


def _are_sorted_draws(run: Floats) -> bool:
    """Whether consecutive rows are spaced like sorted uniform draws, whose gaps are exponential.

    Whole numbers that never repeat are spaced so too, but are more likely a sample of row numbers.
    """
    gaps = np.abs(np.diff(run[np.isfinite(run)]))
    if not len(gaps) or (_are_whole(gaps) and (gaps.all() or gaps.mean() <= 1)):
        return False
    return bool(abs(gaps.std() / gaps.mean() - 1) < 3 / math.sqrt(len(gaps)))


def _ends_in_tail(ordered: Floats) -> bool:
    """Whether the values thin out at the top, as a measurement's do. A counter's just stop."""
    edges = np.quantile(ordered, np.linspace(0, 1, 11))
    gaps = np.diff(ordered)
    # Values that go in coarse steps cannot be judged more finely than one step.
    usual = max(np.median(np.diff(edges)), gaps[gaps > 0].min())
    last = gaps[-max(len(gaps) // 10, 1) :]
    # A counter may pause or jump once, as over a weekend. In a tail all the gaps are wide.
    wide = np.median(last) > _TAIL_WIDTH * np.median(gaps)
    return bool(edges[-1] - edges[-2] - (0 if wide else last.max()) > _TAIL_WIDTH * usual)


def _is_bell_shaped(ordered: Floats) -> bool:
    """Whether both ends together are twice as thin as the middle, which few rows can show."""
    gaps = np.diff(ordered)
    fifth = max(len(gaps) // 5, 1)
    ends, middle = np.r_[gaps[:fifth], gaps[-fifth:]], gaps[fifth:-fifth]
    return bool(np.median(ends) > 2 * np.median(middle) and ends.mean() > 2 * middle.mean())
