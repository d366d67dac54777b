"""Tracks on a regular grid of times.

Between two observations a track moves in a straight line at one speed, so the grid points next to
the observations, the *knots*, determine all the others. Features come from the knots alone, at a
cost that does not grow with the gaps; only ``fill`` makes every grid point.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from isogrove._types import Floats, Indices

MAX_POINTS = 50_000_000
"""The most grid points in one track, and the most that ``resample`` adds to all the tracks."""

# A block's dozen temporaries stay in the processor's cache.
_BLOCK_POINTS = 1 << 15


class Points(NamedTuple):
    """The points of several tracks, end to end, with times rising strictly within a track.

    ``tracks`` and ``pieces`` are offsets, from 0 to the number of points. A piece is a stretch of
    a track without a hole, so every offset of ``tracks`` is among ``pieces``. None is empty.
    """

    time: Floats
    x: Floats
    y: Floats
    tracks: Indices
    pieces: Indices

    def blocks(self) -> Iterator["Points"]:
        """Split into views of whole tracks."""
        if len(self.time) <= _BLOCK_POINTS:
            yield self
            return
        marks = np.searchsorted(self.tracks, np.arange(0, len(self.time), _BLOCK_POINTS))
        for first, last in pairwise(np.unique(np.append(marks, len(self.tracks) - 1))):
            low, high = self.tracks[first], self.tracks[last]
            begin, end = np.searchsorted(self.pieces, (low, high))
            yield Points(
                self.time[low:high],
                self.x[low:high],
                self.y[low:high],
                self.tracks[first : last + 1] - low,
                self.pieces[begin : end + 1] - low,
            )

    def take(self, chosen: Indices) -> "Points":
        """Copy the tracks at these positions."""
        sizes = np.diff(self.tracks)[chosen]
        tracks = offsets_of(sizes)
        rows = np.arange(tracks[-1]) + np.repeat(self.tracks[chosen] - tracks[:-1], sizes)
        pieces = np.append(np.flatnonzero(np.isin(rows, self.pieces)), len(rows))
        return Points(self.time[rows], self.x[rows], self.y[rows], tracks, pieces)

    def usual_step(self) -> float:
        """Return the typical time from one point of a piece to the next."""
        intervals = np.delete(np.diff(self.time), self.pieces[1:-1] - 1)
        if len(intervals) == 0:
            return 1.0
        # The mean of those near the median cancels rounding, as in 0.033, 0.067, 0.100.
        median = np.quantile(intervals, 0.5, method="lower")
        return float(f"{intervals[np.abs(intervals - median) <= median / 4].mean():.15g}")

    def by_track(self, per_piece: Floats) -> Floats:
        """Add up a value of each piece over its track."""
        if len(self.pieces) == len(self.tracks):
            return per_piece
        return np.add.reduceat(per_piece, np.searchsorted(self.pieces, self.tracks[:-1]))


def offsets_of(sizes: Indices) -> Indices:
    """Turn sizes into offsets, from 0 to their total."""
    offsets = np.zeros(len(sizes) + 1, dtype=np.intp)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def cut(points: Points, max_gap: float) -> Points:
    """Start a new piece after every gap longer than ``max_gap``."""
    long = np.diff(points.time) > max_gap + _tolerance(np.abs(points.time[1:]), max_gap)
    return points._replace(pieces=np.union1d(points.pieces, np.flatnonzero(long) + 1))


def steps(points: Points, step: float) -> Floats:
    """Count each piece's whole steps, in floats, since an absurd count must not overflow."""
    start, end, tolerance = _spans(points, step)
    with np.errstate(over="ignore"):
        return np.floor((end - start) / step + tolerance)


def knots(points: Points, step: float) -> Points:
    """Return the knots, whose ``time`` counts steps from the start of their piece."""
    start, _, tolerance = _spans(points, step)
    sizes = np.diff(points.pieces)
    at = points.time - np.repeat(start, sizes)
    if step != 1:
        at /= step
    whole = np.rint(at)
    if np.array_equal(at, whole):
        return points._replace(time=at)
    on_grid = np.abs(at - whole) <= np.repeat(tolerance, sizes)
    np.copyto(at, whole, where=on_grid)

    # An observation owns the grid points from its own time up to the next observation's.
    last = points.pieces[1:] - 1
    first = np.ceil(at)
    owned = ahead(first)
    owned[last] = on_grid[last]
    counts = (owned >= 1).astype(np.intp)
    counts[:-1] += (owned[:-1] >= 2) & ~on_grid[1:]
    offsets = offsets_of(counts)
    owner = np.repeat(np.arange(len(at)), counts)
    index = first[owner]
    twice = np.flatnonzero(counts == 2)
    index[offsets[twice] + 1] += owned[twice] - 1

    interval = ahead(at)
    interval[last] = 1
    share = (index - at[owner]) / interval[owner]
    x, y = (v[owner] + share * ahead(v)[owner] for v in (points.x, points.y))
    return Points(index, x, y, offsets[points.tracks], offsets[points.pieces])


def fill(points: Points, step: float) -> Points:
    """Return every grid point."""
    known = knots(points, step)
    sizes = known.time[known.pieces[1:] - 1].astype(np.intp) + 1
    pieces = offsets_of(sizes)
    # Interpolating over whole-number indices keeps a track's rounding independent of the others.
    indices = known.time + np.repeat(pieces[:-1], np.diff(known.pieces))
    time = np.arange(pieces[-1], dtype=np.float64)
    x, y = np.interp(time, indices, known.x), np.interp(time, indices, known.y)
    time -= np.repeat(pieces[:-1], sizes)
    time *= step
    time += np.repeat(points.time[points.pieces[:-1]], sizes)
    return Points(time, x, y, pieces[np.searchsorted(points.pieces, points.tracks)], pieces)


def ahead(values: Floats) -> Floats:
    """Return the change from each value to the next, and 0 for the last."""
    change = np.empty_like(values)
    np.subtract(values[1:], values[:-1], out=change[:-1])
    change[-1] = 0
    return change


def _spans(points: Points, step: float) -> tuple[Floats, Floats, Floats]:
    """Each piece's first and last time, and the share of a step that counts as on the grid."""
    start, end = points.time[points.pieces[:-1]], points.time[points.pieces[1:] - 1]
    tolerance = _tolerance(np.maximum(np.abs(start), np.abs(end)), step)
    return start, end, np.minimum(tolerance, step / 4) / step


def _tolerance(magnitude: Floats, interval: float) -> Floats:
    """Allow for rounding: 0.3 is three steps of 0.1, and is so after adding a Unix time too."""
    return 1e-9 * interval + 2.0**-51 * magnitude
