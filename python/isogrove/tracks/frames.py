"""Tracks from a long table: one row for each id and time."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from isogrove import cells
from isogrove._extras import needs
from isogrove._types import Floats
from isogrove._wording import counted, listed
from isogrove.errors import InputError, Option
from isogrove.tracks import columns, earth
from isogrove.tracks.assembly import Coded, assemble, factorize
from isogrove.tracks.collection import Tracks
from isogrove.tracks.space import Space

# Squares of speeds and of accelerations must not overflow.
_LARGEST = 1e100
_SECONDS_IN = {"ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "days": 86400.0}
_FASTEST = 1000  # m/s; where most moves are faster, the times are not seconds
_UNIX_MILLISECONDS = 1e11  # 1973 in those, and the year 5138 in seconds


class Clock(NamedTuple):
    """A column of times, their unit if it is known, and the moment of time 0 if there is one."""

    values: Floats
    unit: str
    epoch: np.datetime64 | None = None


def from_frame(
    frame: Any,
    id: Any = None,
    time: Any = None,
    x: Any = None,
    y: Any = None,
    width: Any = None,
    height: Any = None,
    label: Any = None,
    *,
    z: Any = None,
    longitude: Any = None,
    latitude: Any = None,
) -> Tracks:
    """Make tracks from a table with one row for each id and time, in any order.

    Rows without an id, a time or a position are skipped, and rows with the same id and time are
    averaged. ``Tracks.notes`` counts both.

    Parameters
    ----------
    frame : DataFrame or dict of columns
        pandas, Polars or PyArrow. ``features`` returns the same kind.
    id, time, x, y : column names, optional
        Those left out are found by their usual names, such as ``track_id`` or ``frame``.
        ``id=False`` says that all the rows are one track. Times are numbers, durations or
        date-time stamps; the last two become seconds. With ``time=False``, a track's rows are
        its frames, in order.
    width, height : column names, optional
        With them, ``x`` and ``y`` are a box's top left corner, and the track follows its centre.
    label : column name, optional
        Carried to the features. A track takes its commonest label, except that in a column of
        0 and 1, or of booleans, one marked row marks the track.
    z : column name, optional
        A third axis. It is found by name along with ``x`` and ``y``; False leaves it out.
    longitude, latitude : column names, optional
        Degrees on WGS 84, in place of ``x`` and ``y``. Lengths are then in metres.

    Examples
    --------
    >>> import isogrove as ig
    >>> rows = {"id": [7, 7, 7], "t": [0, 1, 3], "x": [0, 3, 9], "y": [0, 4, 12]}
    >>> ig.tracks.from_frame(rows).features(min_points=3)["max_speed"].tolist()
    [5.0]
    """
    given = {"id": id, "time": time, "x": x, "y": y, "width": width, "height": height}
    given |= {"label": label, "z": z, "longitude": longitude, "latitude": latitude}
    table = _table(frame)
    names = columns.match(table.columns, given, everything=False)
    return from_table(LongTable(table, names.values(), cells.Hints()), names, given)


class LongTable:
    """Some columns of a frame, as numbers, seconds or codes. ``cells`` reads their text.

    ``typed`` says that a column of strings is meant as text, which is not so in a CSV file.
    """

    def __init__(
        self, frame: nw.DataFrame[Any], names: Iterable[Any], hints: cells.Hints, typed: bool = True
    ) -> None:
        from isogrove.table import read_column  # which loads SciPy; simulated tracks need neither

        if len(frame) == 0:
            raise InputError("there are no rows, so there are no tracks")
        self.frame, self._typed = frame, typed
        self._columns = {name: read_column(frame.get_column(name).to_native()) for name in names}
        texts = [column for column in self._columns.values() if isinstance(column, cells.Texts)]
        self._hints = replace(hints, usual_decimal=cells.decimal_shown(texts))

    def numbers(self, name: Any) -> Floats:
        """Return floats, with NaN for what is missing."""
        return _bounded(cells.as_numbers(self._columns[name], name, self._hints), name)

    def times(self, name: Any, date: Any = None) -> Clock:
        """Return numbers as they are, durations in seconds, and stamps from the earliest.

        Times of day are added to the column ``date``, if there is one.
        """
        column = cells.as_times(self._columns[name], name, self._hints)
        if isinstance(column, cells.Numbers):
            values = _bounded(np.asarray(column.values, dtype=np.float64), name)
            return Clock(values, columns.unit(name))
        micro, dated = column.microseconds(), column.dated
        if date is not None and not dated:
            days = cells.as_times(self._columns[date], date, self._hints)
            if isinstance(days, cells.Times):
                micro, dated = micro + days.microseconds(), True
        first = np.fmin.reduce(micro)
        epoch = np.datetime64(int(first), "us") if dated and np.isfinite(first) else None
        return Clock((micro - first) / 1e6, "s", epoch)

    def ids(self, name: Any) -> Coded:
        """Like ``categories``, but whole numbers stand for themselves, which spares a sort."""
        series = self.frame.get_column(name)
        if series.dtype.is_integer() and series.null_count() == 0:
            return series.to_numpy(), None
        return self.categories(name)

    def categories(self, name: Any) -> Coded:
        """Number the distinct values in sorted order, keeping their type."""
        series, column = self.frame.get_column(name), self._columns[name]
        if not isinstance(column, cells.Texts):
            series = series.fill_nan(None) if series.dtype.is_float() else series
            return factorize(series.drop_nulls().to_numpy(), ~series.is_null().to_numpy())
        texts = cells.read(column, cells.Format("text", missing=self._hints.missing)).column
        assert isinstance(texts, cells.Texts)
        labels = np.array(texts.labels, dtype=object)
        present = labels != ""
        labels = labels[present]
        if not (self._typed and series.dtype == nw.String):
            labels = _whole_numbers(labels, self._hints)
        codes, values = factorize(labels, present)
        return codes[texts.codes], values


def from_table(table: LongTable, names: dict[str, Any], given: dict[str, Any]) -> Tracks:
    """Make tracks from the ``names`` that ``columns.match`` made of those ``given``."""
    axes, space, notes = _positions(table, names)
    rows = len(axes[0])
    ids = table.ids(names["id"]) if "id" in names else (np.ones(rows, dtype=np.int64), None)
    labels = table.categories(names["label"]) if "label" in names else None
    assumed = False
    if "time" in names:
        clock = table.times(names["time"], names.get("date"))
        if space.kind == "earth" and clock.unit != "frame":
            assumed = clock.unit not in _SECONDS_IN
            unix = np.fmin.reduce(clock.values) > _UNIX_MILLISECONDS
            size = _SECONDS_IN.get(clock.unit, 1e-3 if unix else 1.0)
            clock = clock._replace(values=clock.values * size, unit="s")
    else:
        if given["time"] is None:
            _check_untimed(table.frame, names, ids[0])
        clock = Clock(_turns(ids[0]), "frame")
        notes.append("there is no time column, so each track's rows are its frames, in order")
    tracks = assemble(ids, clock.values, axes[0], axes[1], labels, *axes[2:])
    if "id" not in names and given["id"] is None:
        _check_one_track(table.frame, names, tracks, axes[0])
    if assumed:
        speed = tracks.points.moves()[1]
        if np.count_nonzero(speed > _FASTEST) > np.count_nonzero(speed) / 2:
            raise InputError(
                "as seconds, these numbers give speeds above 1 km/s; write them as dates, or add "
                f"their unit to the name, as in '{names['time']} (days)'",
                column=names["time"],
            )

    if guessed := [f"{name!r} ({role})" for role, name in names.items() if given.get(role) is None]:
        notes.insert(0, f"found the columns {', '.join(guessed)}")
    return replace(
        tracks,
        notes=(*notes, *tracks.notes),
        backend=table.frame.implementation,
        space=replace(space, time=clock.unit),
        epoch=clock.epoch,
    )


def _positions(table: LongTable, names: dict[str, Any]) -> tuple[list[Floats], Space, list[str]]:
    if "longitude" in names:
        pair = names["longitude"], names["latitude"]
        axes, notes = earth.fixes(table.numbers(pair[0]), table.numbers(pair[1]), pair), []
        if "visible" in names and (hidden := table.numbers(names["visible"]) == 0).any():
            axes[0][hidden] = np.nan
            notes.append(f"ignored {counted(int(hidden.sum()), 'position')} marked as outliers")
        return axes, Space("earth", "m"), notes
    x, y = table.numbers(names["x"]), table.numbers(names["y"])
    if "width" in names:
        x, y = x + table.numbers(names["width"]) / 2, y + table.numbers(names["height"]) / 2
    elif "right" in names:
        x, y = (x + table.numbers(names["right"])) / 2, (y + table.numbers(names["bottom"])) / 2
    kind = "map" if "northing" in columns.plain(names["y"]) else "image"
    length = columns.unit(names["x"]) or "px" * bool(names.keys() & {"width", "right"})
    return [x, y, *([table.numbers(names["z"])] if "z" in names else [])], Space(kind, length), []


def _turns(codes: NDArray[Any]) -> Floats:
    """Number each track's rows from 0."""
    order = np.argsort(codes, kind="stable")
    turns = np.empty(len(codes))
    turns[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return turns


def _check_untimed(table: nw.DataFrame[Any], names: dict[str, Any], codes: NDArray[Any]) -> None:
    """Refuse to go by the order of the rows because the time column has an unusual name."""
    order = np.argsort(codes, kind="stable")
    within = codes[order][1:] == codes[order][:-1]

    def may_be_time(column: nw.Series[Any]) -> bool:
        if column.dtype.is_numeric():
            change = np.diff(column.cast(nw.Float64).to_numpy()[order])[within]
            return bool(column.dtype.is_integer() and (change != 0).sum() > 0.9 * len(change)) or (
                abs(np.nansum(np.sign(change))) > len(change) / 2
            )
        first = column.drop_nulls().head(1).to_list()
        return column.dtype.is_temporal() or any(cells.looks_like_time(str(c)) for c in first)

    spare = [table.get_column(name) for name in table.columns if name not in names.values()]
    if suspects := [column.name for column in spare if may_be_time(column)]:
        raise InputError(
            f"cannot tell which of the columns {listed(suspects, 30)} holds the track's time; "
            "name it with ",
            Option("time"),
            ", or give ",
            Option("time", False),
            " if the rows are frames, in order",
        )


def _bounded(values: Floats, name: Any) -> Floats:
    if not -_LARGEST < np.fmin.reduce(values) <= np.fmax.reduce(values) < _LARGEST:
        for row in np.flatnonzero(np.abs(values) >= _LARGEST)[:1].tolist():
            fault = f"{values[row]:g} is too large; correct it or leave it empty"
            raise InputError(fault, column=name, row=row)
    return values


def _whole_numbers(labels: NDArray[Any], hints: cells.Hints) -> NDArray[Any]:
    """Read texts such as 7 or 7.0 as integers, if all are so. In other text, 1.1 is not 1.10."""
    texts = cells.Texts(np.arange(len(labels)), labels.tolist())
    with suppress(InputError):
        format = cells.infer(texts, hints)
        reading = cells.read(texts, format)
        if isinstance(reading.column, cells.Numbers) and not format.unit:
            values = reading.column.values
            if (
                format.kind in ("number", "boolean")
                and ((values % 1 == 0) & (np.abs(values) < 2**53)).all()
            ):
                return values.astype(bool if format.kind == "boolean" else np.int64)
    return labels


def _table(frame: Any) -> nw.DataFrame[Any]:
    if isinstance(frame, Mapping):
        with needs("tracks"):
            import pandas
        frame = pandas.DataFrame(frame)
    table = nw.from_native(frame, pass_through=True)
    if isinstance(table, nw.LazyFrame):
        table = table.collect()
    index = nw.maybe_get_index(table) if isinstance(table, nw.DataFrame) else None
    if index is not None and all(name and name not in table.columns for name in index.names):
        table = nw.from_native(frame.reset_index())  # pandas users keep ids and times there
    if not isinstance(table, nw.DataFrame):
        raise TypeError(
            "frame must be a pandas, Polars or PyArrow table, or a dict of columns; got "
            f"{type(frame).__name__}. For a file, use isogrove.tracks.read"
        )
    return table


def _check_one_track(
    table: nw.DataFrame[Any], names: dict[str, Any], tracks: Tracks, x: Floats
) -> None:
    """Refuse to merge several animals because their id column has an unusual name."""
    spare = [table.get_column(name) for name in table.columns if name not in names.values()]
    suspects = [
        column.name
        for column in spare
        if (column.dtype.is_integer() or column.dtype in (nw.String, nw.Categorical, nw.Enum))
        and 1 < column.n_unique() <= len(table) / 2
    ]
    if suspects or tracks.observed[0] <= np.isfinite(x).sum() / 2:
        raise InputError(
            f"cannot tell which of the columns {listed(suspects or table.columns, 30)} holds "
            "the track's id; name it with ",
            Option("id"),
            ", or give ",
            Option("id", False),
            " if all the rows are one track",
        )
