"""The columns of any data frame as numbers, seconds or codes."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from isogrove._types import Floats
from isogrove.tracks.assembly import Coded

# Squares of speeds and of accelerations must not overflow.
_LARGEST = 1e100


def numbers(column: nw.Series[Any]) -> Floats:
    """Return floats, with NaN for what is missing."""
    if column.dtype.is_numeric():
        native = column.to_numpy()
        if native.dtype.kind in "iu":
            return native.astype(np.float64)
        if native.dtype.kind != "f":  # decimals, or a nullable type with holes
            native = column.cast(nw.Float64).to_numpy()
        values = np.asarray(native, dtype=np.float64)
    else:
        values = _parsed(column, [float], "a number")
    if len(values) and not -_LARGEST < np.fmin.reduce(values) <= np.fmax.reduce(values) < _LARGEST:
        for row in np.flatnonzero(np.abs(values) >= _LARGEST)[:1]:
            raise ValueError(_bad_cell(column, int(row), "a usable number"))
    return values


def times(column: nw.Series[Any]) -> Floats:
    """Return numbers as they are, durations as seconds, and stamps as seconds from the first."""
    if column.dtype.is_numeric():
        return numbers(column)
    if column.dtype == nw.Date:
        column = column.cast(nw.Datetime("ms"))
    if isinstance(column.dtype, nw.Datetime) and column.dtype.time_zone:
        column = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if column.dtype in (nw.Datetime, nw.Duration):
        stamps = column.to_numpy()
        if stamps.dtype.kind == "M" and len(stamps):
            stamps = stamps - np.fmin.reduce(stamps)
        if stamps.dtype.kind in "Mm":
            return np.asarray(stamps / np.timedelta64(1, "s"), dtype=np.float64)
    present = column.drop_nulls()
    if len(present) == 0 or _is_number(present[0]):
        return numbers(column)
    kind = "a number, or a date and time written as 2024-03-31 14:05:09"
    microseconds = _parsed(column, [_stamp, _time_of_day], kind)
    seconds: Floats = (microseconds - np.fmin.reduce(microseconds)) / 1e6
    return seconds


def codes(column: nw.Series[Any], *, dense: bool) -> Coded:
    """Number the distinct values in order. Unless ``dense``, integers stand for themselves."""
    if column.dtype.is_integer() and not dense and column.null_count() == 0:
        return column.to_numpy(), None
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.null_count() == len(column):
        return np.full(len(column), -1), np.empty(0)
    # Ids and labels usually come in long runs, and comparing neighbours costs less than hashing.
    changes = (column != column.shift(1)).fill_null(True).to_numpy()
    if np.count_nonzero(changes) > len(column) / 4:
        return _hashed(column)
    runs = np.flatnonzero(changes)
    places, values = _hashed(column[runs])
    return np.repeat(places, np.diff(runs, append=len(column))), values


def _hashed(column: nw.Series[Any]) -> Coded:
    if column.dtype in (nw.Categorical, nw.Enum):
        column = _plain_values(column)
    distinct = column.drop_nulls().unique(maintain_order=True)
    try:
        distinct = distinct.sort()
    except TypeError:  # numbers among text, in a column of Python objects
        distinct = distinct[np.argsort([str(value) for value in distinct.to_list()])]
    values = distinct.to_numpy()
    if values.dtype.kind == "U":
        values = values.astype(object)
    known = distinct.to_list()
    places = column.replace_strict(known, range(len(known)), default=-1, return_dtype=nw.Int64)
    return places.fill_null(-1).to_numpy(), values


def _plain_values(column: nw.Series[Any]) -> nw.Series[Any]:
    """Replace categories, whose order and type differ among libraries, by their values."""
    if column.implementation.is_polars():
        return column.cast(nw.String)
    return nw.new_series(column.name, column.to_numpy(), backend=column.implementation)


def _parsed(column: nw.Series[Any], parsers: list[Callable[[Any], float]], kind: str) -> Floats:
    """Convert each distinct cell with the one parser that reads the most rows from the top."""
    places, cells = codes(column, dense=True)
    assert cells is not None
    furthest = 0
    for parse in parsers:
        values = np.full(len(cells) + 1, np.nan)
        failed = np.zeros(len(values), dtype=bool)
        for place, cell in enumerate(cells.tolist()):
            try:
                values[place] = parse(cell) if str(cell).strip() else np.nan
            except (TypeError, ValueError):
                failed[place] = True
        if not failed.any():
            return values[places]
        furthest = max(furthest, int(failed[places].argmax()))
    raise ValueError(_bad_cell(column, furthest, kind))


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True


def _stamp(cell: Any) -> float:
    stamp = datetime.fromisoformat(str(cell).strip())
    return round(stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp() * 1e6)


def _time_of_day(cell: Any) -> float:
    hours, minutes, seconds = str(cell).split(":")
    return round((int(hours) * 3600 + int(minutes) * 60 + float(seconds)) * 1e6)


def _bad_cell(column: nw.Series[Any], row: int, kind: str) -> str:
    return (
        f"column {column.name!r} holds {column[row : row + 1].to_list()[0]!r} in row {row} "
        f"(counting from 0), which is not {kind}; correct it or leave it empty"
    )
