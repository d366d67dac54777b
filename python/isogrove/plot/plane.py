"""Two numeric columns of a table, as the axes of a scatter plot."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.axes import Axes

from isogrove._checks import check_count
from isogrove._types import Floats, Indices
from isogrove.errors import InputError, Option
from isogrove.evaluation.tables import height, indexable, take
from isogrove.plot.canvas import name_axes


class Plane:
    """A table seen through two columns, given by name or position.

    By default they are the first numeric ones, among the ``preferred`` and then among the rest.
    """

    def __init__(
        self, X: Any, columns: Sequence[Any] | None, preferred: Sequence[str | int] = ()
    ) -> None:
        table = indexable(X)
        self.table = np.asarray(table) if isinstance(table, list | tuple) else table
        if len(self.table.shape) != 2 or not height(self.table):
            raise ValueError(f"X must be a table with rows; got shape {self.table.shape}")
        self.count, width = self.table.shape
        if isinstance(table, nw.DataFrame):
            names = [str(name) for name in table.columns]
            numeric = [j for j, kind in enumerate(table.schema.dtypes()) if kind.is_numeric()]
        else:
            names, numeric = [f"x{j}" for j in range(width)], list(range(width))
        if columns is None:
            liked = [j for c in preferred for j in numeric if c in (j, names[j])]
            columns = sorted(list(dict.fromkeys(liked + numeric))[:2])
        self.indices = [_index(column, names) for column in columns]
        self.names = [names[j] for j in self.indices]
        if len(self.indices) != 2 or len(set(self.indices) & set(numeric)) != 2:
            raise ValueError(
                f"columns must be two different numeric columns of X; got {self.names}"
            )

    def points(self, rows: Indices) -> Floats:
        """Return the (rows, 2) coordinates."""
        part = indexable(take(self.table, rows))[:, self.indices]
        if isinstance(part, nw.DataFrame):
            return np.column_stack([c.cast(nw.Float64).to_numpy() for c in part.iter_columns()])
        return np.asarray(part.toarray() if hasattr(part, "toarray") else part, dtype=np.float64)

    def moved(self, row: int, points: Floats) -> Any:
        """Return copies of one row, as the table's own kind, moved to each of ``points``."""
        copies = indexable(take(self.table, np.full(len(points), row)))
        if isinstance(copies, nw.DataFrame):
            return copies.with_columns(
                nw.new_series(copies.columns[j], values, backend=copies.implementation)
                for j, values in zip(self.indices, np.ascontiguousarray(points.T), strict=True)
            ).to_native()
        if hasattr(copies, "tolil"):
            copies = copies.astype(np.float64).tolil()
        elif copies.dtype != object:
            copies = copies.astype(np.float64)
        copies[:, self.indices] = points
        return copies.tocsr() if hasattr(copies, "tocsr") else copies

    def frame(self, ax: Axes, points: Floats) -> Floats:
        """Name the axes and fit them around ``points``; return their (2, 2) limits."""
        limits = np.empty((2, 2))
        for j, name in enumerate(self.names):
            finite = points[np.isfinite(points[:, j]), j]
            if not finite.size:
                raise InputError(
                    f"column {name!r} holds no finite value; choose other ", Option("columns")
                )
            low, high = finite.min(), finite.max()
            pad = 0.08 * ((high - low) or abs(high) or 1)
            limits[j] = low - pad, high + pad
        ax.set(xlim=limits[0], ylim=limits[1])
        name_axes(ax, *self.names)
        return limits


def _index(column: Any, names: list[str]) -> int:
    if not isinstance(column, str):
        return check_count("a position in columns", column, 0, len(names) - 1)
    if column not in names:
        raise ValueError(f"columns names {column!r}, which is not a column of X")
    return names.index(column)
