"""Whatever a user passes as ``X``, as numbers that are ready or as a frame to be encoded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isogrove.table.arrays import NATIVE, check_shape, compressed, native
from isogrove.table.columns import Column
from isogrove.table.frames import ArrayFrame, Frame, open_frame, wrapper
from isogrove.table.rows import Rows


@dataclass(frozen=True)
class Hinted:
    """A table, with what is known of how its text cells are spelled. It can stand for ``X``."""

    table: Any
    hints: Any


def read_column(values: Any) -> Column:
    """Read a series of any frame library, a 1-D array or a list."""
    series = nw.from_native(values, pass_through=True, series_only=True)
    frame = open_frame(series.to_frame().to_native()) if isinstance(series, nw.Series) else None
    return (frame or _from_mapping({"": values})).read(0)


def open_table(X: Any) -> Rows | Frame:
    """Return ``Rows`` for unnamed numbers, and a ``Frame`` for anything else."""
    if type(X) is np.ndarray and X.dtype in NATIVE and X.flags.aligned:
        check_shape(X.shape)
        return Rows(X)
    if isinstance(X, Hinted):
        return open_table(X.table)
    if wrap := wrapper(type(X)):  # type: ignore[arg-type]
        return wrap(X)
    if isinstance(X, np.ndarray):
        return _from_array(X)
    if isinstance(X, list | tuple):
        return _from_rows(X)
    if sparse.issparse(X):
        return Rows(compressed(X))
    if frame := open_frame(X):
        return frame
    if isinstance(X, Mapping):
        return _from_mapping(X)
    array = np.asarray(X)
    if array.ndim == 0:
        advice = "; read the file into a frame first" if isinstance(X, str | os.PathLike) else ""
        raise ValueError(
            f"X must be an array, a data frame or a list of rows; got {type(X).__name__}{advice}"
        )
    return _from_array(array)


def _from_array(X: NDArray[Any]) -> Rows | Frame:
    if X.dtype.names and X.ndim == 1:
        return _from_mapping({name: X[name] for name in X.dtype.names})
    check_shape(X.shape)
    if X.dtype.kind in "biufc":
        return Rows(native(X))
    cells = np.asarray(X) if isinstance(X, np.matrix) else X
    return ArrayFrame(list(cells.T), None, (X.shape[0], X.shape[1]))


def _from_rows(rows: list[Any] | tuple[Any, ...]) -> Rows | Frame:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _from_mapping({name: [row.get(name) for row in rows] for name in names})
    try:
        array = np.asarray(rows)
    except ValueError as error:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
        for at, length in enumerate(lengths):
            if length != lengths[0]:
                raise ValueError(
                    f"row {at} of X has {length} values, but row 0 has {lengths[0]}; write None "
                    "for a missing value"
                ) from error
        raise ValueError("X holds a sequence in a cell; give each value a column") from error
    if array.dtype.kind in "US":  # NumPy has turned the numbers among the text into text
        array = np.array(rows, dtype=object)
    return _from_array(array if rows else array.reshape(0, 0))


def _from_mapping(columns: Mapping[Any, Any]) -> Frame:
    """Read a mapping from names to columns, or to the values of one row."""
    arrays = [_column(values) for values in columns.values()]
    names = list(map(str, columns))
    for name, values in zip(names, arrays, strict=True):
        if values.ndim != 1 or len(values) != len(arrays[0]):
            raise ValueError(
                f"column {name!r} of X has shape {values.shape}, but must be 1-D and as long as "
                f"column {names[0]!r} ({len(arrays[0])})"
            )
    return ArrayFrame(arrays, names, (len(arrays[0]) if arrays else 0, len(arrays)))


def _column(values: Any) -> NDArray[Any]:
    if hasattr(values, "__array__"):
        return np.atleast_1d(np.asanyarray(values))
    cells = values if isinstance(values, list | tuple | range) else [values]
    return np.fromiter(cells, dtype=object, count=len(cells))
