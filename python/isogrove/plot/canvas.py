"""What the pictures share: axes, colours, and users' text kept as text."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import ListedColormap

from isogrove._types import Floats

# From Okabe and Ito's palette, whose colours stay apart for colour-blind readers.
NORMAL, ANOMALY, FAINT, INK = "#0072B2", "#D55E00", "#B0B0B0", "#222222"
# For marks that are coloured by score: the darker, the stranger.
SCORES = ListedColormap(colormaps["inferno_r"](np.linspace(0.1, 0.95, 64)))
_FENCE = 4  # in interquartile ranges

# Text properties under which dollar signs, backslashes and underscores are only characters.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """Return ``ax``, or new axes. pyplot is left alone when the caller brings their own."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
        ax.spines[["top", "right"]].set_visible(False)
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes; got {type(ax).__name__}")
    return ax


def darkest(scores: Floats) -> float:
    """The score at which ``SCORES`` ends, so that one huge score leaves colours for the rest."""
    lower, upper = np.quantile(scores, [0.25, 0.75], method="lower")
    return float(min(scores.max(), upper + _FENCE * (upper - lower) if upper > lower else np.inf))


def short(text: object, width: int = 40) -> str:
    """Fit a user's text on one line, keeping both ends, where names tend to differ."""
    line = "".join(c if c.isprintable() else " " for c in str(text))
    half = (width - 1) // 2
    return line if len(line) <= width else f"{line[:half]}\u2026{line[-half:]}"


def name_axes(ax: Axes, x: object, y: object) -> None:
    """Label the axes with users' names."""
    ax.set_xlabel(short(x), **LITERAL)
    ax.set_ylabel(short(y), **LITERAL)


def dots(ax: Axes, points: Floats, **style: Any) -> PathCollection:
    """Scatter (rows, 2) points."""
    return ax.scatter(points[:, 0], points[:, 1], **style)


def legend(ax: Axes, where: Any = "best", **layout: Any) -> None:
    """Show the labelled artists, if there are any."""
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(loc=where, fontsize="small", framealpha=0.95, **layout).get_texts():
            text.set(**LITERAL)
