"""Many series in a Spark frame."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from isogrove._extras import needs
from isogrove.distributed.spark_frames import _ADDED, _numbered, _table, _zone, columns

with needs("spark"):
    import pyarrow as pa
    from pyspark.sql import functions, types

Work = Callable[[Any], Any]
_ORDER = "order"


def gather(data: Any, chosen: list[str], keys: list[str], work: Work) -> list[Any]:
    """Do ``work`` on partitions of whole series, and return the results."""
    task = partial(_pickled, _reading(data, chosen, work))
    rows = _whole_series(data, keys).mapInArrow(task, "result binary").collect()
    return [pickle.loads(row[0]) for row in rows]


def score(data: Any, chosen: list[str], keys: list[str], work: Work) -> Any:
    """Return the frame with its scores and flags, and with each series' rows together."""
    names, whole = columns(data), _whole_series(data, keys)
    if taken := [name for name in names if name.lower() in _ADDED]:
        raise ValueError(f"data already has a column {taken[0]!r}; rename or drop it")
    fields = [*whole.schema.fields, *(types.StructField(*added) for added in _ADDED.items())]
    task = partial(_scored, _reading(data, chosen, work))
    return whole.mapInArrow(task, types.StructType(fields)).toDF(*names, *_ADDED)


def _reading(data: Any, chosen: list[str], work: Work) -> Work:
    """Make ``work`` take a table of numbered columns."""
    indices, zone = {name: data.columns.index(name) for name in chosen}, _zone(data)
    return lambda table: work(_table({name: table.column(j) for name, j in indices.items()}, zone))


def _whole_series(data: Any, keys: list[str]) -> Any:
    numbered = _numbered(data).withColumn(_ORDER, functions.monotonically_increasing_id())
    shuffled = numbered.repartition(*(f"c{data.columns.index(key)}" for key in keys))
    return shuffled.sortWithinPartitions(_ORDER).drop(_ORDER)


def _pickled(work: Work, batches: Iterator[Any]) -> Iterator[Any]:
    if parts := list(batches):
        yield pa.record_batch({"result": [pickle.dumps(work(pa.Table.from_batches(parts)))]})


def _scored(work: Work, batches: Iterator[Any]) -> Iterator[Any]:
    if parts := list(batches):
        table = pa.Table.from_batches(parts)
        for name, results in zip(_ADDED, work(table), strict=True):
            table = table.append_column(name, pa.array(results))
        yield from table.to_batches()
