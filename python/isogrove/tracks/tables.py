"""Files with one row for each id and time: long tables, and MOTChallenge's."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from isogrove import cells
from isogrove._wording import counted
from isogrove.errors import InputError, Option
from isogrove.files import TableFile
from isogrove.tracks import columns
from isogrove.tracks.assembly import assemble, factorize
from isogrove.tracks.collection import Tracks
from isogrove.tracks.frames import LongTable, from_table
from isogrove.tracks.space import VIDEO

_MOT_COLUMNS = 6  # frame, id, left, top, width and height; a confidence may follow
_NOT_MOT = (
    "it has no header, and is not laid out like MOTChallenge's files (frame, id, left, top, "
    "width, height, confidence...); add a header, name the columns as in ",
    Option("x", "column_3"),
    ", or give ",
    Option("format", "mot"),
)


@contextmanager
def opened(
    file: TableFile, names: Collection[str], id: str | None = None, whole: bool = False
) -> Iterator[LongTable]:
    """Read these columns. Within the block, an error about a row names its line of the file.

    A stray cell in another column does no harm. ``whole`` keeps those in the frame, unread.
    """
    table = file.read(None if whole else names)
    values = table.values
    if id and not file.typed and values[id].dtype.is_float():
        values = values.with_columns(table.cells[id])  # as numbers, 1.1 and 1.10 would be one id
    try:
        yield LongTable(nw.from_native(values), names, table.hints, file.typed)
    except InputError as error:
        if error.row is None:
            raise
        place = f"{table.place(error.row)} of column {error.column!r}: "
        raise InputError(place, *error.args) from None


def read_long(file: TableFile, given: dict[str, Any]) -> Tracks:
    """Read a table whose columns are found by name."""
    names = columns.match(file.names, given, everything=True)
    unsure = any(role not in names and given[role] is None for role in ("id", "time"))
    with opened(file, list(names.values()), names.get("id"), whole=unsure) as table:
        return from_table(table, names, given)


def is_mot_row(names: list[str]) -> bool:
    """Whether what passed for a header is a first box with a stray cell in it."""
    written = [name.partition("_")[0] for name in names[:_MOT_COLUMNS]]  # a second 5 is named 5_2
    return sum(map(cells.looks_like_number, written)) >= _MOT_COLUMNS - 1


def read_mot(file: TableFile, label: Any, sure: bool) -> Tracks:
    """Read by position. Unless ``sure`` of the format, check that the numbers look the part."""
    if not sure and len(file.names) <= _MOT_COLUMNS:
        raise InputError(*_NOT_MOT)
    if len(file.names) < _MOT_COLUMNS:
        raise InputError(
            f"it has {len(file.names)} columns; MOTChallenge's begin with frame, id, left, "
            "top, width and height"
        )
    numeric = file.names[: _MOT_COLUMNS + 1]
    labelled = [columns.find(file.names, "label", label)] if label else []
    with opened(file, numeric + labelled) as table:
        frame, ids, left, top, width, height, *confidence = map(table.numbers, numeric)
        labels = table.categories(labelled[0]) if label else None
    if (ids == -1).all():
        raise InputError("every id is -1, so these are detections; link them with a tracker first")
    kept = ids != -1
    whole = not ((frame % 1 > 0) | (ids % 1 > 0)).any()
    if not sure:
        boxes = ((width > 0) & (height > 0)).mean() > 0.5
        distinct = len(np.unique(frame[kept] + 1j * ids[kept])) >= 0.9 * kept.sum()
        if not (whole and boxes and distinct):
            raise InputError(*_NOT_MOT)
    # Ground truth marks the boxes to ignore with 0 among 1s. A tracker's 0 is only low confidence.
    if confidence and np.unique(confidence[0]).tolist() == [0, 1]:
        kept &= confidence[0] != 0
    codes, values = factorize(ids[kept & ~np.isnan(ids)], ~np.isnan(ids[kept]))
    tracks = assemble(
        (codes, values.astype(np.int64) if whole else values),
        frame[kept],
        (left + width / 2)[kept],
        (top + height / 2)[kept],
        labels and (labels[0][kept], labels[1]),
    )
    notes = ["read as MOTChallenge boxes"]
    if ignored := int((~kept).sum()):
        notes.append(f"skipped {counted(ignored, 'row')} with id -1, or marked to be ignored")
    return replace(tracks, notes=(*notes, *tracks.notes), space=VIDEO)
