"""Episodes: the flagged points of one fault, however long it lasts and in however many batches."""

import datetime
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.errors import InputError, Option
from isogrove.series.clock import Clock
from isogrove.series.findings import Findings, Kind, reason
from isogrove.series.schema import Key
from isogrove.storage import Array, Flag, Maybe, Part, Real, Saved, Whole

Duration = float | str | datetime.timedelta | np.timedelta64

_USUAL, _RETURNING, _AWAY = range(3)  # the core's Standing
_LASTING = 8  # this many points off the baseline are more than a spike
_SUSTAINED = 64  # this many are kept as an episode, however low the score
_SECONDS = {"ms": 1e-3, "s sec second": 1, "m min minute": 60, "h hr hour": 3600, "d day": 86_400}
_SECONDS |= {"w week": 7 * 86_400, "month": 30 * 86_400, "y year": 365 * 86_400}
_UNITS = {name: 1e6 * size for names, size in _SECONDS.items() for name in names.split()}
_DURATION = re.compile(r"(?:(\d*\.?\d+)\s*/)?\s*(\d*\.?\d+)?\s*([a-z]*)")


@dataclass(frozen=True)
class EpisodeRules:
    """What counts as an episode. A duration is a number of steps, a timedelta, or text: "10min".

    Parameters
    ----------
    min_duration : duration, default 1
        Shorter episodes are left out.
    merge_gap : duration, default 5
        Flagged points with no more than this between them are one episode.
    budget : duration, optional
        Leave out the weak episodes, so that a clean series has at most about one in this time.
        "1/week" and "7d" are the same.
    max_duration : duration, default 10,000
        A fault that the detector no longer flags is taken for the new level after this long.
    """

    min_duration: Duration = 1
    merge_gap: Duration = 5
    budget: Duration | None = None
    max_duration: Duration = 10_000

    def __post_init__(self) -> None:
        parsed = {name: _parse(name, given) for name, given in vars(self).items()}
        object.__setattr__(self, "_parsed", parsed)

    def check(self, dated: bool) -> None:
        """Refuse a duration that is a time, unless the series is ``dated``."""
        for name, (_, timed) in vars(self)["_parsed"].items():
            if timed and not dated:
                problem = " is a time, but the series has no dates; give a number of steps"
                raise InputError(Option(name), problem)

    def steps(self, name: str, clock: Clock) -> float:
        """One of the durations, in the steps of a series. A step is a mean, and so not exact."""
        amount, timed = vars(self)["_parsed"][name]
        return round(float(amount / (clock.interval or amount or 1) if timed else amount), 1)


def _parse(name: str, given: Any) -> tuple[float, bool]:
    """Return a duration's amount, and whether that is in microseconds and not in steps."""
    amount, timed = 0.0 if given is None else math.nan, False
    if isinstance(given, datetime.timedelta | np.timedelta64):
        amount, timed = float(np.timedelta64(given, "us").astype(np.int64)), True
    elif isinstance(given, int | float | np.number):
        amount = float(given)
    elif isinstance(given, str) and (match := _DURATION.fullmatch(given.strip().lower())):
        count, size, unit = match.groups()
        timed = bool(unit)
        each = _UNITS.get(unit) or _UNITS.get(unit.removesuffix("s"), math.nan if unit else 1)
        amount = float(size or 1) * each / (float(count or 1) or math.nan)
    if not amount >= 0:
        raise InputError(Option(name), f" must be steps or a time, as 12 or '10min'; got {given!r}")
    return amount, timed


@dataclass
class Episode(Saved):
    """One episode so far. Its times are stamps, or else ticks."""

    start: float
    end: float
    peak: float
    first_tick: int
    last_tick: int
    score: float
    away: int  # the points that lay off the baseline
    blame: Floats
    column: int  # this and the next three describe the peak
    value: float
    expected: float
    kind: int
    held: bool  # the baseline has been frozen ever since the last point
    open: bool = True
    start_row: int = -1
    end_row: int = -1

    saved_state: ClassVar = {
        **dict.fromkeys(("start", "end", "peak", "score"), Real()),
        **dict.fromkeys(("first_tick", "last_tick", "away"), Whole()),
        "blame": Array("d"),
        "column": Whole(below="d"),
        **dict.fromkeys(("value", "expected"), Real(finite=False)),
        "kind": Whole(0, max(Kind)),
        "held": Flag(),
    }

    def passes(self, least: float, cut: float) -> bool:
        """Whether it is ``least`` steps long, and either peaks above ``cut`` or is sustained."""
        strong = self.score > cut or self.away >= _SUSTAINED
        return strong and self.last_tick - self.first_tick + 1 >= least

    def placed(self, rows: Indices | None) -> "Episode":
        """Count this episode's rows in the input, where its series has these ``rows``."""
        if rows is not None:
            ends = self.start_row, self.end_row
            self.start_row, self.end_row = (int(rows[at]) if at >= 0 else at for at in ends)
        return self

    def followed_by(self, later: "Episode") -> "Episode":
        """This episode and its continuation, as one."""
        return replace(
            later if later.score > self.score else self,
            **{name: getattr(self, name) for name in ("start", "first_tick", "start_row")},
            **{name: getattr(later, name) for name in ("end", "last_tick", "end_row", "held")},
            away=self.away + later.away,
            blame=self.blame + later.blame,
        )


