"""Fits AutoDetector to a table whose rows are all normal.

The score is the distance from a row to the flat patch through its nearest training rows. The row is
rebuilt from them by locality-constrained linear coding (Wang and others 2010). A row in between
training rows is rebuilt well, and one that is as far from them but off their surface is not. What
is left over is measured once more, whitened by what training rows leave over, which shows a
relation that they never break. A little of the plain distance to the nearest rows is added too.
"""

import numpy as np

from isogrove import _core
from isogrove._types import Floats
from isogrove.detectors.dense.neighbor_index import NeighborIndex
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.detectors.dense.whitening import Whitening

_NEIGHBORS = 8  # twice as many add nothing to the mean AUC
_PENALTY = 0.2  # 0 would extend a patch without limit; a large one gives plain distance
_PLAIN_NEIGHBORS = 5
_PLAIN_WEIGHT = 0.25  # without it, any row seen before would score 0, however seldom
_RESIDUAL_ROWS = 1024


def fit_reconstruction(Z: Floats, standardizer: Standardizer, threads: int) -> _core.AutoDetector:
    """Fit standardised rows, which are in random order."""
    index = NeighborIndex.of(Z)

    def detector(whitening: Whitening) -> _core.AutoDetector:
        return _core.AutoDetector.reconstruction(
            standardizer.core,
            index.points,
            index.counts,
            whitening.factor,
            whitening.stretch,
            _NEIGHBORS,
            _PENALTY,
            _PLAIN_NEIGHBORS,
            _PLAIN_WEIGHT,
        )

    unwhitened = detector(Whitening.identity(Z.shape[1]))
    lengths, residuals = unwhitened.rebuild(Z[:_RESIDUAL_ROWS], threads)
    usual = lengths <= np.sort(lengths)[int(0.99 * (len(lengths) - 1))]
    residuals, added = residuals[usual], np.zeros(Z.shape[1])
    # Flags seldom leave anything over, and whitening would let a rare answer take every alarm.
    added[standardizer.flags] = np.square(residuals, dtype=np.float64).mean(axis=0).max()
    return detector(Whitening.learn(residuals, added))
