"""An encoded table: one number for each feature, NaN where it is missing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isogrove._types import Floats, Indices

_BLOCK = 4096


@dataclass(frozen=True, slots=True)
class Rows:
    """Numbers in the layout that they came in, so that the forest reads them without a copy.

    ``data`` is a 2-D array, a list of equally long 1-D arrays (one for each feature), or a SciPy
    CSR matrix without duplicate entries. Arrays have any stride and a native-endian type among
    bool, the integers, float32 and float64.
    """

    data: Any

    def __len__(self) -> int:
        return len(self.data[0]) if isinstance(self.data, list) else int(self.data.shape[0])

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.data) if isinstance(self.data, list) else int(self.data.shape[1])

    def take(self, which: slice | Indices) -> "Rows":
        """Return some of the rows, in the same layout."""
        if isinstance(self.data, list):
            return Rows([column[which] for column in self.data])
        if isinstance(self.data, np.ndarray) and isinstance(which, np.ndarray):
            # `take` is the quicker, but first copies an array that is not in C order.
            if self.data.flags.c_contiguous:
                return Rows(self.data.take(which, axis=0))
            if self.data.flags.f_contiguous:
                return Rows(self.data.T.take(which, axis=1).T)
        return Rows(self.data[which])

    def column(self, feature: int) -> NDArray[Any]:
        """Return a view of one feature. It is not for a sparse matrix."""
        column: NDArray[Any] = (
            self.data[feature] if isinstance(self.data, list) else self.data[:, feature]
        )
        return column

    def dense(self) -> Floats:
        """Return a float64 matrix, which may be the user's own array: do not write to it.

        It is always in C order, since BLAS rounds differently on each layout.
        """
        if not isinstance(self.data, list):
            data = self.data.toarray() if sparse.issparse(self.data) else self.data
            return np.asarray(data, dtype=np.float64, order="C")
        matrix = np.empty((len(self), self.width))
        for start in range(0, len(matrix), _BLOCK):  # a block is transposed within the cache
            block = [column[start : start + _BLOCK] for column in self.data]
            matrix[start : start + _BLOCK] = np.array(block, dtype=np.float64).T
        return matrix
