"""Pictures of scores, flags and labels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from isogrove import evaluation
from isogrove._checks import check_count, check_number
from isogrove._types import Floats
from isogrove.evaluation.display import rate
from isogrove.evaluation.inputs import Scores, numbers, same_length
from isogrove.plot.canvas import ANOMALY, FAINT, INK, NORMAL, axes, legend, short
from isogrove.plot.thinning import outline

_CHANCE = "random scores"
_HUGE = 1e100  # as good as infinite, and far enough from overflow for an axis to add its margins


def roc(
    y: Any, score: Any, *, label: str | None = None, positive: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw the ROC curve, with its AUC and the diagonal of random scores.

    Call it again on the same axes, with another ``label``, to compare detectors. The other
    arguments are those of ``isogrove.evaluation.roc_auc``.
    """
    curve = evaluation.roc_curve(y, score, positive=positive)
    ax = _rates(ax, "False positive rate", "Sensitivity", chance=(0, 1))
    kept = outline(curve.fpr, curve.sensitivity)
    ax.plot(curve.fpr[kept], curve.sensitivity[kept], label=_entry("AUC", curve.auc, label))
    _curves_legend(ax, "lower right")
    return ax


def precision_recall(
    y: Any, score: Any, *, label: str | None = None, positive: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw precision against recall, with the level of random scores. Arguments are as in ``roc``.

    The area under the steps is the average precision (AP).
    """
    curve = evaluation.pr_curve(y, score, positive=positive)
    ax = _rates(ax, "Recall", "Precision", chance=(curve.precision[-1],) * 2)
    kept = outline(curve.recall, curve.precision)
    ax.plot(
        np.append(0, curve.recall[kept]),
        np.append(curve.precision[0], curve.precision[kept]),
        drawstyle="steps-pre",
        label=_entry("AP", curve.average_precision, label),
    )
    _curves_legend(ax, "best")
    return ax


def score_histogram(
    score: Any,
    threshold: float | None = None,
    y: Any = None,
    *,
    positive: Any = None,
    bins: int = 60,
    ax: Axes | None = None,
) -> Axes:
    """Draw the distribution of the scores, with the threshold, and by class if ``y`` is given.

    Counts are on a log scale, so that single rows show. So are the scores, where a few lie far
    beyond the rest. Infinite scores are counted in the end bins.
    """
    scores = numbers("score", score).astype(np.float64, copy=False)
    check_count("bins", bins, 1, 10_000)
    marks = [] if threshold is None else [check_number("threshold", threshold)]
    finite = scores[np.abs(scores) < _HUGE]
    if not finite.size:
        raise ValueError("score holds no finite value to draw")
    groups: list[Any] = [(scores, NORMAL, None)]
    if y is not None:
        anomalous = evaluation.anomaly_labels(y, positive)
        same_length(y=len(anomalous), score=len(scores))
        groups = [(scores[~anomalous], NORMAL, "normal"), (scores[anomalous], ANOMALY, "anomaly")]
    ax = axes(ax)
    edges = _edges(ax, finite, marks, bins)
    for values, colour, name in groups:
        counts = np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
        ax.stairs(counts, edges, fill=True, color=colour, alpha=0.65, label=name)
    for mark in marks:
        above = np.count_nonzero(scores > mark)
        ax.axvline(mark, color=INK, linestyle="--", label=f"threshold {mark:.4g}: {above:,} above")
    ax.set(xlabel="Anomaly score", ylabel="Rows", yscale="log")
    ax.set_ylim(0.5, max(10, 1.5 * ax.get_ylim()[1]))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.tick_params(axis="y", which="minor", labelleft=False)
    legend(ax, "upper right")
    return ax


def confusion(y: Any, flagged: Any = None, *, positive: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix, each cell shaded by its share of its true class.

    Give the arguments of ``isogrove.evaluation.confusion``, or its result alone.
    """
    ready = isinstance(y, evaluation.Confusion)
    c = y if ready else evaluation.confusion(y, flagged, positive=positive)
    counts = np.array([[c.tp, c.fn], [c.fp, c.tn]])
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    names = np.array([["found", "missed"], ["false alarms", "passed"]])
    ax = axes(ax, (4.8, 4.2))
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (i, j), share in np.ndenumerate(shares):
        text = f"{counts[i, j]:,}\n{names[i, j]}\n{share:.1%}"
        ax.text(j, i, text, ha="center", va="center", color="white" if share > 0.6 else INK)
    ax.set_xticks([0, 1], ["flagged", "not flagged"])
    ax.set_yticks([0, 1], ["anomaly", "normal"])
    ax.set(xlabel="Detector", ylabel="Label")
    ax.set_title(f"Precision {rate(c.precision)}, F1 {rate(c.f1)}", fontsize="medium")
    return ax


def _rates(ax: Axes | None, x: str, y: str, chance: tuple[float, ...]) -> Axes:
    ax = axes(ax, (5.2, 4.8))
    if not any(line.get_label() == _CHANCE for line in ax.lines):
        ax.plot([0, 1], chance, color=FAINT, linestyle="--", label=_CHANCE)
    ax.set(xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return ax


def _curves_legend(ax: Axes, where: str) -> None:
    """Several curves leave no corner free, so their legend goes below the axes."""
    if len(ax.lines) <= 2:
        legend(ax, where)
    else:
        legend(ax, "upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)


def _entry(measure: str, value: float, label: str | None) -> str:
    # The user's label goes last, because Matplotlib hides an entry that starts with "_".
    return f"{measure} {rate(value)}" + ("" if label is None else f": {short(label)}")


def _edges(ax: Axes, finite: Scores, marks: list[float], bins: int) -> Floats:
    """Choose the scale of the scores, and bins that are equally wide on it."""
    low, high = min([finite.min(), *marks]), max([finite.max(), *marks])
    if high - low <= 1e-12 * abs(high):
        pad = abs(high) / 2 or 0.5
        return np.linspace(low - pad, high + pad, bins + 1)
    start, end = np.quantile(finite[:: 1 + len(finite) // 100_000], [0.05, 0.9])
    typical, far = max(abs(start), abs(end)), max(abs(low), abs(high))
    if 0 < 30 * typical < far:
        ax.set_xscale("asinh", linear_width=typical / 4)
        # The scale's own ticks crowd together at 0.
        near, last = round(np.log10(typical)), int(np.log10(far))
        step = 1 + (last - near) // (4 if low < -typical else 7)
        powers = 10.0 ** np.arange(near + step - 1, last + 1, step)
        ax.xaxis.set_major_locator(FixedLocator([*-powers[::-1], 0, *powers]))
        ax.xaxis.set_minor_locator(NullLocator())
    scale = ax.xaxis.get_transform()
    ends = scale.transform(np.array([low, high]))
    edges: Floats = scale.inverted().transform(np.linspace(ends[0], ends[1], bins + 1))
    return edges
