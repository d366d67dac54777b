"""Scores like those of new rows, from which the core's one rule makes a threshold.

A model scores the rows that it learned from lower than new ones, so a threshold on their own
scores would give too many alarms.
"""

from typing import Protocol, Self

import numpy as np

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.table import Rows


class Refittable(Protocol):
    """What calibration asks of a fitted detector; ``Detector`` describes each method."""

    def _score(self, rows: Rows) -> Floats: ...
    def _fit(self, rows: Rows, seed: int) -> None: ...
    def _fold_clone(self) -> Self: ...
    def _influential_rows(self, n: int, seed: int) -> Indices: ...
    def _leave_one_out(self, rows: Rows) -> Floats | None: ...


def out_of_sample_scores(model: Refittable, rows: Rows, rate: float, seed: int) -> Floats:
    """Score as many training rows as ``rate`` needs, each by a model that it had no part in.

    The fitted model serves if enough rows had no influence on it. Otherwise the rows are
    cross-validated, and a row's copies are held out with it.
    """
    n, count = len(rows), _core.calibration_size(rate)
    unseen = _core.unseen_rows(rows.data, model._influential_rows(n, seed), count, seed)
    if len(unseen) > min(count // 10, n // 4):
        return model._score(rows.take(unseen))
    has_copies = (_core.first_copies(rows.data) != np.arange(n)).any()
    if not has_copies and (left_out := model._leave_one_out(rows)) is not None:
        return left_out
    folds, held_out = _core.folds(rows.data, count, seed), []
    if not folds:
        return model._score(rows)
    for training, test in folds:
        clone = model._fold_clone()
        clone._fit(rows.take(training), seed)
        held_out.append(clone._score(rows.take(test)))
    tried = rows.take(np.concatenate([test for _, test in folds]))
    return _core.reconciled(np.concatenate(held_out), model._score(tried))


def contamination_threshold(scores: Floats, share: float) -> float:
    """The threshold that flags the number of these scores nearest to ``share`` of them.

    Tied rows are flagged together or not at all, and together where both are equally near.
    """
    cut = float(np.quantile(scores, 1 - share))
    above, tied = np.count_nonzero(scores > cut), np.count_nonzero(scores == cut)
    lower = scores[scores < cut]
    if tied > 1 and lower.size and above + tied / 2 <= share * len(scores) + 1e-9:
        return float(lower.max())
    return cut
