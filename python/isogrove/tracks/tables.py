"""Files with one row for each id and time: long tables, and MOTChallenge's."""

from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import polars as pl

from isogrove._wording import counted
from isogrove.files import TableFile
from isogrove.tracks import columns
from isogrove.tracks.collection import Tracks
from isogrove.tracks.frames import from_table

_MOT = ("time", "id", "x", "y", "width", "height")
_NOT_MOT = (
    "it has no header, and is not laid out like MOTChallenge's files (frame, id, left, top, "
    "width, height, confidence...); add a header, name the columns as in x='column_3', or give "
    "format='mot'"
)


def read_long(file: TableFile, given: dict[str, Any]) -> Tracks:
    """Read only the columns that are needed, so that a stray cell elsewhere does no harm."""
    names = columns.match(file.names, given, everything=True)
    kinds: dict[str, str | None] = {}
    if "id" not in names and given["id"] is None:
        kinds = dict.fromkeys(file.names, "text")  # to see whether one of them looks like an id
    for role, name in names.items():
        kinds[name] = None if file.typed or role in ("time", "label") else "number"
    if "id" in names and not file.typed:
        kinds[names["id"]] = "text"
    table = file.read(kinds).values
    if "id" in names and not file.typed:
        table = table.with_columns(_whole_numbers(table[names["id"]]))
    return from_table(nw.from_native(table), names, given)


def is_mot_row(names: list[str]) -> bool:
    """Whether what passed for a header is a first box with a stray cell in it."""
    return sum(name.lstrip("-")[:1].isdigit() for name in names[: len(_MOT)]) >= len(_MOT) - 1


def read_mot(file: TableFile, label: Any, sure: bool) -> Tracks:
    """Read by position. Unless ``sure`` of the format, check that the numbers look the part."""
    if not sure and len(file.names) <= len(_MOT):
        raise ValueError(_NOT_MOT)
    if len(file.names) < len(_MOT):
        raise ValueError(
            f"it has {len(file.names)} columns; MOTChallenge's begin with frame, id, left, "
            "top, width and height"
        )
    names = dict(zip(_MOT, file.names, strict=False))
    kinds: dict[str, str | None] = dict.fromkeys(file.names[: len(_MOT) + 1], "number")
    if label:
        names["label"] = columns.find(file.names, "label", label)
        kinds[names["label"]] = None
    table = file.read(kinds).values
    frame, ids, _, _, width, height = (table[names[role]] for role in _MOT)
    whole = all((column == column.floor()).all() for column in (frame, ids))
    if whole:
        table = table.with_columns(ids.cast(pl.Int64, strict=False))
    if (ids == -1).all():
        raise ValueError("every id is -1, so these are detections; link them with a tracker first")
    kept = (ids != -1).fill_null(True)
    if not sure:
        boxes = 2 * ((width > 0) & (height > 0)).sum() > len(table)
        distinct = table.filter(kept).n_unique([frame.name, ids.name]) >= 0.9 * int(kept.sum())
        if not (whole and boxes and distinct):
            raise ValueError(_NOT_MOT)
    if len(file.names) > len(_MOT):
        # Ground truth marks the boxes to ignore with 0 among 1s. A tracker's 0 is only a doubt.
        confidence = table[file.names[len(_MOT)]]
        if set(confidence.unique()) == {0, 1}:
            kept &= confidence != 0
    tracks = from_table(nw.from_native(table.filter(kept)), names, names)
    notes = ["read as MOTChallenge boxes"]
    if ignored := len(table) - int(kept.sum()):
        notes.append(f"skipped {counted(ignored, 'row')} with id -1, or marked to be ignored")
    return replace(tracks, notes=(*notes, *tracks.notes))


def _whole_numbers(ids: pl.Series) -> pl.Series:
    """Ids such as 7 or 7.0 are integers. Others stay text, in which 1.1 is not 1.10."""
    numbers = ids.cast(pl.Int64, strict=False)
    if numbers.null_count() > ids.null_count():
        numbers = ids.str.replace(r"[.,]0$", "").cast(pl.Int64, strict=False)
    return numbers if numbers.null_count() == ids.null_count() else ids
