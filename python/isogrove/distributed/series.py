"""Many series on a cluster: each is brought to one partition, and judged there."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from isogrove.errors import InputError, Option
from isogrove.series.base import SeriesBase
from isogrove.series.episodes import EpisodeRules
from isogrove.series.schema import check_series_count

S = TypeVar("S", bound=SeriesBase)


@dataclass(frozen=True)
class Task:
    """A detector as it is now, for workers that already run a task on each core."""

    packed: bytes

    @classmethod
    def of(cls, detector: SeriesBase) -> "Task":
        """Pack a detector."""
        return cls(pickle.dumps(detector))

    def __call__(self, method: str, table: Any, **options: Any) -> Any:
        """Call a method of the detector on a partition."""
        return getattr(pickle.loads(self.packed).set_params(n_jobs=1), method)(table, **options)


def fit(detector: S, data: Any, chosen: list[Any]) -> S:
    """Fit each series on all its rows, and gather the models."""
    detector._check_parameters()
    backend, keys = _backend(detector, data, chosen)
    new = detector._unfitted()
    parts = backend.gather(data, chosen, keys, partial(Task.of(new), "fit"))
    new.series_ = {key: one for part in _some(parts) for key, one in part.series_.items()}
    check_series_count(len(new.series_))
    new.schema_ = parts[0].schema_
    detector.__dict__ = new.__dict__
    return detector


def score(detector: SeriesBase, data: Any, chosen: list[Any]) -> Any:
    """Score lazily."""
    detector._check_fitted()
    backend, keys = _backend(detector, data, chosen)
    return backend.score(data, chosen, keys, partial(Task.of(detector), "_scores_and_flags"))


def episodes(detector: SeriesBase, data: Any, chosen: list[Any], rules: dict[str, Any]) -> Any:
    """Find the episodes where the series lie, and gather them."""
    detector._check_fitted()
    EpisodeRules(**rules)  # a mistake shows before the cluster does any work
    backend, keys = _backend(detector, data, chosen)
    parts = backend.gather(data, chosen, keys, partial(Task.of(detector), "episodes", **rules))
    found = np.concatenate(list(_some(parts)))
    found["start_row"] = found["end_row"] = -1
    return np.sort(found, order="start")


def _some(parts: list[Any]) -> Iterable[Any]:
    if not parts:
        raise InputError("data has no rows")
    return parts


def _backend(detector: SeriesBase, data: Any, chosen: list[Any]) -> tuple[Any, list[Any]]:
    if not detector.by or not hasattr(data, "columns"):
        problem = "a cluster shares out whole series; give a frame, and name their column with "
        raise InputError(problem, Option("by"))
    present = {str(column): column for column in chosen}
    if absent := [name for name in detector._by if name not in present]:
        raise InputError(Option("by"), f" names {absent[0]!r}, which is not among the columns")
    library = "spark" if type(data).__module__.startswith("pyspark") else "dask"
    keys = [present[name] for name in detector._by]
    return import_module(f"isogrove.distributed.{library}_series"), keys
