"""Numeric arrays and sparse matrices, checked and handed on without a copy where possible.

The wording of the errors is scikit-learn's, which its estimator checks look for.
"""

from typing import Any

from isogrove.cells import native
from isogrove.errors import InputError

MAX_COLUMNS = 2**24


def check_shape(shape: tuple[int, ...]) -> None:
    """Refuse anything but a table with some rows and columns."""
    if len(shape) != 2:
        raise InputError(
            f"X must be a table of rows and columns; got a {len(shape)}-D input of shape {shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if "
            "it is one row"
        )
    if 0 in shape:
        unit = "feature" if shape[0] else "sample"
        raise InputError(
            f"X is empty: found 0 {unit}(s) (shape={shape}) while a minimum of 1 is required."
        )
    if shape[1] > MAX_COLUMNS:
        raise InputError(f"X has {shape[1]:,} columns; the limit is {MAX_COLUMNS:,}")


def compressed(X: Any) -> Any:
    """Return a sparse matrix as CSR without duplicate entries, leaving the user's own as it is."""
    check_shape(X.shape)
    matrix = X.tocsr()
    values = native(matrix.data)
    if values.dtype != matrix.dtype:
        matrix = matrix.astype(values.dtype)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix
