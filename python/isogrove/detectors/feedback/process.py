"""Gaussian process regression on marked rows, with an anomaly score as its prior mean."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import linalg

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.errors import InputError
from isogrove.storage import Array, Real, Saved

MAX_MARKS = 5000
_REFERENCE_ROWS = 256
_BACKGROUND_ROWS = 64  # the first of the reference rows
_MARK_NOISE = 0.1  # so that one wrong mark is outweighed by the marks around it
_BACKGROUND_NOISE = 1.0
# A row's prior grows with its score's rank up to the threshold, and beyond it with score /
# threshold. A marked anomaly is pulled towards 1.
_QUANTILES = np.array([0.05, 0.5, 0.75, 0.9, 0.97])
_NORMAL_TARGET = -0.3  # below every usual row, so that one mark quiets those near it too
_THRESHOLD_PRIOR = 0.4
_MULTIPLES = np.append([1, 2], 10.0 ** np.arange(1, 40))
_MULTIPLE_PRIORS = np.append([_THRESHOLD_PRIOR, 0.47], 0.55 + 0.3 * np.arange(39))
_MOST_OFFSET = 0.25  # with more, the marked anomalies would sink to the threshold


@dataclass(frozen=True)
class MarkProcess(Saved):
    """How much the marks move a row's score.

    Scores are mapped to priors, and each mark pulls its row's prior up or down. The kernel is a
    Laplace kernel on standardised values, compressed by ``asinh``. Some unmarked training rows, the
    background, are observations of no change. They keep a marked anomaly from raising the ordinary
    rows beside it.

    Attributes
    ----------
    score_knots, prior_knots : ndarray
        The rising, piecewise linear map between scores and priors. Only a shift reaches the first.
    length : float
        The kernel's length scale: the mean distance between two training rows.
    reference, reference_priors : ndarray
        Training rows, drawn at random. The first of them are the background.
    points, weights : ndarray
        The background rows and then the marked ones, oldest first.
    priors, labels : ndarray
        For each marked row. A label is 1 or 0.
    offset : float
        Taken off every shift. It keeps the reference rows' 98th percentile from rising, so that a
        few marked anomalies do not lift many ordinary rows over the threshold.
    """

    score_knots: Floats
    prior_knots: Floats
    length: float
    reference: Floats
    reference_priors: Floats
    points: Floats
    weights: Floats
    priors: Floats
    labels: Floats
    offset: float = 0.0

    saved_state: ClassVar = {
        "score_knots": Array("knots", rising=True),
        "prior_knots": Array("knots", rising=True),
        "length": Real(1e-300),
        "reference": Array("reference", "width"),
        "reference_priors": Array("reference"),
        "points": Array("points", "width"),
        "weights": Array("points"),
        "priors": Array("marks"),
        "labels": Array("marks", low=0),
        "offset": Real(),
    }

    @classmethod
    def learn(cls, Z: Floats, scores: Floats, threshold: float) -> Self:
        """Start with no marks, from standardised training rows in random order."""
        top = float(np.clip(threshold, scores.min(), 10 * scores.max())) or 1.0
        usual = np.quantile(np.append(scores[scores < top], 0), _QUANTILES)
        knots = np.concatenate([[0], usual, top * _MULTIPLES])
        priors = np.concatenate([[-1], _THRESHOLD_PRIOR * _QUANTILES**4, _MULTIPLE_PRIORS])
        knots, first = np.unique(knots, return_index=True)
        priors = priors[first]
        rows = np.arcsinh(Z[:_REFERENCE_ROWS])
        length = float(np.abs(rows - np.roll(rows, 1, axis=0)).sum(axis=1).mean()) or 1.0
        own = np.interp(scores[:_REFERENCE_ROWS], knots[1:], priors[1:])
        # On a short table, the background would be most of the rows that are yet to be marked.
        points, none = rows[: min(_BACKGROUND_ROWS, len(Z) // 4 + 1)], np.zeros(0)
        return cls(knots, priors, length, rows, own, points, np.zeros(len(points)), none, none)

    def marked(self, Z: Floats, scores: Floats, labels: Floats) -> Self:
        """Add marks. A row's latest mark replaces its earlier one, and a label of -1 removes it."""
        background = len(self.points) - len(self.labels)
        points = np.vstack([self.points, np.arcsinh(Z)])
        priors = np.append(self.priors, self.prior(scores))
        labels = np.append(self.labels, labels)
        latest = {row.tobytes(): at for at, row in enumerate(points[background:] + 0.0)}
        kept = np.array(sorted(at for at in latest.values() if labels[at] >= 0), dtype=np.intp)
        if len(kept) > MAX_MARKS:
            raise InputError(
                f"{len(kept):,} rows are marked, and the limit is {MAX_MARKS:,}; label a sample of "
                "the normal rows, and give -1 for the others"
            )
        points = np.vstack([points[:background], points[background + kept]])
        priors, labels = priors[kept], labels[kept]
        # A mark never moves a row that is already past its target back towards it.
        steps = np.where(labels > 0, 1, _NORMAL_TARGET) - priors
        steps = np.where(labels > 0, np.maximum(steps, 0), np.minimum(steps, 0))
        rows = _core.ExactRows(points, "cityblock")
        kernel = self._kernel(rows, points)
        noise = np.repeat([_BACKGROUND_NOISE, _MARK_NOISE], [background, len(labels)])
        factor = linalg.cho_factor(kernel + np.diag(noise), overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve(factor, np.append(np.zeros(background), steps))
        moved = self.reference_priors + self._kernel(rows, self.reference) @ weights
        rank = int(0.98 * len(moved))
        rise = np.sort(moved)[rank] - np.sort(self.reference_priors)[rank]
        offset = float(np.clip(rise, 0, _MOST_OFFSET))
        return replace(
            self, points=points, priors=priors, weights=weights, labels=labels, offset=offset
        )

    def prior(self, scores: Floats) -> Floats:
        """Map scores to priors."""
        return np.interp(scores, self.score_knots[1:], self.prior_knots[1:])

    def shifts(self, Z: Floats) -> Floats:
        """Return what the marks add to each row's prior."""
        kernel = self._kernel(_core.ExactRows(self.points, "cityblock"), np.arcsinh(Z))
        return np.einsum("ij,j->i", kernel, self.weights) - self.offset  # type: ignore[no-any-return]

    def shifted(self, scores: Floats, shifts: Floats) -> Floats:
        """Return the scores whose priors are higher by ``shifts``."""
        priors = self.prior(scores)
        # The offset is for ordinary rows. Alone, it must not take a flagged row's flag away.
        margins = priors + np.minimum(shifts + self.offset, 0) - _THRESHOLD_PRIOR
        floors = np.where(margins > 0, _THRESHOLD_PRIOR + 0.1 * margins, -np.inf)
        return np.interp(np.maximum(priors + shifts, floors), self.prior_knots, self.score_knots)

    def spread_out(self, Z: Floats, scores: Floats, count: int) -> Indices:
        """Choose high-scoring rows that are unlike each other, as if each choice proved normal."""
        points, gains, chosen = np.arcsinh(Z), self.prior(scores) + 0.1, []
        rows = _core.ExactRows(points, "cityblock")
        for _ in range(count):
            chosen.append(best := int(gains.argmax()))
            gains -= gains[best] * self._kernel(rows, points[best : best + 1])[0]
            gains[best] = -np.inf
        return np.array(chosen, dtype=np.intp)

    def _kernel(self, rows: _core.ExactRows, points: Floats) -> Floats:
        distances = rows.distances(points)
        distances *= -1 / self.length
        return np.exp(distances, out=distances)

    def _check_loaded(self) -> None:
        if (
            len(self.labels) >= len(self.points)
            or len(self.score_knots) < 2
            or not len(self.reference)
        ):
            raise ValueError("its marks do not fit together")
