"""What every possible threshold would do, and the best of them."""

from typing import Any, NamedTuple

import numpy as np

from isogrove._checks import check_choice, check_number
from isogrove._types import Flags, Floats, Indices
from isogrove.errors import InputError, Option
from isogrove.evaluation.display import Table, excerpt
from isogrove.evaluation.inputs import Scores, labelled_scores


class ROCCurve(NamedTuple):
    """Flagging ``score > thresholds[i]`` gives the rates ``fpr[i]`` and ``sensitivity[i]``."""

    fpr: Floats
    sensitivity: Floats
    thresholds: Floats

    @property
    def tpr(self) -> Floats:
        """Another name for ``sensitivity``."""
        return self.sensitivity

    @property
    def auc(self) -> float:
        """The area under the curve."""
        return float(np.diff(self.fpr) @ (self.tpr[1:] + self.tpr[:-1]) / 2)

    def _table(self) -> Table:
        return excerpt(f"ROC curve, AUC {self.auc:.3f}", self._asdict())

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


class PRCurve(NamedTuple):
    """Flagging ``score > thresholds[i]`` gives ``precision[i]`` and ``recall[i]``."""

    precision: Floats
    recall: Floats
    thresholds: Floats

    @property
    def average_precision(self) -> float:
        """The area under the curve's steps."""
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def _table(self) -> Table:
        title = f"Precision-recall curve, average precision {self.average_precision:.3f}"
        return excerpt(title, self._asdict())

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()


def roc_curve(y: Any, score: Any, *, positive: Any = None) -> ROCCurve:
    """Return ``(fpr, sensitivity, thresholds)``, from (0, 0) to (1, 1).

    The thresholds are the distinct scores, falling, and then minus infinity. The arguments are
    those of ``roc_auc``.
    """
    tp, fp, cuts = _sweep(*labelled_scores(y, score, positive))
    return ROCCurve(fp / fp[-1], tp / tp[-1], cuts.astype(np.float64, copy=False))


def pr_curve(y: Any, score: Any, *, positive: Any = None) -> PRCurve:
    """Return ``(precision, recall, thresholds)``, equally long, with recall rising to 1.

    The thresholds are those of ``roc_curve`` but the first, which flags nothing and so has no
    precision.
    """
    tp, fp, cuts = (part[1:] for part in _sweep(*labelled_scores(y, score, positive)))
    return PRCurve(tp / (tp + fp), tp / tp[-1], cuts.astype(np.float64, copy=False))


def best_threshold(
    y: Any,
    score: Any,
    criterion: str | None = None,
    *,
    false_alarm_rate: float | None = None,
    positive: Any = None,
) -> float:
    """Return the threshold at which ``score > threshold`` does best.

    It lies midway between the lowest score that is flagged and the highest that is not. Of equally
    good thresholds, the highest is chosen. Judge it on other rows than these.

    Parameters
    ----------
    y, score, positive
        As in ``roc_auc``.
    criterion : {"f1", "youden"}, optional
        What to maximise: F1 (the default), or sensitivity minus false positive rate.
    false_alarm_rate : float, optional
        In place of a criterion: find the most anomalies while flagging at most this share of the
        normal rows.
    """
    if criterion is not None:
        check_choice("criterion", criterion, ("f1", "youden"))
        if false_alarm_rate is not None:
            raise InputError(
                Option("criterion"),
                " and ",
                Option("false_alarm_rate"),
                " both choose the cut; give only one",
            )
    tp, fp, cuts = _sweep(*labelled_scores(y, score, positive))
    if false_alarm_rate is not None:
        budget = check_number("false_alarm_rate", false_alarm_rate, 0, 1, "[]")
        merit: Any = np.where(fp / fp[-1] <= budget, tp, -1)
    elif criterion == "youden":
        merit = tp * fp[-1] - fp * tp[-1]  # in whole numbers, so that equal merits are equal
    else:
        merit = tp / (tp + fp + tp[-1])
    best = int(merit.argmax())
    return float(cuts[0]) if best == 0 else _between(cuts[best : best + 1], cuts[best - 1 : best])


def _between(low: Scores, high: Scores) -> float:
    """A cut in [low, high), finite if it can be, that the scores' own type holds exactly."""
    with np.errstate(invalid="ignore"):
        middle = low / 2 + high / 2
    if np.isfinite(middle) and low <= middle < high:
        return float(middle[0])
    return float((low if np.isfinite(low) else np.nextafter(high, low))[0])


def _sweep(anomalous: Flags, scores: Scores) -> tuple[Indices, Indices, Scores]:
    """The anomalies and normal rows above each distinct score, and then above minus infinity."""
    ordered = np.sort(scores)
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
    distinct = ordered[starts[:-1]]
    places = np.searchsorted(distinct, np.sort(scores.compress(anomalous)))
    tp = np.bincount(len(distinct) - places, minlength=len(starts)).cumsum()
    cuts = np.concatenate([distinct[::-1], [-np.inf]], dtype=scores.dtype)
    return tp, len(scores) - starts[::-1] - tp, cuts
