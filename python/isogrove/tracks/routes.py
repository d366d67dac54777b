"""Where tracks go: off the usual paths, the wrong way, or to a stop where none stop.

Each track is sampled at even distances, and these *probes* are compared with the nearest probes of
the reference tracks. A reference track is compared with the others, and never with itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from isogrove import _core
from isogrove._types import Flags, Floats, Indices
from isogrove.storage import Array, Real, Saved
from isogrove.tracks.grid import Points, norm, offsets_of, ranges

ROUTE_FEATURES = ("off_route", "wrong_way", "odd_stop")
"""The names of the measures of a route."""

_REFERENCE_TRACKS, _REFERENCE_PROBES = 1000, 64_000
_QUERY_PROBES = 1_200_000  # over all the training tracks, which bounds the time of a fit
_PROBES_A_TRACK = (8, 256)  # on average, at least and at most
_MOST_PROBES = 2048  # in one track, however long
_NEIGHBORS, _STOP_NEIGHBORS = 16, 64
_THINNING = 4
_FOLDS = 20
_STILL = 0.2  # of the usual speed
_PAUSE = 2  # in steps; a wait so short is usual anywhere
_BLOCK = 1 << 14


class Measures(NamedTuple):
    """A row for each track, and a column for each of ``ROUTE_FEATURES``."""

    values: Floats
    amounts: Floats  # to tell a person: the furthest distance, the share of the way, the wait
    where: Floats
    others_stop: Flags  # for each track, whether others make shorter stops at its oddest one


class _Probes(NamedTuple):
    place: Floats
    heading: Floats  # shorter than 1 where the track winds, and so has no clear direction
    owner: Indices
    rows: Indices  # the point before each


@dataclass
class Routes(Saved):
    """The probes of the reference tracks, with the longest stop that each made near each."""

    place: Floats
    heading: Floats
    wait: Floats
    owner: Indices
    signatures: Floats  # by which a reference track is known again
    spacing: float
    usual_speed: float
    step: float

    saved_state: ClassVar = {
        "signatures": Array("tracks"),
        "place": Array("n", "axes"),
        "heading": Array("n", "axes"),
        "wait": Array("n", low=0),
        "owner": Array("n", dtype=np.integer, below="tracks"),
        "spacing": Real(1e-300),
        "usual_speed": Real(0),
        "step": Real(1e-300),
    }

    @classmethod
    def learn(cls, points: Points, step: float, seed: int) -> "Routes":
        """Keep a sample of at least two tracks."""
        count = len(points.tracks) - 1
        chosen = np.random.default_rng(seed).permutation(count)[:_REFERENCE_TRACKS]
        points = points.take(np.sort(chosen))
        length, speed = points.moves()
        totals = np.add.reduceat(length, points.tracks[:-1])
        usual_length = float(np.median(totals[totals > 0])) if totals.any() else 1.0
        # Half of all the distance is covered faster than this, however long the tracks stand.
        order = np.argsort(speed)
        covered = (length / np.repeat(totals + usual_length, np.diff(points.tracks)))[
            order
        ].cumsum()
        usual_speed = float(speed[order[np.searchsorted(covered, covered[-1] / 2)]])

        typical = float(np.minimum(totals, 8 * usual_length).mean()) or usual_length
        fine = typical / np.clip(_REFERENCE_PROBES / len(chosen), *_PROBES_A_TRACK)
        probes = _probes(points, fine)
        start, end, standing = _stops(points, usual_speed, step)
        # A stop marks the probes that its jitter made, and two on either side.
        owner, offsets = points.owners()[start], offsets_of(np.bincount(probes.owner))
        first = np.maximum(np.searchsorted(probes.rows, start) - 2, offsets[owner])
        last = np.minimum(np.searchsorted(probes.rows, end) + 2, offsets[owner + 1])
        wait = np.zeros(len(probes.owner))
        np.maximum.at(wait, ranges(first, last), np.repeat(standing, last - first))
        spacing = float(max(fine, typical / np.clip(_QUERY_PROBES / count, *_PROBES_A_TRACK)))
        known = _signatures(points)
        return cls(*probes[:2], wait, probes.owner, known, spacing, usual_speed, step)

    def measure(self, points: Points, threads: int) -> Measures:
        """Compare each track with the reference tracks."""
        count = len(points.tracks) - 1
        signatures, order = _signatures(points), np.argsort(self.signatures)
        same = order[np.searchsorted(self.signatures[order], signatures).clip(0, len(order) - 1)]
        fold = np.where(self.signatures[same] == signatures, same % _FOLDS, -1)

        probes = _probes(points, self.spacing)
        start, end, standing = _stops(points, self.usual_speed, self.step)
        rows, duration = (start + end) // 2, points.time[end] - points.time[start]
        stopper, stops = points.owners()[rows], np.column_stack([a[rows] for a in points.axes])
        distance, against = np.zeros((2, len(probes.owner)))
        usual_wait = np.zeros(len(rows))
        probe_fold, stop_fold = fold[probes.owner], fold[stopper]
        for one in np.unique(fold):
            others = np.flatnonzero(self.owner % _FOLDS != one)
            search = _core.NeighborSearch(self.place[others])
            for at in _blocks(probe_fold == one):
                k = min(_NEIGHBORS, len(others))
                apart, near = search.nearest(probes.place[at], k, None, threads)
                distance[at] = apart.mean(axis=1)
                against[at] = self._against(others[near], probes.heading[at])
            # The nearest probes belong to few tracks, which on a two-way road may all be oncoming
            # by chance. Probes that are further apart along each track bring in more of them.
            sparse = others[::_THINNING]
            wide = _core.NeighborSearch(self.place[sparse])
            for at in _blocks((probe_fold == one) & (against > 0)):
                k = min(2 * _NEIGHBORS, len(sparse))
                near = sparse[wide.nearest(probes.place[at], k, None, threads)[1]]
                against[at] = np.minimum(against[at], self._against(near, probes.heading[at]))
            for at in _blocks(stop_fold == one):
                k = min(_STOP_NEIGHBORS, len(others))
                near = search.nearest(stops[at], k, None, threads)[1]
                usual_wait[at] = np.quantile(self.wait[others[near]], 0.95, axis=1)

        sizes = np.bincount(probes.owner, minlength=count)
        oddness = standing / (usual_wait + _PAUSE * self.step)
        furthest, most_against = (_highest(v, probes.owner, count) for v in (distance, against))
        oddest = _highest(oddness, stopper, count)
        off_route = np.sqrt(np.bincount(probes.owner, distance**2) / sizes)
        wrong_way = np.bincount(probes.owner, against) / sizes
        stops = np.vstack([stops, probes.place[:1]])
        return Measures(
            np.column_stack([off_route, wrong_way, np.append(oddness, 0)[oddest]]),
            np.column_stack([distance[furthest], wrong_way, np.append(duration, 0)[oddest]]),
            np.stack([probes.place[furthest], probes.place[most_against], stops[oddest]], axis=1),
            np.append(usual_wait, 0)[oddest] > 0,
        )

    def scales(self, values: Floats) -> Floats:
        """Return each measure's unit: twice its upper quartile, unless nearly all are 0."""
        return np.maximum(2 * np.quantile(values, 0.75, axis=0), [self.spacing / 100, 0.05, 1])

    def _against(self, near: Indices, heading: Floats) -> Floats:
        """From 0, until three in four of the probes ``near`` go the other way, to 1 if all do."""
        flow = (self.heading.take(near, axis=0) @ heading[:, :, None]).mean(axis=(1, 2))
        against: Floats = np.clip(-4 * flow - 2, 0, 1)
        return against

    def _check_loaded(self) -> None:
        if len(np.unique(self.owner % _FOLDS)) < 2:
            raise ValueError("the routes need two reference tracks")


