"""Trajectories: from a tracker's output to one row of features a track, for any detector.

Examples
--------
>>> import isogrove as ig
>>> features = ig.tracks.simulate(random_state=0).features()
>>> X = features.drop(columns=["id", "label"])
>>> scores = ig.IsolationForest(random_state=0).fit(X).anomaly_score(X)
"""

from isogrove.tracks.collection import DroppedTracksWarning, Tracks
from isogrove.tracks.frames import from_frame
from isogrove.tracks.grid import MAX_POINTS
from isogrove.tracks.motion import EXTENDED_FEATURES, FEATURES
from isogrove.tracks.readers import FORMATS, read
from isogrove.tracks.routes import ROUTE_FEATURES
from isogrove.tracks.simulation import simulate

__all__ = [
    "EXTENDED_FEATURES",
    "FEATURES",
    "FORMATS",
    "MAX_POINTS",
    "ROUTE_FEATURES",
    "DroppedTracksWarning",
    "Tracks",
    "from_frame",
    "read",
    "simulate",
]
