"""Tracks from a long table: one row for each id and time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from isogrove._extras import needs
from isogrove.tracks import columns, values
from isogrove.tracks.assembly import assemble
from isogrove.tracks.collection import Tracks


def from_frame(
    frame: Any,
    id: Any = None,
    time: Any = None,
    x: Any = None,
    y: Any = None,
    width: Any = None,
    height: Any = None,
    label: Any = None,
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
        date-time stamps; the last two become seconds.
    width, height : column names, optional
        With them, ``x`` and ``y`` are a box's top left corner, and the track follows its centre.
    label : column name, optional
        Carried to the features. A track takes its commonest label, except that in a column of
        0 and 1, or of booleans, one marked row marks the track.

    Examples
    --------
    >>> import isogrove as ig
    >>> rows = {"id": [7, 7, 7], "t": [0, 1, 3], "x": [0, 3, 9], "y": [0, 4, 12]}
    >>> ig.tracks.from_frame(rows).features(min_points=3)["max_speed"].tolist()
    [5.0]
    """
    given = {"id": id, "time": time, "x": x, "y": y, "width": width, "height": height}
    given["label"] = label
    table = _table(frame)
    return from_table(table, columns.match(table.columns, given, everything=False), given)


def from_table(table: nw.DataFrame[Any], names: dict[str, Any], given: dict[str, Any]) -> Tracks:
    """Make tracks from the ``names`` that ``columns.match`` made of those ``given``."""
    column = {role: table.get_column(name) for role, name in names.items()}
    x, y = values.numbers(column["x"]), values.numbers(column["y"])
    if "width" in names:
        x, y = x + values.numbers(column["width"]) / 2, y + values.numbers(column["height"]) / 2
    elif "right" in names:
        x, y = (x + values.numbers(column["right"])) / 2, (y + values.numbers(column["bottom"])) / 2
    if "id" in names:
        ids = values.codes(column["id"], dense=False)
    else:
        ids = np.ones(len(table), dtype=np.int64), None
    labels = values.codes(column["label"], dense=True) if "label" in names else None
    tracks = assemble(ids, values.times(column["time"]), x, y, labels)
    if "id" not in names and given["id"] is None:
        _check_one_track(table, names, tracks)

    notes = tracks.notes
    if guessed := [f"{role}={name!r}" for role, name in names.items() if given.get(role) is None]:
        notes = (f"found the columns {', '.join(guessed)}", *notes)
    return replace(tracks, notes=notes, backend=table.implementation)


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


def _check_one_track(table: nw.DataFrame[Any], names: dict[str, Any], tracks: Tracks) -> None:
    """Refuse to merge several animals because their id column has an unusual name."""
    spare = [table.get_column(name) for name in table.columns if name not in names.values()]
    suspects = [
        column.name
        for column in spare
        if (column.dtype.is_integer() or column.dtype in (nw.String, nw.Categorical, nw.Enum))
        and 1 < column.n_unique() <= len(table) / 2
    ]
    if suspects or tracks.observed[0] <= len(table.drop_nulls([names["x"]])) / 2:
        raise ValueError(
            f"cannot tell which of the columns {columns.listed(suspects or table.columns)} holds "
            "the track's id; name it with id=, or pass id=False if all the rows are one track"
        )
