"""What is usual in a date column. Being later than the training rows is not strange."""

import datetime
import re
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from isogrove._types import Floats, Indices
from isogrove.cells import Times
from isogrove.errors import InputError

HOUR = 3600
DAY = 24 * HOUR
YEAR = 365 * DAY
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_LIFETIME = 10 * YEAR  # how long a model may stay in use
_FIXED_ZONE = re.compile(r"Z|(?:UTC|GMT)?(?:([+-]\d\d):?(\d\d)?)?")
_LAST_DAY = 2_900_000  # Python's calendar ends in the year 9999
_FIRST_DAY = -700_000


def wall_clock(times: Times, zone: str) -> Floats:
    """Whole seconds since 1970 on the clocks of ``zone``, or on the column's own if that is ""."""
    seconds = np.floor(times.seconds)
    if times.zone:
        return seconds + _offsets(seconds, zone or times.zone)
    if times.offset is None:
        return seconds
    offset = _offsets(seconds, zone) if zone else times.offset
    return seconds + np.where(np.isnan(times.offset), 0, offset)


def modulo(values: Floats, period: float) -> Floats:
    """``values % period`` for whole numbers, at a tenth of the cost."""
    return values - np.floor(values / period) * period


def weekday(seconds: Floats) -> Indices:
    """0 for Monday to 6 for Sunday, and 7 where the date is missing."""
    days = modulo(np.floor(seconds / DAY) + 3, 7)
    return np.fmin(days, 7).astype(np.intp)


def plausible_span(seconds: Floats) -> tuple[float, float]:
    """The dates that are believable, given those of training, some of which may be wild.

    It grows from the median, until a gap longer than both a year and the bulk of the dates.
    """
    days = np.sort(np.floor(seconds / DAY)) * DAY
    tail = -(-len(days) // 10) if len(days) > 2 else 0
    margin = max(float(days[-1 - tail] - days[tail]), YEAR)
    breaks = np.flatnonzero(np.diff(days) > margin) + 1
    bulk = np.split(days, breaks)[np.searchsorted(breaks, len(days) // 2, side="right")]
    return float(bulk[0] - margin), float(bulk[-1] + max(margin, _LIFETIME))


def quietest_time(seconds: Floats) -> float:
    """The middle of the quietest hours: a day that starts there has odd hours at its ends."""
    counts = np.bincount((modulo(seconds, DAY) / HOUR).astype(np.intp), minlength=24)
    apart = np.abs((np.arange(24)[:, None] - np.arange(24) + 12) % 24 - 12)
    return (int(np.argmin((counts << (24 - 2 * apart)).sum(axis=1))) + 0.5) * HOUR


def has_quiet_weekdays(seconds: Floats) -> bool:
    """Whether some weekday is much rarer than the others, over enough days to tell."""
    days = np.floor(seconds / DAY)
    days -= days.min()
    if days.max() < 11:  # two working weeks
        return False
    seen = np.count_nonzero(np.bincount(days.astype(np.intp)))
    counts = np.bincount(weekday(seconds), minlength=7)
    enough = len(seconds) >= 40 and seen >= min(40, days.max() / 2)
    return bool(enough and counts.min() < counts.mean() / 4)


def _offsets(utc: Floats, name: str) -> Floats:
    """Seconds ahead of UTC. The zone is asked once a day, and for each row on days of change."""
    zone = time_zone(name)

    def ask(moments: Floats) -> Floats:
        local = (datetime.datetime.fromtimestamp(t, zone) for t in moments.tolist())
        return np.array([(t.utcoffset() or datetime.timedelta()).total_seconds() for t in local])

    utc = np.clip(np.nan_to_num(utc), _FIRST_DAY * DAY, _LAST_DAY * DAY)
    day = np.floor(utc / DAY).astype(np.intp)
    first = day.min()
    day -= first
    seen = np.flatnonzero(np.bincount(day)) if len(day) > 1 else day
    early, late = np.zeros((2, seen[-1] + 1))
    early[seen], late[seen] = ask((seen + first) * float(DAY)), ask((seen + first + 1.0) * DAY)
    offsets: Floats = early[day]
    changing = np.flatnonzero((early != late)[day])
    offsets[changing] = ask(utc[changing])
    return offsets


def time_zone(name: str) -> datetime.tzinfo | None:
    """Return the zone that has this name, or this fixed offset."""
    if fixed := _FIXED_ZONE.fullmatch(name):
        return datetime.datetime.strptime((fixed[1] or "+00") + (fixed[2] or "00"), "%z").tzinfo
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError) as error:
        raise InputError(
            f"unknown time zone {name!r}; convert the column to a named zone such as 'UTC'"
        ) from error
