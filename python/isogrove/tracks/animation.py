"""A self-contained page that plays tracks."""

import html
import json
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._checks import check_number
from isogrove._types import Floats
from isogrove._wording import counted
from isogrove.errors import InputError, Option
from isogrove.tracks.grid import Points

# These keep the page to a few megabytes, and smooth.
_MOST_TRACKS = 2000
_MOST_POINTS = 200_000
# Positions are whole numbers up to this, which is finer than any screen.
_SCALE = 10_000


def render(
    points: Points,
    ids: NDArray[Any],
    labels: NDArray[Any] | None,
    scores: Floats | None,
    threshold: float | None,
    title: str,
) -> str:
    """Return the page. With scores, the tracks come strangest first."""
    if threshold is not None:
        check_number("threshold", threshold)
        if scores is None:
            raise InputError(
                Option("threshold"), " marks the tracks that score above it; give scores too"
            )
    order = np.arange(len(ids)) if scores is None else np.argsort(-scores, kind="stable")
    order = order[:_MOST_TRACKS]
    step, points = points.usual_step(), points.take(order)
    summary = [counted(len(ids), "track")]
    if scores is not None and threshold is not None:
        summary.append(
            f"{np.count_nonzero(scores > threshold):,} above the threshold of {threshold:.3g}"
        )
    if len(order) < len(ids):
        summary.append(f"the {'first' if scores is None else 'strangest'} {len(order):,} are shown")
    stride = -(-len(points.time) // _MOST_POINTS)
    if stride > 1:
        summary.append(f"one point in {stride} is drawn")

    shown = np.zeros(len(points.time), dtype=bool)
    shown[::stride] = shown[points.tracks[:-1]] = shown[points.tracks[1:] - 1] = True
    rows = np.flatnonzero(shown)
    piece = np.searchsorted(points.pieces, rows, side="right")
    extent = max(np.ptp(points.x), np.ptp(points.y)) or 1
    x, y = (
        np.rint((v[rows] - v.min()) / extent * _SCALE).astype(int) for v in (points.x, points.y)
    )
    start = points.time.min()
    data: dict[str, Any] = {
        "start": start,
        "step": step,
        "time": np.round((points.time[rows] - start) / step, 3).tolist(),
        "x": x.tolist(),
        "y": y.tolist(),
        "offsets": np.searchsorted(rows, points.tracks).tolist(),
        "holes": (np.flatnonzero(np.diff(piece)) + 1).tolist(),
        "ids": [str(name) for name in ids[order]],
        "labels": None
        if labels is None
        else ["" if label is None else str(label) for label in labels[order]],
        "scores": None if scores is None else scores[order].tolist(),
        "threshold": None if threshold is None else float(threshold),
    }
    source = files("isogrove.tracks")
    return Template((source / "animation.html").read_text("utf-8")).substitute(
        title=html.escape(title),
        summary=html.escape("; ".join(summary)),
        # Without "<", no id or label can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=(source / "animation.js").read_text("utf-8"),
    )
