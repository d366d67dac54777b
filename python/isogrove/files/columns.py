"""Columns of text as Polars' own types. What a cell means is for ``isogrove.cells`` to say."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from isogrove import cells

_TRIAL = 64  # a look at so many cells spares most columns of words a whole pass
_LONG = 100_000  # rows that repay starting threads


def by_name(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """Return the columns without their names, since Polars takes one like ``^a$`` for a pattern."""
    return {column.name: column.rename("") for column in frame}


def without_markers(column: pl.Series, markers: Collection[str]) -> pl.Series:
    """Blank the user's own spellings of a missing value, such as -999."""
    if markers and column.dtype == pl.String:
        return column.set(column.str.strip_chars().is_in(markers), None)
    if markers and column.dtype.is_numeric():
        numbers = pl.Series(list(markers)).cast(pl.Float64, strict=False).to_list()
        return column.set(column.cast(pl.Float64).is_in(numbers), None)
    return column


def plain_numbers(text: pl.Series) -> pl.Series | None:
    """Read a column of numbers in a program's spelling, which ``cells`` would read alike."""
    for dtype in (pl.Int64, pl.Float64):
        for part in (text.head(_TRIAL), text):
            values = part.cast(dtype, strict=False)
            if values.null_count() > part.null_count():
                unread = part.filter(values.is_null()).drop_nulls().unique()
                if not all(map(cells.is_missing, unread)):
                    break
        else:
            return values if values.count() and not _may_be_codes(text, values) else None
    return None


def _may_be_codes(text: pl.Series, values: pl.Series) -> bool:
    """Digits such as 02134, or too many for 64 bits, would not survive as numbers."""
    if values.dtype == pl.Float64:
        return (values.abs() >= 2.0**63).any()
    return (text.str.starts_with("0") & (text.str.len_bytes() > 1)).any()


def with_plain_numbers(
    columns: dict[str, pl.Series], text: Collection[str], decimal: str | None
) -> dict[str, pl.Series]:
    """Convert the columns of plain numbers, but for those named in ``text``."""
    rest = {name: c for name, c in columns.items() if c.dtype == pl.String and name not in text}
    # Polars casts a column on one thread.
    with ThreadPoolExecutor(pl.thread_pool_size()) as threads:
        long = any(len(column) > _LONG for column in rest.values())
        numbers = (threads.map if long else map)(plain_numbers, rest.values())
        read = {name: n for name, n in zip(rest, numbers, strict=True) if n is not None}
    # Beside a column with commas, 1.234 may be a thousand: that takes the whole grammar.
    if decimal == "," or any(
        c.str.contains(r"\d,\d").any() for n, c in rest.items() if n not in read
    ):
        read = {name: column for name, column in read.items() if column.dtype == pl.Int64}
    return columns | read


def parsed(text: pl.Series, format: cells.Format, name: str) -> pl.Series:
    """Read a column of text in this format. A cell that is not in it is an ``InputError``."""
    if format.kind in ("text", "verbatim", "duration"):
        text = text.str.strip_chars()
        return text.set(text.is_in(list(cells.MISSING)), None)
    reading = cells.read(cells.Texts.from_arrow(text), format)
    if len(reading.bad):
        raise reading.error(name)
    column = reading.column
    if isinstance(column, cells.Times):
        return _moments(column) if column.dated else text
    assert isinstance(column, cells.Numbers)
    values = pl.Series(column.values, nan_to_null=True)
    return values.cast(pl.Boolean) if format.kind == "boolean" else narrowed(values)


def _moments(times: cells.Times) -> pl.Series:
    micros = pl.Series(np.round(times.seconds * 1e6), nan_to_null=True)
    moments = micros.cast(pl.Int64).cast(pl.Datetime("us"))
    return narrowed(moments) if times.offset is None else moments.dt.replace_time_zone("UTC")


def narrowed(column: pl.Series) -> pl.Series:
    """Make integers of floats that are all whole, and dates of times that are all midnight."""
    if column.dtype == pl.Float64 and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.cast(pl.Date)
    return column
