"""What the series detectors share: input, many series, thresholds, results and saving."""

import copy
import math
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from isogrove import _core
from isogrove._checks import check_choice, check_count, check_number, threads_for
from isogrove._types import Flags, Floats, Indices
from isogrove._wording import listed
from isogrove.errors import InputError, Option
from isogrove.series.clock import Clock
from isogrove.series.episodes import Episode, EpisodeRules, Tracker, as_table, budget_cut
from isogrove.series.findings import Findings, Verdicts
from isogrove.series.inputs import Stamps
from isogrove.series.schema import Input, Key, Points, SeriesSchema, read_input
from isogrove.series.season import LONGEST_SEASON, find_season
from isogrove.storage import Array, Field, Fields, List, Map, Model, Part, Real, Text, Whole
from isogrove.storage.parts import dump_fields, load_fields
from isogrove.storage.values import Scope, Value
from isogrove.table.warnings import TableWarning, warn

T = TypeVar("T")

_FEWEST_POINTS = 10
_TRAIN_SHARE, _FEWEST_TO_TRAIN = 0.15, 50
# On shorter series most of the time goes to Python, where threads only get in each other's way.
_PARALLEL_FIT, _PARALLEL_SCORE = 1000, 100
# In units of the training scale. Squares of anything inside it are finite.
FURTHEST = 1e100
_TIME_TYPES = {"time": "M8[us]", "duration": "m8[us]", "number": "f8", "boolean": "f8"}


class ShortSeriesError(InputError):
    """A series is too short to learn from."""


class _Member(Value):
    """The state of one of many series. Its owner has the parameters, and so makes it a detector."""

    def dump(self, value: Any) -> Any:
        return dump_fields(value)

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        return data


