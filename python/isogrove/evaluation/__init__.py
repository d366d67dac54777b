"""Measure anomaly scores against labels, choose thresholds and compare detectors.

A higher score is stranger, and a row is flagged when its score is strictly above a threshold.
In ``y``, 1 or True is an anomaly; any other labelling needs ``positive=``.
"""

from isogrove.evaluation.comparison import Comparison, Result, compare
from isogrove.evaluation.curves import PRCurve, ROCCurve, best_threshold, pr_curve, roc_curve
from isogrove.evaluation.episodes import EpisodeScores, episode_scores
from isogrove.evaluation.estimators import scorer
from isogrove.evaluation.fdr import control_fdr
from isogrove.evaluation.inputs import anomaly_labels
from isogrove.evaluation.matrix import Confusion, confusion
from isogrove.evaluation.ranking import (
    AUCInterval,
    average_precision,
    precision_at,
    roc_auc,
    roc_auc_interval,
)
from isogrove.evaluation.splits import normal_folds, split_normal
from isogrove.evaluation.volume import vus_pr

__all__ = [
    "AUCInterval",
    "Comparison",
    "Confusion",
    "EpisodeScores",
    "PRCurve",
    "ROCCurve",
    "Result",
    "anomaly_labels",
    "average_precision",
    "best_threshold",
    "compare",
    "confusion",
    "control_fdr",
    "episode_scores",
    "normal_folds",
    "pr_curve",
    "precision_at",
    "roc_auc",
    "roc_auc_interval",
    "roc_curve",
    "scorer",
    "split_normal",
    "vus_pr",
]
