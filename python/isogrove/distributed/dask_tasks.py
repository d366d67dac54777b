"""What Dask's arrays and frames share."""

from collections.abc import Sequence
from typing import Any

from isogrove._extras import needs
from isogrove.distributed.sampling import bernoulli_sample
from isogrove.distributed.worker import Snapshot

with needs("dask"):
    from dask.base import compute
    from dask.delayed import delayed


def as_delayed(snapshot: Snapshot) -> Any:
    """Put the detector in the graph, once. Unlike scattered data, it is never lost."""
    return delayed(snapshot, name=f"isogrove-detector-{snapshot.digest}", traverse=False)


def sample_partitions(partitions: Sequence[Any], probability: float, seed: int) -> list[Any]:
    """Fetch a share of each delayed partition."""
    pieces = compute(
        *(
            delayed(bernoulli_sample)(part, probability, (seed, i))
            for i, part in enumerate(partitions)
        )
    )
    # An empty partition's types are a guess, and would change those of the others.
    return [piece for piece in pieces if piece.shape[0]] or [pieces[0]]
