"""The distance from each window of a stream to the most similar earlier one."""

import math
from typing import ClassVar

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from isogrove._types import Floats
from isogrove.series.constants import ViewConstants
from isogrove.storage import Array, Saved

# Past this many rows, a tree is quicker than a table of distances.
_FEWEST_FOR_TREE = 512
_BATCH = 128
_TOO_LATE = ~np.tri(_BATCH, dtype=bool)
_COLUMNS = 4
_NOWHERE = 1e150


class NearestPast(Saved):
    """The last ``memory`` windows, as rows of features, and up to a block more.

    The latest ``window`` of them overlap a query too much to count as having happened before.
    """

    saved_state: ClassVar = {"past": Array(None, _COLUMNS)}

    def __init__(self, constants: ViewConstants) -> None:
        self.past = np.full((constants.window, _COLUMNS), _NOWHERE)

    def feed(self, rows: Floats, constants: ViewConstants) -> Floats:
        """Return each row's distance to the nearest earlier row."""
        distances, size = [], constants.search_block
        while len(rows):
            known = len(self.past) - constants.window
            room = size - known % size
            block, rows = rows[:room], rows[room:]
            self.past = np.concatenate([self.past, block])
            distances.append(self._search(block, known))
            if known + len(block) >= constants.memory + size:
                self.past = self.past[size:]
        return np.concatenate(distances)

    def _search(self, block: Floats, known: int) -> Floats:
        """Row i of the block may match ``past[: known + i + 1]``."""
        if len(block) == 1:  # a live stream, which has no later rows to keep out
            square = cdist(block, self.past[: known + 1], "sqeuclidean").min()
            return np.array([math.sqrt(square)])
        best, first = np.full(len(block), np.inf), 0
        if len(block) > _BATCH and known > _FEWEST_FOR_TREE:
            old = self.past[:known]
            # A tree cannot split equal rows, so flat stretches would make it a linear search.
            old = old[np.concatenate([[True], np.diff(old, axis=0).any(axis=1)])]
            tree = KDTree(old, leafsize=32, balanced_tree=False, compact_nodes=False)
            best, first = tree.query(block)[0], known
        for start in range(0, len(block), _BATCH):
            size = min(_BATCH, len(block) - start)
            batch = slice(start, start + size)
            table = cdist(block[batch], self.past[first : known + start + size])
            np.copyto(table[:, -size:], np.inf, where=_TOO_LATE[:size, :size])
            best[batch] = np.minimum(best[batch], table.min(axis=1))
        return best
