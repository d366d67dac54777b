"""A fitted detector on its way to the workers, and at work there."""

import copy
import hashlib
import pickle
from functools import lru_cache
from typing import Any

import numpy as np

from isogrove._types import Floats


class Snapshot:
    """A detector as it is now, set to one thread: a cluster already runs a task on each core."""

    def __init__(self, detector: Any) -> None:
        single = copy.copy(detector)
        if hasattr(single, "n_jobs"):
            single.n_jobs = 1
        self.packed = pickle.dumps(single)
        self.digest = hashlib.sha256(self.packed).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @property
    def threshold(self) -> float:
        """A tabular detector's threshold."""
        return float(_unpack(self).threshold_)

    def score(self, table: Any) -> Floats:
        """Score a partition. Each worker process unpacks the detector only once for this."""
        return np.asarray(_unpack(self).anomaly_score(table)) if table.shape[0] else np.empty(0)

    def call(self, method: str, table: Any, **options: Any) -> Any:
        """Call a method on a new copy of the detector, which the method may change."""
        return getattr(pickle.loads(self.packed), method)(table, **options)


@lru_cache(maxsize=4)
def _unpack(snapshot: Snapshot) -> Any:
    return pickle.loads(snapshot.packed)
