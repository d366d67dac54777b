"""DeepLabCut's CSV, and others like it: a row for each frame, and an x and a y for each point.

DeepLabCut's header has the rows scorer, individuals (with several animals), bodyparts and coords.
In a file without those titles, the rows above x and y name the animal and then the body part.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from isogrove.errors import InputError
from isogrove.files import Options, TableFile, TableFileError
from isogrove.tracks import columns, pose, tables
from isogrove.tracks.collection import Tracks
from isogrove.tracks.space import Space

HEADER_SEARCH = 60


def has_header(rows: list[list[str]]) -> bool:
    """Whether these rows hold DeepLabCut's header, whole or damaged, or one like it."""
    titles = {"scorer", "bodyparts", "coords"} & {columns.plain(row[0]) for row in rows}
    return len(titles) > 1 or bool(_repeating_row(rows))


def read_deeplabcut(
    path: Path,
    rows: list[list[str]],
    options: Options,
    bodypart: str | None,
    likelihood: float | None,
) -> Tracks:
    """Read one track for each animal, given the file's first ``rows``."""
    firsts = [columns.plain(row[0]) for row in rows]
    titled = "bodyparts" in firsts and "coords" in firsts[firsts.index("bodyparts") :]
    if titled:
        last = firsts.index("coords", firsts.index("bodyparts"))
        header = dict(zip(firsts[:last], rows, strict=False))
        animals, parts = header.get("individuals", []), header["bodyparts"]
    elif (last := _repeating_row(rows)) and "scorer" not in firsts:
        above = [row for row in rows[:last] if any(row[1:])][-2:]
        animals, parts = [*above, ["", "position"]][:2] if above else ([], [])
    else:
        raise InputError("it has no DeepLabCut header, with the rows bodyparts and coords")
    coords = rows[last]

    def spread(row: list[str]) -> list[str]:
        """A spreadsheet's merged cells leave only the first of a group filled."""
        cells = row + [""] * len(coords)
        return [cells[j] for j in accumulate((j * bool(c) for j, c in enumerate(cells)), max)]

    names = zip(spread(animals), spread(parts), coords, strict=False)
    layout = pose.candidates(pose.layout_of(names), bodypart)
    wanted = [j for part in layout.values() for at in part.values() for j in at.values()]
    with (
        _open_at(path, last, coords, options) as file,
        tables.opened(file, [file.names[j] for j in sorted({0, *wanted})]) as table,
    ):
        read = {j: table.numbers(file.names[j]) for j in wanted}
        untimed = columns.plain(coords[0]) == "x"
        frames = np.arange(len(table.frame), dtype=np.float64)
        frames = frames if untimed else table.times(file.names[0]).values
    cut = pose.LIKELIHOOD if likelihood is None else likelihood
    tracks = pose.follow(layout, frames, read.__getitem__, cut)
    return tracks if titled else replace(tracks, space=Space(), notes=tracks.notes[1:])


def _repeating_row(rows: list[list[str]]) -> int:
    """The first row with several of both x and y; 0 if there is none below the top."""
    plain = ([cell.casefold() for cell in row] for row in rows[:5])
    return next((i for i, row in enumerate(plain) if min(row.count("x"), row.count("y")) > 1), 0)


def _open_at(path: Path, row: int, coords: list[str], options: Options) -> TableFile:
    """Take the coords row for the header. Empty lines above it push it further down the file."""
    x = [columns.plain(cell) for cell in coords].index("x")
    for skip in range(row, row + HEADER_SEARCH):
        with suppress(TableFileError):
            file = TableFile(path, replace(options, header=1, skip=skip), lambda _: None)
            if file.names[x : x + 1] == [coords[x]]:
                return file
    raise InputError("its coords row does not line up with the rows below it")
