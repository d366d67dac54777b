"""Rows by position, from any kind of table."""

from typing import Any

import numpy as np

from isogrove._types import Indices


def indexable(X: Any) -> Any:
    """Return ``X`` in a form that ``take`` reads; a frame is wrapped by Narwhals."""
    import narwhals.stable.v2 as nw

    from isogrove.table import Hinted

    if isinstance(X, Hinted):
        return X
    if hasattr(X, "tocsr"):
        return X.tocsr()
    table = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    if not isinstance(table, nw.DataFrame | nw.Series | np.ndarray | list | tuple):
        raise TypeError(f"X must be an array or a table held in memory; got {type(X).__name__}")
    return table


def height(table: Any) -> int:
    """Count the rows, which ``len`` will not do for a sparse matrix."""
    return int(table.shape[0]) if hasattr(table, "shape") else len(table)


def take(table: Any, rows: Indices) -> Any:
    """Return some rows, as the kind of table that ``indexable`` was given."""
    if isinstance(table, list | tuple):
        return [table[row] for row in rows]
    if isinstance(table, np.ndarray) and table.flags.c_contiguous:
        return table.take(rows, axis=0)  # twice as quick as indexing, in this layout only
    part = table[rows]
    return part.to_native() if hasattr(part, "to_native") else part
