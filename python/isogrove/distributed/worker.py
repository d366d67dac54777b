"""A fitted detector on its way to the workers, and at work there."""

import copy
import hashlib
import pickle
from functools import lru_cache
from typing import Any

import numpy as np

from isogrove._types import Floats


class Snapshot:
    """A snapshot of a detector, which each worker process unpacks once."""

    def __init__(self, detector: Any) -> None:
        single = copy.copy(detector)
        if hasattr(single, "n_jobs"):
            single.n_jobs = 1
        self.threshold = float(detector.threshold_)
        self.packed = pickle.dumps(single)
        self.digest = hashlib.sha256(self.packed).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def score(self, table: Any) -> Floats:
        """Score a partition on this thread alone: the cluster already runs a task on each core."""
        if table.shape[0] == 0:
            return np.empty(0)
        return np.asarray(_unpack(self).anomaly_score(table))


@lru_cache(maxsize=4)
def _unpack(snapshot: Snapshot) -> Any:
    return pickle.loads(snapshot.packed)
