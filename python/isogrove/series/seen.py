"""Which rows a stream has taken in already, so that a file that grows can be read again."""

import zlib
from typing import ClassVar

import numpy as np

from isogrove._types import Flags, Floats
from isogrove.series.schema import Points
from isogrove.storage import Array, List, Saved, Tuple, Whole

# Several stamps are kept, so that a wrong one far ahead does not make every later row look old.
_KEPT = 32


class Seen(Saved):
    """The greatest stamps so far. Without stamps, the length and checksum of the values: of all
    of them, and of the last batch.
    """

    saved_state: ClassVar = {
        "latest": Array(None, rising=True),
        "checksums": List(Tuple(Whole(), Whole(0, 2**32)), 2),
    }

    def __init__(self) -> None:
        self.latest: Floats = np.empty(0)
        self.checksums = [(0, 0), (0, 0)]

    def add(self, points: Points) -> None:
        """Take note of points, which are in time order."""
        if points.stamps is not None:
            latest = np.union1d(self.latest, points.stamps.values[-_KEPT:])
            self.latest = latest[-_KEPT:]
        elif count := len(points.values):
            total, running = self.checksums[0]
            whole = total + count, _checksum(points.values, running)
            self.checksums = [whole, (count, _checksum(points.values))]

    def new(self, points: Points) -> Flags:
        """Say which of the points have not been taken in."""
        values, stamps = points
        if stamps is None:
            old = (
                n for n, own in self.checksums if n <= len(values) and own == _checksum(values[:n])
            )
            return np.arange(len(values)) >= max(old, default=0)
        if not len(self.latest):
            return np.ones(len(values), bool)
        above = np.searchsorted(self.latest, stamps.values)
        known = self.latest[np.minimum(above, len(self.latest) - 1)] == stamps.values
        new: Flags = (above > 0) & ~known
        return new


def _checksum(values: Floats, running: int = 0) -> int:
    return zlib.crc32(np.ascontiguousarray(values).data, running)
