"""The public functions, and the choice of the module that knows each kind of collection."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, TypeVar

import numpy as np

from isogrove._checks import check_count, check_seed
from isogrove._core import calibration_size
from isogrove.detectors.base import Detector
from isogrove.distributed import sampling, series
from isogrove.distributed.worker import Snapshot
from isogrove.errors import InputError, Option
from isogrove.series.base import SeriesBase
from isogrove.table.groups.keys import check_group_count, key_positions

D = TypeVar("D", bound=Detector | SeriesBase)

_USUAL_ROWS = 100_000
_LEAST_ROWS = 10_000
_GROUP_ROWS, _LEAST_GROUP_ROWS = 100, 10
_MOST_CELLS = 100_000_000  # 800 MB of float64 on the machine that fits


def fit(
    detector: D,
    data: Any,
    *,
    sample_size: int | None = None,
    columns: Sequence[Any] | None = None,
    random_state: Any = None,
) -> D:
    """Fit ``detector`` on a uniform sample of all the rows, and return it.

    Only the sample comes to this machine. The rows are first counted, and then drawn. For a
    detector with ``by``, the sample also holds about 100 rows of each group, or all that it has.

    Parameters
    ----------
    detector : tabular detector, or series detector with ``by``
        A series detector learns from all the rows, where they lie.
    data : Dask array, Dask frame or Spark frame
    sample_size : int, optional
        The rows to draw; a smaller table is used whole. By default 100,000, or what a small
        ``false_alarm_rate`` or ``contamination`` or a large ``max_samples`` needs, within
        100 million cells.
    columns : list, optional
        The columns to use: names in a frame, positions in an array. By default, all.
    random_state : int, Generator, RandomState or None
        Seeds the sample. By default the detector's seed does, or 0 if it takes none.
    """
    if isinstance(detector, SeriesBase):
        return series.fit(detector, data, _chosen(data, columns))
    _check_detector(detector)
    detector._check_threshold_parameters()  # before the cluster does any work
    chosen = _chosen(data, columns)
    size = _enough_rows(detector, len(chosen)) if sample_size is None else sample_size
    if random_state is None:
        random_state = getattr(detector, "random_state", 0)
    check_count("sample_size", size)
    if detector.by is None:
        return detector.fit(_draw(data, chosen, size, random_state))
    return detector.fit(_draw_groups(data, chosen, size, random_state, detector.by))


def sample(
    data: Any, size: int, *, columns: Sequence[Any] | None = None, random_state: Any = None
) -> Any:
    """Draw ``size`` rows without replacement, each with the same chance, in the table's order.

    A Dask array gives an array, a Dask frame a pandas frame, and a Spark frame a PyArrow table.
    The other arguments are those of ``fit``.
    """
    return _draw(data, _chosen(data, columns), check_count("size", size), random_state)


def score(
    detector: Detector | SeriesBase, data: Any, *, columns: Sequence[Any] | None = None
) -> Any:
    """Score each partition where it lies, lazily, with the detector as it is at this call.

    Parameters
    ----------
    detector : fitted tabular detector, or series detector with ``by``
    data : Dask array, Dask frame or Spark frame
    columns : list, optional
        The columns to use, in the order of the training table. A detector that was fitted on a
        frame finds its own by name.

    Returns
    -------
    Dask array, Dask series or Spark frame
        For Dask, ``anomaly_score`` of each row. For Spark, the frame with the columns
        ``anomaly_score`` and ``is_anomaly`` added.
    """
    if isinstance(detector, SeriesBase):
        return series.score(detector, data, _chosen(data, columns))
    _check_detector(detector)
    detector._check_fitted()
    backend, chosen = _backend(data), _chosen(data, columns)
    schema = detector.schema_
    if schema.names is not None and hasattr(data, "columns"):
        optional = {feature.name: feature.style == "counter" for feature in schema.inputs}
        present = {str(column): column for column in chosen}
        if missing := [name for name in optional if name not in present and not optional[name]]:
            raise InputError(f"data lacks columns that the detector was fitted on: {missing}")
        chosen = [present[name] for name in optional if name in present]
    elif len(chosen) != detector.n_features_in_:
        raise InputError(
            f"data has {len(chosen)} columns, but the detector was fitted on "
            f"{detector.n_features_in_}; choose them with ",
            Option("columns"),
        )
    return backend.score(data, chosen, Snapshot(detector))


def episodes(
    detector: SeriesBase, data: Any, *, columns: Sequence[Any] | None = None, **rules: Any
) -> Any:
    """Return what a series detector's ``episodes`` would for a whole Dask or Spark frame.

    Only the episodes come to this machine. Their ``start_row`` and ``end_row`` are -1.
    """
    return series.episodes(detector, data, _chosen(data, columns), rules)


def _draw(data: Any, chosen: list[Any], size: int, random_state: Any) -> Any:
    backend, rng = _backend(data), np.random.default_rng(check_seed(random_state))
    total = backend.count(data)
    oversample = backend.bernoulli_sample(
        data, chosen, sampling.sampling_probability(size, total), int(rng.integers(2**62))
    )
    return sampling.simple_random_sample(oversample, size, rng)


def _draw_groups(data: Any, chosen: list[Any], size: int, random_state: Any, by: Any) -> Any:
    """Draw about ``size`` rows uniformly, and more of each group of which that takes too few."""
    names = list(map(str, chosen)) if hasattr(data, "columns") else None
    keys = key_positions(by, names, len(chosen))

    def chances(n_groups: int, total: int) -> tuple[float, int]:
        check_group_count(n_groups)
        quota = min(_GROUP_ROWS, _MOST_CELLS // len(chosen) // max(n_groups, 1))
        return sampling.sampling_probability(size, total), max(quota, _LEAST_GROUP_ROWS)

    seed = int(np.random.default_rng(check_seed(random_state)).integers(2**62))
    return _backend(data).stratified_sample(data, chosen, keys, chances, seed)


def _check_detector(detector: Any) -> None:
    if not isinstance(detector, Detector):
        raise TypeError(
            "detector must be a tabular detector of isogrove, such as IsolationForest(); "
            f"got {type(detector).__module__}.{type(detector).__name__}"
        )


def _enough_rows(detector: Any, width: int) -> int:
    wanted = [_USUAL_ROWS]
    rate = detector.false_alarm_rate if detector.contamination is None else detector.contamination
    if detector._fixed_threshold() is None and rate > 0:
        wanted.append(calibration_size(rate))
    if isinstance(rows := getattr(detector, "max_samples", None), int):
        wanted.append(2 * rows)  # the rest sets the threshold
    return min(max(wanted), max(_LEAST_ROWS, _MOST_CELLS // width))


def _backend(data: Any) -> Any:
    """Go by the type's name, so that the users of one library need not install the other."""
    home = type(data).__module__
    if home.startswith("pyspark.sql"):
        return import_module("isogrove.distributed.spark_frames")
    if hasattr(data, "__dask_graph__") and getattr(data, "ndim", None) != 2:
        raise ValueError(
            "data must have rows and columns; use to_frame() on a series, [:, None] on a vector"
        )
    if hasattr(data, "map_partitions"):
        return import_module("isogrove.distributed.dask_frames")
    if hasattr(data, "map_blocks") and hasattr(data, "numblocks"):
        return import_module("isogrove.distributed.dask_arrays")
    advice = "to_spark()" if home.startswith("pyspark") else "the detector's own methods"
    raise TypeError(
        "data must be a Dask array, a Dask frame or a Spark frame; "
        f"got {home.split('.')[0]}'s {type(data).__name__}, for which use {advice}"
    )


def _chosen(data: Any, columns: Sequence[Any] | None) -> list[Any]:
    """The names or positions of the columns to use."""
    every = _backend(data).columns(data)
    chosen = every if columns is None else [columns] if isinstance(columns, str) else list(columns)
    if unknown := set(chosen) - set(every):
        raise InputError(
            Option("columns"), f" names {sorted(unknown, key=str)}, which data does not have"
        )
    if not chosen:
        raise ValueError("there is no column to use; data or columns is empty")
    return chosen
