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
_STEP_SAMPLE = 1 << 15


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
    z: Floats | None = None

    @property
    def axes(self) -> list[Floats]:
        """The two or three coordinates."""
        return [self.x, self.y] if self.z is None else [self.x, self.y, self.z]

    def at(self, rows: Indices | slice, tracks: Indices, pieces: Indices) -> "Points":
        """Return these points, with new offsets."""
        return _points(self.time[rows], [axis[rows] for axis in self.axes], tracks, pieces)

    def owners(self) -> Indices:
        """Return each point's track."""
        return np.repeat(np.arange(len(self.tracks) - 1), np.diff(self.tracks))

    def moves(self) -> tuple[Floats, Floats]:
        """Return the length and speed of the move from each point; 0 at the end of a piece."""
        length, interval = norm([ahead(axis) for axis in self.axes]), ahead(self.time)
        last = self.pieces[1:] - 1
        length[last], interval[last] = 0, 1
        return length, np.divide(length, interval, out=interval)

    def blocks(self) -> Iterator["Points"]:
        """Split into views of whole tracks."""
        if len(self.time) <= _BLOCK_POINTS:
            yield self
            return
        marks = np.searchsorted(self.tracks, np.arange(0, len(self.time), _BLOCK_POINTS))
        for first, last in pairwise(np.unique(np.append(marks, len(self.tracks) - 1))):
            low, high = self.tracks[first], self.tracks[last]
            begin, end = np.searchsorted(self.pieces, (low, high))
            tracks, pieces = self.tracks[first : last + 1], self.pieces[begin : end + 1]
            yield self.at(slice(low, high), tracks - low, pieces - low)

    def rows_of(self, chosen: Indices) -> Indices:
        """Return the points of the tracks at these positions."""
        return ranges(self.tracks[chosen], self.tracks[chosen + 1])

    def take(self, chosen: Indices) -> "Points":
        """Copy the tracks at these positions."""
        return self.spans(self.tracks[chosen], self.tracks[chosen + 1])

    def spans(self, starts: Indices, ends: Indices) -> "Points":
        """Copy runs of points, each within one track, as tracks of their own."""
        rows, tracks = ranges(starts, ends), offsets_of(ends - starts)
        if len(self.pieces) == len(self.tracks):
            return self.at(rows, tracks, tracks)
        holes = np.flatnonzero(np.isin(rows, self.pieces))
        return self.at(rows, tracks, np.union1d(tracks, holes))

    def usual_step(self) -> float:
        """Return the typical time from one point of a piece to the next."""
        at = np.arange(min(len(self.time), _STEP_SAMPLE))
        if len(self.time) > _STEP_SAMPLE:
            at = np.sort(np.random.default_rng(0).integers(len(self.time), size=_STEP_SAMPLE))
        at = at[self.pieces[np.searchsorted(self.pieces, at)] != at]
        intervals = self.time[at] - self.time[at - 1]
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


def _points(time: Floats, axes: list[Floats], tracks: Indices, pieces: Indices) -> Points:
    return Points(time, axes[0], axes[1], tracks, pieces, *axes[2:])


def norm(parts: list[Floats]) -> Floats:
    """Return the lengths of vectors, given one array for each axis."""
    squares = parts[0] * parts[0]
    for part in parts[1:]:
        squares += part * part
    return np.sqrt(squares, out=squares)


def ranges(starts: Indices, ends: Indices) -> Indices:
    """Join ``arange(start, end)`` for each pair."""
    sizes = ends - starts
    joined: Indices = np.arange(sizes.sum()) + np.repeat(ends - sizes.cumsum(), sizes)
    return joined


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
    axes = [v[owner] + share * ahead(v)[owner] for v in points.axes]
    return _points(index, axes, offsets[points.tracks], offsets[points.pieces])


def fill(points: Points, step: float) -> Points:
    """Return every grid point."""
    known = knots(points, step)
    sizes = known.time[known.pieces[1:] - 1].astype(np.intp) + 1
    pieces = offsets_of(sizes)
    # Interpolating over whole-number indices keeps a track's rounding independent of the others.
    indices = known.time + np.repeat(pieces[:-1], np.diff(known.pieces))
    time = np.arange(pieces[-1], dtype=np.float64)
    axes = [np.interp(time, indices, axis) for axis in known.axes]
    time -= np.repeat(pieces[:-1], sizes)
    time *= step
    time += np.repeat(points.time[points.pieces[:-1]], sizes)
    return _points(time, axes, pieces[np.searchsorted(points.pieces, points.tracks)], pieces)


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