class SeriesBase(BaseEstimator, Model, metaclass=ABCMeta):  # type: ignore[misc]
    """The base class of the series detectors.

    A method supplies ``_fit`` and ``_judge``, for one series. They get a row of values for each
    point, in time order, less ``centre_`` and over ``scale_``. Any value may be NaN, but not a
    whole row. A point's tick is its place on a regular grid.

    Attributes
    ----------
    threshold_ : float
        Points that score strictly above it are anomalies.
    season_ : int or None
        The length of the season in use, in steps.
    schema_ : SeriesSchema
        The training columns, and how they were written. Later text is read in the same way.
    series_ : dict
        With ``by``, the detector of each series, by the tuple of its keys as text. Each has its
        own ``threshold_`` and ``season_``.
    """

    season: int | str | None
    false_alarm_rate: float
    threshold: float | None
    bad_cells: str
    by: str | Sequence[str] | None
    n_jobs: int | None
    threshold_: float
    schema_: SeriesSchema
    series_: dict[Key, Self]
    centre_: Floats
    scale_: Floats
    clock_: Clock
    _season_length: int

    saved_state: ClassVar[Fields] = {
        "schema": Field("schema_", Part(SeriesSchema, d="d")),
        "series": Field("series_", Map(List(Text(), into=tuple), _Member())),
        "threshold": Field("threshold_", Real(0)),
        "season": Field("_season_length", Whole(0, LONGEST_SEASON, size="season")),
        "centre": Field("centre_", Array("d")),
        "scale": Field("scale_", Array("d", low=1e-300)),
        "clock": Field("clock_", Part(Clock)),
    }
    # The fields of a detector with ``by``. The others belong to each series.
    _of_many: ClassVar[set[str]] = {"schema", "series"}
    _of_one: ClassVar[set[str]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        fields = cls._saved_fields
        cls._of_one = {name for name in fields if not fields[name].optional} - cls._of_many
        cls._saved_fields = {name: replace(field, optional=True) for name, field in fields.items()}

    @property
    def season_(self) -> int | None:
        """The length of the season in use, in steps."""
        return self._season_length or None

    @abstractmethod
    def _fit(self, values: Floats, ticks: Indices) -> object:
        """Learn, and set ``threshold_`` unless it is given."""

    @abstractmethod
    def _judge(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        """Judge one point or more. Without ``detail``, only the scores are needed."""

    def fit(self, y: Any, *, times: Any = None) -> Self:
        """Learn what is usual in a series, and set the threshold.

        Parameters
        ----------
        y : array, list, series or data frame
            The values, with a column for each sensor. NaN is a missing value.
        times : array-like or str, optional
            A stamp for each row, in any order (date-times, text or numbers), or the name of
            their column. The default is a column or a pandas index of times, and otherwise
            evenly spaced points.
        """
        self._check_parameters()
        given = read_input("y", y, times, self._by, None, self.bad_cells)
        if self._by:
            new = self._unfitted()
            found = self._each(given, lambda _, points: new._newcomer(points), _PARALLEL_FIT)
            new.series_ = {key: one for key, one in zip(given.series, found, strict=True) if one}
        else:
            (new,) = self._each(given, lambda _, points: self._unfitted()._learn(points))
        new.schema_ = given.schema
        # A fit that fails or is interrupted must leave the earlier model whole.
        self.__dict__ = new.__dict__
        return self

    def anomaly_score(self, y: Any, *, times: Any = None) -> Floats:
        """Score each row of ``y``; higher is stranger. The detector does not change.

        A row with no value scores 0.
        """
        return self._scores_and_flags(y, times)[0]

    def is_anomaly(self, y: Any, *, times: Any = None) -> Flags:
        """Flag the rows that score strictly above their series' ``threshold_``."""
        return self._scores_and_flags(y, times)[1]

    def reasons(self, y: Any, *, times: Any = None) -> list[str]:
        """Say what is strange in each flagged row, as in "value = 97; expected 41; spike".

        Of several columns, the one most to blame is named. Other rows get an empty string.
        """
        return self.inspect(y, times=times).reasons()

    def episodes(self, y: Any, *, times: Any = None, **rules: Any) -> NDArray[np.void]:
        """Return one row for each incident, as a structured array: ``pd.DataFrame`` takes it.

        ``rules`` are ``min_duration``, ``merge_gap``, ``budget`` and ``max_duration``, as in
        ``EpisodeRules``. These fields follow those of ``by``:

        start, end, peak
            Stamps, in UTC if they had a zone. Without stamps, positions in the series.
        score, steps, open
            The peak's score, the length, and whether the episode may yet go on.
        columns, reason
            The columns that are most to blame, and what was strange at the peak.
        start_row, end_row
            Positions in ``y``, or -1 for a point of an earlier batch.
        """
        found = self.inspect(y, times=times, episodes=EpisodeRules(**rules)).episodes
        assert found is not None
        return found

    def inspect(
        self, y: Any, *, times: Any = None, episodes: EpisodeRules | None = None
    ) -> Findings:
        """Return scores, flags, expected values, blame, reasons and episodes from one pass."""
        return self._find(self._read("y", y, times), rules=episodes)

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in self.__dict__

    @property
    def _by(self) -> list[str]:
        return [self.by] if isinstance(self.by, str) else list(self.by or ())

    def _check_parameters(self) -> None:
        check_number("false_alarm_rate", self.false_alarm_rate, 0, 0.5)
        check_choice("bad_cells", self.bad_cells, ("raise", "missing"))
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0)
        if self.season is not None and not (isinstance(self.season, str) and self.season == "auto"):
            check_count("season, unless it is None or 'auto',", self.season, 2, LONGEST_SEASON)
        threads_for(self.n_jobs)
        if not isinstance(self.by, str | list | tuple | None):
            raise ValueError(f"by must be a column's name, or a list of names; got {self.by!r}")

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _restore(self, sections: dict[str, bytes]) -> None:
        self._require(self._of_many if self._by else self._of_one | {"schema"})
        for key, state in vars(self).get("series_", {}).items():
            one = self._unfitted(by=None, n_jobs=1)
            scope = Scope({"d": len(self.schema_.formats)}, lambda _: type(self))
            one.__dict__.update(load_fields(type(self), state, scope, f"model.series[{key}]"))
            one._require(self._of_one)
            self.series_[key] = one

    def _require(self, names: set[str]) -> None:
        for name in sorted(names):
            if self._saved_fields[name].attribute not in vars(self):
                raise ValueError(f"the field {name!r} is missing")

    def _check_loaded(self) -> None:
        self._check_parameters()
        if not self._by:
            with np.errstate(invalid="raise", divide="raise"):
                # Enough points to bring every part of the state into play.
                points = Points(np.tile(self.centre_, (128, 1)), None)
                check_number("a score", np.sum(self._alone(points, False).scores))

    def _read(self, name: str, y: Any, times: Any) -> Input:
        self._check_fitted()
        return read_input(name, y, times, self._by, self.schema_, self.bad_cells)

    def _scores_and_flags(self, y: Any, times: Any = None) -> tuple[Floats, Flags]:
        found = self._find(self._read("y", y, times), detail=False)
        return found.anomaly_score, found.is_anomaly

    def _unfitted(self, **changes: Any) -> Self:
        """A copy of the parameters alone. ``sklearn.clone`` is too slow for 10,000 series."""
        new = object.__new__(type(self))
        learned = {field.attribute for field in self._saved_fields.values()}
        kept = {k: v for k, v in vars(self).items() if k not in learned and not k.endswith("_")}
        new.__dict__.update(kept | changes)
        return new

    def _each(
        self, given: Input, work: Callable[[Key, Points], T], least: int = _PARALLEL_SCORE
    ) -> list[T]:
        """Do some work on each series, in parallel if they have ``least`` values on average."""

        def one(key: Key) -> T:
            rows = given.series[key]
            return work(key, given.points if rows is None else given.points.take(rows))

        count = len(given.series)
        threads = min(_core.thread_count(threads_for(self.n_jobs)), count) if count > 1 else 1
        if threads == 1 or given.points.values.size < least * count:
            return list(map(one, given.series))
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(one, given.series))
        finally:
            pool.shutdown(cancel_futures=True)

    def _newcomer(self, points: Points) -> Self | None:
        """Return a detector for one of many series, unless that is too short."""
        try:
            return self._unfitted(by=None, n_jobs=1)._learn(points)
        except ShortSeriesError:
            return None

    def _learn(self, points: Points) -> Self:
        """Fit to one series."""
        values, stamps = points
        present = _present(values)
        if (count := len(values[present])) < _FEWEST_POINTS:
            raise ShortSeriesError(
                f"the series has {count} usable points; it takes {_FEWEST_POINTS} to fit"
            )
        season = None if self.season in (None, "auto") else int(self.season or 0)
        self.clock_ = Clock(stamps, skip_days=season is None or season % 7 != 0)
        ticks = self.clock_.advance(stamps, len(values))[present]
        self.centre_, self.scale_ = np.array(list(map(_centre_and_scale, values.T))).T.copy()
        scaled = self._scaled(values[present])
        if season and ticks[-1] - ticks[0] + 1 < 2 * season:
            raise ShortSeriesError(
                Option("season", season),
                " needs two whole cycles, but the training series spans "
                f"{ticks[-1] - ticks[0] + 1:,} steps; give a longer series or a shorter season",
            )
        self._season_length = (_season(scaled, ticks) if self.season == "auto" else season) or 0
        self.clock_.cycle = self._season_length or 1
        self.threshold_ = math.inf if self.threshold is None else float(self.threshold)
        self._fit(scaled, ticks)
        self._learned(points, scaled, ticks)
        return self

    def _in_units(self, found: Verdicts, values: Floats) -> Verdicts:
        """Undo the scaling of the verdicts on ``values``."""
        return found.in_units(self.centre_, self.scale_)

    def _learned(self, points: Points, scaled: Floats, ticks: Indices) -> None:
        """Remember what later batches need of the training points, after ``_fit``."""

    def _scaled(self, values: Floats) -> Floats:
        # Halving both terms, and clipping before the division, prevents overflow.
        with np.errstate(over="ignore"):
            limit = FURTHEST * self.scale_
        half: Floats = np.multiply(values, 0.5, order="C")
        half -= 0.5 * self.centre_
        np.maximum(np.minimum(half, limit, out=half), -limit, out=half)
        half /= 0.5 * self.scale_
        return half

    def _verdicts(
        self, points: Points, clock: Clock, judge: Callable[[Floats, Indices], Verdicts]
    ) -> Verdicts:
        """Move ``clock`` over the points of one series, and judge those that have a value."""
        values, stamps = points
        present = _present(values)
        if not len(values):
            return Verdicts(np.zeros(0))
        ticks = clock.advance(stamps, len(values))
        if isinstance(present, slice):
            return judge(self._scaled(values), ticks)._replace(ticks=ticks)
        if not len(present):
            return Verdicts(np.zeros(len(values)))
        found = judge(self._scaled(values[present]), ticks[present])._replace(ticks=ticks[present])
        return Verdicts.joined(len(values), [(present, found)])

    def _alone(self, points: Points, detail: bool) -> Verdicts:
        """Judge one series, and leave the detector as it was."""
        clock = copy.copy(self.clock_)
        clock.rewind()
        return self._verdicts(points, clock, partial(self._judge, detail=detail))

    def _judged(
        self, key: Key, points: Points, detail: bool, update: bool
    ) -> tuple[Self | None, Verdicts]:
        """Judge a series by its own detector. One that is new learns from its beginning."""
        one = self.series_.get(key) if key else self
        start = slice(training_length(len(points.values), self.season))
        one = one or self._newcomer(points.take(start))
        return one, one._alone(points, detail) if one else Verdicts(np.zeros(len(points.values)))

    def _tracker(self, stamps: Stamps | None, update: bool) -> Tracker:
        """The tracker of episodes for a series with these stamps."""
        return Tracker(len(self.centre_), self.clock_.cycle)

    def _unfinished(self, given: Input, rules: EpisodeRules) -> list[tuple[Key, Episode]]:
        """The open episodes of the series that have no row in an update."""
        return []

    def _reported(self, episodes: list[Episode], rules: EpisodeRules) -> list[Episode]:
        """Keep the episodes that are long enough and strong enough."""
        least, budget = (rules.steps(name, self.clock_) for name in ("min_duration", "budget"))
        cut = budget_cut(self.threshold_, self.false_alarm_rate, budget) if budget else -1
        return [episode for episode in episodes if episode.passes(least, cut)]

    def _episodes(
        self, points: Points, found: Verdicts, rules: EpisodeRules, update: bool
    ) -> list[Episode]:
        """Find the episodes among the judged points of one series."""
        values, stamps = points
        ticks = np.full(len(values), -1) if found.ticks is None else found.ticks
        gap, longest = (rules.steps(name, self.clock_) for name in ("merge_gap", "max_duration"))
        tracker = self._tracker(stamps, update)
        standings = tracker.follow(self._scaled(values), ticks, found.flags, longest)
        times = ticks.astype(np.float64) if stamps is None else stamps.values
        findings = Findings.of(values, found, ("",) * values.shape[1])
        return self._reported(tracker.episodes(findings, standings, ticks, times, gap), rules)

    def _find(
        self,
        given: Input,
        *,
        detail: bool = True,
        rules: EpisodeRules | None = None,
        update: bool = False,
    ) -> Findings:
        """Judge every series, and put the results in the input's order and units."""
        values, unjudged, form = given.points.values, [], self.schema_.time_format
        if rules is not None:
            rules.check(dated=form is not None and form.kind in ("time", "duration"))
        episodes = self._unfinished(given, rules) if rules and update else []

        def work(key: Key, points: Points) -> Verdicts:
            one, found = self._judged(key, points, detail, update)
            if one is None:
                unjudged.append(", ".join(key))
                return found
            found = found._replace(flags=found.scores > one.threshold_)
            found = one._in_units(found, points.values) if detail else found
            own = one._episodes(points, found, rules, update) if rules else []
            episodes.extend([(key, episode.placed(given.series[key])) for episode in own])
            return found._replace(ticks=None)

        found = self._each(given, work) if len(values) else []
        if unjudged:
            text = f"{len(unjudged):,} series had too few points to learn from, so each scores 0: "
            warn(TableWarning(text + listed(sorted(unjudged), 5)))
        whole = Verdicts.joined(len(values), list(zip(given.series.values(), found, strict=False)))
        labels = (self.schema_ if values.shape[1] > 1 else given.schema).labels
        findings = Findings.of(values, whole, labels)
        if rules is None:
            return findings
        form = given.schema.time_format if len(values) else form
        time_type = _TIME_TYPES[form.kind] if form else "i8"
        return replace(findings, episodes=as_table(episodes, self._by, labels, time_type))


