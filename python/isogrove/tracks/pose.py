"""From the body points of a pose estimator to one track for each animal."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from isogrove._checks import check_number
from isogrove._types import Floats
from isogrove.errors import InputError, Option
from isogrove.tracks import columns
from isogrove.tracks.assembly import assemble
from isogrove.tracks.collection import Tracks
from isogrove.tracks.space import VIDEO

LIKELIHOOD = 0.6  # DeepLabCut's own default for pcutoff
_CENTRES = ("bodycentre", "bodycenter", "centroid", "centre", "center", "midbody", "body", "thorax")
_LANDMARKS = "single"  # DeepLabCut's individual for the points that belong to no animal

Layout = dict[str, dict[str, dict[str, int]]]  # body part, individual, coordinate: column


def layout_of(names: Iterable[tuple[str, str, str]]) -> Layout:
    """Arrange each column's individual, body part and coordinate."""
    layout: Layout = {}
    for j, (animal, part, coordinate) in enumerate(names):
        if (coordinate := columns.plain(coordinate)) in ("x", "y", "z", "likelihood"):
            layout.setdefault(part, {}).setdefault(animal or part, {})[coordinate] = j
    if not layout or any(
        not {"x", "y"} <= set(at) for animals in layout.values() for at in animals.values()
    ):
        raise InputError("its coords row must have x and y for every body part")
    return layout


def candidates(layout: Layout, bodypart: str | None) -> Layout:
    """Keep the part that was asked for, or else those that may be the one to follow."""
    if bodypart is not None:
        parts = [columns.find(list(layout), "bodypart", bodypart, "body parts")]
    else:
        parts = [part for part in layout if set(layout[part]) != {_LANDMARKS}] or list(layout)
        parts = [part for name in _CENTRES for part in parts if columns.plain(part) == name][
            :1
        ] or parts
    return {part: layout[part] for part in parts}


def follow(
    layout: Layout, frames: Floats, column: Callable[[int], Floats], likelihood: float
) -> Tracks:
    """Make tracks from the best of the ``candidates``."""
    cut = check_number("likelihood", likelihood, 0, 1, "[]")

    def positions(part: str) -> Floats:
        """Return (axes, animals, frames), with NaN where the estimator was unsure."""
        animals = layout[part].values()
        names = [name for name in "xyz" if all(name in at for at in animals)]
        axes = np.array([[column(at[name]) for at in animals] for name in names], dtype=np.float64)
        for i, at in enumerate(animals):
            if "likelihood" in at:  # training labels have none, and are sure
                axes[:, i, ~(column(at["likelihood"]) >= cut)] = np.nan
        return np.where(np.isfinite(axes), axes, np.nan)

    part = next(iter(layout)) if len(layout) == 1 else _best(layout, positions)
    x, y, *z = positions(part).reshape(-1, len(layout[part]) * len(frames))
    if np.isnan(x).all():
        raise InputError(
            f"{part!r} never has a likelihood of {cut:g}; lower ",
            Option("likelihood"),
            ", or choose another ",
            Option("bodypart"),
        )
    animals, codes = np.unique(list(layout[part]), return_inverse=True)
    ids = np.repeat(codes, len(frames)), animals.astype(object)
    tracks = assemble(ids, np.tile(frames, len(codes)), x, y, z=z[0] if z else None)
    followed = f"followed the body part {part!r}"
    followed += f" where its likelihood is at least {cut:g}" * (cut > 0)
    space = replace(VIDEO, length="") if z else VIDEO
    return replace(tracks, notes=(followed, *tracks.notes), space=space)


def _best(parts: Iterable[str], positions: Callable[[str], Floats]) -> str:
    """Choose the most confident part that moves, since an arena's corners are surest of all."""
    reach, share = {}, {}
    for part in parts:
        x, y = positions(part)[:2]
        seen = ~np.isnan(x + y)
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
