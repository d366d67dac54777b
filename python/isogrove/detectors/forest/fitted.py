"""What a forest can do once it has trees, wherever they came from."""

from typing import TYPE_CHECKING, Any

import numpy as np

from isogrove import _core
from isogrove._checks import threads_for
from isogrove._types import Floats
from isogrove.detectors.base import Detector
from isogrove.detectors.forest import features
from isogrove.detectors.forest.trees import Tree, read_tree
from isogrove.table import Rows

if TYPE_CHECKING:
    import onnx


class FittedForest(Detector):
    """Scores, explains, shows and exports the core's forest."""

    n_jobs: int | None
    _forest: _core.Forest

    def anomaly_score(self, X: Any) -> Floats:
        """Score each row, from near 0.35 for the most usual to 1 for the strangest."""
        if type(X) is np.ndarray and "schema_" in self.__dict__ and self.schema_.plain:
            scores = self._forest.score_matrix(X, threads_for(self.n_jobs))
            if scores is not None:
                return scores
        return super().anomaly_score(X)

    def path_length(self, X: Any, per_tree: bool = False) -> Floats:
        """Return each row's mean path length after the range guard, or (rows, trees) of them."""
        rows = self._rows(X)
        method = self._forest.tree_path_lengths if per_tree else self._forest.path_length
        return method(rows.data, threads_for(self.n_jobs))

    def tree(self, index: int) -> Tree:
        """Return one tree's nodes, with their thresholds in the features' own units."""
        self._check_fitted()
        return read_tree(self._forest, index)

    @property
    def n_trees_(self) -> int:
        """The number of trees."""
        return self._forest.n_trees

    @property
    def max_samples_(self) -> int:
        """The number of rows that each tree was grown on."""
        return self._forest.sample_size

    @property
    def baseline_score_(self) -> float:
        """The score of the training rows' mean path length, which explanations start from."""
        return self._forest.baseline()

    def to_onnx(self, dtype: Any = np.float64) -> "onnx.ModelProto":
        """Return an ONNX model whose outputs are ``anomaly_score`` and ``is_anomaly``.

        It takes a matrix ``X`` of ``dtype``, float64 or float32. With text or date columns, each
        column is an input of its own name.
        """
        from isogrove.detectors.forest.exporting import export

        self._check_exportable("ONNX")
        return export(self._forest, self.schema_, self.threshold_, dtype)

    def c_handle(self) -> Any:
        """Return a copy of the fitted forest for Cython's ``isogrove.capi.borrow``."""
        self._check_exportable("C")
        return _core.c_forest(_core.pack(self._sections()))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _score(self, rows: Rows) -> Floats:
        return self._forest.score(rows.data, threads_for(self.n_jobs))

    def _explain(self, rows: Rows) -> Floats:
        return self._forest.explain(rows.data, threads_for(self.n_jobs))

    def _sections(self) -> dict[str, bytes]:
        return self._forest.sections(self.threshold_, features.describe(self.schema_))
