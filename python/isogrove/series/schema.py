"""Which columns of an input are values, times and keys, and how training wrote them."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from isogrove import cells
from isogrove._types import Floats, Indices
from isogrove._wording import counted, listed
from isogrove.cells import Column, Format, Hints, Numbers, Texts, Times
from isogrove.errors import InputError, Option
from isogrove.series.inputs import NUMBERS, TIMES, Reader, Stamps, index_of_times
from isogrove.storage import List, Maybe, Part, Saved, Text
from isogrove.table.inputs import as_frame, open_table

MOST_SERIES = 100_000
MOST_COLUMNS = 1000
_TIME_NAMES = {"timestamp", "datetime", "time", "date", "ds", "ts", "t", "epoch"}

Key = tuple[str, ...]


class Points(NamedTuple):
    """Rows of one series or of many: a column of ``values`` for each sensor, with NaN in gaps."""

    values: Floats
    stamps: Stamps | None

    def take(self, rows: Indices | slice) -> "Points":
        """Some of the rows."""
        stamps = self.stamps and Stamps(self.stamps.values[rows], self.stamps.dated)
        return Points(self.values[rows], stamps)


class Input(NamedTuple):
    """All the rows as they came, and each series' rows in time order: None if that is all."""

    points: Points
    series: dict[Key, Indices | None]
    schema: "SeriesSchema"


@dataclass(frozen=True)
class SeriesSchema(Saved):
    """The columns of a series. ``names`` is None if they are known only by position."""

    names: tuple[str, ...] | None
    formats: tuple[Format, ...]
    time: str | None = None
    time_format: Format | None = None

    saved_state: ClassVar = {
        "names": Maybe(List(Text(), "d", tuple)),
        "formats": List(Part(Format), "d", tuple),
        "time": Maybe(Text()),
        "time_format": Maybe(Part(Format)),
    }

    @property
    def labels(self) -> tuple[str, ...]:
        """What to call each column."""
        count = len(self.formats)
        return self.names or (("value",) if count == 1 else tuple(f"x{j}" for j in range(count)))

    def _check_loaded(self) -> None:
        kinds = {form.kind for form in (*self.formats, self.time_format) if form}
        if kinds & {"text", "verbatim"}:
            raise ValueError("a series' values and stamps cannot be categories")


def read_input(
    name: str, y: Any, times: Any, by: list[str], learned: SeriesSchema | None, bad_cells: str
) -> Input:
    """Read the argument ``name``, in the way of training if that is ``learned``."""
    columns, named = _columns(name, y, learned)
    keys = [_pop(columns, key, Option("by")) for key in by]
    time = None
    if named and isinstance(times, str) and (times in columns or learned is None):
        time = times
    elif learned is not None:
        time = learned.time if times is None and learned.time in columns else None
    if named and time is None and times is None and len(columns) > 1:
        taken = (learned and learned.names) or ()
        time = _time_column({key: column for key, column in columns.items() if key not in taken})
    if time is not None:
        source, times = time, _pop(columns, time, Option("times"))
    else:
        source, times = ("index", index_of_times(y)) if times is None else ("times", times)
    if learned is not None:
        columns = _matched(name, columns, named, learned)
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError(
            f"{name} has {counted(len(columns), 'column')} of values; give 1 to {MOST_COLUMNS:,}"
        )
    series = _split(keys) if keys else None
    known = [None] * len(columns) if learned is None else learned.formats
    vectors, formats = zip(
        *(
            Reader(key, NUMBERS, form, bad_cells).values(column)
            for (key, column), form in zip(columns.items(), known, strict=True)
        ),
        strict=True,
    )
    values = vectors[0][:, None] if len(vectors) == 1 else np.column_stack(vectors)
    stamps, time_format = None, None
    if times is not None:
        stamps, time_format = read_stamps(source, times, len(values), learned)
    schema = SeriesSchema(tuple(columns) if named else None, formats, time, time_format)
    return Input(Points(values, stamps), _in_time_order(series, stamps), schema)


def read_stamps(
    name: str, times: Any, count: int, learned: SeriesSchema | None
) -> tuple[Stamps, Format]:
    """Read one stamp for each of ``count`` points, none of them missing."""
    stamps, form = Reader(name, TIMES, learned.time_format if learned else None).stamps(times)
    if (given := len(stamps.values)) != count:
        raise InputError(f"{name} has {given:,} stamps for {count:,} values; give one each")
    if np.count_nonzero(known := np.isfinite(stamps.values)) < count:
        problem = "the stamp is missing or infinite; give one, or drop that point"
        raise InputError(problem, column=name, row=int(known.argmin()))
    return stamps, form


