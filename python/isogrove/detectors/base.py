"""What every tabular detector shares: input, thresholds, p-values, explanations and saving."""

import copy
import warnings
from abc import ABCMeta, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.exceptions import NotFittedError

from isogrove import _core
from isogrove._checks import check_choice, check_count, check_number, check_seed, threads_for
from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.calibration import contamination_threshold, out_of_sample_scores
from isogrove.detectors.drift import Drift
from isogrove.errors import InputError, Option
from isogrove.storage import Array, Field, Fields, Model, OneOf, Part, Real
from isogrove.table import Cause, GroupedSchema, Rows, Schema


class Detector(OutlierMixin, BaseEstimator, Model, metaclass=ABCMeta):  # type: ignore[misc]
    """The base class of the tabular detectors.

    A method supplies ``_fit``, ``_score`` and ``_explain``.

    Parameters
    ----------
    false_alarm_rate : float, default=0.01
        The share of new, normal rows to flag, unless ``contamination`` or ``threshold`` is given.
        Training rows that stand apart from the rest, up to a fifth of them, are not normal.
    novelty : bool, default=False
        True says that every training row is normal.
    contamination : float, optional
        Flag this share of the training rows.
    threshold : float, optional
        Flag scores above this, and skip the calibration.
    columns : dict, optional
        How to read some columns, instead of what is inferred: a name or position, to "number",
        "category", "time" or "ignore".
    by : str, int or list, optional
        The columns that name a row's group, such as a customer, by name or position. Each row is
        then judged against its own group, or against the whole table if the group is unknown.
    bad_cells : {"raise", "missing"}, default="raise"
        Whether a cell that cannot be used is an error, or a missing value. With "missing", a
        ``BadCellsWarning`` counts them by column.
    n_jobs : int, optional
        At most this many threads; by default, the cores that the process may use. One seed gives
        the same result at any number.

    Attributes
    ----------
    threshold_ : float
        Rows that score strictly above it are anomalies.
    flagged_rate_ : float
        With ``contamination``, the share of the training rows that is flagged. Ties can move it.
    schema_ : Schema
        The input columns. ``schema_.left_out`` names those that are not used, and why.
    """

    false_alarm_rate: float
    novelty: bool
    contamination: Any
    threshold: float | None
    columns: dict[Any, str] | None
    by: Any
    bad_cells: str
    n_jobs: int | None

    saved_state: ClassVar[Fields] = {
        "schema": Field(
            "schema_",
            OneOf(
                table=Part(Schema, features="features"),
                groups=Part(GroupedSchema, features="features"),
            ),
        ),
        "threshold": Field("threshold_", Real()),
        "flagged_rate": Field("flagged_rate_", Real(0, 1), optional=True),
        "calibration_scores": Field("calibration_scores_", Array(None), optional=True),
    }
    _isolation_scores: ClassVar[bool] = False  # in (0, 1], where other scores run from 0 up

    @abstractmethod
    def _fit(self, rows: Rows, seed: int) -> None:
        """Check the method's own parameters and learn from ``rows``."""

    @abstractmethod
    def _score(self, rows: Rows) -> Floats:
        """Score each row."""

    @abstractmethod
    def _explain(self, rows: Rows) -> Floats:
        """Blame each feature of each row."""

    def _influential_rows(self, n: int, seed: int) -> Indices:
        """Which of the ``n`` training rows the fit may score lower than it would a new row."""
        return np.arange(n)

    def _fold_clone(self) -> Self:
        """Return a copy to fit on one fold, on which a method may pin the choices of its fit."""
        return copy.copy(self)

    def _leave_one_out(self, rows: Rows) -> Floats | None:
        """Each training row's score under a fit of the others, if that has a closed form."""
        return None

    def _accepted(self, rows: Rows) -> Rows:
        """Refuse or repair newly encoded rows, if the method cannot take them as they are."""
        return rows

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is usual in ``X``, and set the threshold. ``y`` is ignored."""
        with self._fitting(X) as (rows, seed):
            self._fit(rows, seed)
            self._set_threshold(rows, seed)
        return self

    def anomaly_score(self, X: Any) -> Floats:
        """Score each row on the method's own scale; higher is stranger."""
        return self._score(self._rows(X))

    def is_anomaly(self, X: Any) -> Flags:
        """Flag the rows that score strictly above ``threshold_``."""
        return self.anomaly_score(X) > self.threshold_

    def score_samples(self, X: Any) -> Floats:
        """Return minus ``anomaly_score``, which is scikit-learn's sign."""
        scores = self.anomaly_score(X)
        return np.negative(scores, out=scores)

    def decision_function(self, X: Any) -> Floats:
        """Return ``score_samples(X) - offset_``, which is negative for an anomaly."""
        scores = self.anomaly_score(X)
        return np.subtract(self.threshold_, scores, out=scores)

    def predict(self, X: Any) -> NDArray[np.int_]:
        """Return -1 for an anomaly and 1 for any other row."""
        return np.where(self.is_anomaly(X), -1, 1)

    def explain(self, X: Any) -> Floats:
        """Return (rows, input columns) contributions; the larger, the more to blame."""
        blame = self._explain(self._rows(X))
        return self.schema_.by_column(blame)

    def reasons(self, X: Any, top: int = 3) -> list[str]:
        """Say what is strange in each row, as in "amount = 9,400; usual 12 to 310".

        A reason names the columns that ``explain`` blames most, ``top`` of them at the most.
        """
        blame = self.explain(X)
        return self.schema_.reasons(X, blame, check_count("top", top))

    def causes(self, X: Any, top: int = 3) -> list[Cause]:
        """Return each reason as data: its ``column``, ``kind``, ``partner`` and ``reason``."""
        blame = self.explain(X)
        return self.schema_.causes(X, blame, check_count("top", top))

    def drift(self, X: Any) -> Drift:
        """Tabulate how far each column has moved since training, and count the flags."""
        self._check_fitted()
        table = self.schema_.ungrouped
        rows = table.encode(X, type(self).__name__, self.bad_cells)
        judged = self._accepted(rows) if table is self.schema_ else self._rows(X)
        flagged = np.count_nonzero(self._score(judged) > self.threshold_)
        rate = getattr(self, "flagged_rate_", self.false_alarm_rate)
        expected = rate if self._fixed_threshold() is None else None
        return Drift.measure(table, rows, int(flagged), expected)

    def calibrate(self, X_normal: Any) -> Self:
        """Keep the scores of normal rows that were not used to fit, for ``p_values``."""
        self.calibration_scores_ = np.sort(self.anomaly_score(X_normal))
        return self

    def p_values(self, X: Any) -> Floats:
        """Return conformal p-values: for a normal row, P(p <= a) is at most a."""
        if not hasattr(self, "calibration_scores_"):
            raise NotFittedError("call calibrate(X_normal) with held-out rows before p_values")
        normal = self.calibration_scores_
        at_least = len(normal) - np.searchsorted(normal, self.anomaly_score(X), side="left")
        return (1.0 + at_least) / (1.0 + len(normal))

    @property
    def offset_(self) -> float:
        """Minus ``threshold_``, which is scikit-learn's sign."""
        return -self.threshold_

    @offset_.setter
    def offset_(self, value: float) -> None:
        self.threshold_ = -value

    @property
    def n_features_in_(self) -> int:
        """The number of input columns."""
        return self.schema_.n_columns

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the input columns, if the detector was fitted on a frame."""
        if self.schema_.names is None:
            raise AttributeError("feature_names_in_ is set only by fitting on named columns")
        return np.array(self.schema_.names, dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _check_loaded(self) -> None:
        # A view, because the width is only what the file claims.
        self._explain(Rows(np.broadcast_to(0.0, (1, self.schema_._sizes()["features"]))))
        normal = getattr(self, "calibration_scores_", np.zeros(1))
        if not normal.size or (normal[1:] < normal[:-1]).any():
            raise ValueError("calibration_scores_ are not in order")

    def _rows(self, X: Any) -> Rows:
        self._check_fitted()
        return self._accepted(self.schema_.encode(X, type(self).__name__, self.bad_cells))

    @contextmanager
    def _fitting(self, X: Any, keep_schema: bool = False) -> Iterator[tuple[Rows, int]]:
        """Start a fit. One that fails or is interrupted leaves the earlier model whole."""
        self._check_threshold_parameters()
        seed = check_seed(getattr(self, "random_state", 0))
        earlier = dict(self.__dict__)
        try:
            for stale in ("calibration_scores_", "flagged_rate_"):
                self.__dict__.pop(stale, None)
            yield self._rows(X) if keep_schema else self._accepted(self._learn_schema(X)), seed
        except BaseException:
            self.__dict__ = earlier
            raise

    def _learn_schema(self, X: Any) -> Rows:
        if self.by is None:
            self.schema_, rows = Schema.learn(X, self.columns, self.bad_cells)
            return rows
        # A contamination is a share of these very rows, as they will be scored. Any other
        # threshold is for new rows, which have had no part in what is usual for their groups.
        as_new = self.contamination is None
        self.schema_, rows = GroupedSchema.learn_by(
            self.by, X, self.columns, self.bad_cells, as_new, threads_for(self.n_jobs)
        )
        return rows

    def _section_prefix(self) -> str:
        return "grouped " if isinstance(self.schema_, GroupedSchema) else ""

    def _check_exportable(self, target: str) -> None:
        """Refuse to hand the model to ``target``, which knows nothing of groups, if it has any."""
        self._check_fitted()
        if isinstance(self.schema_, GroupedSchema):
            raise InputError(
                f"{target} cannot take a model that was fitted with ",
                Option("by"),
                "; score it in Python or on the command line",
            )

    def _check_threshold_parameters(self) -> None:
        check_number("false_alarm_rate", self.false_alarm_rate, 0, 1)
        check_choice("novelty", self.novelty, (True, False))
        if self.threshold is not None:
            check_number("threshold", self.threshold)
            if self.contamination is not None:
                raise ValueError("threshold and contamination both set the cut; give only one")
        elif self.contamination is not None and self._fixed_threshold() is None:
            check_number("contamination", self.contamination, 0, 0.5, "[]")

    def _fixed_threshold(self) -> float | None:
        """The cut, where the parameters give it outright."""
        return None if self.threshold is None else float(self.threshold)

    def _out_of_sample_scores(self, rows: Rows, seed: int) -> Floats:
        return out_of_sample_scores(self, rows, self.false_alarm_rate, seed)

    def _threshold_for(self, scores: Floats) -> float:
        rate, novelty = self.false_alarm_rate, bool(self.novelty)
        return _core.threshold_for(scores, rate, novelty, self._isolation_scores)

    def _calibrated_threshold(self, rows: Rows, seed: int) -> float:
        return self._threshold_for(self._out_of_sample_scores(rows, seed))

    def _set_threshold(self, rows: Rows, seed: int) -> None:
        fixed = self._fixed_threshold()
        if fixed is not None:
            self.threshold_ = fixed
        elif self.contamination is None:
            self.threshold_ = self._calibrated_threshold(rows, seed)
        else:
            scores = self._score(rows)
            self.threshold_ = contamination_threshold(scores, self.contamination)
            self.flagged_rate_ = float(np.mean(scores > self.threshold_))
            allowed = max(1 / len(scores), 0.1 * self.contamination)
            if abs(self.flagged_rate_ - self.contamination) > allowed:
                warnings.warn(
                    f"tied scores: contamination={self.contamination} flags "
                    f"{self.flagged_rate_:.2%} of the training rows (see flagged_rate_)",
                    stacklevel=3,
                )