def training_length(length: int, season: int | str | None) -> int:
    """How much of a series to learn from, when none of it is known to be clean."""
    return max(
        int(_TRAIN_SHARE * length), _FEWEST_TO_TRAIN, 3 * season if isinstance(season, int) else 0
    )


def raised_cut(reference: float, scores: Floats, rate: float) -> float:
    """The cut for ordinary noise, raised as far as the training scores clearly call for.

    A short series says little about its own tail, and may hold an anomaly or two. So the number
    let past the cut is one deviation above the rate, and one more.
    """
    scores = scores[scores > 0]
    due = rate * len(scores)
    above = math.ceil(due + math.sqrt(due)) + 1
    if above >= len(scores):
        return reference
    return max(reference, float(np.partition(scores, -above - 1)[-above - 1]))


def _present(values: Floats) -> Indices | slice:
    """The rows that have a value."""
    missing = np.isnan(values)
    return np.flatnonzero(~missing.all(axis=1)) if missing.any() else slice(None)


def _season(values: Floats, ticks: Indices) -> int | None:
    """The season that most columns have, if at least half of them have one."""
    found = [
        find_season(column[known], ticks[known])
        for column in values.T
        if (known := ~np.isnan(column)).any()
    ]
    seasons = sorted(filter(None, found))
    return seasons[len(seasons) // 2] if 2 * len(seasons) >= len(found) else None


def _centre_and_scale(values: Floats) -> tuple[float, float]:
    values = values[~np.isnan(values)]
    centre = _lower_median(values) if len(values) else 0.0
    away = np.abs(0.5 * values - 0.5 * centre)
    away = away[away > 1e-300]
    if not len(away):
        return centre, max(abs(centre), 1e-300) if centre else 1.0
    return centre, _lower_median(away)


def _lower_median(values: Floats) -> float:
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
