"""Standard scores against a stream's own past."""

from typing import ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from isogrove._types import Floats
from isogrove.series.constants import ViewConstants
from isogrove.series.stream import FLOOR
from isogrove.storage import Array, Saved


class RunningScaler(Saved):
    """The centre and deviation of each of several streams, over the last ``memory`` points.

    In each stream, ``overlaps`` neighbouring values share a window, and so count as one.
    ``blocks`` holds the count, mean and variance of each block, and ``pending`` the points since
    the last whole one.
    """

    saved_state: ClassVar = {
        "overlaps": Array("streams", 1, dtype=np.integer, low=1),
        "blocks": Array(3, "streams", "blocks"),
        "pending": Array("streams", None, finite=False),
        "centre": Array("streams", 1),
        "deviation": Array("streams", 1, finite=False, low=FLOOR),
    }

    def __init__(self, overlaps: list[int], constants: ViewConstants) -> None:
        rows = len(overlaps)
        self.overlaps = np.array(overlaps, np.int64)[:, None]
        self.blocks = np.zeros((3, rows, constants.memory // constants.block))
        # The first block is cut short, so that scoring starts early.
        self.pending = np.full((rows, constants.block // 2), np.nan)
        self.centre, self.deviation = np.zeros((rows, 1)), np.full((rows, 1), np.inf)

    def feed(self, values: Floats, constants: ViewConstants) -> Floats:
        """Return standard scores, one stream a row: 0 for a NaN, and until a block has counted."""
        waiting, size = self.pending.shape[1], constants.block
        self.pending = np.concatenate([self.pending, values], axis=1)
        centre, deviation = self.centre, self.deviation
        if whole := self.pending.shape[1] // size:
            centres, deviations = self._absorb(whole, size, constants.clipped_blocks)
            block = (waiting + np.arange(values.shape[1])) // size
            centre = np.hstack([centre, centres])[:, block]
            deviation = np.hstack([deviation, deviations])[:, block]
            self.centre, self.deviation = centres[:, -1:].copy(), deviations[:, -1:].copy()
        return np.where(np.isnan(values), 0.0, (values - centre) / deviation)

    def _absorb(self, whole: int, size: int, clipped: int) -> tuple[Floats, Floats]:
        """Take in the whole blocks, and return the centre and deviation after each."""
        table = self.pending[:, : whole * size].reshape(-1, whole, size)
        self.pending = self.pending[:, whole * size :].copy()
        blocks = np.concatenate([self.blocks, _summaries(table)], axis=2)
        self.blocks = blocks[:, :, whole:].copy()
        counts, means, variances = sliding_window_view(
            blocks[:, :, 1:], self.blocks.shape[2], axis=2
        )
        used = counts > 0
        number = np.maximum(used.sum(axis=2, keepdims=True), 1)
        centre = np.take_along_axis(np.sort(np.where(used, means, np.inf)), (number - 1) // 2, 2)
        centre[np.isinf(centre)] = 0
        squares = np.sort(np.where(used, variances + (means - centre) ** 2, 0))
        # Clip at most a quarter of the blocks that vary, or a short stream would keep no variance.
        clipped_now = np.minimum((squares > FLOOR**2).sum(axis=2, keepdims=True) // 4, clipped)
        squares = np.minimum(squares, np.take_along_axis(squares, -1 - clipped_now, 2))
        deviation, points = np.sqrt(squares.sum(axis=2) / number[..., 0]), counts.sum(axis=2)
        # Like Student's t, allow for a deviation that rests on few independent values.
        deviation *= 1 + 2 * self.overlaps / np.maximum(points, 1)
        return centre[..., 0], np.where(points > 0, np.maximum(deviation, FLOOR), np.inf)


def _summaries(table: Floats) -> Floats:
    """The count, mean and variance of each block. One that is under half full has the count 0."""
    known = ~np.isnan(table)
    counts = known.sum(axis=2)
    sizes = np.maximum(counts, 1)
    means = np.where(known, table, 0).sum(axis=2) / sizes
    variances = (np.where(known, table - means[..., None], 0) ** 2).sum(axis=2) / sizes
    return np.array([np.where(2 * counts >= table.shape[2], counts, 0), means, variances])
