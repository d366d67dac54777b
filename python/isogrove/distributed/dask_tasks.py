"""What Dask's arrays and frames share."""

from collections.abc import Sequence
from typing import Any

from isogrove._extras import needs
from isogrove.distributed import sampling
from isogrove.distributed.worker import Snapshot
from isogrove.table.groups.keys import KeyIndex

with needs("dask"):
    from dask.base import compute
    from dask.delayed import delayed


def as_delayed(snapshot: Snapshot) -> Any:
    """Put the detector in the graph, once. Unlike scattered data, it is never lost."""
    return delayed(snapshot, name=f"isogrove-detector-{snapshot.digest}", traverse=False)


def sample_partitions(partitions: Sequence[Any], probability: float, seed: int) -> list[Any]:
    """Fetch a share of each delayed partition."""
    draw = delayed(sampling.bernoulli_sample)
    return _fetch([draw(part, probability, (seed, i)) for i, part in enumerate(partitions)])


def sample_groups(
    partitions: Sequence[Any], by: list[int], chances: sampling.Chances, total: int, seed: int
) -> list[Any]:
    """Count each group's rows, and then fetch from each partition its share of their quotas."""
    counts = [delayed(sampling.count_groups)(part, by) for part in partitions]
    while len(counts) > 1:  # in a tree, so that no machine holds every partition's counts
        counts = [delayed(KeyIndex.merged)(counts[i : i + 8]) for i in range(0, len(counts), 8)]
    (groups,) = compute(*counts)
    plan = delayed(groups, traverse=False), *chances(len(groups), total)
    draw = delayed(sampling.stratified_sample)
    return _fetch([draw(part, by, *plan, (seed, i)) for i, part in enumerate(partitions)])


def _fetch(samples: list[Any]) -> list[Any]:
    pieces = compute(*samples)
    # An empty partition's types are a guess, and would change those of the others.
    return [piece for piece in pieces if piece.shape[0]] or [pieces[0]]
