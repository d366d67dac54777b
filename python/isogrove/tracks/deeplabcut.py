"""DeepLabCut's CSV: a row for each frame, and x, y and likelihood for each body point.

The header has the rows scorer, individuals (with several animals), bodyparts and coords.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import narwhals.stable.v2 as nw
import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats
from isogrove.files import Options, TableFile, TableFileError
from isogrove.tracks import columns, values
from isogrove.tracks.assembly import assemble
from isogrove.tracks.collection import Tracks

HEADER_SEARCH = 60
_LIKELIHOOD = 0.6  # DeepLabCut's own default for pcutoff
_CENTRES = ("bodycentre", "bodycenter", "centroid", "centre", "center", "midbody", "body", "thorax")

Places = dict[str, dict[str, dict[str, int]]]  # body part, individual, coordinate: column


def has_header(rows: list[list[str]]) -> bool:
    """Whether these rows hold DeepLabCut's header, whole or damaged."""
    return len({"scorer", "bodyparts", "coords"} & {columns.plain(row[0]) for row in rows}) > 1


def read_deeplabcut(
    path: Path,
    rows: list[list[str]],
    options: Options,
    bodypart: str | None,
    likelihood: float | None,
) -> Tracks:
    """Read one track for each animal, given the file's first ``rows``."""
    cut = _LIKELIHOOD if likelihood is None else check_number("likelihood", likelihood, 0, 1, "[]")
    firsts = [columns.plain(row[0]) for row in rows]
    if "bodyparts" not in firsts or "coords" not in firsts[firsts.index("bodyparts") :]:
        raise ValueError("it has no DeepLabCut header, with the rows bodyparts and coords")
    last = firsts.index("coords", firsts.index("bodyparts"))
    places = _places(rows[: last + 1])
    if bodypart is None:
        centres = [part for name in _CENTRES for part in places if columns.plain(part) == name]
        parts = centres[:1] or list(places)
    else:
        parts = [columns.find(list(places), "bodypart", bodypart, "body parts")]

    wanted = [0] + [j for part in parts for at in places[part].values() for j in at.values()]
    with _open_at_coords(path, last, options) as file:
        table = file.read({file.names[j]: "number" for j in wanted}).values
        read = {
            j: values.numbers(nw.from_native(table[file.names[j]], series_only=True))
            for j in wanted
        }

    def positions(part: str) -> Floats:
        """Return (x, y, likelihood) for each animal and frame. Training labels are sure."""
        sure = np.ones(len(table))
        return np.array(
            [
                [read[at["x"]], read[at["y"]], read.get(at.get("likelihood", -1), sure)]
                for at in places[part].values()
            ]
        ).swapaxes(0, 1)

    part = parts[0] if len(parts) == 1 else _best({name: positions(name) for name in parts}, cut)
    x, y, confidence = positions(part)
    if not (confidence >= cut).any():
        raise ValueError(
            f"{part!r} never has a likelihood of {cut:g}; lower it, or choose another bodypart"
        )
    x[~(confidence >= cut)] = np.nan
    animals, codes = np.unique(list(places[part]), return_inverse=True)
    ids = np.repeat(codes, len(table)), animals.astype(object)
    tracks = assemble(ids, np.tile(read[0], len(x)), x.ravel(), y.ravel())
    followed = f"followed the body part {part!r} where its likelihood is at least {cut:g}"
    return replace(tracks, notes=(followed, *tracks.notes))


def _places(header: list[list[str]]) -> Places:
    rows = {columns.plain(row[0]): row for row in header}
    places: Places = {}
    animal = part = ""
    for j, (name, coordinate) in enumerate(zip(rows["bodyparts"], rows["coords"], strict=False)):
        if j and columns.plain(coordinate) in ("x", "y", "likelihood"):
            # A spreadsheet's merged cells leave only the first of a group filled.
            part = name or part
            animal = "".join(rows.get("individuals", [])[j : j + 1]) or animal
            at = places.setdefault(part, {}).setdefault(animal or part, {})
            at[columns.plain(coordinate)] = j
    if not places or any(
        not {"x", "y"} <= set(at) for animals in places.values() for at in animals.values()
    ):
        raise ValueError("its coords row must have x and y for every body part")
    return places


def _open_at_coords(path: Path, row: int, options: Options) -> TableFile:
    """Take the coords row for the header. Empty lines above it push it further down the file."""
    for skip in range(row, row + HEADER_SEARCH):
        with suppress(TableFileError):
            file = TableFile(path, replace(options, header=1, skip=skip), lambda _: None)
            if columns.plain(file.names[0]) == "coords":
                return file
    raise ValueError("its coords row does not line up with the rows below it")


def _best(parts: dict[str, Floats], cut: float) -> str:
    """Choose the most confident part that moves, since an arena's corners are surest of all."""
    reach, share = {}, {}
    for part, (x, y, confidence) in parts.items():
        seen = (confidence >= cut) & ~np.isnan(x + y)
        share[part] = seen.mean()
        spans = [
            np.ptp(np.quantile([xs[at], ys[at]], [0.05, 0.95], axis=1), axis=0).sum()
            for xs, ys, at in zip(x, y, seen, strict=True)
            if at.any()
        ]
        reach[part] = max(spans, default=0)
    # A part that is seldom seen may seem to go far only through its mistakes.
    far = max(reach[part] for part in parts if share[part] >= max(share.values()) / 2)
    return max((part for part in parts if reach[part] >= far / 2), key=share.__getitem__)
