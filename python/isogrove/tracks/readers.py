"""Tracks from a tracker's file."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw

from isogrove._checks import check_choice
from isogrove._extras import needs
from isogrove.errors import InputError, Option
from isogrove.tracks.collection import Tracks
from isogrove.tracks.columns import NoPositionsError
from isogrove.tracks.fish4knowledge import read_fish4knowledge
from isogrove.tracks.hdf5 import is_hdf5, read_hdf5

FORMATS = ("fish4knowledge", "mot", "deeplabcut", "sleap", "table")
"""The values of ``read``'s ``format``."""

_ALIASES = {
    "mat": "fish4knowledge",
    "f4k": "fish4knowledge",
    "motchallenge": "mot",
    "dlc": "deeplabcut",
    "csv": "table",
}


def read(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    id: Any = None,
    time: Any = None,
    x: Any = None,
    y: Any = None,
    width: Any = None,
    height: Any = None,
    label: Any = None,
    z: Any = None,
    longitude: Any = None,
    latitude: Any = None,
    bodypart: str | None = None,
    likelihood: float | None = None,
    **options: Any,
) -> Tracks:
    """Read tracks from a file. ``Tracks.notes`` says what was chosen and what was skipped.

    Parameters
    ----------
    path : path
    format : {"fish4knowledge", "mot", "deeplabcut", "sleap", "table"}, optional
        By default it is told from the file.
    id, time, x, y, width, height, label, z, longitude, latitude : column names, optional
        For a table, as in ``from_frame``. Unless ``x`` and ``y`` are named, a box's size is found
        by its usual names too, and so is a column called ``label``; False turns either off.
    bodypart : str, optional
        For DeepLabCut and SLEAP, the point to follow. By default it is one named like a centre,
        or else the most confidently tracked of those that move.
    likelihood : float, optional
        Less likely positions count as missing. The default is 0.6 for DeepLabCut, and 0 for SLEAP.
    **options
        For a file that does not speak for itself: ``separator``, ``decimal``, ``dates``,
        ``encoding``, ``sheet`` and the rest of ``isogrove.files.Options``.
    """
    if format is not None:
        format = _ALIASES.get(str(format).lower(), str(format).lower())
        check_choice("format", format, FORMATS)
    names = {"id": id, "time": time, "x": x, "y": y, "width": width, "height": height}
    names |= {"label": label, "z": z, "longitude": longitude, "latitude": latitude}
    pose = {"bodypart": bodypart, "likelihood": likelihood}
    name = Path(path).name
    try:
        tracks = _read(Path(path), format, names, pose, options)
    except ValueError as error:
        if str(error).startswith(f"{name}: "):  # the file's own reader has named it
            raise
        column = getattr(error, "column", None)
        place = f"{name}: " + ("" if column is None else f"column {column!r}: ")
        parts = error.args if isinstance(error, InputError) else [str(error)]
        raise InputError(place, *parts) from error.__cause__
    return replace(tracks, backend=nw.Implementation.PANDAS)


def _read(
    path: Path,
    format: str | None,
    names: dict[str, Any],
    pose: dict[str, Any],
    options: dict[str, Any],
) -> Tracks:
    if format == "fish4knowledge" or (format is None and path.suffix.lower() == ".mat"):
        _refuse("a Fish4Knowledge file", names | pose | options)
        return read_fish4knowledge(path)

    if format == "sleap" or (path.is_file() and is_hdf5(path)):
        _refuse("an HDF5 file", names | options)
        return read_hdf5(path, **pose)

    with needs("tracks"):
        from isogrove.files import Options, TableFile, first_rows
        from isogrove.tracks import deeplabcut, tables

    if format in (None, "deeplabcut") and path.is_file():
        rows = first_rows(path, deeplabcut.HEADER_SEARCH, **options)
        if format or deeplabcut.has_header(rows):
            _refuse("a DeepLabCut file", names)
            return deeplabcut.read_deeplabcut(path, rows, Options(**options), **pose)

    notes: list[str] = []
    with TableFile(path, Options(**options), notes.append) as file:
        _refuse("this file, which has no DeepLabCut header", pose)
        unplaced = names["x"] is None and names["longitude"] is None
        guessed = file.has_header and not file.typed and options.get("header") is None
        if guessed and unplaced and tables.is_mot_row(file.names):
            return _read(path, format, names, pose, options | {"header": 0})
        unnamed = not file.has_header and unplaced
        if format == "mot" or (format is None and unnamed):
            _refuse("a MOTChallenge file", names | {"label": None})
            tracks = tables.read_mot(file, names["label"], sure=format == "mot")
        else:
            try:
                tracks = tables.read_long(file, names)
            except NoPositionsError:
                for header in (2, 3) if guessed else ():  # "x" and "y" may be under a heading
                    with suppress(InputError):
                        return _read(path, format, names, pose, options | {"header": header})
                raise
    return replace(tracks, notes=(*notes, *tracks.notes))


def _refuse(kind: str, settings: dict[str, Any]) -> None:
    for name, value in settings.items():
        if value is not None and value != ():
            raise InputError(Option(name, value), f" does not apply to {kind}; leave it out")
