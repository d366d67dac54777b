"""AutoDetector's model of a table whose rows are all normal."""

from dataclasses import dataclass

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import row_sums, squared_norms
from isogrove.detectors.dense.neighbor_index import Reference
from isogrove.detectors.dense.whitening import Whitening, share_out
from isogrove.storage import Stored

_NEIGHBORS = 16  # more gain little, and a row costs the cube of this
_PENALTY = 0.2  # 0 would extend a patch without limit; a large one gives plain neighbour distance
_PLAIN_NEIGHBORS = 5
_PLAIN_WEIGHT = 0.25  # the cost alone is 0 for any row seen before, however seldom
_RESIDUAL_ROWS = 2048


@dataclass
class Surface(Stored):
    """The distance from a row to the flat patch through its nearest training rows.

    The row is rebuilt from them, with weights ``w`` that add up to 1 and that minimise
    ``|row - sum(w r)|^2 + penalty * sum(w^2 |row - r|^2)``: locality-constrained linear coding
    (Wang and others 2010). A row in a gap between training rows is rebuilt well, and one that is
    as far from them but off their surface is not. What is left over is measured once more,
    whitened by what training rows leave over, which shows a relation that they never break.
    A little of the plain distance to the nearest rows is added too.
    """

    reference: Reference
    whitening: Whitening

    @classmethod
    def learn(cls, Z: Floats, rng: np.random.Generator) -> "Surface":
        """Learn from standardised rows."""
        reference = Reference.of(Z)
        distances, residuals = _rebuild(reference, Z[rng.permutation(len(Z))[:_RESIDUAL_ROWS]], 1)
        usual = distances <= np.quantile(distances, 0.99)
        return cls(reference, Whitening.learn(residuals[usual]))

    def check(self, width: int) -> None:
        """Refuse a model, read from a file, that is not of this width."""
        self.reference.check(width)
        self.whitening.check(width)

    def score(self, Z: Floats, skips: int = 1) -> Floats:
        """Return the sum of the two distances. ``skips`` is as in ``Reference``."""
        distances, residuals = _rebuild(self.reference, Z, skips)
        # Whitening keeps the total variance, so the two count alike.
        return distances + np.sqrt(squared_norms(self.whitening(residuals)))

    def blame(self, Z: Floats) -> Floats:
        """Share out each distance by what the neighbours do not rebuild."""
        distances, residuals = _rebuild(self.reference, Z, 1)
        white = self.whitening(residuals)
        lengths = np.sqrt(squared_norms(white))
        return share_out(distances, residuals) + share_out(lengths, white)


def _rebuild(reference: Reference, Z: Floats, skips: int) -> tuple[Floats, Floats]:
    """Return each row's distance, and the row minus its rebuilt self."""
    distances, places = reference.nearest(Z, _NEIGHBORS, skips)
    # In unit steps, and shares of the least distance, the system is well conditioned at any scale.
    lengths = np.where(distances > 0, distances, 1.0)
    closeness = np.where(distances > 0, distances[:, :1] / lengths, 1.0)
    units = reference.points.take(places, axis=0)
    np.subtract(Z[:, None], units, out=units)
    units /= lengths[:, :, None]
    cosines = units @ units.transpose(0, 2, 1).copy()
    cosines.reshape(-1, _NEIGHBORS**2)[:, :: _NEIGHBORS + 1] += _PENALTY
    pulls = np.linalg.solve(cosines, closeness[:, :, None])[:, :, 0]
    total = row_sums(pulls * closeness)
    residuals = np.einsum("ik,ikj->ij", pulls * (distances[:, 0] / total)[:, None], units)
    plain = row_sums(distances[:, :_PLAIN_NEIGHBORS]) / _PLAIN_NEIGHBORS
    return distances[:, 0] / np.sqrt(total) + _PLAIN_WEIGHT * plain, residuals
