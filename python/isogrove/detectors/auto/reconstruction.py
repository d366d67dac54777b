"""AutoDetector's model of a table whose rows are all normal."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.blocks import row_sums, squared_norms
from isogrove.detectors.dense.neighbor_index import NeighborIndex
from isogrove.detectors.dense.whitening import Whitening, divide_among_cells
from isogrove.storage import Part, Real, Saved, Whole

_RESIDUAL_ROWS = 2048


@dataclass
class LocalReconstruction(Saved):
    """The distance from a row to the flat patch through its nearest training rows.

    The row is rebuilt from them, with weights ``w`` that add up to 1 and that minimise
    ``|row - sum(w r)|^2 + penalty * sum(w^2 |row - r|^2)``: locality-constrained linear coding
    (Wang and others 2010). A row in between training rows is rebuilt well, and one that is
    as far from them but off their surface is not. What is left over is measured once more,
    whitened by what training rows leave over, which shows a relation that they never break.
    A little of the plain distance to the nearest rows is added too.
    """

    index: NeighborIndex
    whitening: Whitening
    n_neighbors: int = 16  # more gain little, and a row costs the cube of this
    penalty: float = 0.2  # 0 would extend a patch without limit; a large one gives plain distance
    plain_neighbors: int = 5
    plain_weight: float = 0.25  # without it, any row seen before would score 0, however seldom

    saved_state: ClassVar = {
        "index": Part(NeighborIndex, width="width"),
        "whitening": Part(Whitening, width="width"),
        "n_neighbors": Whole(1, 256),
        "penalty": Real(0),
        "plain_neighbors": Whole(1, 256),
        "plain_weight": Real(0),
    }

    @classmethod
    def learn(cls, Z: Floats, rng: np.random.Generator) -> "LocalReconstruction":
        """Learn from standardised rows."""
        model = cls(NeighborIndex.of(Z), Whitening.identity(Z.shape[1]))
        distances, residuals = model._reconstruct(Z[rng.permutation(len(Z))[:_RESIDUAL_ROWS]], 1)
        usual = distances <= np.quantile(distances, 0.99)
        model.whitening = Whitening.learn(residuals[usual])
        return model

    def score(self, Z: Floats, skips: int = 1) -> Floats:
        """Return the sum of the two distances. ``skips`` is as in ``NeighborIndex``."""
        distances, residuals = self._reconstruct(Z, skips)
        # Whitening keeps the total variance, so the two count alike.
        return distances + np.sqrt(squared_norms(self.whitening(residuals)))

    def blame(self, Z: Floats) -> Floats:
        """Divide each distance among the cells, by what the neighbours do not rebuild."""
        distances, residuals = self._reconstruct(Z, 1)
        white = self.whitening(residuals)
        lengths = np.sqrt(squared_norms(white))
        return divide_among_cells(distances, residuals) + divide_among_cells(lengths, white)

    def _reconstruct(self, Z: Floats, skips: int) -> tuple[Floats, Floats]:
        """Return each row's distance, and the row minus its rebuilt self."""
        k = self.n_neighbors
        distances, indices = self.index.nearest(Z, k, skips)
        # Unit vectors and relative distances keep the system well conditioned at any scale.
        lengths = np.where(distances > 0, distances, 1.0)
        closeness = np.where(distances > 0, distances[:, :1] / lengths, 1.0)
        units = self.index.points.take(indices, axis=0)
        np.subtract(Z[:, None], units, out=units)
        units /= lengths[:, :, None]
        cosines = units @ units.transpose(0, 2, 1).copy()
        cosines.reshape(-1, k**2)[:, :: k + 1] += self.penalty
        weights = np.linalg.solve(cosines, closeness[:, :, None])[:, :, 0]
        total = row_sums(weights * closeness)
        residuals = np.einsum("ik,ikj->ij", weights * (distances[:, 0] / total)[:, None], units)
        plain = row_sums(distances[:, : self.plain_neighbors]) / self.plain_neighbors
        return distances[:, 0] / np.sqrt(total) + self.plain_weight * plain, residuals
