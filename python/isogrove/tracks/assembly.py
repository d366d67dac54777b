"""Rows in any order, with holes and repeats, to ``Tracks``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats, Indices
from isogrove._wording import counted
from isogrove.errors import InputError
from isogrove.tracks.collection import Tracks
from isogrove.tracks.grid import Points

# A column as (codes, values): row i holds values[codes[i]], or nothing if its code is negative.
# The values are sorted. Without them, the codes are the column itself and may be any integers.
Coded = tuple[NDArray[np.integer[Any]], NDArray[Any] | None]


def assemble(
    ids: Coded,
    time: Floats,
    x: Floats,
    y: Floats,
    labels: Coded | None = None,
    z: Floats | None = None,
) -> Tracks:
    """Group rows by id and sort them by time, skipping NaN and averaging repeated times."""
    codes, names = ids
    if len(codes) == 0:
        raise InputError("there are no rows, so there are no tracks")
    notes, axes = [], [x, y] if z is None else [x, y, z]
    rows: Indices | None = None
    unnamed = names is not None and codes.min() < 0
    if unnamed or any(np.isnan(column.min()) for column in (time, *axes)):
        named = codes >= 0 if unnamed else np.ones(len(codes), dtype=bool)
        complete = named & ~np.isnan(sum(axes, time))
        rows = np.flatnonzero(complete)
        if len(rows) == 0:
            raise InputError(f"none of the {len(codes):,} rows has an id, a time and a position")
        notes.append(
            f"skipped {counted(len(codes) - len(rows), 'row')} without an id, time or position"
        )
        incomplete = np.unique(codes[named & ~complete])
        codes, time = codes[rows], time[rows]
        if lost := np.count_nonzero(~np.isin(incomplete, codes)):
            notes.append(f"dropped {counted(int(lost), 'track')} with no complete row")

    if not _in_order(codes, time):
        order = _order(codes, time)
        codes, time = codes[order], time[order]
        rows = order if rows is None else rows[order]
    # Copies, in either case: the caller may go on to change the frame.
    time = time.copy() if rows is None else time
    axes = [axis.copy() if rows is None else axis[rows] for axis in axes]

    new_track = np.append(True, codes[1:] != codes[:-1])
    starts = np.flatnonzero(new_track)
    track_ids = codes[starts] if names is None else names[codes[starts]]
    new_point = new_track.copy()
    new_point[1:] |= time[1:] != time[:-1]
    if not new_point.all():
        firsts = np.flatnonzero(new_point)
        repeats = counted(len(time) - len(firsts), "row")
        notes.append(f"averaged {repeats} with an earlier row of the same id and time")
        time, axes = time[firsts], [_means(axis, firsts) for axis in axes]
        starts = np.flatnonzero(new_track[firsts])

    track_labels = None
    if labels is not None:
        track_labels, mixed = _track_labels(labels, ids[0], codes[new_track])
        if mixed:
            notes.append(f"the label changes within {counted(mixed, 'track')}")
    tracks = np.append(starts, len(time))
    points = Points(time, axes[0], axes[1], tracks, tracks, *axes[2:])
    return Tracks(track_ids, track_labels, np.diff(tracks), tuple(notes), points)


def factorize(values: NDArray[Any], present: Flags) -> tuple[Indices, NDArray[Any]]:
    """Give the rows that are ``present``, which hold ``values``, their codes, and the rest -1."""
    codes = np.full(len(present), -1)
    if len(values) == 0:
        return codes, values
    # Ids and labels usually come in long runs, and comparing neighbours costs less than sorting.
    runs = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct, inverse = np.unique(values[runs], return_inverse=True)
    codes[present] = np.repeat(inverse, np.diff(runs, append=len(values)))
    return codes, distinct


def _in_order(codes: NDArray[Any], time: Floats) -> bool:
    if (codes[1:] < codes[:-1]).any():
        return False
    return not ((time[1:] < time[:-1]) & (codes[1:] == codes[:-1])).any()


def _order(codes: NDArray[Any], time: Floats) -> Indices:
    """Sort by code, then time.

    NumPy sorts plain integers many times faster than ``lexsort`` sorts pairs, so the code, the
    time (where it is a small whole number) and the row are packed into one.
    """
    row_bits = len(codes).bit_length()
    if (int(codes.max()) - int(codes.min())).bit_length() + row_bits > 63:
        codes = np.unique(codes, return_inverse=True)[1]
    keys = np.subtract(codes, codes.min(), dtype=np.int64, casting="unsafe")
    by_time = None
    if (time[1:] < time[:-1]).any():
        start = time.min()
        time_bits = int(time.max() - start).bit_length()
        fits = int(keys.max()).bit_length() + time_bits + row_bits <= 63
        if fits and np.array_equal(time, np.rint(time)):
            keys <<= time_bits
            keys |= (time - start).astype(np.int64)
        else:
            by_time = np.argsort(time)
            keys = keys[by_time]
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    keys &= (1 << row_bits) - 1
    order: Indices = keys if by_time is None else by_time[keys]
    return order


def _means(values: Floats, firsts: Indices) -> Floats:
    """Average each run, as offsets from its first value so that equal values stay exact."""
    sizes = np.diff(firsts, append=len(values))
    means: Floats = values[firsts]
    return means + np.add.reduceat(values - np.repeat(means, sizes), firsts) / sizes


def _track_labels(
    labels: Coded, codes: NDArray[Any], tracks: NDArray[Any]
) -> tuple[NDArray[Any], int]:
    """Choose each track's label, and count the tracks that had more than one.

    It is the commonest label, except that one row of 1 or True marks a track of a yes/no column.
    """
    label_codes, values = labels
    assert values is not None
    # Runs of rows with one id and one label are few, unless the rows are shuffled.
    runs = np.flatnonzero(
        np.append(True, (codes[1:] != codes[:-1]) | (label_codes[1:] != label_codes[:-1]))
    )
    sizes, codes, label_codes = np.diff(runs, append=len(codes)), codes[runs], label_codes[runs]
    owners = np.minimum(np.searchsorted(tracks, codes), len(tracks) - 1)
    valid = (tracks[owners] == codes) & (label_codes >= 0)
    pairs, pair = np.unique(owners[valid] * len(values) + label_codes[valid], return_inverse=True)
    owners, label_codes = np.divmod(pairs, max(len(values), 1))
    yes_no = len(values) == 2 and values.tolist() == [0, 1]
    votes = label_codes if yes_no else np.bincount(pair, sizes[valid])
    ranked = np.lexsort((-votes, owners))
    labelled, best, kinds = np.unique(owners[ranked], return_index=True, return_counts=True)
    chosen = values[label_codes[ranked[best]]]
    if len(labelled) < len(tracks):
        partial = np.full(len(tracks), None, dtype=object)
        partial[labelled] = chosen.tolist()
        chosen = partial
    return chosen, int(np.count_nonzero(kinds > 1))
