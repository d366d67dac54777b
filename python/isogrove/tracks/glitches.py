"""Fixes that jump away and straight back.

A *jump* is a move much faster than its track's ordinary ones. A glitch is a few fixes between two
jumps, the second of which undoes the first. A dart builds up over several moves, or stays away.
"""

from typing import NamedTuple

import numpy as np

from isogrove._types import Flags, Floats, Indices
from isogrove.tracks.grid import Points, ahead, norm, ranges

_JUMP = 4  # times the upper quartile of the track's speeds, and the speeds beside it
_MOST_FIXES = 10  # a tracker can hold on to the wrong thing for some frames
# With so many glitches in a track, and so many for each fix, a lone jump as long as theirs is the
# tracker's too.
_HABIT, _HABIT_SHARE = 3, 0.003


class Glitches(NamedTuple):
    """Points that a jump leads to: those that came ``back`` are wrong, and the rest start anew."""

    rows: Indices
    distance: Floats
    back: Flags


def find(points: Points) -> Glitches:
    """Find the glitches of all the tracks."""
    suspects = np.flatnonzero(np.concatenate([_uneven(block) for block in points.blocks()]))
    if not len(suspects):
        return Glitches(suspects, np.zeros(0), np.zeros(0, dtype=bool))
    found = _find(points.take(suspects))
    return found._replace(rows=points.rows_of(suspects)[found.rows])


def without(points: Points, glitches: Glitches) -> Points:
    """Drop the wrong points, and leave a hole at each jump that did not come back."""
    if not len(glitches.rows):
        return points
    wrong = glitches.rows[glitches.back]
    pieces = np.union1d(points.pieces, glitches.rows[~glitches.back])
    tracks, pieces = (at - np.searchsorted(wrong, at) for at in (points.tracks, pieces))
    kept = np.delete(np.arange(len(points.time)), wrong)
    return points.at(kept, tracks, np.unique(pieces))


def _uneven(points: Points) -> Flags:
    """A quick test that spares most tracks the sorting of their speeds."""
    speed, starts = points.moves()[1], points.tracks[:-1]
    mean = np.add.reduceat(speed, starts) / np.diff(points.tracks)
    uneven: Flags = np.maximum.reduceat(speed, starts) > 3 * mean
    return uneven


def _find(points: Points) -> Glitches:
    length, speed = points.moves()
    owner = points.owners()
    usual = _quantile(speed, owner, speed > 0, 0.75)
    # In a track that lies quite still, the few moves may be nothing but the jumps.
    usual[np.bincount(owner, speed > 0) < np.minimum(np.diff(points.tracks) / 4, _MOST_FIXES)] = 0
    jumps = np.flatnonzero(speed > _JUMP * usual[owner])
    sudden = _sudden(points, length, speed, jumps)
    jumps, darts = jumps[sudden], jumps[~sudden]

    def undone(out: Indices, back: Indices) -> Flags:
        missed = norm([axis[back + 1] - axis[out] for axis in points.axes])
        soon = (owner[out] == owner[back]) & (back - out <= _MOST_FIXES)
        result: Flags = soon & (missed < np.minimum(length[out], length[back]) / 2)
        return result

    # A jump from one wrong place to another is passed over.
    before, between, after = jumps[:-2], jumps[1:-1], jumps[2:]
    astray = between[undone(before, after) & ~undone(before, between) & ~undone(between, after)]
    jumps = np.setdiff1d(jumps, astray)
    out, back = jumps[:-1], jumps[1:]
    paired = undone(out, back)
    # An animal that flits to and fro also makes such moves one way, and is no faulty tracker.
    others = speed > 0
    others[np.concatenate([darts, astray, out[paired], back[paired]])] = False
    brisk = _quantile(speed, owner, others, 0.99)[owner[out]]
    paired &= np.minimum(speed[out], speed[back]) > np.where(back - out > 1, _JUMP, 2) * brisk
    # Between two glitches the track also seems to go and return, so take every other pair.
    place = np.arange(len(paired))
    paired &= (place - np.maximum.accumulate(np.where(paired, -1, place))) % 2 == 1
    out, back = out[paired], back[paired]

    wrong = ranges(out + 1, back + 1)
    shortest = np.full(len(points.tracks) - 1, np.inf)
    np.minimum.at(shortest, owner[out], length[out])
    habit = np.maximum(_HABIT, _HABIT_SHARE * np.diff(points.tracks))
    shortest[np.bincount(owner[out], minlength=len(shortest)) < habit] = np.inf
    lone = np.setdiff1d(jumps[length[jumps] >= shortest[owner[jumps]]], np.append(out, back))
    rows = np.append(wrong, lone + 1)
    order = np.argsort(rows)
    distance = np.append(np.repeat(length[out], back - out), length[lone])
    return Glitches(rows[order], distance[order], order < len(wrong))


def _sudden(points: Points, length: Floats, speed: Floats, jumps: Indices) -> Flags:
    """Whether neither the move before a jump nor the one after it goes the same way at pace."""
    changes = [ahead(axis) for axis in points.axes]
    sudden = np.ones(len(jumps), dtype=bool)
    for beside in (jumps - 1, jumps + 1):
        along = sum(change[jumps] * change[beside] for change in changes)
        sudden &= _JUMP * along * speed[beside] <= length[jumps] * length[beside] * speed[jumps]
    return sudden


def _quantile(speed: Floats, owner: Indices, counted: Flags, share: float) -> Floats:
    """Each track's quantile of the speeds that are ``counted``; 0 if none is."""
    # One sort serves all the tracks: a key is the track's number plus a fraction for the speed.
    keys = np.sort(owner[counted] + (np.log2(speed[counted]) + 2048) / 4096)
    sizes = np.bincount(owner[counted], minlength=owner[-1] + 1)
    at = sizes.cumsum() - sizes + (share * (sizes - 1)).astype(np.intp)
    quantile = np.zeros(len(sizes))
    quantile[sizes > 0] = np.exp2(keys[at[sizes > 0]] % 1 * 4096 - 2048)
    return quantile
