"""Speeds, accelerations and turns of all the tracks at once, from their knots (see grid.py).

Entry ``i`` of every array here describes the move from knot ``i`` to the next. The last knot of a
piece has no move; such entries are *unused*, and stay in place with a weight of 0.
"""

import numpy as np

from isogrove._types import Floats, Indices
from isogrove.tracks.grid import Points, ahead, knots, norm

FEATURES = tuple(
    f"{statistic}_{quantity}"
    for quantity in ("speed", "acceleration")
    for statistic in ("mean", "sd", "min", "max")
)
"""The names of the eight features."""

EXTENDED_FEATURES = ("mean_turn", "sd_turn", "max_turn", "straightness", "length", "duration")
"""The names of the features that ``extended=True`` adds."""


def describe(points: Points, step: float, extended: bool) -> Floats:
    """Return (features, tracks). A track without an acceleration gets meaningless values."""
    blocks = [_describe(knots(block, step), step, extended) for block in points.blocks()]
    return np.concatenate(blocks, axis=1)


def _describe(path: Points, step: float, extended: bool) -> list[Floats]:
    last = path.pieces[1:] - 1
    moves, steps = [ahead(axis) for axis in path.axes], ahead(path.time)
    distance = norm(moves)
    distance[last] = 0
    steps[last] = 1
    speed = distance / steps
    steps[last] = 0
    if step != 1:
        speed /= step

    acceleration = ahead(speed)
    if step != 1:
        acceleration /= step
    weights = np.ones_like(speed)
    weights[last - 1] = acceleration[last] = 0
    # The speed is constant between knots. A piece's last entry stands for all those zeros.
    weights[last] = zeros = path.time[last] - (np.diff(path.pieces) - 1)
    unused = np.concatenate([last[zeros == 0], last[last > path.pieces[:-1]] - 1])

    columns = _summary(speed, steps, last, path.tracks)
    columns += _summary(acceleration, weights, unused, path.tracks)
    if extended:
        length = np.add.reduceat(distance, path.tracks[:-1])
        first = path.pieces[:-1]
        direct = path.by_track(norm([axis[last] - axis[first] for axis in path.axes]))
        straightness = np.divide(direct, length, out=np.zeros_like(length), where=length > 0)
        columns += _turns(path, moves, distance, steps)
        columns += [np.minimum(straightness, 1), length, path.by_track(path.time[last]) * step]
    return columns


def _summary(values: Floats, weights: Floats, unused: Indices, tracks: Indices) -> list[Floats]:
    """Each track's mean, deviation, minimum and maximum. Overwrites the unused values."""
    starts = tracks[:-1]
    values[unused] = np.inf
    low = np.minimum.reduceat(values, starts)
    values[unused] = -np.inf
    high = np.maximum.reduceat(values, starts)
    values[unused] = 0
    count = np.add.reduceat(weights, starts)
    mean = np.add.reduceat(values * weights, starts) / np.maximum(count, 1)
    squares = values - np.repeat(mean, np.diff(tracks))
    squares *= squares
    squares *= weights
    return [mean, np.sqrt(np.add.reduceat(squares, starts) / np.maximum(count - 1, 1)), low, high]


def _turns(path: Points, moves: list[Floats], distance: Floats, steps: Floats) -> list[Floats]:
    """The mean, deviation and maximum of the unsigned angle between successive moving steps."""
    starts, sizes = path.tracks[:-1], np.diff(path.tracks)
    # A move as small as the rounding of the positions is a pause, and has no heading.
    noise = 2.0**-50 * np.maximum.reduceat(np.abs(path.axes).sum(axis=0), starts)
    moving = np.flatnonzero(distance > np.repeat(noise, sizes))
    piece = np.repeat(np.arange(len(path.pieces) - 1), np.diff(path.pieces))[moving]
    follows = piece[1:] == piece[:-1]
    before, after = moving[:-1][follows], moving[1:][follows]
    a, b = ([move[at] / distance[at] for move in moves] for at in (before, after))
    angle, weights = np.zeros_like(distance), np.zeros_like(distance)
    # Unlike the arc cosine, this is accurate for the smallest and the largest angles.
    angle[after] = 2 * np.arctan2(norm(list(np.subtract(a, b))), norm(list(np.add(a, b))))
    weights[after] = 1
    # A track's last entry stands for the straight steps between its knots.
    straight = np.zeros_like(distance)
    straight[moving] = steps[moving] - 1
    weights[path.tracks[1:] - 1] = np.add.reduceat(straight, starts)
    mean, deviation, _, high = _summary(angle, weights, moving[:0], path.tracks)
    return [mean, deviation, high]
