"""Finding a file's columns of values and of times, and reading them as a series."""

import re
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
from isogrove.files.options import NoRowsError
from isogrove.series.inputs import Reader, Stamps, as_stamps
from isogrove.series.schema import SeriesSchema
from isogrove.table import read_column

_TIME_NAMES = "timestamp datetime time date ds ts t epoch period month day year step frame"
_NO_SENSOR = re.compile(
    r"(is.?)?(anomaly|outlier|label)|change.?point|id|index|unnamed: \d+|__index_level_.*", re.I
)
_DAY = 86_400e6


@dataclass(frozen=True)
class FileSeries:
    """The ``rows`` of a table that have a time, in its order, with their values, keys and times."""

    file: str
    table: Table
    label: str | None
    by: list[str]
    rows: Indices
    frame: pl.DataFrame
    times: Any
    zoned: bool  # the times were moved to UTC
    formats: dict[str, Any]  # how the file is written, as fields of a detector's schema

    def take(self, which: Indices) -> tuple[pl.DataFrame, Any]:
        """The frame and the times of some of the points."""
        return self.frame[which], None if self.times is None else self.times[which]


def read_series(file: TableFile, args: SeriesOptions, detector: Any) -> FileSeries:
    """Read the series. A detector that is already fitted brings its columns and their formats."""
    schema: SeriesSchema | None = getattr(detector, "schema_", None)
    label = inputs.label_column(file, args)
    by = _keys(file, args, detector)
    time = args.time and inputs.find_column(file, "--time", args.time)
    time = time or (inputs.named_like(file.names, schema.time) if schema and schema.time else None)
    aside = {label, time, *by, *inputs.RESULTS, *inputs.find_columns(file, "--ignore", args.ignore)}
    free = [name for name in file.names if name not in aside]
    watched = _named_values(file, args, schema, free)
    free = [name for name in free if name not in watched]
    wanted = [*dict.fromkeys(filter(None, (time, *watched))), *free]
    commas = schema and any(f and f.decimal == "," for f in (*schema.formats, schema.time_format))
    try:
        table = file.read(wanted + by, (wanted if commas else []) + by)
    except NoRowsError:
        if not (args.state and schema):
            raise
        nothing = pl.DataFrame(schema=dict.fromkeys(file.names, pl.String))
        frame = pl.DataFrame(schema=[*by, *schema.labels])
        none = np.arange(0), frame, np.arange(0) if schema.time_format else None
        return FileSeries(file.name, Table(nothing), label, by, *none, False, {})

    columns = {name: read_column(table.values[name]) for name in wanted}
    hints = replace(table.hints, usual_decimal=cells.decimal_shown(columns.values()))
    kinds = {name: _kind(columns[name], hints) for name in free if table.values[name].count()}
    time = time or _time_column(kinds)
    if not watched:
        watched = [name for name, kind in kinds.items() if kind == "number" and name != time]
        may_be_times = len(watched) > 1 and not time and not by
        if may_be_times and (np.diff(cells.as_numbers(columns[watched[0]], None, hints)) > 0).all():
            time = watched.pop(0)
            note(f"the times are taken from {time!r}; --time chooses another column")
        watched = _without_answers(watched, file)
    if schema and len(watched) != len(schema.formats):
        problem = f"the model watches {counted(len(schema.formats), 'column')}, and {file.name} has"
        raise InputError(f"{problem} {listed(watched)}; choose with ", Option("value"))

    def reader(name: str, kind: str, learned: cells.Format | None) -> Reader:
        learned = learned and learned.with_hints(hints)
        return Reader(name, replace(hints, kind=kind), learned, detector.bad_cells)

    keys = {name: _key_text(table.values[name]) for name in by}
    rows, times, form, zoned = np.arange(len(table.cells)), None, None, False
    with inputs.reading_cells(table):
        learned = schema.formats if schema else [None] * len(watched)
        pairs = zip(watched, learned, strict=True)
        read = [reader(name, "number", known).values(columns[name]) for name, known in pairs]
        if time:
            known = schema.time_format if schema else None
            column, form = reader(time, "time", known).read(columns[time])
            if isinstance(column, cells.Times):
                zoned = bool(column.zone) or column.offset is not None
            stamps = as_stamps(column, time)
            clocks = [name for name, kind in kinds.items() if kind == "time of day"]
            within_day = stamps.values[np.isfinite(stamps.values)] % _DAY
            if len(clocks) == 1 and stamps.dated and not within_day.any():
                note(f"the times are the dates in {time!r} with the times of day in {clocks[0]!r}")
                clock = reader(clocks[0], "time", None).read(columns[clocks[0]])[0]
                assert isinstance(clock, cells.Times)
                stamps = Stamps(stamps.values + clock.microseconds(), True)
            mixed = not by and not schema and len(file.names) > 2
            rows = _in_time_order(stamps.values, time, mixed)
            times = stamps.values[rows]
            if stamps.dated:
                times = times.astype(np.int64).view("M8[us]" if form.kind == "time" else "m8[us]")
    names = schema.names if schema and schema.names and len(watched) > 1 else watched
    values = {name: vector for name, (vector, _) in zip(names, read, strict=True)}
    formats = {"formats": tuple(each for _, each in read), "time": time, "time_format": form}
    frame = pl.DataFrame(keys | values)[rows]
    return FileSeries(file.name, table, label, by, rows, frame, times, zoned, formats)


