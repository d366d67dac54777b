"""Matplotlib pictures. Each function draws on ``ax=``, or on a new figure, and returns the axes."""

from isogrove._extras import needs

with needs("plot"):
    import matplotlib as _  # noqa: F401

from isogrove.plot.detectors import explanation, loss
from isogrove.plot.forest import isolation_cuts, path_lengths, subsample
from isogrove.plot.maps import mds, score_map
from isogrove.plot.measures import confusion, precision_recall, roc, score_histogram
from isogrove.plot.timeline import sensors, series
from isogrove.plot.tracks import track_filling, tracks

__all__ = [
    "confusion",
    "explanation",
    "isolation_cuts",
    "loss",
    "mds",
    "path_lengths",
    "precision_recall",
    "roc",
    "score_histogram",
    "score_map",
    "sensors",
    "series",
    "subsample",
    "track_filling",
    "tracks",
]
