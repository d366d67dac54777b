"""Many series in a Spark frame."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from isogrove._extras import needs
from isogrove.distributed.spark_frames import ADDED, numbered, reader, with_results

with needs("spark"):
    import pyarrow as pa
    from pyspark.sql import functions

Work = Callable[[Any], Any]
_ORDER = "order"


def gather(data: Any, chosen: list[str], keys: list[str], work: Work) -> list[Any]:
    """Do ``work`` on partitions of whole series, and return the results."""
    task = partial(_pickled, work, reader(data, chosen))
    rows = _whole_series(data, keys).mapInArrow(task, "result binary").collect()
    return [pickle.loads(row[0]) for row in rows]


def score(data: Any, chosen: list[str], keys: list[str], work: Work) -> Any:
    """Return the frame with its scores and flags, and with each series' rows together."""
    task = partial(_scored, work, reader(data, chosen))
    return with_results(data, _whole_series(data, keys), task)


def _whole_series(data: Any, keys: list[str]) -> Any:
    ordered = numbered(data).withColumn(_ORDER, functions.monotonically_increasing_id())
    shuffled = ordered.repartition(*(f"c{data.columns.index(key)}" for key in keys))
    return shuffled.sortWithinPartitions(_ORDER).drop(_ORDER)


def _pickled(work: Work, read: Work, batches: Iterator[Any]) -> Iterator[Any]:
    if parts := list(batches):
        yield pa.record_batch({"result": [pickle.dumps(work(read(pa.Table.from_batches(parts))))]})


def _scored(work: Work, read: Work, batches: Iterator[Any]) -> Iterator[Any]:
    if parts := list(batches):
        table = pa.Table.from_batches(parts)
        for name, results in zip(ADDED, work(read(table)), strict=True):
            table = table.append_column(name, pa.array(results))
        yield from table.to_batches()
