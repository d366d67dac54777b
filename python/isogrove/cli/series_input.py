"""Finding a file's columns of values and of times, and reading them as a series."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from isogrove import cells
from isogrove._types import Floats, Indices
from isogrove._wording import counted, listed
from isogrove.cli import inputs
from isogrove.cli.messages import note
from isogrove.cli.options.series import SeriesOptions
from isogrove.errors import InputError, Option
from isogrove.files import Table, TableFile
from isogrove.series.inputs import Reader, Stamps
from isogrove.table import read_column

_TIME_NAMES = "timestamp datetime time date ds ts t epoch period month day year step frame"
_DAY = 86_400e6


@dataclass(frozen=True)
class FileSeries:
    """The ``rows`` of a table that have a time, in its order, with their values and times."""

    table: Table
    name: str
    rows: Indices
    values: Floats
    times: Any = None
    written: pl.Series | None = None  # every row's time, as the file has it


def read_series(
    file: TableFile, args: SeriesOptions, label: str | None, detector: Any
) -> FileSeries:
    """Read the series. A detector that is already fitted brings the formats of its training."""
    time = args.time and inputs.find_column(file, "--time", args.time)
    value = args.value and inputs.find_column(file, "--value", args.value)
    free = [name for name in file.names if name not in (label, time, value, *inputs.RESULTS)]
    value = value or inputs.named_like(free, "value")
    free = [name for name in free if name != value]
    schema = getattr(detector, "schema_", None)
    formats = [schema.formats[0], schema.time_format] if schema else [None, None]
    wanted = [*dict.fromkeys(filter(None, (time, value))), *free]
    table = file.read(wanted, wanted if any(f and f.decimal == "," for f in formats) else ())

    columns = {name: read_column(table.values[name]) for name in wanted}
    hints = replace(table.hints, usual_decimal=cells.decimal_shown(columns.values()))
    kinds = {name: _kind(columns[name], hints) for name in free if table.values[name].count()}
    time = time or _time_column(kinds)
    if not value:
        numeric = [name for name, kind in kinds.items() if kind == "number" and name != time]
        if len(numeric) == 2 and not time and _rises(columns[numeric[0]], hints):
            time = numeric.pop(0)
            note(f"the times are taken from {time!r}; --time chooses another column")
        value = _only(numeric, file)

    def reader(name: str, kind: str, learned: cells.Format | None) -> Reader:
        learned = learned and learned.with_hints(hints)
        return Reader(name, replace(hints, kind=kind), learned, detector.bad_cells)

    with inputs.placing(table), inputs.noting_bad_cells(Counter()):
        values = reader(value, "number", formats[0]).values(table.values[value])[0]
        if not time:
            return FileSeries(table, value, np.arange(len(values)), values)
        stamps, form = reader(time, "time", formats[1]).stamps(table.values[time])
        written = table.cells[time]
        clocks = [name for name, kind in kinds.items() if kind == "time of day"]
        if len(clocks) == 1 and _repeats_whole_days(stamps):
            note(f"the times are the dates in {time!r} with the times of day in {clocks[0]!r}")
            clock = reader(clocks[0], "time", None).read(table.values[clocks[0]])[0]
            assert isinstance(clock, cells.Times)
            stamps = Stamps(stamps.values + clock.microseconds(), True)
            written = written.cast(pl.String) + " " + table.cells[clocks[0]].cast(pl.String)
    rows = _in_time_order(stamps.values, time, several_columns=len(file.names) > 2)
    times = stamps.values[rows]
    if stamps.dated:
        times = times.astype(np.int64).view("M8[us]" if form.kind == "time" else "m8[us]")
    return FileSeries(table, value, rows, values[rows], times, written)


def _kind(column: cells.Column, hints: cells.Hints) -> str:
    """What a column holds. Any decimal mark and day order will do, so a doubt is no error."""
    hints = replace(hints, decimal=hints.decimal or ".", dates=hints.dates or "dmy")
    form = cells.infer(column, hints)
    if form.kind in ("number", "time"):
        some = (
            column.take(np.arange(min(len(column), 1000)))
            if isinstance(column, cells.Texts)
            else column
        )
        found = cells.read(some, form).column
        if isinstance(found, cells.Times) and not found.dated:
            return "time of day"
    return form.kind


def _time_column(kinds: dict[str, str]) -> str | None:
    dated = [name for name, kind in kinds.items() if kind in ("time", "duration")]
    usual = (inputs.named_like(dated or list(kinds), name) for name in _TIME_NAMES.split())
    time = next(filter(None, usual), dated[0] if dated else None)
    if len(dated) > 1:
        note(f"the times are taken from {time!r}; --time chooses another column")
    if time and not dated and kinds[time] != "number":
        note(f"column {time!r} does not hold dates or numbers, so the rows are taken in order")
        return None
    return time


def _rises(column: cells.Column, hints: cells.Hints) -> bool:
    return bool((np.diff(cells.as_numbers(column, None, hints)) > 0).all())


def _only(numeric: list[str], file: TableFile) -> str:
    if len(numeric) == 1:
        return numeric[0]
    found = f"several numeric columns, {listed(numeric)}" if numeric else "no numeric column"
    raise InputError(f"{file.name} has {found}; name the one to watch with ", Option("value"))


def _repeats_whole_days(stamps: Stamps) -> bool:
    days = stamps.values[np.isfinite(stamps.values)]
    return stamps.dated and not (days % _DAY).any() and len(np.unique(days)) < len(days)


def _in_time_order(stamps: Floats, name: str, several_columns: bool) -> Indices:
    """Return the rows that have a time, in its order."""
    known = np.flatnonzero(np.isfinite(stamps))
    rows = known[np.argsort(stamps[known], kind="stable")]
    distinct = int(np.count_nonzero(np.diff(stamps[rows]))) + bool(len(rows))
    if distinct <= len(rows) / 2 and several_columns:
        raise InputError(
            f"column {name!r} has only {counted(distinct, 'time')} for {len(rows):,} rows; "
            "if the file holds several series, split it, or else name a finer ",
            Option("time"),
        )
    if absent := len(stamps) - len(rows):
        note(f"gave the score 0 to {counted(absent, 'row')} with no time")
    return rows
