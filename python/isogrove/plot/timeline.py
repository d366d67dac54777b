"""A long series with its scores and flags."""

import datetime
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator

from isogrove._checks import check_count, check_number
from isogrove._types import Floats
from isogrove.cells import Numbers, Times
from isogrove.errors import InputError
from isogrove.evaluation.inputs import Scores, flags, numbers, same_length
from isogrove.plot.canvas import ANOMALY, FAINT, INK, LITERAL, NORMAL, axes, short
from isogrove.plot.thinning import outline
from isogrove.series.findings import Findings
from isogrove.series.inputs import NUMBERS, TIMES, Reader, index_of_times
from isogrove.table.dates import time_zone

_SCORE = "#707070"
_STRIPS = 1000
_BAND = 0.25  # the share of the height that the scores take


def series(
    values: Any,
    scores: Any = None,
    flagged: Any = None,
    times: Any = None,
    *,
    threshold: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a series, with its flagged points marked and its scores in a band below.

    A long series is drawn as the lowest and highest value of each narrow strip, so every spike
    shows. Zooming in draws the finer detail.

    Parameters
    ----------
    values : array, list or series
        A missing or infinite value leaves a gap. If flagged, it is marked at the top edge.
    scores, flagged : array, list or series, optional
        One for each value.
    times : numbers, dates or durations, typed or as text, optional
        In any order. By default, a pandas series' index of times, or else 0, 1, 2 and so on.
    threshold : float, optional
        Drawn across the scores. It also gives the flags, where ``flagged`` does not.
    """
    ax, name = axes(ax, (10, 4)), getattr(values, "name", None)
    lines: dict[str, Scores] = {"values": Reader("values", NUMBERS).numbers(values)[0]}
    x = _positions(ax, index_of_times(values) if times is None else times, len(lines["values"]))
    if scores is not None:
        lines["scores"] = numbers("scores", scores, allow_nan=True)
    if threshold is not None:
        threshold = check_number("threshold", threshold)
        if scores is None:
            raise InputError("threshold is drawn across the scores; give scores as well")
        flagged = lines["scores"] > threshold if flagged is None else flagged
    raised = np.zeros(len(x), dtype=bool) if flagged is None else flags("flagged", flagged)
    given = {"times": times, "flagged": flagged}
    lengths = {"times": len(x), "flagged": len(raised)}
    same_length(
        **{key: len(line) for key, line in lines.items()},
        **{key: length for key, length in lengths.items() if given[key] is not None},
    )
    if not np.isfinite(x).any():
        raise InputError("values holds no point with a time, so there is nothing to draw")
    if not (np.isfinite(x[[0, -1]]).all() and (x[:-1] <= x[1:]).all()):
        order = np.argsort(x, kind="stable")
        order = order[np.isfinite(x[order])]
        x, raised, lines = x[order], raised[order], {k: v[order] for k, v in lines.items()}
    y = _gapped(lines["values"])
    _trace(ax, x, y, color=NORMAL, linewidth=0.8)
    _mark(ax, x[raised], y[raised])
    ax.set_ylabel(short(name) if isinstance(name, str) and name else "Value", **LITERAL)
    if scores is not None:
        _score_band(ax, x, lines["scores"], threshold)
    return ax


def sensors(
    found: Findings,
    times: Any = None,
    *,
    threshold: float | None = None,
    most: int = 12,
    ax: Axes | None = None,
) -> Axes:
    """Draw each column of one series with its expected band and the episodes, and then the scores.

    Parameters
    ----------
    found : Findings
        What a series detector's ``inspect`` returned. If it has episodes they are shaded, and
        darker on the columns to blame. A flagged point is marked on its most blamed column.
    times, threshold
        As in ``series``.
    most : int, default 12
        Of more columns than this, those with the most blame are drawn.
    ax : Axes, optional
        It becomes the first panel, and gives up the rest of its place to the others.
    """
    count, width = len(found.values), len(found.columns)
    blame = found.blame.reshape(count, width)[found.is_anomaly].sum(axis=0)
    shown = np.sort(np.argsort(-blame, kind="stable")[: check_count("most", most)]).tolist()
    ax = axes(ax, (10, 1.6 + max(2.4, 1.3 * len(shown))))
    panels = _stacked(ax, [2 if width == 1 else 1.3] * len(shown) + [1])
    x = _positions(panels[-1], times, count)
    same_length(found=count, times=len(x))
    spans: Any = [] if found.episodes is None else found.episodes[found.episodes["end_row"] >= 0]
    order = np.argsort(x, kind="stable")
    # So that an episode of one point shows, each is at least this wide.
    least = (x.max() - x.min()) / _STRIPS
    starts = [x.min() if one["start_row"] < 0 else x[one["start_row"]] for one in spans]
    bars = [
        (at - least / 2, x[one["end_row"]] - at + least)
        for at, one in zip(starts, spans, strict=True)
    ]
    found, x = found.take(order), x[order]
    flagged = np.flatnonzero(found.is_anomaly)
    blamed = found.blamed(flagged)[0]
    for panel, j in zip(panels, shown, strict=False):
        y, expected, band = (
            a.reshape(count, width)[:, j] for a in (found.values, found.expected, found.band)
        )
        _trace(panel, x, y, color=NORMAL, linewidth=0.8)
        if len(own := flagged[blamed == j]):
            _trace(panel, x[own], y[own], color=ANOMALY, linestyle="None", markersize=4)
        _expected_band(panel, x, expected, band)
        name = found.columns[j]
        _shade(panel, bars, [f", {name}, " in f", {one['columns']}, " for one in spans])
        panel.set_title(short(name), loc="right", fontsize="small", pad=2, **LITERAL)
        panel.tick_params(labelbottom=False)
    foot = panels[-1]
    _trace(foot, x, found.anomaly_score, color=_SCORE, linewidth=0.7)
    foot.set_ylabel("Score")
    if threshold is not None:
        foot.axhline(threshold, color=ANOMALY, linestyle="--", linewidth=0.8)
        if 20 * threshold < (top := found.anomaly_score.max()):  # which would flatten the rest
            foot.set_yscale("asinh", linear_width=threshold / 2, subs=None)
            foot.set_yticks([threshold, top], [f"{threshold:.3g}", f"{top:.3g}"])
            foot.set_ylim(0, 1.5 * top)
    return ax


def _stacked(ax: Axes, heights: list[float]) -> list[Axes]:
    """Share out the place of ``ax`` among panels that have one time axis."""
    if (place := ax.get_subplotspec()) is None:
        raise ValueError("ax must be a subplot, so that its place can be divided")
    rows = place.subgridspec(len(heights), 1, height_ratios=heights)
    ax.set_subplotspec(rows[0])
    panels = [ax, *(ax.figure.add_subplot(rows[i], sharex=ax) for i in range(1, len(heights)))]
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
    return panels


def _expected_band(ax: Axes, x: Floats, expected: Floats, band: Floats) -> None:
    """Fill the band's outline in each narrow strip. It widens the view by a little at most."""
    bottom, top = ax.get_ylim()
    starts = np.arange(0, len(x), max(1, len(x) // _STRIPS))
    low, high = np.fmin.reduceat(expected - band, starts), np.fmax.reduceat(expected + band, starts)
    ax.fill_between(x[starts], low, high, step="post", color=FAINT, alpha=0.55, linewidth=0)
    room, wider = (top - bottom) / 5, ax.get_ylim()
    ax.set_ylim(max(wider[0], bottom - room), min(wider[1], top + room))


def _shade(ax: Axes, bars: list[tuple[float, float]], blamed: list[bool]) -> None:
    colours = [to_rgba(ANOMALY, 0.28 if own else 0.08) for own in blamed]
    style: Any = {"color": colours, "linewidth": 0.5, "transform": ax.get_xaxis_transform()}
    ax.broken_barh(bars, (0, 1), zorder=0, **style)


def _trace(ax: Axes, x: Floats, y: Scores, **style: Any) -> None:
    """Draw the outline of the points, and again whenever another stretch is in view."""
    style = {"marker": ".", "markersize": 3, **style}
    (line,) = ax.plot(x[:1], y[:1], **style)
    joined, stretch = line.get_linestyle() != "None", [-1, -1]

    def show(start: int, end: int) -> None:
        if stretch != [start, end]:
            stretch[:] = start, end
            kept = start + outline(x[start:end], y[start:end])
            line.set_data(x[kept], y[kept])
            if joined:  # a point between two gaps has no line to show it
                gap = np.concatenate([[True], np.isnan(y[kept]), [True]])
                line.set_markevery(np.flatnonzero(gap[:-2] & gap[2:]).tolist())

    def follow(view: Axes) -> None:
        start, end = np.searchsorted(x, sorted(view.get_xlim())).tolist()
        show(max(start - 1, 0), min(end + 1, len(x)))

    show(0, len(x))
    if line.get_transform() is ax.transData:
        ax.update_datalim(line.get_xydata())
        ax.autoscale_view()
    ax.callbacks.connect("xlim_changed", follow)


def _mark(ax: Axes, x: Floats, y: Scores) -> None:
    style = {"color": ANOMALY, "linestyle": "None", "markersize": 5, "label": "flagged"}
    absent = np.isnan(y)
    if not absent.all():
        _trace(ax, x[~absent], y[~absent], marker="o", **style)
    if absent.any():
        edge = np.full(np.count_nonzero(absent), 0.98)
        _trace(ax, x[absent], edge, marker="v", transform=ax.get_xaxis_transform(), **style)


def _score_band(ax: Axes, x: Floats, scores: Scores, threshold: float | None) -> None:
    """Give the scores the foot of the axes, on a scale of their own at the right."""
    band = ax.twinx()
    if np.isinf(scores).any():
        finite = scores[np.isfinite(scores)]
        scores = scores.clip(finite.min(initial=0), 1.2 * finite.max(initial=threshold or 1))
    _trace(band, x, scores, color=_SCORE, linewidth=0.7)
    if threshold is not None:
        band.axhline(threshold, color=ANOMALY, linestyle="--", linewidth=0.8)
    low, high = band.get_ylim()
    ticks = [t for t in MaxNLocator(3).tick_values(low, high) if low <= t <= high]
    top = low + (high - low) / _BAND
    if threshold is not None and 0 < 20 * threshold < high and band.dataLim.ymin >= 0:
        # One huge score would flatten the rest, and the threshold with them.
        band.set_yscale("asinh", linear_width=threshold / 2, subs=None)
        low, ticks = 0, [threshold, band.dataLim.ymax]
        top = threshold / 2 * np.sinh(min(np.arcsinh(2 * high / threshold) / _BAND, 300))
    band.set_yticks(ticks, [f"{tick:.3g}" for tick in ticks])
    band.set_ylim(low, top)
    band.set_ylabel("Score", y=_BAND / 2, color=INK)
    band.spines[["top", "left", "bottom"]].set_visible(False)
    band.spines["right"].set_bounds(low, high)
    low, high = ax.get_ylim()
    ax.set_yticks([t for t in ax.get_yticks() if low <= t <= high])
    ax.set_ylim(high - (high - low) / (1 - _BAND), high)
    ax.yaxis.label.set_y((1 + _BAND) / 2)


def _gapped(y: Scores) -> Scores:
    infinite = np.isinf(y)
    return np.where(infinite, np.nan, y) if infinite.any() else y


def _positions(ax: Axes, times: Any, count: int) -> Floats:
    """Return the times as numbers, and set the axis to show them as they were given."""
    if times is None:
        ax.set_xlabel("Point")
        return np.arange(count, dtype=np.float64)
    stamps = Reader("times", TIMES).read(times)[0]
    if isinstance(stamps, Numbers):
        ax.set_xlabel("Seconds" if stamps.style == "duration" else "Time")
        return stamps.values.astype(np.float64, copy=False)
    zone = _zone(stamps)
    ax.xaxis_date(zone)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ax.xaxis.get_major_locator(), zone))
    return np.asarray(stamps.seconds / 86_400 + dates.date2num(np.datetime64(0, "s")))


def _zone(stamps: Times) -> datetime.tzinfo | None:
    """The stamps' own zone, or else the first offset that any of them gives."""
    if stamps.zone:
        return time_zone(stamps.zone)
    if stamps.offset is None or not len(given := stamps.offset[~np.isnan(stamps.offset)]):
        return None
    return datetime.timezone(datetime.timedelta(seconds=given.item(0)))
