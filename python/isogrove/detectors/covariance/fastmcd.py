"""FastMCD (Rousseeuw and Van Driessen 1999), with all candidate subsets stepped at once.

Rows carry a leading 1. A subset's ``A' A`` then has the determinant of its covariance, up to a
constant, and ``a' inv(A' A) a`` rises with the Mahalanobis distance, so no mean is ever taken.
"""

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags, Floats, Indices
from isogrove.detectors.dense.arrays import squared_norms

_RIDGE = 1e-11  # relative; subsets that lie in a hyperplane are still ranked, flattest first
_STARTS, _QUICK_STARTS = 500, 20
_START_WORK = 4e7  # rows x columns^2 x starts; on wide tables a random start is rarely clean anyway
_FINALISTS = 10
_STAGES = (500, 2000, 20_000)  # rows
_BORDER = 12  # rows on each side of a subset's edge that are tried in exchanges
_CHUNK = 2**18  # numbers


def best_subset(Z: Floats, h: int, rng: np.random.Generator, quick: bool = False) -> Flags:
    """Find ``h`` of the rows, standardised by median and MAD, with the least determinant.

    A ``quick`` search has a few of the random starts, follows the best, and exchanges no rows.
    """
    n, p = Z.shape
    order = rng.permutation(n)
    sizes = [size for size in (max(rows, rows * p // 100) for rows in _STAGES) if 1.5 * size < n]
    starts = _QUICK_STARTS if quick else _STARTS
    finalists = 1 if quick else max(_FINALISTS, min(2400 // n, 32))
    scatters = None
    for stage, size in enumerate([*sizes, n]):
        A = np.ones((size, p + 1))
        A[:, 1:] = Z if size == n else Z[order[:size]]
        share = -(-h * size // n)
        if scatters is None:
            subsets, scatters, log_dets = _concentrate(A, _starts(A, starts, rng), share, 2)
            scatters = scatters[_best(log_dets, finalists)]
        elif stage == 1:  # the first sample may have held more than its share of outliers
            scatters = np.concatenate([scatters, _deterministic_starts(A)])
        subsets, scatters, log_dets = _concentrate(A, scatters, share, 100 if size == n else 8)
        best = _best(log_dets, finalists if stage == 0 else 1)
        subsets, scatters = subsets[best], scatters[best]
    if len(sizes) == 0 and h < n and not quick:
        subsets = _exchange(A, subsets)
    support = np.zeros(n, dtype=bool)
    support[subsets[0]] = True
    return support


def _starts(A: Floats, most: int, rng: np.random.Generator) -> Floats:
    n, width = A.shape
    # On a wide table this may be 0, which leaves the deterministic starts.
    count = int(min(most, 4 * n, _START_WORK / (n * width**2)))
    picks = np.argpartition(rng.random((count, n)), width - 1, axis=1)[:, :width]
    return np.concatenate([_deterministic_starts(A), _scatters(A, picks)])


def _deterministic_starts(A: Floats) -> Floats:
    """Starts without chance: all rows, and the half nearest the median in three measures."""
    Z = A[:, 1:]
    norms = squared_norms(Z)
    signs = Z / np.sqrt(np.where(norms > 0, norms, 1.0))[:, None]
    rotated = Z @ np.linalg.eigh(signs.T @ signs)[1]
    half = len(A) // 2
    rotated = np.abs(rotated - np.partition(rotated, half, axis=0)[half])
    mad = np.partition(rotated, half, axis=0)[half]
    rotated /= np.maximum(mad, _RIDGE)
    distances = np.array([norms, squared_norms(rotated), np.abs(Z).max(axis=1)])
    nearest = _nearest(distances, (len(A) + A.shape[1]) // 2)
    return np.concatenate([_scatters(A, np.arange(len(A))[None]), _scatters(A, nearest)])


def _concentrate(A: Floats, scatters: Floats, h: int, steps: int) -> tuple[Indices, Floats, Floats]:
    """C-steps: replace a subset with the ``h`` rows nearest to it, which lowers its determinant."""
    scatters = scatters.copy()
    subsets = np.empty((len(scatters), h), dtype=np.intp)
    log_dets = np.full(len(scatters), np.inf)
    moving = np.arange(len(scatters))
    for _ in range(steps):
        subsets[moving] = nearest = _nearest(_leverages(A, np.linalg.inv(scatters[moving])), h)
        scatters[moving] = fitted = _scatters(A, nearest)
        before = log_dets[moving]
        log_dets[moving] = after = np.linalg.slogdet(fitted)[1]
        moving = moving[after < before - 1e-5]
        if not moving.size:
            break
    return subsets, scatters, log_dets


def _exchange(A: Floats, subsets: Indices) -> Indices:
    """Swap single rows in and out while that helps (Hawkins 1994); concentration stops sooner."""
    count, h = subsets.shape
    each = np.arange(count)[:, None]
    border = min(_BORDER, h, len(A) - h)
    for _ in range(30):
        inverses = np.linalg.inv(_scatters(A, subsets))
        leverages = _leverages(A, inverses)
        indices = _nearest(-leverages[each, subsets], border)
        outside = leverages.copy()
        outside[each, subsets] = np.inf
        leaving, joining = subsets[each, indices], _nearest(outside, border)
        cross = A[leaving] @ inverses @ A[joining].transpose(0, 2, 1)
        ratios = (1 - leverages[each, leaving, None]) * (1 + leverages[each, joining][:, None])
        ratios = (ratios + cross * cross).reshape(count, -1)
        better = np.flatnonzero(ratios.min(axis=1) < 1 - 1e-6)
        if not better.size:
            break
        out, into = np.divmod(ratios[better].argmin(axis=1), border)
        subsets[better, indices[better, out]] = joining[better, into]
    return subsets[_best(np.linalg.slogdet(_scatters(A, subsets))[1], 1)]


def _scatters(A: Floats, subsets: Indices) -> Floats:
    count, h = subsets.shape
    width = A.shape[1]
    scatters = np.zeros((count, width, width))
    for group, rows in _chunks(count, h, width):
        chosen = A.take(subsets[group, rows], axis=0)
        scatters[group] += chosen.transpose(0, 2, 1) @ chosen
    diagonal = scatters.reshape(count, width * width)[:, :: width + 1]
    diagonal += _RIDGE * (diagonal + h)
    return scatters


def _leverages(A: Floats, inverses: NDArray[np.floating]) -> Floats:
    leverages = np.empty((len(inverses), len(A)))
    for group, rows in _chunks(len(inverses), *A.shape):
        np.einsum("sij,ij->si", A[rows] @ inverses[group], A[rows], out=leverages[group, rows])
    return leverages


def _chunks(count: int, n: int, width: int) -> list[tuple[slice, slice]]:
    rows = min(n, max(_CHUNK // 4 // width, 256))
    group = max(_CHUNK // 4 // (rows * width), 1)
    return [
        (slice(i, i + group), slice(j, j + rows))
        for i in range(0, count, group)
        for j in range(0, n, rows)
    ]


def _nearest(distances: Floats, h: int) -> Indices:
    nearest = np.argpartition(distances, h - 1, axis=1)[:, :h]
    return np.sort(nearest) if h > 10_000 else nearest  # long gathers are quicker in order


def _best(log_dets: Floats, count: int) -> Indices:
    """The least determinants, each once: many starts arrive at the same subset."""
    return np.unique(log_dets.round(8), return_index=True)[1][:count]
