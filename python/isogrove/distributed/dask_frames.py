"""Dask frames."""

from typing import Any

from isogrove._extras import needs
from isogrove.distributed.dask_tasks import as_delayed, sample_groups, sample_partitions
from isogrove.distributed.sampling import Chances
from isogrove.distributed.worker import Snapshot

with needs("dask"):
    import pandas as pd
    from dask.dataframe.dispatch import concat

_NAME = "anomaly_score"


def columns(data: Any) -> list[Any]:
    """Return the names of the columns."""
    return list(data.columns)


def count(data: Any) -> int:
    """Count the rows. Dask reads Parquet's footers for it, where it can."""
    return len(data)


def bernoulli_sample(data: Any, chosen: list[Any], probability: float, seed: int) -> Any:
    """Keep each row with ``probability``; return them as one pandas frame."""
    # Dask's concat, unlike pandas', keeps a categorical whose partitions know different categories.
    return concat(sample_partitions(_only(data, chosen).to_delayed(), probability, seed))


def stratified_sample(
    data: Any, chosen: list[Any], by: list[int], chances: Chances, seed: int
) -> Any:
    """Like ``bernoulli_sample``, with a higher chance in each small group."""
    return concat(sample_groups(_only(data, chosen).to_delayed(), by, chances, count(data), seed))


def score(data: Any, chosen: list[Any], snapshot: Snapshot) -> Any:
    """Return a lazy series with the frame's index."""
    return _only(data, chosen).map_partitions(_score, as_delayed(snapshot), meta=(_NAME, "float64"))


def _score(partition: Any, snapshot: Snapshot) -> Any:
    return pd.Series(snapshot.score(partition), index=partition.index, name=_NAME, copy=False)


def _only(data: Any, chosen: list[Any]) -> Any:
    return data if chosen == columns(data) else data[chosen]
