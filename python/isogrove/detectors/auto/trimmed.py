"""Fits AutoDetector to a table that holds anomalies of its own.

The score adds two distances, which fail on different tables. The *global* one is the city-block
distance to the nearest row of a small subsample, averaged over subsamples: the aNNE score of Ting
and others (2017). They are drawn from the *bulk*, the rows that are left when every suspect one is
trimmed, so that an anomaly is not measured against another. The *local* one is the whitened
distance to the nearest few of a wider sample. It sees broken correlations, and the space between
clusters.

One impossible cell moves either distance little. So, as in the forest's range guard, their sum is
multiplied by 1 plus the greatest excess of a cell over its column's fences.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Flags
from isogrove.detectors.auto.rescaling import usual_range
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.detectors.dense.whitening import Whitening
from isogrove.table.quantiles import SortedColumns

_FENCE = 0.75  # spans from the middle of the usual range: 3.5 deviations of a Gaussian
_NEIGHBORS = 3
_FULL_WIDTH = 112  # beyond it, whitening every axis would cost more than both distances
_FLAG_VARIANCE = 0.5  # with less, whitening would put any rare answer above every amount
_FLAG_SPAN = 16  # a rare answer is no impossible cell, but one that training never saw is
# Robust deviations from a column's centre. It is as long as the shortest half of the values, so in
# a column of counts it never falls between two whole numbers.
_VALLEY = (3.15, 4.5)
_VALLEY_SHARE = 0.5  # of the values beyond it; a tail that falls as x^-1.2 or faster has more in it
_MOST_APART = 0.25
_DITHER = 2.0  # deviations; with less, rare answers fill the flags of a narrow table
_EVEN_STEP = 2  # between two equally common answers


def fit_trimmed(
    Z: NDArray[np.float32], standardizer: Standardizer, balance: float, seed: int
) -> _core.AutoDetector:
    """Fit standardised rows in random order, and overwrite them. A ``balance`` of 0 is learned."""
    ordered = _sorted_columns(Z)
    if (apart := _apart(Z, ordered)).any():
        ordered = _sorted_columns(Z := Z[~apart])
    width, n = ordered.shape
    low, high = usual_range(SortedColumns(ordered, np.zeros(width, np.intp), np.full(width, n)))
    # An unusual number is measured from kept rows that spread towards it. Without such a spread, a
    # minority answer would be its whole step away, and all its rows would score above every tail.
    if (tied := _mostly_tied(ordered, standardizer.flags)).any():
        Z[:, tied] += np.random.default_rng(seed).normal(0, _DITHER, (n, np.count_nonzero(tied)))
    bulk = _core.trim(Z, ordered[:, n // 2], seed)
    whitening = _whitening(Z, Z[bulk], standardizer.flags)
    middle, span = (low + high) / 2, np.maximum(high - low, 1)
    span[standardizer.flags] = np.maximum(span[standardizer.flags], _FLAG_SPAN)
    return _core.AutoDetector.trimmed(
        standardizer.core,
        Z,
        bulk,
        whitening.factor,
        whitening.stretch,
        middle,
        span,
        _FENCE,
        _NEIGHBORS,
        balance,
        seed,
    )


def _sorted_columns(Z: NDArray[Any]) -> NDArray[Any]:
    ordered = Z.T.copy()
    ordered.sort()
    return ordered


def _apart(Z: NDArray[Any], ordered: NDArray[Any]) -> Flags:
    """Find the rows that a thinly filled valley parts from the rest of some column.

    Many such rows would widen that column's range, and a distance over all columns can miss them.
    The centre and deviation come from the shortest half of the values, which they cannot move.
    """
    n, columns = len(Z), np.arange(len(ordered))
    lengths = ordered[:, n // 2 :] - ordered[:, : n - n // 2]
    start = lengths.argmin(axis=1)
    length = lengths[columns, start]
    centre, deviation = ordered[columns, start] + length / 2, length / 1.349
    furthest = np.maximum(centre - ordered[:, 0], ordered[:, -1] - centre)
    suspect = (length > 0) & (furthest > _VALLEY[1] * deviation)
    if not suspect.any():
        return np.zeros(n, dtype=bool)
    offsets = np.abs(Z[:, suspect] - centre[suspect]) / deviation[suspect]
    near, far = (np.count_nonzero(offsets > end, axis=0) for end in _VALLEY)
    parted = (far <= _MOST_APART * n) & (near - far + 1 <= _VALLEY_SHARE * far)
    worst = offsets[:, parted].max(axis=1, initial=0)
    apart: Flags = worst > max(_VALLEY[1], np.sort(worst)[int((1 - _MOST_APART) * n)])
    return apart


def _mostly_tied(ordered: NDArray[Any], flags: list[int]) -> Flags:
    """Find the columns in which one answer fills the bulk, and another lies far from it.

    Beside no column of varied numbers, answers have no tail to outscore, and none is returned.
    """
    n = ordered.shape[1]
    tied = np.count_nonzero(ordered != ordered[:, n // 2, None], axis=1) < _MOST_APART * n
    found: Flags = tied & (ordered[:, -1] - ordered[:, 0] > _EVEN_STEP)
    return found & ~np.delete(tied, flags).all()


def _whitening(Z: NDArray[Any], bulk: NDArray[Any], flags: list[int]) -> Whitening:
    bulk -= bulk.mean(axis=0)
    # Trimming takes out a flag's rare answers, and whitening would then magnify them.
    lost = np.zeros(Z.shape[1])
    if flags:
        lost[flags] = np.maximum((Z.var(axis=0) - bulk.var(axis=0))[flags], _FLAG_VARIANCE)
    return Whitening.learn(bulk, lost, _FULL_WIDTH)
