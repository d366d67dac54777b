"""``TrackDetector``: tracks to scores and reasons, with the settings kept for new tracks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from isogrove import _core
from isogrove._checks import check_count, check_seed, threads_for
from isogrove._types import Flags, Floats, Indices
from isogrove._wording import counted
from isogrove.detectors.auto import AutoDetector
from isogrove.detectors.base import Detector
from isogrove.detectors.calibration import contamination_threshold
from isogrove.errors import InputError, Option
from isogrove.storage import Array, Field, Flag, Maybe, Model, Nested, Part, Real, Whole
from isogrove.table import Cause, Kind
from isogrove.table.reasons import SEPARATOR
from isogrove.table.wording import duration_unit
from isogrove.tracks import grid
from isogrove.tracks.collection import Step, Tracks, check_tracks, interval
from isogrove.tracks.routes import ROUTE_FEATURES, Measures, Routes
from isogrove.tracks.space import Space

FEWEST_TRACKS = 5  # with fewer, no track can stand out from the rest
_STRETCHES, _STRETCH_POINTS = 100, (10, 50)  # how a lone animal's track is cut by default
_KINDS = (Kind.OFF_ROUTE, Kind.WRONG_WAY, Kind.ODD_STOP)
_VALUE = re.compile(r"(\w+) = [^;|]*\d(?=;)(; [a-z ]+[-\d.,e+]*\d(?: to [-\d.,e+]*\d)?)?")


class TrackDetector(BaseEstimator, Model):  # type: ignore[misc]
    """Scores tracks by how they move and, with ``routes``, by where they go.

    Parameters
    ----------
    detector : Detector, optional
        Scores the features, and sets the threshold. By default, an ``AutoDetector``.
    routes : bool, default=False
        Also look for tracks that go the wrong way, leave the usual paths, or stop where none stop.
        A score is then the largest of four measures, each scaled so that usual is under 1.
        That of the motion stays under 2, so that a clearly odd route ranks above it.
    window : int, "auto" or None, default="auto"
        Judge stretches of so many points. None judges whole tracks, and so does "auto" if there
        are at least five.
    min_points, step, max_gap, extended, clean
        As for ``Tracks.features``. The step that "auto" finds is kept for new tracks.
    random_state : int, Generator or None, default=0
        Seeds the default detector, and the sample of routes.

    Attributes
    ----------
    threshold_ : float
    detector_ : Detector
    step_ : float
    window_ : int or None

    Examples
    --------
    >>> import isogrove as ig
    >>> tracks = ig.tracks.simulate(200, 3, random_state=0)
    >>> ig.TrackDetector().fit(tracks).rank(tracks)["label"][0]
    'abnormal'
    """

    kind = "tracks"
    saved_state: ClassVar = {
        "detector": Field("detector_", Nested()),
        "space": Field("space_", Part(Space)),
        "solid": Field("_solid", Flag()),
        "step": Field("step_", Real(1e-300)),
        "window": Field("window_", Maybe(Whole(3))),
        "routes": Field("_routes", Maybe(Part(Routes))),
        "scales": Field("_scales", Array(None, low=1e-300)),
        "threshold": Field("threshold_", Real()),
    }

    def __init__(
        self,
        detector: Detector | None = None,
        *,
        routes: bool = False,
        window: int | Literal["auto"] | None = "auto",
        min_points: int = 10,
        step: Step = "auto",
        max_gap: float | None = None,
        extended: bool = False,
        clean: bool = True,
        random_state: Any = 0,
    ) -> None:
        self.detector = detector
        self.routes = routes
        self.window = window
        self.min_points = min_points
        self.step = step
        self.max_gap = max_gap
        self.extended = extended
        self.clean = clean
        self.random_state = random_state

    def fit(self, tracks: Tracks, y: Any = None) -> Self:
        """Learn what is usual in these tracks, and set the threshold. ``y`` is ignored."""
        self.fit_judge(tracks)
        return self

    def fit_judge(self, tracks: Tracks) -> "Judged":
        """Do ``fit`` and ``judge`` in one pass. A fit that fails leaves the earlier model whole."""
        model = clone(self)
        judged: Judged = model._fit(check_tracks(tracks))
        self.__dict__ |= {k: v for k, v in vars(model).items() if k not in self.get_params(False)}
        return judged

    def judge(self, tracks: Tracks) -> "Judged":
        """Score the tracks, or their stretches, that are long enough to describe."""
        self._check_fitted()
        self._check_alike(check_tracks(tracks))
        return self._scored(self._described(tracks, 1))

    def rank(self, tracks: Tracks) -> Any:
        """Return the features, ``anomaly_score``, ``is_anomaly`` and ``reason``, by score."""
        judged = self.judge(tracks)
        order = np.argsort(-judged.scores, kind="stable")
        scores = judged.scores[order]
        results = {"anomaly_score": scores, "is_anomaly": scores > self.threshold_}
        return judged.frame(order, results | {"reason": judged.reasons(order)})

    def anomaly_score(self, tracks: Tracks) -> Floats:
        """Score each track: by its strangest stretch if it is cut, and NaN if it is too short."""
        judged, scores = self.judge(tracks), np.full(len(tracks), np.nan)
        spans = judged.tracks.spans if self.window_ else None
        owners = judged.tracks.ids if spans is None else spans["track"]
        np.fmax.at(scores, tracks.positions(owners), judged.scores)
        return scores

    def is_anomaly(self, tracks: Tracks) -> Flags:
        """Flag the tracks that score strictly above ``threshold_``."""
        return self.anomaly_score(tracks) > self.threshold_

    def _fit(self, tracks: Tracks) -> "Judged":
        seed = check_seed(self.random_state)
        if not isinstance(self.detector, Detector | None):
            raise TypeError(f"detector must be one of isogrove's; got {self.detector!r}")
        self.space_, self._solid = tracks.space, tracks.points.z is not None
        self.step_ = tracks.usual_step if self.step == "auto" else interval("step", self.step)
        self.window_ = (
            None if self.window in ("auto", None) else check_count("window", self.window, 3)
        )
        if self.window == "auto" and len(tracks) < FEWEST_TRACKS:
            size = np.clip(len(tracks.points.time) // _STRETCHES, *_STRETCH_POINTS)
            self.window_ = max(int(size), self.min_points)
        judged = self._described(tracks, 2)

        given = AutoDetector(random_state=seed) if self.detector is None else self.detector
        self.detector_: Any = clone(given)
        self._routes, self._scales = None, np.ones(1)
        if not self.routes:
            self.threshold_: float = self.detector_.fit(judged.X).threshold_
            return self._scored(judged)

        # A share or a fixed cut is meant for the final score, and not for the motion's alone.
        given._check_threshold_parameters()
        self.detector_.set_params(contamination=None, threshold=None).fit(judged.X)
        self._routes = Routes.learn(self._paths(judged.tracks), self.step_, seed)
        measures = self._measures(judged.tracks)
        assert measures is not None
        rate, novelty = given.false_alarm_rate, bool(given.novelty)
        motion = max(self.detector_.threshold_, 1e-9)
        self._scales = np.append(motion, self._routes.scales(measures.values))
        judged = self._scored(judged, measures)
        if given.threshold is not None:
            self.threshold_ = float(given.threshold)
        elif isinstance(given.contamination, float | int):
            self.threshold_ = contamination_threshold(judged.scores, given.contamination)
        else:
            self.threshold_ = max(_core.threshold_for(judged.scores, rate, novelty, False), 1.0)
        return judged

    def _described(self, tracks: Tracks, fewest: int) -> "Judged":
        tracks, least = tracks.clean() if self.clean else tracks, self.min_points
        if self.window_ is not None:
            tracks, least = tracks.stretches(self.window_), min(least, self.window_)
        kept, features = tracks.describe(least, self.step_, self.max_gap, self.extended)
        if len(kept) < fewest:
            raise InputError(
                f"found {counted(len(kept), 'track' if self.window_ is None else 'stretch')} of "
                f"{least} points or more, which is too few; lower ",
                Option("min_points"),
                " or ",
                Option("window"),
                ", or check ",
                Option("step"),
            )
        tracks = tracks if len(kept) == len(tracks) else tracks.take(kept)
        return Judged(self, tracks, features, tracks.table(features), np.zeros(0), None)

    def _paths(self, tracks: Tracks) -> grid.Points:
        if self.max_gap is None:
            return tracks.points
        return grid.cut(tracks.points, interval("max_gap", self.max_gap))

    def _measures(self, tracks: Tracks) -> Measures | None:
        threads = threads_for(self.detector_.n_jobs)
        return self._routes.measure(self._paths(tracks), threads) if self._routes else None

    def _scored(self, judged: "Judged", measures: Measures | None = None) -> "Judged":
        scores = self.detector_.anomaly_score(judged.X)
        if measures := measures or self._measures(judged.tracks):
            ratios = np.column_stack([scores, measures.values]) / self._scales
            # Motion has no upper bound, and among few tracks would bury every odd route.
            ratios[:, 0] = np.minimum(ratios[:, 0], 2 - 1 / np.maximum(ratios[:, 0], 1))
            scores = ratios.max(axis=1)
        return replace(judged, scores=scores, measures=measures)

    def _check_alike(self, tracks: Tracks) -> None:
        def positions(space: Space, solid: bool) -> str:
            return "degrees" if space.kind == "earth" else "x, y and z" if solid else "x and y"

        old, new = self.space_, tracks.space
        pairs = [(positions(old, self._solid), positions(new, tracks.points.z is not None))]
        for was, now in [*pairs, (old.length, new.length), (old.time, new.time)]:
            if was and now and was != now:
                raise InputError(
                    f"the model learned from tracks in {was!r}, and these are in {now!r}; "
                    "read the same columns, or fit another model"
                )

    def _check_fitted(self) -> None:
        if not hasattr(self, "threshold_"):
            raise NotFittedError("this TrackDetector is not fitted yet; call fit first")

    def _parameters(self) -> dict[str, Any]:
        given = {"step": self.step, "max_gap": self.max_gap}
        times = {k: interval(k, v) for k, v in given.items() if v is not None and v != "auto"}
        # The fitted detector is in the state, so the file only says whether one was given.
        return super()._parameters() | times | {"detector": None if self.detector is None else True}

    def _check_loaded(self) -> None:
        routes = self._routes
        if not isinstance(self.detector_, Detector) or len(self._scales) != (4 if routes else 1):
            raise ValueError("the detector or its scales do not suit tracks")
        if routes and routes.place.shape[1] != 2 + self._solid:
            raise ValueError("the routes have other axes than the tracks")
        self.detector = None if self.detector is None else clone(self.detector_)


@dataclass(frozen=True)
class Judged:
    """What a ``TrackDetector`` made of some tracks.

    Attributes
    ----------
    tracks : Tracks
        Those that were scored, without their glitches, and in stretches if they were cut.
    scores : ndarray
        One for each of them.
    """

    model: TrackDetector
    tracks: Tracks
    features: dict[str, Floats]
    X: Any
    scores: Floats
    measures: Measures | None

    def frame(self, rows: Indices, more: dict[str, Any] | None = None) -> Any:
        """Return the ids, features and measures of the tracks at these positions."""
        columns = dict(self.features)
        if self.measures:
            columns |= zip(ROUTE_FEATURES, self.measures.values.T, strict=True)
        return self.tracks.frame(rows, {k: v[rows] for k, v in columns.items()} | (more or {}))

    def reasons(self, rows: Sequence[int] | Indices) -> list[str]:
        """Say what is strange in the tracks at these positions."""
        return [cause.reason for cause in self.causes(rows)]

    def causes(self, rows: Sequence[int] | Indices) -> list[Cause]:
        """Return the reasons as data. What is odd in a route comes before what is in the motion."""
        rows = np.asarray(rows, dtype=np.intp)
        X = self.tracks.table({name: values[rows] for name, values in self.features.items()})
        units = {name: f" {self.tracks.space.unit(name)}".rstrip() for name in self.features}

        def with_unit(found: re.Match[str]) -> str:
            unit = units.get(found[1], "")
            return found[0].replace(";", f"{unit};") + unit * bool(found[2])

        causes = [
            Cause(column, kind, partner, _VALUE.sub(with_unit, reason))
            for column, kind, partner, reason in self.model.detector_.causes(X)
        ]
        if self.measures is None:
            return causes
        ratios = self.measures.values[rows] / self.model._scales[1:]
        motion = self.model.detector_.anomaly_score(X) / self.model._scales[0]
        odd = ratios > min(self.model.threshold_, 1)
        # Away from the paths, the nearest traffic says nothing of the right way or place to stop.
        ratios[:, 0] *= np.where(ratios[:, 0] > 2, 1e9, 1)
        flat = self.measures.where[rows].reshape(len(rows) * len(_KINDS), -1)
        places = np.column_stack(list(self.tracks.space.coordinates(list(flat.T)).values()))
        for i in np.flatnonzero(odd.any(axis=1)).tolist():
            found = [j for j in np.argsort(-ratios[i]).tolist() if odd[i, j]]
            clauses = [self._clause(rows[i], j, places[len(_KINDS) * i + j]) for j in found]
            clauses += [causes[i].reason] * bool(motion[i] > 1)
            causes[i] = Cause("route", _KINDS[found[0]], None, SEPARATOR.join(clauses))
        return causes

    def _clause(self, row: int, measure: int, place: Floats) -> str:
        assert self.measures is not None
        space, kind, amount = (
            self.tracks.space,
            _KINDS[measure],
            self.measures.amounts[row, measure],
        )
        near = ", ".join(map(_figure, place))
        if space.kind == "earth":
            east, north = place
            near = f"{abs(north):.4f} {'NS'[int(north < 0)]}, {abs(east):.4f} {'EW'[int(east < 0)]}"
        if kind is Kind.WRONG_WAY:
            return f"{kind} for {amount:.0%} of its length, near ({near})"
        if kind is Kind.OFF_ROUTE:
            return f"{kind} by {_figure(amount)} {space.unit('length')}, near ({near})"
        size, unit = (1.0, f" {space.unit('duration')}")
        if space.time == "s":
            size, unit = duration_unit(0, amount)
        so_long = " so long" * bool(self.measures.others_stop[row])
        return f"{kind}{so_long}, for {_figure(amount / size)}{unit}, near ({near})"


def _figure(value: float) -> str:
    return f"{value:.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
