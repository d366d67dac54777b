"""Pictures of what a fitted detector says: its reasons, and its training loss."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from isogrove._checks import check_count
from isogrove.cells import spell
from isogrove.evaluation.tables import height, indexable
from isogrove.plot.canvas import ANOMALY, INK, LITERAL, NORMAL, axes, legend, short
from isogrove.plot.plane import chosen_row


def explanation(
    detector: Any, X: Any, row: int | None = None, *, top: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw the columns that are most to blame for one row's score, with the row's values.

    Parameters
    ----------
    detector : fitted tabular detector
    X : table
    row : int, optional
        The row's position in ``X``. By default, the row with the highest score.
    top : int
        The most columns to show.
    """
    check_count("top", top)
    row, one = chosen_row(detector, X, row)
    blame, score = detector.explain(one)[0], detector.anomaly_score(one)[0]
    shown = np.argsort(-blame, kind="stable")[:top]
    ax = axes(ax, (6.4, 1.4 + 0.32 * len(shown)))
    widths = _drawable(blame[shown])
    places = np.arange(len(shown))
    bars = ax.barh(places, widths, color=[ANOMALY if width > 0 else NORMAL for width in widths])
    ax.bar_label(bars, [f"{part:.3g}" for part in blame[shown]], padding=3, size="small")
    ax.margins(x=0.15)
    ax.set_yticks(places, _cells(detector, one, shown.tolist()), **LITERAL)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set(xlabel="Contribution", ylim=(len(shown) - 0.5, -0.5))
    whose = f"Row {row:,}: score" if height(indexable(X)) > 1 else "Score"
    ax.set_title(f"{whose} {score:.4g}, threshold {detector.threshold_:.4g}", fontsize="medium")
    return ax


def loss(detector: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the training and validation loss of an autoencoder, or of its ``history_``."""
    history = getattr(detector, "history_", detector)
    if not isinstance(history, Mapping) or "loss" not in history:
        raise ValueError(
            f"this {type(detector).__name__} has no history_ of losses; "
            "pass a fitted AutoencoderDetector"
        )
    ax = axes(ax)
    for key, name, colour in (("loss", "training", NORMAL), ("val_loss", "validation", ANOMALY)):
        if epochs := len(history.get(key, ())):
            marker = "." if epochs < 20 else ""
            ax.plot(np.arange(1, epochs + 1), history[key], marker=marker, color=colour, label=name)
    ax.set(xlabel="Epoch", ylabel="Mean squared error")
    if 0 < 30 * ax.dataLim.ymin < ax.dataLim.ymax:
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, "upper right")
    return ax


def _drawable(blame: Any) -> Any:
    """Cut infinite bars down to twice the longest other one."""
    longest = min(2 * np.abs(blame[np.isfinite(blame)]).max(initial=0) or 1.0, 1e300)
    return blame.clip(-longest, longest)


def _cells(detector: Any, one: Any, columns: list[int]) -> list[str]:
    """Write "name = value" for some of the training table's columns."""
    table, names = indexable(one), getattr(detector, "feature_names_in_", None)
    if isinstance(table, nw.DataFrame):
        values = list(table.row(0))
        if names is None:
            names = table.columns
        else:
            by_name = dict(zip(map(str, table.columns), values, strict=True))
            values = [by_name.get(name) for name in names]
    else:
        values = (table.toarray() if hasattr(table, "toarray") else table)[0]
    return [
        f"{short(f'x{j}' if names is None else names[j], 30)} = {_value(values[j])}"
        for j in columns
    ]


def _value(value: Any) -> str:
    if not spell(value):
        return "missing"
    if isinstance(value, int | np.integer) and abs(int(value)) >= 10_000:  # which spares years
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if 1000 <= abs(float(value)) < 1e15 else f"{value:.4g}"
    return short(value, 24)
