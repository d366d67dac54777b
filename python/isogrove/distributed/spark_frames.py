"""Spark frames, through Arrow.

Columns travel under their positions, because Spark reads a dot in a name as a field of a struct.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from isogrove._extras import needs
from isogrove.distributed.sampling import Chances
from isogrove.distributed.worker import Snapshot

with needs("spark"):
    import pyarrow as pa
    from pyspark.sql import functions, types

ADDED = {"anomaly_score": types.DoubleType(), "is_anomaly": types.BooleanType()}
_JAVA_OFFSET = re.compile(r"(GMT|UTC?)?[+-]|(Z|UT)$")


def columns(data: Any) -> list[str]:
    """Return the names of the columns."""
    names = list(data.columns)
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f"data has several columns named {repeated[0]!r}; rename or drop one")
    return names


def count(data: Any) -> int:
    """Count the rows."""
    return int(data.count())


def bernoulli_sample(data: Any, chosen: list[str], probability: float, seed: int) -> Any:
    """Keep each row with ``probability``; return them as one PyArrow table."""
    table = _only(data, chosen).sample(fraction=probability, seed=seed).toArrow()
    return _table(dict(zip(chosen, table.columns, strict=True)), _zone(data))


def stratified_sample(
    data: Any, chosen: list[str], by: list[int], chances: Chances, seed: int
) -> Any:
    """Like ``bernoulli_sample``, with a higher chance in each small group."""
    part = _only(data, chosen)
    key = functions.xxhash64(*(part.columns[at] for at in by))  # unlike a null, a hash joins
    # These come before the join, whose order of rows can change from run to run.
    place = functions.monotonically_increasing_id()
    keyed = part.withColumns({"key": key, "draw": functions.rand(seed), "place": place})
    sizes = keyed.groupBy("key").count()
    n_groups, total = sizes.agg(functions.count("key"), functions.sum("count")).first()
    least, quota = chances(n_groups, total or 0)
    chance = functions.greatest(functions.lit(least), quota / functions.col("count"))
    kept = keyed.join(sizes, "key").where(functions.col("draw") < chance)
    arrays = kept.select(*part.columns, "place").toArrow().sort_by("place").columns[:-1]
    return _table(dict(zip(chosen, arrays, strict=True)), _zone(data))


def score(data: Any, chosen: list[str], snapshot: Snapshot) -> Any:
    """Return the frame with its scores and flags."""
    task = partial(_score, snapshot, reader(data, chosen))
    return with_results(data, numbered(data), task)


def with_results(data: Any, rows: Any, task: Callable[[Iterator[Any]], Iterator[Any]]) -> Any:
    """Run a task that appends the ``ADDED`` columns to the ``numbered`` rows of ``data``."""
    names = columns(data)
    if taken := [name for name in names if name.lower() in ADDED]:
        raise ValueError(f"data already has a column {taken[0]!r}; rename or drop it")
    fields = [*rows.schema.fields, *(types.StructField(*added) for added in ADDED.items())]
    return rows.mapInArrow(task, types.StructType(fields)).toDF(*names, *ADDED)


def reader(data: Any, chosen: list[str]) -> Callable[[Any], Any]:
    """Return a function that picks the chosen columns out of a batch of ``numbered`` rows."""
    indices, zone = {name: data.columns.index(name) for name in chosen}, _zone(data)
    return lambda batch: _table({name: batch.column(j) for name, j in indices.items()}, zone)


def _score(snapshot: Snapshot, read: Callable[[Any], Any], batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        scores = snapshot.score(read(batch))
        added = [pa.array(scores), pa.array(scores > snapshot.threshold)]
        yield pa.record_batch([*batch.columns, *added], names=[*batch.schema.names, *ADDED])


def _table(arrays: dict[str, Any], zone: str) -> Any:
    """Put times on the session's clocks, where the user sees them; Arrow may bring them in UTC."""
    return pa.table(
        {
            name: array.cast(pa.timestamp("us", zone)) if getattr(array.type, "tz", None) else array
            for name, array in arrays.items()
        }
    )


def _zone(data: Any) -> str:
    """The session's time zone, as Arrow spells it: a region's name, or an offset like +08:00."""
    zone = str(data.sparkSession.conf.get("spark.sql.session.timeZone"))
    if not _JAVA_OFFSET.match(zone):
        return zone
    # Java spells an offset in many ways (Z, +08, GMT+8), so Spark is asked for its value.
    return str(data.sparkSession.sql("SELECT date_format(now(), 'xxx')").first()[0])


def _only(data: Any, chosen: list[str]) -> Any:
    return numbered(data).select(*(f"c{data.columns.index(name)}" for name in chosen))


def numbered(data: Any) -> Any:
    """Name the columns by their positions: c0, c1 and so on."""
    return data.toDF(*(f"c{j}" for j in range(len(data.columns))))
