"""Several detectors on one split, in one table."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from isogrove._checks import check_seed
from isogrove._types import Flags, Floats, Indices
from isogrove.errors import InputError
from isogrove.evaluation.display import Table, rate
from isogrove.evaluation.estimators import flags_of, scores_of
from isogrove.evaluation.matrix import Confusion, confusion
from isogrove.evaluation.ranking import average_precision, precision_at, roc_auc_interval
from isogrove.evaluation.splits import split_normal
from isogrove.evaluation.tables import height, indexable, take


@dataclass(frozen=True, eq=False)
class Result:
    """How one detector did on the test rows.

    Attributes
    ----------
    auc, auc_low, auc_high : float
        ROC AUC, and its 95% DeLong interval.
    precision_at_k : float
        Precision among as many of the top rows as there are anomalies.
    confusion : Confusion
        The counts at the detector's own threshold.
    detector, scores
        The fitted copy of the detector, and its scores of the test rows.
    """

    name: str
    auc: float
    auc_low: float
    auc_high: float
    average_precision: float
    precision_at_k: float
    fit_seconds: float
    score_seconds: float
    confusion: Confusion = field(repr=False)
    detector: Any = field(repr=False)
    scores: Floats = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the name and the figures as plain values."""
        ranking = ("auc", "auc_low", "auc_high", "average_precision", "precision_at_k")
        flags = ("tp", "fp", "tn", "fn", "sensitivity", "fpr", "precision", "f1")
        return (
            {"detector": self.name}
            | {name: getattr(self, name) for name in ranking}
            | {name: getattr(self.confusion, name) for name in flags}
            | {"fit_seconds": self.fit_seconds, "score_seconds": self.score_seconds}
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    """The results of ``compare``, highest AUC first. Index it by position or by name.

    Attributes
    ----------
    n_train : int
        The number of training rows.
    y_test : array of bool
        The labels that go with each result's ``scores``.
    """

    results: tuple[Result, ...]
    n_train: int
    y_test: Flags

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __getitem__(self, which: int | str) -> Result:
        if isinstance(which, str):
            return {result.name: result for result in self}[which]
        return self.results[which]

    def to_dicts(self) -> list[dict[str, Any]]:
        """Return one dict for each detector; pandas and Polars make a frame of the list."""
        return [result.to_dict() for result in self]

    def table(self) -> Table:
        """Return the cells as they are printed, with the methods ``text()`` and ``html()``."""
        rows = [["detector", "AUC", "95% interval", "AP", "P@k", "found", "false", "F1", "seconds"]]
        rows += [
            [
                result.name,
                rate(result.auc),
                f"{result.auc_low:.3f}-{result.auc_high:.3f}",
                rate(result.average_precision),
                rate(result.precision_at_k),
                f"{result.confusion.tp:,}",
                f"{result.confusion.fp:,}",
                rate(result.confusion.f1),
                f"{result.fit_seconds + result.score_seconds:.3f}",
            ]
            for result in self
        ]
        anomalies = int(self.y_test.sum())
        title = (
            f"Trained on {self.n_train:,} normal rows; tested on "
            f"{len(self.y_test) - anomalies:,} others and {anomalies:,} anomalies"
        )
        note = (
            f"AP: average precision. P@k: precision in the top {anomalies:,}.\n"
            "found, false: anomalies and normal rows flagged at the detector's own threshold."
        )
        return Table(title, rows, note)

    def __repr__(self) -> str:
        return self.table().text()

    def _repr_html_(self) -> str:
        return self.table().html()


def compare(
    detectors: Mapping[str, Any] | Iterable[Any],
    X: Any,
    y: Any,
    *,
    train_size: float = 0.8,
    positive: Any = None,
    random_state: Any = 0,
) -> Comparison:
    """Fit each detector on the same normal rows, and test it on the rest and all anomalies.

    Parameters
    ----------
    detectors : list, or dict by name
        Detectors of isogrove, scikit-learn or PyOD, or pipelines that end in one. Copies are
        fitted, so yours are not changed.
    X, y, train_size, positive
        As in ``split_normal``.
    random_state : int, Generator, RandomState or None
        Seeds the split, and each detector that has no seed of its own.
    """
    named, seed = _named(detectors), check_seed(random_state)
    table = indexable(X)
    *parts, y_test = split_normal(
        np.arange(height(table)), y, train_size, positive=positive, random_state=seed
    )
    train, test = (_Part(take(table, rows), rows) for rows in parts)
    results = []
    for name, detector in named.items():
        try:
            results.append(_try_out(name, _seeded_copy(detector, seed), train, test, y_test))
        except Exception as error:
            error.add_note(f"while comparing the detector {name!r}")
            raise
    results.sort(key=lambda result: -result.auc)
    return Comparison(tuple(results), len(y) - len(y_test), y_test)


def _named(detectors: Any) -> dict[str, Any]:
    if hasattr(detectors, "fit"):
        detectors = [detectors]
    given = detectors.items() if isinstance(detectors, Mapping) else ((None, d) for d in detectors)
    named, seen = {}, Counter[str]()
    for label, detector in given:
        name = type(detector).__name__ if label is None else str(label)
        if not hasattr(detector, "fit"):
            raise TypeError(
                f"detectors holds a {type(detector).__name__}, which has no fit method; "
                "the call is compare(detectors, X, y)"
            )
        seen[name] += 1
        named[name if seen[name] == 1 else f"{name} {seen[name]}"] = detector
    if not named:
        raise ValueError("detectors is empty; give a list or dict of at least one detector")
    return named


def _seeded_copy(detector: Any, seed: int) -> Any:
    from sklearn.base import clone

    copy = clone(detector, safe=isinstance(detector, type))
    parameters = copy.get_params() if hasattr(copy, "get_params") else {}
    unseeded = {
        name: seed % 2**32  # the most that scikit-learn takes
        for name, value in parameters.items()
        if name.split("__")[-1] == "random_state" and value is None
    }
    if unseeded:
        copy.set_params(**unseeded)
    return copy


@dataclass(frozen=True)
class _Part:
    """Some rows of the caller's table, and their positions in it."""

    X: Any
    rows: Indices

    def apply(self, function: Callable[[Any], Any]) -> Any:
        """Call a function on the rows. An error names its row as the caller counts it."""
        try:
            return function(self.X)
        except InputError as error:
            if error.row is not None:
                error.row = int(self.rows[error.row])
            raise


def _try_out(name: str, detector: Any, train: _Part, test: _Part, y: Flags) -> Result:
    start = perf_counter()
    train.apply(detector.fit)
    fitted = perf_counter()
    scores = test.apply(partial(scores_of, detector))
    scored = perf_counter()
    return Result(
        name,
        *roc_auc_interval(y, scores),
        average_precision=average_precision(y, scores),
        precision_at_k=precision_at(y, scores),
        fit_seconds=fitted - start,
        score_seconds=scored - fitted,
        confusion=confusion(y, flags_of(detector, test.X)),
        detector=detector,
        scores=scores,
    )