def _columns(name: str, y: Any, learned: SeriesSchema | None) -> tuple[dict[str, Any], bool]:
    """Return the columns of ``y``, and whether their names are the user's."""
    if isinstance(y, list | tuple):
        flat = not y or not (np.ndim(y[0]) or isinstance(y[0], dict))
    else:
        flat = not isinstance(y, dict) and len(getattr(y, "shape", ())) < 2
    width = 1 if learned is None else len(learned.formats)
    if flat and width > 1 and np.size(y) in (0, width):  # one reading of all the sensors
        y = np.asarray(y).reshape(-1, width)
    elif flat:
        return {name: y}, False
    if getattr(y, "shape", (1,))[0] == 0:
        names = [str(key) for key in getattr(y, "columns", range(y.shape[1]))]
        return {key: Numbers(np.empty(0)) for key in names}, hasattr(y, "columns")
    frame = as_frame(open_table(y))
    count = frame.n_columns
    names = frame.names or ([name] if count == 1 else [f"x{j}" for j in range(count)])
    if len(set(names)) < count:
        raise InputError(f"{name} has two columns of one name, among {listed(names)}")
    return {key: frame.read(j) for j, key in enumerate(names)}, frame.names is not None


def _pop(columns: dict[str, Any], name: str, option: Option) -> Any:
    if name not in columns:
        raise InputError(option, f" names {name!r}, but the columns are {listed(columns)}")
    return columns.pop(name)


def _time_column(columns: dict[str, Column]) -> str | None:
    """The first column of dates, or else one that has the name of a time."""
    for name, column in columns.items():
        if isinstance(column, Times) or (
            isinstance(column, Texts)
            and cells.infer(column, Hints(decimal=".", dates="dmy")).kind == "time"
        ):
            return name
    return next((name for name in columns if name.lower() in _TIME_NAMES), None)


def _matched(
    name: str, columns: dict[str, Any], named: bool, learned: SeriesSchema
) -> dict[str, Any]:
    """Choose the columns of training: by name if both have names, and else by position."""
    width = len(learned.formats)
    if named and learned.names and not len(columns) == width == 1:
        if absent := [key for key in learned.names if key not in columns]:
            raise InputError(f"{name} lacks the training columns {listed(absent)}")
        return {key: columns[key] for key in learned.names}
    if len(columns) != width:
        raise InputError(f"{name} has {counted(len(columns), 'column')}, but training had {width}")
    return columns


def _split(keys: list[Column]) -> tuple[Indices, list[Key]]:
    """Give each row the number of its series, and each series its key, as text."""
    codes: Indices | None = None
    found: list[Key] = [()]
    for column in keys:
        if isinstance(column, Texts):
            own, labels = column.codes, [label.strip() for label in column.labels]
        elif isinstance(column, Numbers | Times):
            values = column.values if isinstance(column, Numbers) else column.seconds
            distinct, own = np.unique(values, return_inverse=True)
            check_series_count(len(distinct))
            labels = list(map(cells.spell, distinct.tolist()))
        else:
            raise InputError(Option("by"), f" names a column of {column.what}")
        merged, labels = cells.factorize(labels)
        pairs = merged[own] if codes is None else codes * len(labels) + merged[own]
        used, codes = np.unique(pairs, return_inverse=True)
        check_series_count(len(used))
        found = [(*found[at // len(labels)], labels[at % len(labels)]) for at in used.tolist()]
    assert codes is not None
    return codes, found


def check_series_count(count: int) -> None:
    """Refuse more series than one detector holds."""
    if count > MOST_SERIES:
        raise InputError(Option("by"), f" gives {count:,} series; the limit is {MOST_SERIES:,}")


def _in_time_order(
    series: tuple[Indices, list[Key]] | None, stamps: Stamps | None
) -> dict[Key, Indices | None]:
    order = None
    if stamps is not None and (stamps.values[1:] < stamps.values[:-1]).any():
        order = np.argsort(stamps.values, kind="stable")
    if series is None:
        return {(): order}
    codes, keys = series
    rows = np.argsort(codes if order is None else codes[order], kind="stable")
    parts = np.split(rows if order is None else order[rows], np.bincount(codes).cumsum()[:-1])
    return dict(zip(keys, parts, strict=False))