def _keys(file: TableFile, args: SeriesOptions, detector: Any) -> list[str]:
    by = inputs.find_columns(file, "--by", args.by or detector._by)
    if hasattr(detector, "schema_") and by != detector._by:
        had = f"tells series apart by {listed(detector._by)}" if detector.by else "has one series"
        raise InputError(f"the saved detector {had}, which does not match ", Option("by", by))
    return by


def _key_text(column: pl.Series) -> pl.Series:
    """Spell keys as the detectors do, so that typed and written ones are the same."""
    if column.dtype.is_float() or column.dtype == pl.Boolean:
        column = pl.Series(list(map(cells.spell, column.cast(pl.Float64).to_list())))
    return column.cast(pl.String).str.strip_chars().fill_null("")


def _named_values(
    file: TableFile, args: SeriesOptions, schema: SeriesSchema | None, free: list[str]
) -> list[str]:
    """The columns to watch, if the options, the model or the name "value" say which they are."""
    named = list(dict.fromkeys(inputs.find_columns(file, "--value", args.value)))
    if schema and schema.names:
        found = [name for each in schema.names if (name := inputs.named_like(named or free, each))]
        if len(found) == len(schema.names):
            return found
        if len(schema.names) > 1 and not named:
            raise InputError(
                f"{file.name} lacks some of the model's columns: {listed(schema.names)}"
            )
    return named or list(filter(None, [inputs.named_like(free, "value")]))


def _without_answers(numeric: list[str], file: TableFile) -> list[str]:
    """Leave out labels and row numbers, which are no sensors."""
    if not numeric:
        raise InputError(f"{file.name} has no numeric column; name one with ", Option("value"))
    others = [name for name in numeric if _NO_SENSOR.fullmatch(name)]
    if not others or others == numeric:
        return numeric
    note(f"left out {listed(others)}, for the name; --value chooses the columns to watch")
    return [name for name in numeric if name not in others]


def _kind(column: cells.Column, hints: cells.Hints) -> str:
    """What a column holds. Any decimal mark and day order will do, so a doubt is no error."""
    hints = replace(hints, decimal=hints.decimal or ".", dates=hints.dates or "dmy")
    form = cells.infer(column, hints)
    if form.kind == "time" and isinstance(column, cells.Texts):
        found = cells.read(column.take(np.arange(min(len(column), 1000))), form).column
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


def _in_time_order(stamps: Floats, name: str, several_columns: bool) -> Indices:
    """Return the rows that have a time, in its order."""
    known = np.flatnonzero(np.isfinite(stamps))
    rows = known[np.argsort(stamps[known], kind="stable")]
    distinct = int(np.count_nonzero(np.diff(stamps[rows]))) + bool(len(rows))
    if distinct <= len(rows) / 2 and several_columns:
        raise InputError(
            f"column {name!r} has only {counted(distinct, 'time')} for {len(rows):,} rows; "
            "if the file holds several series, name their column with ",
            Option("by"),
            ", or else name a finer ",
            Option("time"),
        )
    if absent := len(stamps) - len(rows):
        note(f"gave the score 0 to {counted(absent, 'row')} with no time")
    return rows