class Tracker(Saved):
    """Follows one series: each column's baseline, and the episode that is still open."""

    saved_state: ClassVar = {
        "baselines": Array("d", 7),
        "profile": Array("cycle", "d", finite=False),
        "current": Maybe(Part(Episode, d="d")),
    }

    def __init__(self, columns: int, cycle: int) -> None:
        self.baselines = np.zeros((columns, 7))
        self.profile = np.full((cycle, columns), np.nan)
        self.current: Episode | None = None

    def follow(self, scaled: Floats, ticks: Indices, flags: Any, longest: float) -> Any:
        """Take in points, and say where each stands."""
        return _core.follow_baselines(scaled, ticks, flags, self.baselines, self.profile, longest)

    def episodes(
        self, found: Findings, standings: Any, ticks: Indices, times: Floats, merge_gap: float
    ) -> list[Episode]:
        """Return the episodes that points in time order begin, continue or end."""
        active = np.flatnonzero(found.is_anomaly | (standings == _AWAY))
        earlier = self.current and replace(self.current, start_row=-1, end_row=-1)
        if earlier is None and not len(active):
            return []
        thaws = np.cumsum(standings == _USUAL)
        episodes = _runs(found, standings, ticks, times, active, thaws, merge_gap)
        if earlier is not None:
            first = episodes[0] if episodes else None
            until = first.start_row if first else len(thaws)
            earlier.held &= not (until and thaws[until - 1])
            if first and (earlier.held or first.first_tick - earlier.last_tick <= merge_gap + 1):
                earlier = earlier.followed_by(episodes.pop(0))
            episodes.insert(0, earlier)
        for episode in episodes[:-1]:
            episode.open = False
        last = episodes[-1]
        last.open = last.held or bool(ticks.max() - last.last_tick <= merge_gap)
        self.current = replace(last) if last.open else None
        return episodes


def _runs(
    found: Findings,
    standings: Any,
    ticks: Indices,
    times: Floats,
    active: Indices,
    thaws: Indices,
    merge_gap: float,
) -> list[Episode]:
    """Split the ``active`` points at each gap in which the baseline was no longer frozen."""
    if not len(active):
        return []
    standing = standings[active]
    held = standing[:-1].astype(bool) & (thaws[active[1:] - 1] == thaws[active[:-1]])
    begins = np.concatenate([[True], (np.diff(ticks[active]) > merge_gap + 1) & ~held])
    starts = np.flatnonzero(begins)
    first, last = active[starts], active[np.append(starts[1:], len(active)) - 1]
    # An adaptive detector scores the recovery as high as the fault, so it cannot be the peak.
    scores = np.where(standing == _RETURNING, 0, found.anomaly_score[active])
    best = np.lexsort((-scores, begins.cumsum()))[starts]
    weights = np.minimum(scores, 1e100) * found.is_anomaly[active]
    shares = found.blame[active].reshape(len(active), -1) * weights[:, None]
    fields = (
        *(times[rows] for rows in (first, last, active[best])),
        ticks[first],
        ticks[last],
        scores[best],
        np.add.reduceat(standing == _AWAY, starts, dtype=np.intp),
    )
    peak = found.blamed(active[best])
    still_held = standings[last].astype(bool) & (thaws[last] == thaws[-1])
    after = (*peak, still_held, np.ones(len(last), bool), first, last)
    columns = [*(f.tolist() for f in fields), np.add.reduceat(shares, starts)]
    return list(map(Episode, *columns, *(f.tolist() for f in after)))


def budget_cut(threshold: float, rate: float, steps: float) -> float:
    """The score that one usual point in ``steps`` passes, or else the threshold.

    The scores' tail is taken as exponential, through the threshold at ``rate``. That errs on the
    quiet side for normal noise, and an episode of several points errs in the same way.
    """
    return threshold * max(1.0, math.log(max(steps, 1)) / -math.log(rate))


def as_table(
    episodes: list[tuple[Key, Episode]], by: Sequence[str], names: Sequence[str], time_type: str
) -> NDArray[np.void]:
    """Lay episodes out as a structured array, in the order of their starts."""
    episodes = sorted(episodes, key=lambda pair: (pair[1].start, pair[0]))
    every = [episode for _, episode in episodes]

    def column(name: str, dtype: Any) -> Any:
        return np.array([getattr(episode, name) for episode in every], dtype)

    def blamed(episode: Episode) -> str:
        if len(names) == 1:
            return names[0]
        order = np.argsort(-episode.blame, kind="stable")
        return ", ".join(names[j] for j in order[episode.blame[order] >= episode.blame.max() / 2])

    def why(episode: Episode) -> str:
        lasting = episode.kind == Kind.SPIKE and episode.away >= _LASTING
        kind = Kind.LEVEL_SHIFT if lasting else episode.kind
        return reason(names[episode.column], episode.value, episode.expected, kind)

    table = {name: column(name, float) for name in ("start", "end", "peak")}
    if time_type != "f8":
        table = {name: times.astype(np.int64).view(time_type) for name, times in table.items()}
    table |= {
        "score": column("score", float),
        "steps": column("last_tick", np.int64) - column("first_tick", np.int64) + 1,
        "open": column("open", bool),
        "columns": np.array(list(map(blamed, every)), object),
        "reason": np.array(list(map(why, every)), object),
        "start_row": column("start_row", np.int64),
        "end_row": column("end_row", np.int64),
    }
    keys = {
        "by_" * (name in table) + name: np.array([key[j] for key, _ in episodes], object)
        for j, name in enumerate(by)
    }
    result = np.empty(len(every), [(name, f.dtype) for name, f in (keys | table).items()])
    for name, field in (keys | table).items():
        result[name] = field
    return result