def _probes(points: Points, spacing: float) -> _Probes:
    """Cut each track into equal parts of about ``spacing``, with a probe in the middle of each."""
    length = points.moves()[0]
    totals = np.add.reduceat(length, points.tracks[:-1])
    sizes = np.clip(np.rint(totals / spacing), 1, _MOST_PROBES).astype(np.intp)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    # Track i runs from 2i to 2i + 1, so that one interpolation serves them all.
    share = length / np.repeat(np.where(totals > 0, totals, 1), np.diff(points.tracks))
    share[points.tracks[1:] - 1] = 2 - (totals > 0)
    along = np.append(0, share[:-1].cumsum())
    half = 0.5 * (totals > 0)[owner] / sizes[owner]
    middle = along[points.tracks[owner]] + half * (
        2 * (np.arange(len(owner)) - offsets_of(sizes)[owner]) + 1
    )
    reach = half * (1 - 1e-3)  # short of the track's ends, whatever the rounding
    place, before, after = (
        np.column_stack([np.interp(at, along, axis) for axis in points.axes])
        for at in (middle, middle - reach, middle + reach)
    )
    heading = after - before
    heading /= np.maximum(norm(list(heading.T)), (totals / sizes)[owner] + 1e-300)[:, None]
    return _Probes(place, heading, owner, np.searchsorted(along, middle, side="right") - 1)


def _stops(points: Points, usual_speed: float, step: float) -> tuple[Indices, Indices, Floats]:
    """Return the first and last point of each run of moves that get nowhere.

    The third result is the part of its duration that creeping, as in a queue, does not explain.
    """
    time, limit = points.time, _STILL * usual_speed
    still = points.moves()[1] < limit
    # Over three moves, the jitter of a standing receiver cancels.
    piece = np.repeat(np.arange(len(points.pieces) - 1), np.diff(points.pieces))
    net = norm([axis[3:] - axis[:-3] for axis in points.axes])
    still[1:-2] |= (net < limit * (time[3:] - time[:-3])) & (piece[3:] == piece[:-3])
    still[points.pieces[1:] - 1] = False
    start, end = np.flatnonzero(np.diff(still, prepend=False)).reshape(-1, 2).T
    long = time[end] - time[start] > _PAUSE * step
    start, end = start[long], end[long]
    duration, crept = time[end] - time[start], norm([a[end] - a[start] for a in points.axes])
    return start, end, np.maximum(duration - crept / limit, 0)


def _signatures(points: Points) -> Floats:
    first, last = points.tracks[:-1], points.tracks[1:] - 1
    ends = [axis[at] for axis in points.axes for at in (first, (first + last) // 2, last)]
    parts = [*ends, (last - first).astype(np.float64)]
    signatures: Floats = np.sum([np.sqrt(i + 2) * part for i, part in enumerate(parts)], axis=0)
    return signatures


def _highest(values: Floats, owner: Indices, count: int) -> Indices:
    """The position of each track's highest value, or -1 if it has none."""
    top, where = np.zeros(count), np.full(count, -1)
    np.maximum.at(top, owner, values)
    at = np.flatnonzero(values == top[owner])[::-1]
    where[owner[at]] = at
    return where


def _blocks(wanted: Flags) -> Iterator[Indices]:
    rows = np.flatnonzero(wanted)
    return (rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK))
