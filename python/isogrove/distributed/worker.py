"""A fitted detector on its way to the workers, and at work there."""

import copy
import hashlib
import pickle
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import single_blas

_BLAS_LOCK = threading.Lock()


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
        detector, openmp = _unpack(self)
        with _one_blas_thread(), openmp.limit(limits=1):  # OpenMP's limit is this thread's own
            return np.asarray(detector.anomaly_score(table))


@lru_cache(maxsize=4)
def _unpack(snapshot: Snapshot) -> tuple[Any, Any]:
    detector = pickle.loads(snapshot.packed)  # which loads the libraries that are looked for next
    return detector, ThreadpoolController().select(user_api="openmp")


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """``single_blas`` for tasks on several threads, of which any may be the last to finish."""
    limit = ExitStack()
    with _blas_control():
        limit.enter_context(single_blas())
    try:
        yield
    finally:
        with _blas_control():
            limit.close()


@contextmanager
def _blas_control() -> Iterator[None]:
    """Recent threadpoolctl ignores every thread but the first to set OpenBLAS, until released."""
    release = getattr(OpenBLASController, "clear_controlling_thread", lambda force: None)
    with _BLAS_LOCK:
        release(force=True)
        yield
        release(force=True)
