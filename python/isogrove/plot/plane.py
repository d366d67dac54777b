"""Two numeric columns of a table, as the axes of a scatter plot."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from matplotlib.axes import Axes

from isogrove import cells
from isogrove._checks import check_count
from isogrove._types import Floats, Indices
from isogrove.errors import InputError, Option
from isogrove.evaluation.tables import height, indexable, take
from isogrove.plot.canvas import name_axes
from isogrove.table import read_column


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
        self._numbers: dict[int, Floats] = {}  # the numeric columns of a frame that were read
        is_frame = isinstance(table, nw.DataFrame)
        names = list(map(str, table.columns)) if is_frame else [f"x{j}" for j in range(width)]
        if columns is None:
            liked = [j for c in preferred for j in range(width) if c in (j, names[j])]
            candidates = dict.fromkeys([*liked, *range(width)])
            columns = sorted(islice(filter(self._is_numeric, candidates), 2))
        self.indices = [_index(column, names) for column in columns]
        self.names = [names[j] for j in self.indices]
        if len(self.indices) != 2 or len(set(filter(self._is_numeric, self.indices))) != 2:
            fault = f" must be two different numeric columns of X; got {self.names}"
            raise InputError(Option("columns"), fault)

    def _is_numeric(self, index: int) -> bool:
        """Read a frame's column as a detector does, so that numbers written as text count."""
        if not isinstance(self.table, nw.DataFrame) or index in self._numbers:
            return True
        column = read_column(self.table[:, index].to_native())
        with suppress(InputError):  # an ambiguous column is no axis
            column = cells.read(column, cells.infer(column)).column
        if isinstance(column, cells.Numbers) and not column.style:
            self._numbers[index] = column.values
        return index in self._numbers

    def points(self, rows: Indices) -> Floats:
        """Return the (rows, 2) coordinates."""
        if isinstance(self.table, nw.DataFrame):
            part: Any = np.column_stack([self._numbers[j][rows] for j in self.indices])
        else:
            part = take(self.table, rows)[:, self.indices]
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


def chosen_row(detector: Any, X: Any, row: int | None) -> tuple[int, Any]:
    """Return a row's position, by default that of the highest score, and a table of it alone."""
    table = indexable(X)
    row = int(detector.anomaly_score(X).argmax()) if row is None else row
    return row, take(table, np.array([check_count("row", row, 0, height(table) - 1)]))


def _index(column: Any, names: list[str]) -> int:
    if not isinstance(column, str):
        return check_count("a position in columns", column, 0, len(names) - 1)
    if column not in names:
        raise InputError(Option("columns"), f" names {column!r}, which is not a column of X")
    return names.index(column)
