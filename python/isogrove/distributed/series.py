"""Many series on a cluster: each is brought to one partition, and judged there."""

from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from isogrove.distributed.worker import Snapshot
from isogrove.errors import InputError, Option
from isogrove.series.base import SeriesBase
from isogrove.series.episodes import EpisodeRules
from isogrove.series.schema import check_series_count

S = TypeVar("S", bound=SeriesBase)


def fit(detector: S, data: Any, chosen: list[Any]) -> S:
    """Fit each series on all its rows, and gather the models."""
    detector._check_parameters()
    new = detector._unfitted()
    parts = _gather(new, "fit", data, chosen)
    new.series_ = {key: one for part in parts for key, one in part.series_.items()}
    check_series_count(len(new.series_))
    new.schema_ = parts[0].schema_
    detector.__dict__ = new.__dict__
    return detector


def score(detector: SeriesBase, data: Any, chosen: list[Any]) -> Any:
    """Score lazily."""
    detector._check_fitted()
    backend, keys = _backend(detector, data, chosen)
    return backend.score(data, chosen, keys, partial(Snapshot(detector).call, "_scores_and_flags"))


def episodes(detector: SeriesBase, data: Any, chosen: list[Any], rules: dict[str, Any]) -> Any:
    """Find the episodes where the series lie, and gather them."""
    detector._check_fitted()
    EpisodeRules(**rules)  # a mistake shows before the cluster does any work
    found = np.concatenate(_gather(detector, "episodes", data, chosen, **rules))
    found["start_row"] = found["end_row"] = -1
    return np.sort(found, order="start")


def _gather(detector: SeriesBase, method: str, data: Any, chosen: list[Any], **options: Any) -> Any:
    """Call a method on each partition of whole series, and return the list of results."""
    backend, keys = _backend(detector, data, chosen)
    work = partial(Snapshot(detector).call, method, **options)
    if not (parts := backend.gather(data, chosen, keys, work)):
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
