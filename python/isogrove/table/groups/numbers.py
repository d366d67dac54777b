"""Numbers as standard scores within their groups, alone or given the columns that predict them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.storage import Array, Flag, Maybe, Part, Saved
from isogrove.table.groups.keys import Members, Places
from isogrove.table.groups.prior import Prior, deviations, learn_prior, on_scale, rough_spread
from isogrove.table.groups.relations import find_relations
from isogrove.table.quantiles import SortedColumns
from isogrove.table.ratios import from_ratio_scale, ratio_knees
from isogrove.table.rows import Rows

Scores = NDArray[np.float32]

_USUAL_SPREADS = 1.96  # the middle 95%, as for the whole table
_DAMPING = 2  # spreads, beyond which a predictor's score grows as a logarithm
_EXACT = 1e-3  # a relation's spread is at least this share of its column's, the rest being rounding


@dataclass
class Baseline(Saved):
    """Each group's centre and spread for a feature, less a weighted sum of any others."""

    features: Indices  # the one that is judged, and then its predictors
    knees: Floats  # each one's ratio scale, or 0
    slopes: Floats  # of the predictors
    usual: Floats  # a centre and a spread for each group, and last the whole table's

    saved_state: ClassVar = {
        "features": Array("terms", dtype=np.integer, below="features"),
        "knees": Array("terms", low=0),
        "slopes": Array(None),
        "usual": Array("places", 2),
    }

    def residuals(self, rows: Rows) -> Floats:
        """The feature less what the others predict; NaN if one of those is not finite."""
        own = on_scale(rows.column(self.features[0]), self.knees[0])
        return own - self._predicted(rows) if len(self.slopes) else own

    def learn(self, rows: Rows, members: Members, prior: Prior, threads: int) -> Scores:
        """Set ``usual``, and score each row against the others of its group."""
        values = self.residuals(rows)
        self.usual, scores, _ = _core.learn_groups(
            values, members.order, members.starts, prior, False, threads
        )
        return scores

    def scores(self, rows: Rows, group: Places) -> Scores:
        """Score rows against their groups."""
        return _core.standardise_in_groups(self.residuals(rows), group, self.usual)

    def ranges(self, rows: Rows, group: Places) -> Floats:
        """Return the low ends and the high ends of what is usual for each row."""
        centre, spread = self.usual[group].T
        ends = centre + self._predicted(rows) + np.outer([-_USUAL_SPREADS, _USUAL_SPREADS], spread)
        with np.errstate(over="ignore"):
            return from_ratio_scale(ends, self.knees[0]) if self.knees[0] else ends

    def _predicted(self, rows: Rows) -> Floats:
        total = np.zeros(len(rows))
        with np.errstate(all="ignore"):
            for at, knee, slope in zip(self.features[1:], self.knees[1:], self.slopes, strict=True):
                total += slope * on_scale(rows.column(at), knee)
        total[np.isinf(total)] = np.nan
        return total

    def _check_loaded(self) -> None:
        if len(self.slopes) != len(self.features) - 1 or (self.usual[:, 1] <= 0).any():
            raise ValueError("a group's spread or slopes are not valid")


@dataclass
class GroupedNumber(Saved):
    """A feature that is judged by its relation to others where it has one, and else alone."""

    alone: Baseline
    related: Baseline | None = None
    predicts: bool = False  # it is part of another feature's relation

    saved_state: ClassVar = {
        "alone": Part(Baseline, features="features", places="places"),
        "related": Maybe(Part(Baseline, features="features", places="places")),
        "predicts": Flag(),
    }

    @property
    def feature(self) -> int:
        """Its position among the features."""
        return int(self.alone.features[0])

    def encode(self, rows: Rows, group: Places) -> Scores:
        """Return the rows' standard scores."""
        if self.related is None:
            return self.damped(self.alone.scores(rows, group))
        scores = self.related.scores(rows, group)
        if len(gaps := np.flatnonzero(np.isnan(scores))):
            scores[gaps] = self.alone.scores(rows.take(gaps), group[gaps])
        return self.damped(scores)

    def damped(self, scores: Scores) -> Scores:
        """Shorten a predictor's tails. If it alone is wrong, the relation already shows that."""
        return _DAMPING * np.arcsinh(scores / _DAMPING) if self.predicts else scores


def learn_numbers(
    rows: Rows, features: list[int], members: Members, linear: list[int], threads: int
) -> Iterator[tuple[GroupedNumber, Scores]]:
    """Learn those ``features`` that vary within groups, each with its rows' leave-one-out scores.

    The ``linear`` ones are never put on a ratio scale, nor related to others.
    """
    which, sampled = members.sample()
    sample = Rows(np.asfortranarray(rows.take(which).dense()))
    knees = {at: 0.0 if at in linear else _knee(sample.column(at), sampled) for at in features}
    priors = {
        at: prior
        for at, knee in knees.items()
        if (prior := learn_prior(on_scale(sample.column(at), knee), sampled))
    }
    free = [at for at in priors if at not in linear]
    ratios = {at: knees[at] or _positive_knee(sample.column(at)) for at in free}
    relations = find_relations(sample, sampled, ratios)
    for at, prior in priors.items():
        number = GroupedNumber(_baseline([at], [knees[at]], []))
        number.predicts = any(at in relation.predictors for relation in relations.values())
        scores = number.alone.learn(rows, members, prior, threads)
        if relation := relations.get(at):
            related = _baseline([at, *relation.predictors], relation.knees, relation.slopes)
            if given := learn_prior(related.residuals(sample), sampled, _EXACT * relation.spread):
                number.related, alone = related, scores
                scores = related.learn(rows, members, given, threads)
                np.copyto(scores, alone, where=np.isnan(scores))
        yield number, number.damped(scores)


def _baseline(features: list[int], knees: Any, slopes: Any) -> Baseline:
    return Baseline(np.array(features), np.array(knees), np.array(slopes, float), np.empty((0, 2)))


def _positive_knee(values: Floats) -> float:
    """A knee so low that the ratio scale is the logarithm, or 0 unless all values are positive."""
    return max(float(np.fmin.reduce(values, initial=1e300)) / 1e3, 0.0)


def _knee(values: Floats, members: Members) -> float:
    """Take the ratio scale if it suits the column, or makes the groups' deviations more likely."""
    if knee := _positive_knee(values):
        logs = on_scale(values, knee)
        plain, ratio = (np.abs(deviations(each, members)) for each in (values, logs))
        known = np.isfinite(plain)
        if not rough_spread(ratio):
            return 0.0
        # Box and Cox: the geometric mean puts deviations of logarithms in the column's units.
        if ratio[known].mean() * np.exp(np.log(values[known]).mean()) < plain[known].mean():
            return knee
    return float(ratio_knees(SortedColumns.of(values[:, None]))[0])
