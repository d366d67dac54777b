"""What the series detectors share: input, time, thresholds, streaming, reasons and saving."""

import copy
import math
from abc import ABCMeta, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Flags, Floats, Indices
from isogrove.cells import Format
from isogrove.errors import InputError, Option
from isogrove.series.clock import Clock
from isogrove.series.findings import Findings
from isogrove.series.inputs import NUMBERS, TIMES, Reader, Stamps, index_of_times
from isogrove.series.season import LONGEST_SEASON, find_season
from isogrove.series.stream import SeriesStream, Verdicts, blank
from isogrove.storage import Field, Fields, Maybe, Model, Part, Real, Whole

StreamT = TypeVar("StreamT", bound=SeriesStream)

_FEWEST_POINTS = 10
_TEXT_KINDS = {"text", "verbatim"}
# In units of the training scale. Squares of anything inside it are finite.
_FURTHEST = 1e100


class _Points(NamedTuple):
    """A series in time order. ``order`` gives each point's place in the input, if it was sorted."""

    values: Floats
    stamps: Stamps | None
    order: Indices | None
    formats: tuple[Format, Format | None]


class SeriesBase(BaseEstimator, Model, Generic[StreamT], metaclass=ABCMeta):  # type: ignore[misc]
    """The base class of the series detectors.

    A method supplies ``_fit``. It sees values less ``centre_``, over ``scale_``.

    Attributes
    ----------
    threshold_ : float
        Points that score strictly above it are anomalies.
    season_ : int or None
        The length of the season in use, in steps.
    value_format_, time_format_ : isogrove.cells.Format
        How the training values and stamps were written. Later text is read in the same way.
        ``time_format_`` is None if there were no stamps.
    """

    season: int | str | None
    false_alarm_rate: float
    threshold: float | None
    bad_cells: str
    threshold_: float
    value_format_: Format
    time_format_: Format | None
    _season_length: int
    centre_: float
    scale_: float
    clock_: Clock
    stream_: StreamT

    saved_state: ClassVar[Fields] = {
        "threshold": Field("threshold_", Real(0)),
        "season": Field("_season_length", Whole(0, LONGEST_SEASON, size="season")),
        "centre": Field("centre_", Real()),
        "scale": Field("scale_", Real(1e-300)),
        "value_format": Field("value_format_", Part(Format)),
        "time_format": Field("time_format_", Maybe(Part(Format))),
        "clock": Field("clock_", Part(Clock)),
    }

    @property
    def season_(self) -> int | None:
        """The length of the season in use, in steps."""
        return self._season_length or None

    @abstractmethod
    def _fit(self, values: Floats, ticks: Indices) -> StreamT:
        """Learn parameters, and ``threshold_`` unless it is given; return the final state."""

    def fit(self, y: Any, *, times: Any = None) -> Self:
        """Learn what is usual in a series, and set the threshold.

        Parameters
        ----------
        y : array, list, or pandas or Polars series
            The values. NaN is a missing point.
        times : array-like, optional
            A stamp for each value, in any order: date-times, text or numbers. The default
            is a pandas index of times, and otherwise evenly spaced points.
        """
        self._check_parameters()
        values, stamps, _, formats = self._read("y", y, times, None, None)
        present = ~np.isnan(values)
        if (count := np.count_nonzero(present)) < _FEWEST_POINTS:
            raise InputError(
                f"the series has {count} usable points; it takes {_FEWEST_POINTS} to fit"
            )
        season = None if self.season in (None, "auto") else int(self.season or 0)
        # A fit that fails or is interrupted must leave the earlier model whole.
        new = copy.copy(self)
        new.value_format_, new.time_format_ = formats
        new.clock_ = Clock(stamps, skip_days=season is None or season % 7 != 0)
        ticks = new.clock_.advance(stamps, len(values))[present]
        new.centre_, new.scale_ = _centre_and_scale(values[present])
        scaled = new._scaled(values[present])
        if season and ticks[-1] - ticks[0] + 1 < 2 * season:
            raise InputError(
                Option("season", season),
                " needs two whole cycles, but the training series spans "
                f"{ticks[-1] - ticks[0] + 1:,} steps; give a longer series or a shorter season",
            )
        new._season_length = (find_season(scaled, ticks) if self.season == "auto" else season) or 0
        new.threshold_ = math.inf if self.threshold is None else float(self.threshold)
        new.stream_ = new._fit(scaled, ticks)
        self.__dict__.update(vars(new))
        return self

    def anomaly_score(self, y: Any, *, times: Any = None) -> Floats:
        """Score a series from its own start, each point from the past alone; higher is stranger.

        Missing points and start-up points score 0. The detector does not change.
        """
        return self._judge("y", y, times, False)[1][0]

    def is_anomaly(self, y: Any, *, times: Any = None) -> Flags:
        """Flag the points that score strictly above ``threshold_``."""
        return self.anomaly_score(y, times=times) > self.threshold_

    def update(self, values: Any, *, times: Any = None) -> Floats:
        """Go on from the end of the training series, or of the last update, and score new points.

        ``values`` is one number or many. The scores are those that ``anomaly_score`` gives to the
        same points at the end of the whole series.
        """
        self._check_fitted()
        if isinstance(values, float | int):
            # One plain number, for which the arrays would cost more than the method does.
            value = (float(values) - self.centre_) / self.scale_
            if abs(value) < _FURTHEST:
                if times is None:
                    tick = self.clock_.count(1)
                else:
                    stamps = _read_stamps("times", times, 1, self.time_format_)[0]
                    tick = self.clock_.advance(stamps, 1).item()
                return np.array([self.stream_.step(value, tick, self.threshold_)[0]])
        return self._judge("values", values, times, True)[1][0]

    def reasons(self, y: Any, *, times: Any = None) -> list[str]:
        """Say what is strange in each flagged point, as in "value = 97; expected 41; spike".

        A point that is not flagged gets an empty string.
        """
        return self.inspect(y, times=times).reasons()

    def inspect(self, y: Any, *, times: Any = None, update: bool = False) -> Findings:
        """Return scores, flags, forecasts and reasons from one pass.

        With ``update=True`` the points continue the series, as in ``update``.
        """
        values, (scores, forecasts, kinds) = self._judge("y", y, times, update)
        with np.errstate(over="ignore"):
            expected = self.centre_ + self.scale_ * forecasts
        return Findings(values, expected, scores, scores > self.threshold_, kinds)

    def __sklearn_is_fitted__(self) -> bool:
        return "stream_" in self.__dict__

    def _check_parameters(self) -> None:
        check_number("false_alarm_rate", self.false_alarm_rate, 0, 0.5)
        check_choice("bad_cells", self.bad_cells, ("raise", "missing"))
        if self.threshold is not None:
            check_number("threshold", self.threshold, 0)
        if self.season is not None and not (isinstance(self.season, str) and self.season == "auto"):
            check_count("season, unless it is None or 'auto',", self.season, 2, LONGEST_SEASON)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def _check_loaded(self) -> None:
        self._check_parameters()
        if {form.kind for form in (self.value_format_, self.time_format_) if form} & _TEXT_KINDS:
            raise ValueError("a series' values and stamps cannot be categories")
        trial = copy.deepcopy(self)
        with np.errstate(invalid="raise", divide="raise"):
            # Enough points to bring every part of the state into play.
            values = np.full(128, self.centre_)
            scores = trial.anomaly_score(values), trial.update(values)
        check_number("a score", np.sum(scores))

    def _read(
        self, name: str, y: Any, times: Any, value_format: Format | None, time_format: Format | None
    ) -> _Points:
        values, value_format = Reader(name, NUMBERS, value_format, self.bad_cells).values(y)
        name, times = ("index", index_of_times(y)) if times is None else ("times", times)
        if times is None:
            return _Points(values, None, None, (value_format, None))
        stamps, time_format = _read_stamps(name, times, len(values), time_format)
        moments, order = stamps.values, None
        if len(moments) > 1 and (moments[1:] < moments[:-1]).any():
            order = np.argsort(moments, kind="stable")
            values, stamps = values[order], Stamps(moments[order], stamps.dated)
        return _Points(values, stamps, order, (value_format, time_format))

    def _scaled(self, values: Floats) -> Floats:
        # Halves, and a clip before the division, cannot overflow.
        limit = _FURTHEST * self.scale_
        half = np.minimum(np.maximum(0.5 * values - 0.5 * self.centre_, -limit), limit)
        return half / (0.5 * self.scale_)

    def _judge(self, name: str, y: Any, times: Any, resume: bool) -> tuple[Floats, Verdicts]:
        """Return the values and the verdicts on them, in the input's order."""
        self._check_fitted()
        values, stamps, order, _ = self._read(name, y, times, self.value_format_, self.time_format_)
        count = len(values)
        if not count:
            return values, blank(0)
        if resume:
            clock, stream = self.clock_, self.stream_
        else:
            clock, stream = copy.copy(self.clock_), self.stream_.rewound()
            clock.rewind()
        ticks = clock.advance(stamps, count)
        missing = np.isnan(values)
        if order is None and not np.count_nonzero(missing):
            return values, stream.feed(self._scaled(values), ticks, self.threshold_)
        present = np.flatnonzero(~missing)
        indices = present if order is None else order[present]
        found = stream.feed(self._scaled(values[present]), ticks[present], self.threshold_)
        given, verdicts = np.full(count, np.nan), blank(count)
        for whole, part in zip((given, *verdicts), (values[present], *found), strict=True):
            whole[indices] = part
        return given, verdicts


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


def _read_stamps(name: str, times: Any, count: int, form: Format | None) -> tuple[Stamps, Format]:
    stamps, form = Reader(name, TIMES, form).stamps(times)
    if (given := len(stamps.values)) != count:
        raise InputError(f"{name} has {given:,} stamps for {count:,} values; give one each")
    if np.count_nonzero(known := np.isfinite(stamps.values)) < count:
        problem = "the stamp is missing or infinite; give one, or drop that point"
        raise InputError(problem, column=name, row=int(known.argmin()))
    return stamps, form


def _centre_and_scale(values: Floats) -> tuple[float, float]:
    centre = float(np.quantile(values, 0.5, method="lower"))
    away = np.abs(0.5 * values - 0.5 * centre)
    away = away[away > 1e-300]
    if not len(away):
        return centre, max(abs(centre), 1e-300) if centre else 1.0
    return centre, float(np.quantile(away, 0.5, method="lower"))
