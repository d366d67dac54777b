"""DeepLabCut's CSV: a row for each frame, and x, y and likelihood for each body point.

The header has the rows scorer, individuals (with several animals), bodyparts and coords.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats
from isogrove.errors import InputError, Option
from isogrove.files import Options, TableFile, TableFileError
from isogrove.tracks import columns, tables
from isogrove.tracks.assembly import assemble
from isogrove.tracks.collection import Tracks

HEADER_SEARCH = 60
_LIKELIHOOD = 0.6  # DeepLabCut's own default for pcutoff
_CENTRES = ("bodycentre", "bodycenter", "centroid", "centre", "center", "midbody", "body", "thorax")

Layout = dict[str, dict[str, dict[str, int]]]  # body part, individual, coordinate: column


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
        raise InputError("it has no DeepLabCut header, with the rows bodyparts and coords")
    last = firsts.index("coords", firsts.index("bodyparts"))
    layout = _layout(rows[: last + 1])
    if bodypart is None:
        centres = [part for name in _CENTRES for part in layout if columns.plain(part) == name]
        parts = centres[:1] or list(layout)
    else:
        parts = [columns.find(list(layout), "bodypart", bodypart, "body parts")]

    wanted = [0] + [j for part in parts for at in layout[part].values() for j in at.values()]
    with (
        _open_at_coords(path, last, options) as file,
        tables.opened(file, [file.names[j] for j in wanted]) as table,
    ):
        read = {j: table.numbers(file.names[j]) for j in wanted}
    frames = read[0]

    def positions(part: str) -> Floats:
        """Return (x, y, likelihood) for each animal and frame. Training labels are sure."""
        sure = np.ones(len(frames))
        return np.array(
            [
                [read[at["x"]], read[at["y"]], read.get(at.get("likelihood", -1), sure)]
                for at in layout[part].values()
            ]
        ).swapaxes(0, 1)

    part = parts[0] if len(parts) == 1 else _best({name: positions(name) for name in parts}, cut)
    x, y, confidence = positions(part)
    if not (confidence >= cut).any():
        raise InputError(
            f"{part!r} never has a likelihood of {cut:g}; lower ",
            Option("likelihood"),
            ", or choose another ",
            Option("bodypart"),
        )
    x[~(confidence >= cut)] = np.nan
    animals, codes = np.unique(list(layout[part]), return_inverse=True)
    ids = np.repeat(codes, len(frames)), animals.astype(object)
    tracks = assemble(ids, np.tile(frames, len(x)), x.ravel(), y.ravel())
    followed = f"followed the body part {part!r} where its likelihood is at least {cut:g}"
    return replace(tracks, notes=(followed, *tracks.notes))


def _layout(header: list[list[str]]) -> Layout:
    rows = {columns.plain(row[0]): row for row in header}
    layout: Layout = {}
    animal = part = ""
    for j, (name, coordinate) in enumerate(zip(rows["bodyparts"], rows["coords"], strict=False)):
        if j and columns.plain(coordinate) in ("x", "y", "likelihood"):
            # A spreadsheet's merged cells leave only the first of a group filled.
            part = name or part
            animal = "".join(rows.get("individuals", [])[j : j + 1]) or animal
            at = layout.setdefault(part, {}).setdefault(animal or part, {})
            at[columns.plain(coordinate)] = j
    if not layout or any(
        not {"x", "y"} <= set(at) for animals in layout.values() for at in animals.values()
    ):
        raise InputError("its coords row must have x and y for every body part")
    return layout


def _open_at_coords(path: Path, row: int, options: Options) -> TableFile:
    """Take the coords row for the header. Empty lines above it push it further down the file."""
    for skip in range(row, row + HEADER_SEARCH):
        with suppress(TableFileError):
            file = TableFile(path, replace(options, header=1, skip=skip), lambda _: None)
            if columns.plain(file.names[0]) == "coords":
                return file
    raise InputError("its coords row does not line up with the rows below it")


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
