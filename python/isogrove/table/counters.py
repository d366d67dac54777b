"""Numbers that only count up: time stamps, order numbers, running totals.

Later rows lie beyond every training value, so such a column cannot be used by its size. It gets
a span of believable values instead, as a date does, and only a value outside the span is strange.
"""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats
from isogrove.table import dates
from isogrove.table.identifiers import FEW, MANY, words_of

_REACH = 1000  # a counter may grow by this many times its range in training
_STRAYS = 0.05  # the share of rows that may be wild, or out of order
_TAIL_WIDTH = 2.5  # a last tenth of the rows this much wider than the usual tenth is a tail
_TIME_NAME = re.compile(
    r"\b(time|timestamp|ts|date|datetime|epoch|unix\w*|created|updated|year|yr|month|day)\b| at$"
)
_SERIAL_NAME = re.compile(r"\b(no|nr|num|number|key|code)$")
_TOTAL_NAME = re.compile(r"\b(total|cum\w*|running|elapsed|ytd)\b")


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
    ordered: Flags = against <= 2 * _STRAYS * earlier.shape[1]
    words = map(words_of, names)
    return ordered | [bool(_TIME_NAME.search(w) or _SERIAL_NAME.search(w)) for w in words]


def counter_span(
    name: str, sample: NDArray[Any], column: NDArray[Any]
) -> tuple[float, float] | None:
    """Return a counter's believable values, or None for a measurement.

    ``sample`` is in the table's order. The order shows that a column counts; a name only stands in
    for it, as in a shuffled table, and the values must still look the part.
    """
    sample = sample[np.isfinite(sample)].astype(np.float64)
    if len(sample) < FEW:
        return None
    in_order = _in_order(sample)
    values = np.sort(sample) if in_order is None else in_order
    trim = int(_STRAYS * len(values)) if in_order is None else 0
    low, high = float(values[trim]), float(values[-1 - trim])
    levels = np.unique(values)
    whole = bool((levels == np.floor(levels)).all())
    words = words_of(name)
    timed = bool(_TIME_NAME.search(words))

    calendar = _CALENDARS.get(calendar_of(low))
    if calendar and high <= calendar.last:
        if len(levels) < FEW:
            recent = calendar.year == 1 and low > 2000 and in_order is not None
            counts = whole and (timed or recent)
        else:  # one long pause, such as a weekend, is no tail
            counts = (timed or in_order is not None) and not _ends_in_tail(values, pause=True)
        if not counts:
            return None
        margin = max(high - low, calendar.year)
        if in_order is None or whole or timed:
            return low - margin, high + max(2 * margin, 10 * calendar.year)

    if len(levels) < FEW or _ends_in_tail(values) or _ends_in_tail(-values[::-1]):
        return None
    steps = np.diff(levels)
    serial = whole and bool(_SERIAL_NAME.search(words))
    repeats = len(levels) < len(values) / 2
    if in_order is None:
        counts = serial and not repeats and len(values) >= MANY
    elif repeats:  # days and batches start at 0 or 1, or long ago; sorted ages do neither
        counts = whole and (serial or timed or (low <= 1 and steps.min() == 1) or low > high - low)
    else:  # a few sorted measurements can show no tail by chance
        counts = len(values) >= MANY or serial or timed or bool(np.allclose(steps, steps[0]))
        if not (serial or timed or _TOTAL_NAME.search(words)) and low < high - low:
            counts = counts and not _are_sorted_draws(column[:512].astype(np.float64))
    reach = _REACH * (high - low)
    if not counts or not math.isfinite(high + reach):
        return None
    return max(low - reach, 0.0) if low >= 0 else low - reach, high + reach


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


def _in_order(sample: Floats) -> Floats | None:
    """If nearly all values stand where sorting would put them, either way up, return those."""
    for values in (sample, sample[::-1]):
        order = np.argsort(values, kind="stable")
        near = np.abs(order - np.arange(len(order))) <= _STRAYS * len(order)
        if near.mean() >= 1 - _STRAYS:
            return values[order[near]]
    return None


def _are_sorted_draws(run: Floats) -> bool:
    """Whether consecutive rows are spaced like sorted uniform draws, whose gaps are exponential.

    Whole numbers that never repeat are spaced so too, but are more likely a sample of row numbers.
    """
    gaps = np.abs(np.diff(run[np.isfinite(run)]))
    if not len(gaps) or ((gaps == np.floor(gaps)).all() and (gaps.all() or gaps.mean() <= 1)):
        return False
    return bool(abs(gaps.std() / gaps.mean() - 1) < 3 / math.sqrt(len(gaps)))


def _ends_in_tail(ordered: Floats, pause: bool = False) -> bool:
    """Whether the values thin out at the top, as a measurement's do. A counter's just stop."""
    edges = np.quantile(ordered, np.linspace(0, 1, 11))
    widths = np.diff(edges)
    gaps = np.diff(ordered[ordered >= edges[-2]], prepend=edges[-2])
    # Values that go in coarse steps cannot be judged more finely than one step.
    step = np.diff(np.unique(ordered)).min()
    last = widths[-1] - (gaps.max() if pause else 0)
    return bool(last > _TAIL_WIDTH * max(np.median(widths), step))
