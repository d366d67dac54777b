"""NumPy work in blocks of rows, with the same bits for any batch and any number of threads."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from isogrove._checks import check_count
from isogrove._types import Floats

T = TypeVar("T")

TILE = 48  # rows in each BLAS call: a multiple of every kernel's own tile
_BLOCK_CELLS = 2**16  # a block stays in a core's cache
_BLOCKS_A_THREAD = 4  # fewer do not pay for starting it


def product(left: NDArray[Any], right: Floats) -> Floats:
    """Return ``left @ right``, in which no row's bits depend on the other rows.

    BLAS picks its kernel, and so its rounding, by shape. Here every call has the same shape.
    Only in float64 does a row's place within a call not matter too.
    """
    tiles, n = _tiles(left, TILE), len(left)
    if right.shape[1] == 1:  # a matrix-vector kernel treats its last rows differently
        return np.einsum("tij,j->ti", tiles, right[:, 0]).reshape(-1, 1)[:n]  # type: ignore[no-any-return]
    return (tiles @ right).reshape(len(tiles) * TILE, right.shape[1])[:n]


def product_norms(left: Floats, right: Floats) -> Floats:
    """Return ``squared_norms(product(left, right))``, by way of long rows, which are quicker."""
    width, outputs = right.shape
    if outputs < 2 or width > 128:
        return squared_norms(product(left, right))
    turned = right.T @ _tiles(left, _long_tile(width)).transpose(0, 2, 1)
    return np.einsum("tji,tji->ti", turned, turned).ravel()[: len(left)]  # type: ignore[no-any-return]


def _long_tile(width: int) -> int:
    return TILE * (8 if width <= 40 else 2)


def _tiles(matrix: Floats, size: int) -> Floats:
    n, width = matrix.shape
    count = -(-n // size)
    if n % size:
        padded = np.empty((count * size, width))
        padded[:n], padded[n:] = matrix, 0
        matrix = padded
    return np.ascontiguousarray(matrix, dtype=np.float64).reshape(count, size, width)


def squared_norms(matrix: NDArray[Any]) -> Floats:
    """Return each row's sum of squares."""
    return np.einsum("ij,ij->i", matrix, matrix)  # type: ignore[no-any-return]


def row_sums(matrix: NDArray[Any]) -> Floats:
    """Return each row's sum, several times sooner than ``sum`` does for short rows."""
    return np.einsum("ij->i", matrix)  # type: ignore[no-any-return]


def by_column(operation: np.ufunc, matrix: Any, values: Floats, out: Any = None) -> Floats:
    """Return ``operation(matrix, values)``, without NumPy's cost for each short row."""
    n, width = matrix.shape
    if n % TILE or n < 8 * TILE or width >= 128 or not matrix.flags.c_contiguous:
        return operation(matrix, values, out=out)  # type: ignore[no-any-return]
    folded = (n // TILE, TILE * width)
    repeated = values[None].repeat(TILE, axis=0).ravel()
    out = None if out is None else out.reshape(folded)
    return operation(matrix.reshape(folded), repeated, out=out).reshape(n, width)  # type: ignore[no-any-return]


def map_blocks(work: Callable[[slice], T], n: int, width: int, n_jobs: int | None) -> Iterator[T]:
    """Yield ``work`` of each block of ``n`` rows, in order. A row takes ``width`` numbers."""
    step = _long_tile(width)
    size = step * max(_BLOCK_CELLS // (step * max(width, 1)), 2)
    blocks = [slice(start, min(start + size, n)) for start in range(0, n, size)]
    with single_blas() as allowed:
        threads = len(blocks) // _BLOCKS_A_THREAD
        if threads > 1:
            threads = min(threads, _thread_count(n_jobs, allowed))
        if threads <= 1:
            yield from map(work, blocks)
            return
        # No pool outlives a call, so a fork inherits none. Rounds bound the results in waiting.
        batch = threads * _BLOCKS_A_THREAD
        with ThreadPoolExecutor(threads) as pool:
            for start in range(0, len(blocks), batch):
                yield from pool.map(work, blocks[start : start + batch])


def stack_blocks(work: Callable[[slice], Floats], n: int, width: int, n_jobs: int | None) -> Floats:
    """Return the results of ``map_blocks`` as one array of ``n`` rows."""
    result, start = None, 0
    for part in map_blocks(work, n, width, n_jobs):
        if result is None:
            result = np.empty((n, *part.shape[1:]))
        result[start : start + len(part)] = part
        start += len(part)
    return work(slice(0, 0)) if result is None else result


def check_jobs(n_jobs: Any) -> None:
    """Refuse an ``n_jobs`` that has no meaning in scikit-learn."""
    if n_jobs is not None and check_count("n_jobs", n_jobs, -(2**16), 2**16) == 0:
        raise ValueError("n_jobs must not be 0; give a number of threads, or None for all cores")


def _thread_count(n_jobs: int | None, allowed: int) -> int:
    cores = int(cpu_count())  # follows the affinity mask and the cgroup quota
    if n_jobs is None:
        return min(cores, allowed)
    return min(cores, n_jobs if n_jobs > 0 else cores + 1 + n_jobs)


class _Blas:
    """The BLAS thread counts, which belong to the process: the last caller out restores them."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.callers = 0
        self.counts: list[int] = []


_blas = _Blas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: vars(_blas).update(lock=threading.Lock()))


@cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def single_blas() -> Iterator[int]:
    """Keep BLAS, whose rounding follows its thread count, to one thread; yield what it had."""
    with _blas.lock:
        if not _blas.callers:
            _blas.counts = [library.get_num_threads() or 1 for library in _libraries()]
            _set_counts([1] * len(_blas.counts))
        _blas.callers += 1
    try:
        yield min(_blas.counts, default=2**16)
    finally:
        with _blas.lock:
            _blas.callers -= 1
            if not _blas.callers:
                _set_counts(_blas.counts)


def _set_counts(counts: list[int]) -> None:
    for library, own, count in zip(_libraries(), _blas.counts, counts, strict=True):
        if own > 1:
            library.set_num_threads(count)
