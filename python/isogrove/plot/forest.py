"""Pictures of how an isolation forest works."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from isogrove._checks import check_count
from isogrove._wording import counted
from isogrove.evaluation.tables import height, indexable, take
from isogrove.plot.canvas import ANOMALY, FAINT, INK, NORMAL, axes, dots, legend
from isogrove.plot.plane import Plane, chosen_row
from isogrove.plot.thinning import some_rows

_MOST_LINES = 10  # the colours in Matplotlib's cycle


def isolation_cuts(
    forest: Any,
    X: Any,
    row: int | None = None,
    *,
    tree: int = 0,
    columns: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the numbered cuts by which one tree closes in on one row.

    Parameters
    ----------
    forest : fitted IsolationForest with axis splits
    X : table
    row : int, optional
        The row's position in ``X``. By default, the row with the highest score.
    tree : int
        Which tree to follow.
    columns : two names or positions, optional
        By default, the numeric columns that are cut most often on the way to the row. Cuts on
        other columns are counted, not drawn.
    """
    row, one = chosen_row(forest, X, row)
    nodes = forest.tree(check_count("tree", tree, 0))
    cuts, leaf = _path(nodes, forest._rows(one).dense()[0], row)
    column_of = _columns_of_features(forest, indexable(X))
    uses = Counter(column_of[feature] for feature, _, _ in cuts if feature in column_of)
    plane = Plane(X, columns, [column for column, _ in uses.most_common()])
    axis_of = {
        feature: axis
        for feature, column in column_of.items()
        for axis in (0, 1)
        if column in (plane.indices[axis], plane.names[axis])
    }
    points, ax = plane.points(np.append(some_rows(plane.count), row)), axes(ax)
    box = plane.frame(ax, points)
    dots(ax, points[:-1], s=10, color=FAINT, linewidths=0)
    for number, (feature, value, went_left) in enumerate(cuts, 1):
        if (axis := axis_of.get(feature)) is not None:
            ends = box.copy()
            ends[axis] = value
            ax.plot(*ends, color=NORMAL, linewidth=1.2)
            # Successive numbers sit at different places along their cuts, which may be close.
            x, y = ends @ [0.2 + 0.2 * (number % 4), 0.8 - 0.2 * (number % 4)]
            badge = {"boxstyle": "round,pad=0.12", "fc": "white", "ec": "none", "alpha": 0.85}
            ax.annotate(str(number), (x, y), ha="center", va="center", size="small", bbox=badge)
            box[axis, int(went_left)] = np.clip(value, *box[axis])
    ax.add_patch(
        Rectangle(tuple(box[:, 0]), *np.diff(box)[:, 0], color=ANOMALY, alpha=0.15, linewidth=0)
    )
    dots(ax, points[-1:], s=45, color=ANOMALY, edgecolors=INK, zorder=4)
    title = f"Row {row:,}, tree {tree}: {counted(len(cuts), 'cut')} to a leaf"
    title += f" with {nodes.size[leaf]:,.0f} of {nodes.size[0]:,.0f} sampled rows"
    if hidden := sum(feature not in axis_of for feature, _, _ in cuts):
        title += f"\n({hidden} on other columns)"
    ax.set_title(title, fontsize="medium")
    return ax


def path_lengths(
    forest: Any, X: Any, rows: Sequence[int] | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw how the mean path length of a few rows settles as trees are added.

    ``rows`` are up to 10 positions in ``X``: by default, of its highest and its lowest score.
    """
    table = indexable(X)
    if rows is None:
        scores = forest.anomaly_score(X)
        rows = list(dict.fromkeys([int(scores.argmax()), int(scores.argmin())]))
    rows = [check_count("rows", row, 0, height(table) - 1) for row in np.atleast_1d(rows).tolist()]
    check_count("the number of rows", len(rows), 1, _MOST_LINES)
    chosen = take(table, np.array(rows))
    lengths = forest.path_length(chosen, per_tree=True)
    trees = np.arange(1, lengths.shape[1] + 1)
    ax = axes(ax)
    for row, each, score in zip(rows, lengths, forest.anomaly_score(chosen), strict=True):
        ax.plot(trees, each.cumsum() / trees, label=f"row {row:,}, score {score:.3f}")
    ax.set(xlabel="Trees", ylabel="Mean path length", ylim=(0, 1.1 * ax.get_ylim()[1]))
    legend(ax)
    return ax


def subsample(
    forest: Any,
    X: Any,
    *,
    tree: int = 0,
    columns: Sequence[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the training table ``X``, and over it the rows that one tree was grown on.

    ``columns`` are two names or positions: by default, the first two numeric columns.
    """
    plane, samples = Plane(X, columns), forest.estimators_samples_
    drawn = np.asarray(samples[check_count("tree", tree, 0, len(samples) - 1)])
    if drawn.max() >= plane.count:
        raise ValueError(
            f"tree {tree} was grown on row {drawn.max():,}, but X has {plane.count:,} rows; "
            "pass the training table"
        )
    before, after = plane.points(some_rows(plane.count)), plane.points(drawn[some_rows(len(drawn))])
    ax = axes(ax)
    plane.frame(ax, np.vstack([before, after]))
    dots(ax, before, s=10, color=FAINT, linewidths=0, label=f"all {plane.count:,} rows")
    dots(ax, after, s=16, color=NORMAL, linewidths=0, label=f"{len(drawn):,} in tree {tree}")
    legend(ax)
    return ax


def _path(nodes: Any, values: Any, row: int) -> tuple[list[tuple[int, float, bool]], int]:
    """Each cut's feature and value and whether the row goes left of it; then the leaf."""
    cuts, node = [], 0
    while (feature := int(nodes.feature[node])) >= 0:
        if np.isnan(values[feature]):
            raise ValueError(f"row {row} is missing a value that this tree cuts; choose another")
        cuts.append((feature, nodes.threshold[node], values[feature] <= nodes.threshold[node]))
        node = nodes.left[node] if cuts[-1][2] else nodes.right[node]
    return cuts, node


def _columns_of_features(forest: Any, table: Any) -> dict[int, str | int]:
    """The name or position of each feature that is a column of the table as it stands."""
    names = forest.schema_.names if hasattr(table, "columns") else None
    return {
        j: feature.source if names is None else names[feature.source]
        for j, feature in enumerate(forest.schema_.features)
        if feature.kind == "number"
    }
