"""The default detector."""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.auto.reconstruction import LocalReconstruction
from isogrove.detectors.auto.rescaling import learn_scales
from isogrove.detectors.auto.trimmed import TrimmedModel
from isogrove.detectors.dense.detector import DenseDetector
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.storage import Field, OneOf, Part
from isogrove.table import Rows

_FIT_ROWS = 8192  # a search among them takes a few microseconds


@dataclass(eq=False, repr=False)
class AutoDetector(DenseDetector):
    """The most accurate detector on average, with nothing to tune.

    By default it expects anomalies among the training rows. It adds a row's distance to the bulk
    of the table, which leaves them out, to its whitened distance to its neighbours. With
    ``novelty=True`` it measures the distance to the surface through the nearest training rows.

    The score runs from 0 up, and does not depend on the columns' units. A row's contributions
    from ``explain`` add up to it. The model holds some of the training rows.

    Parameters
    ----------
    novelty : bool
        True says that the training rows are known to be clean.
    false_alarm_rate, contamination, threshold, columns, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, default=0
        Draws the rows that the model keeps.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> AutoDetector().fit(rows).is_anomaly([[0, 0], [0, 9]])
    array([False,  True])
    """

    # A fold's copy takes it over, to score on the same scale.
    _balance: float | None = field(default=None, init=False)

    kind = "auto"
    saved_state: ClassVar = {
        "model": Field(
            "_model",
            OneOf(
                trimmed=Part(TrimmedModel, width="width"),
                reconstruction=Part(LocalReconstruction, width="width"),
            ),
        ),
    }

    def _fit_size(self, n: int) -> int:
        return min(n, _FIT_ROWS)

    def _working_width(self) -> int:
        return max(
            self.standardizer_.width, 64 if isinstance(self._model, LocalReconstruction) else 40
        )

    def _learn_standardizer(self, rows: Rows) -> Standardizer:
        return learn_scales(rows, self.schema_.learned)

    def _learn(self, rows: Rows, seed: int) -> None:
        Z, rng = self._matrix(rows), np.random.default_rng(seed)
        self._model: TrimmedModel | LocalReconstruction
        if self.novelty:
            self._model = LocalReconstruction.learn(Z, rng)
        else:
            self._model = TrimmedModel.learn(Z, self.standardizer_.flags, rng, self._balance)

    def _score_block(self, Z: Floats) -> Floats:
        return self._model.score(Z)

    def _blame_block(self, Z: Floats) -> Floats:
        return self._model.blame(Z)

    def _fold_clone(self) -> Self:
        clone = super()._fold_clone()
        if isinstance(self._model, TrimmedModel):
            clone._balance = self._model.balance
        return clone
