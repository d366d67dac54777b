"""Whatever a user passes as ``X``, as numbers that are ready or as a frame to be encoded."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isogrove.cells import Column, Hints, from_array, native
from isogrove.cells.columns import NATIVE
from isogrove.errors import InputError, Option
from isogrove.table.arrays import check_shape, compressed
from isogrove.table.frames import ArrayFrame, Frame, open_frame, read_series, wrapper
from isogrove.table.rows import Rows


@dataclass(frozen=True)
class Hinted:
    """A table, with what is known of how its text cells are spelled. It can stand for ``X``."""

    table: Any
    hints: Hints

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Any) -> "Hinted":
        return Hinted(self.table[rows], self.hints)


def read_column(values: Any) -> Column:
    """Read a series of any frame library, a 1-D array or a list."""
    column = None if isinstance(values, np.ndarray) else read_series(values)
    return from_array(_column(values)) if column is None else column


def as_frame(table: Rows | Frame, option: str = "columns") -> Frame:
    """View unnamed numbers as a frame, so that each column can be read in its own way."""
    if isinstance(table, Frame):
        return table
    if sparse.issparse(table.data):
        raise InputError("a sparse matrix holds only numbers, so it takes no ", Option(option))
    return ArrayFrame(list(table.data.T), None, table.data.shape)


def open_table(X: Any) -> Rows | Frame:
    """Return ``Rows`` for unnamed numbers, and a ``Frame`` for anything else."""
    if type(X) is np.ndarray and X.dtype in NATIVE and X.flags.aligned:
        check_shape(X.shape)
        return Rows(X)
    if isinstance(X, Frame):
        return X
    if isinstance(X, Hinted):
        hinted = as_frame(open_table(X.table))
        hinted.hints = X.hints
        return hinted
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
        raise InputError(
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
                raise InputError(
                    f"row {at} of X has {length} values, but row 0 has {lengths[0]}; write None "
                    "for a missing value"
                ) from error
        raise InputError("X holds a sequence in a cell; give each value a column") from error
    if array.dtype.kind in "US":  # NumPy has turned the numbers among the text into text
        array = np.array(rows, dtype=object)
    return _from_array(array if rows else array.reshape(0, 0))


def _from_mapping(columns: Mapping[Any, Any]) -> Frame:
    """Read a mapping from names to columns, or to the values of one row."""
    arrays = [_column(values) for values in columns.values()]
    names = list(map(str, columns))
    for name, values in zip(names, arrays, strict=True):
        if values.ndim != 1 or len(values) != len(arrays[0]):
            raise InputError(
                f"column {name!r} of X has shape {values.shape}, but must be 1-D and as long as "
                f"column {names[0]!r} ({len(arrays[0])})"
            )
    return ArrayFrame(arrays, names, (len(arrays[0]) if arrays else 0, len(arrays)))


def _column(values: Any) -> NDArray[Any]:
    if hasattr(values, "__array__"):
        return np.atleast_1d(np.asanyarray(values))
    cells = values if isinstance(values, list | tuple | range) else [values]
    return np.fromiter(cells, dtype=object, count=len(cells))
