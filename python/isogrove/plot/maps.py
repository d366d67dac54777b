"""Rows as dots: over a detector's scores, and by multidimensional scaling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from isogrove._checks import check_count
from isogrove._types import Flags, Floats
from isogrove.evaluation.inputs import anomaly_labels, numbers, same_length
from isogrove.plot.canvas import ANOMALY, INK, NORMAL, SCORES, axes, darkest, dots, legend
from isogrove.plot.plane import Plane
from isogrove.plot.thinning import some_rows
from isogrove.table import Schema


def score_map(
    detector: Any,
    X: Any,
    columns: Sequence[Any] | None = None,
    *,
    resolution: int = 150,
    ax: Axes | None = None,
) -> Axes:
    """Shade the plane of two columns by score, with the threshold's contour and the rows of ``X``.

    Parameters
    ----------
    detector : fitted tabular detector
    X : table
        Where it has other columns, the shading holds them at the values of its most ordinary row.
        Dots are flagged by their whole row, so they may then lie on either side of the contour.
    columns : two names or positions, optional
        By default, the first two numeric columns.
    resolution : int
        The points scored along each axis.
    """
    check_count("resolution", resolution, 2, 2000)
    plane, scores = Plane(X, columns), detector.anomaly_score(X)
    flagged = scores > detector.threshold_
    rows = some_rows(plane.count, flagged)
    points, ax = plane.points(rows), axes(ax)
    u, v = np.meshgrid(*(np.linspace(a, b, resolution) for a, b in plane.frame(ax, points)))
    grid = plane.moved(int(scores.argmin()), np.column_stack([u.ravel(), v.ravel()]))
    field = detector.anomaly_score(grid).reshape(u.shape)
    levels = MaxNLocator(14).tick_values(*_span(field))
    shading = ax.contourf(u, v, field, levels, cmap="Blues")
    shading.set_clim(levels[0], 1.5 * levels[-1] - 0.5 * levels[0])  # pale enough to show dots
    ax.figure.colorbar(shading, ax=ax, label="Anomaly score")
    if field.min() < detector.threshold_ < field.max():
        ax.contour(u, v, field, [detector.threshold_], colors=ANOMALY, linestyles="--")
        ax.plot([], [], color=ANOMALY, linestyle="--", label="threshold")
    _classes(ax, points, flagged[rows], ("not flagged", "flagged"), INK)
    if plane.table.shape[1] > 2:
        ax.set_title("Other columns held at an ordinary row's values", fontsize="medium")
    legend(ax)
    return ax


def mds(
    X: Any,
    y: Any = None,
    scores: Any = None,
    *,
    positive: Any = None,
    standardize: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows in two dimensions, by classical scaling of their Euclidean distances.

    Parameters
    ----------
    X : table
        Its columns become numbers as they do for a detector. A missing or infinite cell takes its
        column's mean.
    y, positive : optional
        Labels or flags, as in ``isogrove.evaluation.roc_auc``. Anomalies are marked.
    scores : array, optional
        Colour the rows by these.
    standardize : bool
        Whether to give each column the same standard deviation first.
    """
    table = Schema.learn(X)[1]
    marked = np.zeros(len(table), dtype=bool) if y is None else anomaly_labels(y, positive)
    same_length(X=len(table), y=len(marked))
    rare = marked
    if scores is not None:
        scores = numbers("scores", scores)
        same_length(X=len(table), scores=len(scores))
        rare = marked | (
            scores > np.quantile(scores, 1 - min(1, 1000 / len(scores)), method="lower")
        )
    rows = some_rows(len(table), rare)
    part = table.take(rows)
    points, shares = _scaled(
        part.data if hasattr(part.data, "tocsr") else part.dense(), standardize
    )
    ax = axes(ax)
    if scores is None:
        _classes(
            ax, points, marked[rows], (None, None) if y is None else ("normal", "anomaly"), NORMAL
        )
    else:
        order, (low, high) = np.argsort(scores[rows]), _span(scores[rows])
        shades = scores[rows][order].clip(low, high)
        top = darkest(shades)
        shaded = dots(ax, points[order], c=shades, vmax=top, s=14, cmap=SCORES)
        extend = "max" if top < high else "neither"
        ax.figure.colorbar(shaded, ax=ax, label="Anomaly score", extend=extend)
        if y is not None:
            dots(ax, points[marked[rows]], s=60, fc="none", ec=ANOMALY, label="anomaly")
    ax.set_xlabel(f"MDS 1 ({shares[0]:.0%} of the variance)")
    ax.set_ylabel(f"MDS 2 ({shares[1]:.0%})")
    ax.set_aspect("equal", adjustable="datalim")
    legend(ax)
    return ax


def _classes(ax: Axes, points: Floats, marked: Flags, names: tuple[Any, Any], colour: str) -> None:
    size = float(np.clip(6000 / len(points), 3, 18))
    dots(ax, points[~marked], s=size, color=colour, alpha=0.55, linewidths=0, label=names[0])
    if marked.any():
        dots(ax, points[marked], s=2 * size + 8, color=ANOMALY, marker="x", label=names[1])


def _span(values: Any) -> tuple[float, float]:
    finite = values[np.isfinite(values)]
    return (finite.min(), finite.max()) if finite.size else (0.0, 1.0)


def _scaled(data: Any, standardize: bool) -> tuple[Floats, Floats]:
    """The coordinates, and their shares of the variance.

    Classical scaling of Euclidean distances is the projection on the principal components, which
    needs no matrix of distances.
    """
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    if isinstance(data, np.ndarray):
        cells = np.ma.masked_invalid(data)
        data = (cells - cells.mean(axis=0)).filled(0)
    else:
        data = data.astype(np.float64)
        data.data[~np.isfinite(data.data)] = 0
    scaler = StandardScaler(with_mean=False).fit(data)
    points, shares, rank = np.zeros((data.shape[0], 2)), np.zeros(2), min(2, *data.shape)
    if scaler.var_.any():
        data = scaler.transform(data) if standardize else data
        if hasattr(data, "toarray") and min(data.shape) <= 2:
            data = data.toarray()  # too narrow for the sparse solver
        model = PCA(rank, random_state=0)
        points[:, :rank] = model.fit_transform(data)
        shares[:rank] = model.explained_variance_ratio_
    return points, shares
