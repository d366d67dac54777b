"""VUS-PR, the volume under the precision-recall surface (Paparrizos et al. 2022).

A flag near a labelled range earns part of a hit, and the area under the curve is averaged over
every width of that margin. Each point's first cut and its distances to the ranges are found once,
so a width costs only a count over the points of the margins.
"""

from typing import Any

import numpy as np

from isogrove._checks import check_count
from isogrove._types import Floats, Indices
from isogrove.evaluation.inputs import labelled_scores

# The TSB-AD benchmark draws each curve through this many cuts, evenly spaced in rank.
_CUTS = 250


def vus_pr(y: Any, score: Any, buffer: int = 100, *, positive: Any = None) -> float:
    """Return the VUS-PR of a series' scores, as the TSB-AD benchmark computes it.

    It is an average precision that forgives a flag for being a little early or late, and that
    counts the ranges found as well as the points. Random scores get a little more than the share
    of anomalous points.

    Parameters
    ----------
    y : array, list or series
        In time order, 1 or True for an anomalous point.
    score : array, list or series
        Higher is stranger.
    buffer : int, default 100
        The widest margin, in steps, half of it on each side of a range. The benchmark uses the
        length of the series' season.
    positive : label or list of labels, optional
        What marks an anomaly, for any other labelling.

    Examples
    --------
    >>> y, late = [0, 0, 1, 0, 0, 0, 0], [0.1, 0.2, 0.5, 0.9, 0.3, 0.0, 0.1]
    >>> round(vus_pr(y, late, 0), 2), round(vus_pr(y, late, 4), 2)
    (0.5, 0.7)
    """
    anomalous, scores = labelled_scores(y, score, positive)
    buffer, length = check_count("buffer", buffer, 0, 100_000), len(scores)
    ranked = np.sort(scores)
    cuts = ranked[length - 1 - np.linspace(0, length - 1, _CUTS).astype(int)]
    flagged = length - np.searchsorted(ranked, cuts)

    def first_cut(points: Indices) -> Indices:
        return _CUTS - np.searchsorted(cuts[::-1], scores[points], side="right")

    inside = np.flatnonzero(anomalous)
    firsts = np.flatnonzero(np.diff(inside, prepend=-2) > 1)
    starts, ends = inside[firsts], inside[np.append(firsts[1:], 0) - 1]
    inside_cuts = first_cut(inside)
    hits, range_cuts = _by_cut(inside_cuts), np.minimum.reduceat(inside_cuts, firsts)

    margin = _within(buffer // 2, starts, ends, length)
    margin = margin[~anomalous[margin]]
    margin_cuts, (nearest, second) = first_cut(margin), _two_distances(margin, starts, ends)

    volume = 0.0
    for width in range(buffer + 1):
        reach = width // 2
        if width % 2 == 0:
            for edge in (np.maximum(starts - reach, 0), np.minimum(ends + reach, length - 1)):
                range_cuts = np.minimum(range_cuts, first_cut(edge))
            # Ranges whose margins meet count as one.
            leaders = np.flatnonzero(np.append(True, starts[1:] - ends[:-1] > 2 * reach))
            found = _by_cut(np.minimum.reduceat(range_cuts, leaders)) / len(leaders)
            # A credit is at least 0.7, so two of them pass the limit of 1.
            full = _by_cut(margin_cuts[second <= reach])
            partial = np.flatnonzero((nearest <= reach) & (second > reach))
        near = full + _by_cut(margin_cuts[partial], np.sqrt(1 - nearest[partial] / max(width, 1)))
        recall = found * np.minimum((hits + near) / (len(inside) + near / 2), 1)
        volume += np.diff(recall, prepend=0) @ ((hits + near) / flagged)
    return float(volume / (buffer + 1))


def _by_cut(first_cuts: Indices, weights: Floats | None = None) -> Floats:
    """The number or the weight of the points that each cut flags, the highest cut first."""
    return np.bincount(first_cuts, weights, _CUTS).cumsum(dtype=np.float64)


def _within(reach: int, starts: Indices, ends: Indices, length: int) -> Indices:
    """The points that are at most ``reach`` steps from a range."""
    change = np.bincount(np.maximum(starts - reach, 0), minlength=length + 1)
    np.subtract.at(change, np.minimum(ends + reach + 1, length), 1)
    return np.flatnonzero(change.cumsum())


def _two_distances(points: Indices, starts: Indices, ends: Indices) -> Floats:
    """The steps from each normal point to the nearest range, and to the second nearest."""
    after = np.searchsorted(starts, points)
    ahead, behind = np.append(starts, [np.inf] * 2), np.append([-np.inf] * 2, ends)
    steps = [ahead[after + k] - points for k in (0, 1)] + [
        points - behind[after + k] for k in (0, 1)
    ]
    return np.sort(steps, axis=0)[:2]
