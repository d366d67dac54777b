"""Pictures of trajectories."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize

from isogrove._checks import check_count
from isogrove._types import Floats, Indices
from isogrove.plot.canvas import (
    ANOMALY,
    LITERAL,
    NORMAL,
    SCORES,
    axes,
    darkest,
    legend,
    name_axes,
    short,
)
from isogrove.tracks.collection import Interval, Step, Tracks, scored
from isogrove.tracks.grid import Points
from isogrove.tracks.space import Space

# One path for each shade draws many times faster than one for each track.
_SHADES = SCORES.N
_MOST_LABELS = 10
_LETTER = 0.018  # about the share of the axes' width that a letter of a name takes


def tracks(
    tracks: Tracks,
    scores: Any = None,
    *,
    ids: Any = None,
    top: int = 5,
    y_down: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw tracks, coloured by score, or else by label, with the strangest on top.

    Parameters
    ----------
    tracks : Tracks
    scores : array-like, optional
        One for each track.
    ids : array-like, optional
        The tracks to draw, in the order of ``scores``: ``features["id"]``, as a rule.
    top : int
        This many of the highest scores are named, with an arrow to where the track ends.
    y_down : bool, optional
        Draw y downwards, as in a video frame. That is the default, except on a map.
    ax : Axes, optional
    """
    tracks, scores = scored(tracks, scores, ids)
    check_count("top", top, 0)
    points, aspect = tracks.space.drawn(tracks.points)
    ax = _plane(ax, tracks.space, aspect, y_down)
    width = float(np.clip(12 / np.sqrt(len(tracks)), 0.6, 1.5))
    if scores is None:
        _by_label(ax, replace(tracks, points=points), width)
    else:
        scale = Normalize(scores.min(), darkest(scores))
        shades = np.clip(np.asarray(scale(scores)) * _SHADES, 0, _SHADES - 1).astype(np.intp)
        used = np.unique(shades)
        lines = LineCollection(
            [_line(points.take(np.flatnonzero(shades == shade))) for shade in used],
            array=scale.inverse((used + 0.5) / _SHADES) if len(used) > 1 else scores[:1],
            cmap=SCORES,
            norm=scale,
            linewidths=width + used / _SHADES,
        )
        ax.add_collection(lines)
        beyond = "max" if scores.max() > darkest(scores) else "neither"
        ax.figure.colorbar(lines, ax=ax, label="Anomaly score", extend=beyond)
        strangest = np.argsort(-scores, kind="stable")[:top]
        _name(ax, tracks.ids[strangest], points, points.tracks[strangest + 1] - 1)
    ax.autoscale_view()
    return ax


def _name(ax: Axes, ids: Any, points: Points, ends: Indices) -> None:
    """Stack the names in a margin on the right, each with an arrow to its track's end."""
    share = min(0.04 + _LETTER * max((len(short(id)) for id in ids), default=0), 0.5)
    ax.update_datalim([(points.x.min() + np.ptp(points.x) / (1 - share), points.y[0])])
    heights = points.y[ends] * (-1 if ax.yaxis_inverted() else 1)
    for place, at in enumerate(np.argsort(heights, kind="stable")):
        ax.annotate(
            short(ids[at]),
            (points.x[ends[at]], points.y[ends[at]]),
            (0.98, (place + 1) / (len(ends) + 1)),
            textcoords="axes fraction",
            horizontalalignment="right",
            fontsize="small",
            bbox={"boxstyle": "round,pad=0.15", "color": "white", "alpha": 0.8},
            arrowprops={"arrowstyle": "->", "color": NORMAL, "linewidth": 0.7, "relpos": (0, 0.5)},
            **LITERAL,
        )


def track_filling(
    tracks: Tracks,
    id: Any = None,
    *,
    step: Step = "auto",
    max_gap: Interval | None = None,
    y_down: bool | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one track's observed points, and the points that resampling puts between them.

    Parameters
    ----------
    tracks : Tracks
        Before resampling.
    id : optional
        The track to draw; by default, the one with the longest gap.
    step, max_gap
        As for ``Tracks.resample``.
    y_down : bool, optional
        Draw y downwards, as in a video frame. That is the default, except on a map.
    ax : Axes, optional
    """
    tracks, _ = scored(tracks, None, None)
    if id is None:
        gaps = np.diff(tracks.points.time, append=0)
        gaps[tracks.points.tracks[1:] - 1] = 0
        id = tracks.ids[np.searchsorted(tracks.points.tracks, gaps.argmax(), side="right") - 1]
    track = tracks.select([id])
    before, aspect = track.space.drawn(track.points)
    after, _ = track.space.drawn(track.resample(step, max_gap).points)
    ax = _plane(ax, track.space, aspect, y_down)
    ax.plot(
        *_line(after).T, ".-", color=ANOMALY, linewidth=0.8, label=f"Resampled ({len(after.x):,})"
    )
    ax.plot(
        before.x, before.y, "o", color=NORMAL, markersize=5, label=f"Observed ({len(before.x):,})"
    )
    ax.plot(before.x[0], before.y[0], "ks", markersize=10, fillstyle="none", label="Start")
    ax.set_title(f"Track {short(id)}", **LITERAL)
    legend(ax)
    return ax


def _plane(ax: Axes | None, space: Space, aspect: float, y_down: bool | None) -> Axes:
    ax = axes(ax)
    if space.kind == "earth":
        name_axes(ax, "Longitude", "Latitude")
        # A map across the date line runs past 180.
        ax.xaxis.set_major_formatter(lambda x, _: f"{round((x + 180) % 360 - 180, 7):.10g}")
        ax.ticklabel_format(axis="y", useOffset=False)
        ax.locator_params(axis="x", nbins=4)
    else:
        name_axes(ax, *(axis + f" ({space.length})" * bool(space.length) for axis in "xy"))
    ax.set_aspect(aspect, adjustable="datalim")
    ax.yaxis.set_inverted(space.kind == "image" if y_down is None else y_down)
    return ax


def _by_label(ax: Axes, tracks: Tracks, width: float) -> None:
    """Draw the rarest label last. Without a few labels, tell neighbours apart by colour."""
    labels = np.zeros(0) if tracks.labels is None else tracks.labels.astype(str)
    names, counts = np.unique(labels, return_counts=True)
    named = 0 < len(names) <= _MOST_LABELS
    groups: list[Indices] = [
        np.arange(start, len(tracks), 10) for start in range(min(len(tracks), 10))
    ]
    if named:
        names = names[np.argsort(-counts, kind="stable")]
        groups = [np.flatnonzero(labels == name) for name in names]
    lines = [ax.plot(*_line(tracks.points.take(group)).T, linewidth=width)[0] for group in groups]
    if named:
        entries = [
            f"{short(name)} ({len(group):,})" for name, group in zip(names, groups, strict=True)
        ]
        for text in ax.legend(lines, entries, loc="upper right").get_texts():
            text.set(**LITERAL)


def _line(points: Points) -> Floats:
    """Return (x, y) rows, with NaN between pieces to lift the pen."""
    return np.insert(np.column_stack([points.x, points.y]), points.pieces[1:-1], np.nan, axis=0)
