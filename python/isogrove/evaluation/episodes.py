"""Precision and recall that count incidents, where the usual ones count points."""

import math
from typing import Any, NamedTuple

import numpy as np

from isogrove._checks import check_count
from isogrove._types import Flags, Indices
from isogrove.errors import InputError
from isogrove.evaluation.inputs import anomaly_labels, flags, same_length


class EpisodeScores(NamedTuple):
    """The result of ``episode_scores``. A share of nothing is NaN.

    Attributes
    ----------
    precision : float
        The share of the episodes that overlap a labelled incident.
    recall : float
        The share of the labelled incidents that an episode overlaps.
    episodes, incidents : int
        How many there are of each.
    """

    precision: float
    recall: float
    episodes: int
    incidents: int

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        if self.precision == 0 or self.recall == 0:
            return 0.0
        return 2 * self.precision * self.recall / (self.precision + self.recall)


def episode_scores(
    y: Any, found: Any, *, merge_gap: int = 0, positive: Any = None
) -> EpisodeScores:
    """Count the incidents that were found, and the episodes that were false.

    An incident is a run of labelled points. Any overlap counts, so one endless episode scores
    perfectly: look at ``confusion`` as well.

    Parameters
    ----------
    y, positive
        The labels of one series in time order, as in ``confusion``.
    found : array, list, series or table
        The flags of the same points, or what ``detector.episodes`` returned for them.
    merge_gap : int, default 0
        Flags with no more points than this between them are one episode.

    Examples
    --------
    >>> episode_scores([0, 1, 1, 0, 0, 1, 0], [1, 0, 1, 0, 0, 0, 0])
    EpisodeScores(precision=0.5, recall=0.5, episodes=2, incidents=2)
    """
    labelled = anomaly_labels(y, positive)
    fields = getattr(getattr(found, "dtype", None), "names", None) or getattr(found, "columns", ())
    if "start_row" in fields:
        first, last = (np.asarray(found[name]).clip(0) for name in ("start_row", "end_row"))
        if (last >= len(labelled)).any() or (last < first).any():
            raise InputError("the episodes must come from the rows of y, in time order")
    else:
        raised = flags("found", found)
        same_length(y=len(labelled), found=len(raised))
        first, last = _runs(raised, check_count("merge_gap", merge_gap, 0))
    edges = np.bincount(first, minlength=len(labelled) + 1)
    covered = (edges - np.bincount(last + 1, minlength=len(edges))).cumsum()[:-1] > 0
    incidents = _runs(labelled, 0)
    precision, recall = _overlapping(first, last, labelled), _overlapping(*incidents, covered)
    return EpisodeScores(precision, recall, len(first), len(incidents[0]))


def _runs(marked: Flags, gap: int) -> tuple[Indices, Indices]:
    rows = np.flatnonzero(marked)
    apart = np.diff(rows, prepend=-gap - 2, append=len(marked) + gap + 1) > gap + 1
    return rows[apart[:-1]], rows[apart[1:]]


def _overlapping(first: Indices, last: Indices, marked: Flags) -> float:
    """The share of the runs that hold a marked point."""
    before = np.concatenate([[0], marked.cumsum()])
    return float(np.mean(before[last + 1] > before[first])) if len(first) else math.nan
