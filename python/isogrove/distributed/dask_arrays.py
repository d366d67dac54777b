"""Dask arrays, with dense, masked or SciPy sparse blocks."""

from typing import Any

import numpy as np
from scipy import sparse

from isogrove._extras import needs
from isogrove._types import Floats
from isogrove.distributed.dask_tasks import as_delayed, sample_groups, sample_partitions
from isogrove.distributed.sampling import Chances
from isogrove.distributed.worker import Snapshot

with needs("dask"):
    from dask.array.blockwise import blockwise


def columns(data: Any) -> list[int]:
    """Return the positions of the columns."""
    if np.isnan(data.shape[1]):
        raise ValueError("data has an unknown number of columns; call data.compute_chunk_sizes()")
    return list(range(data.shape[1]))


def count(data: Any) -> int:
    """Count the rows, which takes a pass only where the chunks' sizes are unknown."""
    known = data.copy().compute_chunk_sizes() if np.isnan(data.shape[0]) else data
    return int(known.shape[0])


def bernoulli_sample(data: Any, chosen: list[int], probability: float, seed: int) -> Any:
    """Keep each row with ``probability``; return them as one array."""
    partitions = _whole_rows(data, chosen).to_delayed()[:, 0]
    return _stack(sample_partitions(partitions, probability, seed))


def stratified_sample(
    data: Any, chosen: list[int], by: list[int], chances: Chances, seed: int
) -> Any:
    """Like ``bernoulli_sample``, with a higher chance in each small group."""
    partitions = _whole_rows(data, chosen).to_delayed()[:, 0]
    return _stack(sample_groups(partitions, by, chances, count(data), seed))


def _stack(pieces: list[Any]) -> Any:
    if sparse.issparse(pieces[0]):
        return sparse.vstack(pieces)
    return (np.ma if any(map(np.ma.isMaskedArray, pieces)) else np).concatenate(pieces)


def score(data: Any, chosen: list[int], snapshot: Snapshot) -> Any:
    """Return a lazy vector, chunked like the rows."""
    operands = (_whole_rows(data, chosen), "ij", as_delayed(snapshot), None)
    return blockwise(_score, "i", *operands, token="anomaly-score", meta=np.empty(0))


def _score(blocks: list[Any], snapshot: Snapshot) -> Floats:
    (block,) = blocks
    return snapshot.score(block)


def _whole_rows(data: Any, chosen: list[int]) -> Any:
    return (data if chosen == columns(data) else data[:, chosen]).rechunk({1: -1})
