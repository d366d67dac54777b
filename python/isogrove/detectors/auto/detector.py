"""The default detector."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from isogrove import _core
from isogrove._types import Floats
from isogrove.detectors.auto.reconstruction import fit_reconstruction
from isogrove.detectors.auto.rescaling import learn_scales
from isogrove.detectors.auto.trimmed import fit_trimmed
from isogrove.detectors.dense.detector import ScaledDetector
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.detectors.forest.features import describe
from isogrove.table import Rows

if TYPE_CHECKING:
    import onnx

_TRIMMED_ROWS = 4096
# A search costs the rows times the columns, so a wide table keeps fewer rows.
_SEARCHED_CELLS = 2**17
_SEARCHED_ROWS = (2048, 8192)
_MOST_BYTES = 2**26  # of standardised rows, which bounds a fit to thousands of columns
_LEAST_ROWS = 128


@dataclass(eq=False, repr=False)
class AutoDetector(ScaledDetector):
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
    _balance: float = field(default=0, init=False)

    kind = "auto"
    _takes_sparse: ClassVar = True

    def anomaly_score(self, X: Any) -> Floats:
        """Score each row, from 0 up; higher is stranger."""
        if type(X) is np.ndarray and "schema_" in self.__dict__ and self.schema_.plain:
            try:
                scores = self._model.score_matrix(X, self._threads)
            except _core.InfiniteCellError:
                scores = None  # the general path names the cell, or counts it as missing
            if scores is not None:
                return scores
        return super().anomaly_score(X)

    def to_onnx(self, dtype: Any = np.float64) -> "onnx.ModelProto":
        """Return an ONNX model whose outputs are ``anomaly_score`` and ``is_anomaly``.

        It takes a matrix ``X`` of ``dtype``, float64 or float32. With text or date columns, each
        column is an input of its own name.
        """
        from isogrove.detectors.auto.exporting import export

        self._check_exportable("ONNX")
        return export(self._model, self.schema_, self.threshold_, dtype, self.bad_cells)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def c_handle(self) -> Any:
        """Return a copy of the fitted detector for Cython's ``isogrove.capi.borrow``."""
        self._check_exportable("C")
        return _core.c_forest(_core.pack(self._sections()))

    def _fit_size(self, n: int) -> int:
        width, (least, most) = self.standardizer_.width, _SEARCHED_ROWS
        size = min(most, max(least, _SEARCHED_CELLS // width)) if self.novelty else _TRIMMED_ROWS
        return min(n, size, max(_LEAST_ROWS, _MOST_BYTES // (width * (8 if self.novelty else 4))))

    def _learn_standardizer(self, rows: Rows) -> Standardizer:
        return learn_scales(rows, self.schema_.learned, self.novelty)

    def _learn(self, rows: Rows, seed: int) -> None:
        standardizer, order = self.standardizer_, np.random.default_rng(seed).permutation(len(rows))
        if self.novelty:
            Z = standardizer.transform(rows, slice(None))[order]
            self._model = fit_reconstruction(Z, standardizer, self._threads)
        else:
            Z = standardizer.transform(rows, slice(None), np.float32)[order]
            self._model = fit_trimmed(Z, standardizer, self._balance, seed)

    def _score(self, rows: Rows) -> Floats:
        with self._naming_infinities():
            return self._model.score(rows.data, self._threads)

    def _explain(self, rows: Rows) -> Floats:
        with self._naming_infinities():
            return self._model.explain(rows.data, self._threads)

    def _fold_clone(self) -> Self:
        clone = super()._fold_clone()
        clone._balance = self._model.balance
        return clone

    def _sections(self) -> dict[str, bytes]:
        return self._model.sections(self.threshold_, describe(self.schema_))

    def _restore(self, sections: dict[str, bytes]) -> None:
        scaler = {"scaler": self.standardizer_.core.to_bytes()}  # format 1 had no such section
        self._model = _core.AutoDetector.from_sections(scaler | sections)
        self.threshold_ = self._model.threshold
