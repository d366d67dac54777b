"""The ``Tracks`` class."""

import os
import warnings
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._checks import check_count, check_number
from isogrove._extras import needs
from isogrove._types import Flags, Floats, Indices
from isogrove._wording import counted, listed
from isogrove.errors import InputError, Option
from isogrove.tracks import animation, earth, glitches, grid, motion
from isogrove.tracks.space import Space

Interval = float | timedelta | np.timedelta64
Step = Interval | Literal["auto"]


class DroppedTracksWarning(InputError, UserWarning):
    """Some tracks were too short to describe, and have no row among the features."""


@dataclass(frozen=True, eq=False, repr=False)
class Tracks:
    """Paths, as ``read``, ``from_frame`` and ``simulate`` make them.

    Attributes
    ----------
    ids : ndarray
        One id for each track; sorted, unless ``select`` gave another order.
    labels : ndarray or None
        One label for each track.
    observed : ndarray
        The number of observed points of each track. Resampling does not change it.
    notes : tuple of str
        What was chosen, skipped or averaged while reading.
    space : Space
        ``space.length`` and ``space.time`` are the units, where they are known.

    Examples
    --------
    >>> import isogrove as ig
    >>> ig.tracks.simulate(n_normal=20, n_abnormal=2, random_state=0).features().shape
    (22, 10)
    """

    ids: NDArray[Any]
    labels: NDArray[Any] | None
    observed: Indices
    notes: tuple[str, ...]
    points: grid.Points
    backend: Any = nw.Implementation.PANDAS
    space: Space = Space()  # noqa: RUF009 (it is frozen)
    epoch: np.datetime64 | None = None  # the moment of time 0, if the times were stamps
    spans: dict[str, NDArray[Any]] | None = None  # of stretches: track, start and end

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        size = f"Tracks: {counted(len(self), 'track')}, {counted(len(self.points.time), 'point')}"
        return "\n  ".join([size, *self.notes])

    @property
    def usual_step(self) -> float:
        """The typical time from one point to the next, which ``step="auto"`` uses."""
        return self.points.usual_step()

    def select(self, ids: Any) -> "Tracks":
        """Return the tracks with these ids, in that order; ``features["id"]``, for instance."""
        return self.take(self.positions(ids))

    def positions(self, ids: Any) -> Indices:
        """Return where these ids are in ``ids``."""
        if self.ids.dtype.kind in "Mm":
            ids = np.asarray(ids, dtype=self.ids.dtype)
        wanted = ids if isinstance(ids, list) else np.atleast_1d(ids).tolist()
        indices = {name: index for index, name in enumerate(self.ids.tolist())}
        try:
            chosen = np.array([indices[name] for name in wanted], dtype=np.intp)
        except KeyError as error:
            some = listed(self.ids.tolist(), 5)
            raise ValueError(f"no track has the id {error.args[0]!r}; the ids are {some}") from None
        if len(chosen) == 0:
            raise ValueError("ids is empty; name at least one track")
        return chosen

    def take(self, chosen: Indices) -> "Tracks":
        """Return the tracks at these positions."""
        return replace(
            self,
            ids=self.ids[chosen],
            labels=None if self.labels is None else self.labels[chosen],
            observed=self.observed[chosen],
            points=self.points.take(chosen),
            spans=self.spans and {name: column[chosen] for name, column in self.spans.items()},
        )

    def glitches(self) -> Any:
        """Return one row for each fix that ``features`` distrusts, with its jump's ``distance``.

        ``came_back`` is True for a fix that jumped away and straight back, which is left out. In a
        track with several of those, a lone jump as long is listed too, and is not measured across.
        """
        rows, distance, back = glitches.find(self.points)
        time = self.points.time[rows]
        columns = {"time": time} | self._stamps(time)
        columns |= self.space.coordinates([axis[rows] for axis in self.points.axes])
        owners = np.searchsorted(self.points.tracks, rows, side="right") - 1
        return self.frame(owners, columns | {"distance": distance, "came_back": back})

    def clean(self) -> "Tracks":
        """Return the tracks without their ``glitches``."""
        return replace(self, points=glitches.without(self.points, glitches.find(self.points)))

    def stretches(self, size: int) -> "Tracks":
        """Cut the tracks every ``size`` points, into tracks with ids such as "7: 100 to 150".

        A stretch ends on the next one's first point, so that each move is in exactly one. A short
        remainder joins the stretch before it. Frames gain ``track``, ``start`` and ``end``.
        Call ``clean`` first, since a glitch is best seen in the whole track.
        """
        offsets = self.points.tracks
        counts = np.maximum(np.diff(offsets) // check_count("the size of a stretch", size, 3), 1)
        owner = np.repeat(np.arange(len(self)), counts)
        starts = offsets[owner] + size * grid.ranges(0 * counts, counts)
        ends = starts + size + 1
        ends[counts.cumsum() - 1] = offsets[1:]
        start, end = self.points.time[starts], self.points.time[ends - 1]
        spans = {"track": self.ids[owner], "start": start, "end": end} | self._stamps(start)
        named = zip(spans["track"], start.round(6).tolist(), end.round(6).tolist(), strict=True)
        return replace(
            self,
            ids=np.array([f"{id}: {a:.15g} to {b:.15g}" for id, a, b in named], dtype=object),
            labels=None if self.labels is None else self.labels[owner],
            observed=ends - starts,
            points=self.points.spans(starts, ends),
            spans=spans,
        )

    def resample(self, step: Step = "auto", max_gap: Interval | None = None) -> "Tracks":
        """Put each track on a regular grid from its first time, by linear interpolation.

        Parameters
        ----------
        step : float, timedelta or "auto"
            The grid's spacing, in the unit of the times; that is seconds for date-time stamps.
            A last point off the grid is dropped. "auto" is ``usual_step``.
        max_gap : float or timedelta, optional
            A longer time between two points is left as a hole, after which the grid starts
            again. No speed is measured across a hole.

        Raises
        ------
        ValueError
            If a track would have more than ``MAX_POINTS`` points, or more would be added in all.
        """
        points, spacing, steps = self._plan(step, max_gap)
        added = steps.sum() + len(steps) - len(points.time)
        if added > grid.MAX_POINTS:
            raise self._past_limit(f"add {added:,.0f} points to the tracks", spacing)
        return replace(self, points=grid.fill(points, spacing))

    def features(
        self,
        min_points: int = 10,
        step: Step = "auto",
        max_gap: Interval | None = None,
        extended: bool = False,
        clean: bool = True,
    ) -> Any:
        """Describe each resampled track by the statistics of its speed and acceleration.

        Parameters
        ----------
        min_points : int
            Tracks with fewer observed points are dropped, and so are those that last less than
            two steps. A ``DroppedTracksWarning`` counts them, and ``dropped`` names them.
        step, max_gap
            As for ``resample``.
        extended : bool
            Add turning, straightness, length and duration: ``EXTENDED_FEATURES``.
        clean : bool
            Leave out the ``glitches``.

        Returns
        -------
        DataFrame
            One row a track: ``id``, ``label`` if there are labels, and ``FEATURES``. It is of the
            kind that ``from_frame`` was given, and otherwise pandas.
        """
        tracks = self.clean() if clean else self
        return self.frame(*tracks.describe(min_points, step, max_gap, extended))

    def describe(
        self, min_points: int, step: Step, max_gap: Interval | None, extended: bool
    ) -> tuple[Indices, dict[str, Floats]]:
        """Return the positions of the long enough tracks, and their features, glitches and all."""
        points, spacing, steps = self._plan(step, max_gap)
        reasons = self._drop_reasons(min_points, points, spacing, steps)
        kept = ~np.logical_or.reduce(list(reasons.values()))
        table = motion.describe(points, spacing, extended)
        if not kept.all():
            table = table[:, kept]
            why = "; ".join(
                f"{m.sum():,} with {reason}" for reason, m in reasons.items() if m.any()
            )
            message = f"dropped {(~kept).sum():,} of {counted(len(self), 'track')}: {why}"
            advice = " (see ", Option("min_points"), " and ", Option("step"), ")"
            warnings.warn(DroppedTracksWarning(message, *advice), stacklevel=3)
        names = motion.FEATURES + motion.EXTENDED_FEATURES * bool(extended)
        return np.flatnonzero(kept), dict(zip(names, table, strict=True))

    def dropped(
        self,
        min_points: int = 10,
        step: Step = "auto",
        max_gap: Interval | None = None,
        clean: bool = True,
    ) -> dict[Any, str]:
        """Return ``{id: reason}`` for the tracks that ``features`` drops with these settings."""
        reasons = self._drop_reasons(
            min_points, *(self.clean() if clean else self)._plan(step, max_gap)
        )
        return {
            name: reason for reason, mask in reasons.items() for name in self.ids[mask].tolist()
        }

    def to_frame(self, derivatives: bool = False) -> Any:
        """Return one row a point: ``id``, ``label`` if there are labels, ``time``, ``x``, ``y``.

        On the Earth, ``x`` and ``y`` are metres east and north of the middle of the points, and
        ``longitude`` and ``latitude`` follow. ``derivatives=True`` adds the ``speed`` of the move
        that ends at each point, and the ``acceleration`` from the move before it. They are NaN
        where there is no such move.
        """
        points = self.points
        columns = self.space.coordinates([axis.copy() for axis in points.axes])
        if self.space.kind == "earth":
            columns = dict(zip("xy", earth.east_north(*columns.values()), strict=True)) | columns
        columns = {"time": points.time.copy()} | columns
        if derivatives:
            interval = np.diff(points.time, prepend=np.nan)
            interval[points.pieces[:-1]] = np.nan
            speed = np.roll(points.moves()[0], 1) / interval
            between = (interval + np.roll(interval, 1)) / 2
            columns |= {"speed": speed, "acceleration": np.diff(speed, prepend=0) / between}
        return self.frame(points.owners(), columns)

    def animate(
        self,
        path: str | os.PathLike[str] | None = None,
        scores: Any = None,
        *,
        ids: Any = None,
        threshold: float | None = None,
        title: str = "Tracks",
    ) -> str:
        """Return a self-contained HTML page that plays the tracks, and write it to ``path``.

        Parameters
        ----------
        path : path, optional
            Written atomically.
        scores : array-like, optional
            One for each track. They colour and rank the tracks.
        ids : array-like, optional
            The tracks to show, in the order of ``scores``.
        threshold : float, optional
            Tracks that score above it are marked as anomalies.
        title : str
            The page's heading.
        """
        shown, scores = scored(self, scores, ids)
        points, aspect = self.space.drawn(shown.points)
        if self.space.kind != "image":
            points = points._replace(y=-aspect * points.y)  # a screen's y runs down
        page = animation.render(points, shown.ids, shown.labels, scores, threshold, title)
        if path is not None:
            _core.write_file(os.fspath(path), page.encode())
        return page

    def _plan(self, step: Step, max_gap: Interval | None) -> tuple[grid.Points, float, Floats]:
        """Check the grid before anything of its size exists; count the steps of each piece."""
        auto = isinstance(step, str) and step == "auto"
        spacing = self.usual_step if auto else interval("step", step)
        points = self.points
        if max_gap is not None:
            points = grid.cut(points, interval("max_gap", max_gap))
        steps = grid.steps(points, spacing)
        sizes = points.by_track(steps + 1)
        longest = sizes.argmax()
        if sizes[longest] > grid.MAX_POINTS:
            start, end = points.time[points.tracks[longest : longest + 2] - (0, 1)]
            track = f"track {self.ids[longest]} (times {start:g} to {end:g})"
            raise self._past_limit(f"give {track} {sizes[longest]:,.0f} points", spacing)
        return points, spacing, steps

    def _past_limit(self, outcome: str, step: float) -> InputError:
        return InputError(
            f"a step of {step:g} would {outcome}, and the limit is {grid.MAX_POINTS:,}; "
            "use a larger ",
            Option("step"),
            f" (points are usually {self.usual_step:g} apart), or ",
            Option("max_gap"),
            " to skip long gaps",
        )

    def _drop_reasons(
        self, min_points: int, points: grid.Points, step: float, steps: Floats
    ) -> dict[str, Flags]:
        few = self.observed < check_count("min_points", min_points)
        brief = (points.by_track(np.maximum(steps - 1, 0)) == 0) & ~few
        return {
            f"fewer than {min_points} points": few,
            f"no stretch as long as two steps of {step:g}": brief,
        }

    def _stamps(self, time: Floats) -> dict[str, NDArray[Any]]:
        micros = np.rint(time * 1e6).astype("m8[us]") if self.epoch is not None else None
        return {} if micros is None else {"stamp": self.epoch + micros}

    def frame(self, tracks: Indices, values: dict[str, Any]) -> Any:
        """Return ``values`` beside the ids and labels of the tracks at these positions."""
        names = {"id": self.ids} | (self.spans or {})
        names |= {} if self.labels is None else {"label": self.labels}
        return self.table({name: self._column(c, tracks) for name, c in names.items()} | values)

    def table(self, columns: dict[str, Any]) -> Any:
        """Return columns as the user's kind of frame."""
        return nw.from_dict(columns, backend=self._backend()).to_native()

    def _column(self, column: NDArray[Any], tracks: Indices) -> Any:
        if column.dtype != object:
            return column[tracks]
        # A list lets each library find its own type for text and for missing labels.
        series = nw.new_series("", column.tolist(), backend=self._backend())[tracks]
        return nw.maybe_reset_index(series).to_native()

    def _backend(self) -> Any:
        if self.backend.is_pandas():
            with needs("tracks"):
                import pandas  # noqa: F401
        return self.backend


def check_tracks(tracks: Any) -> Tracks:
    """Refuse anything but ``Tracks``."""
    if not isinstance(tracks, Tracks):
        raise TypeError(f"tracks must come from isogrove.tracks; got {type(tracks).__name__}")
    return tracks


def scored(tracks: Tracks, scores: Any, ids: Any) -> tuple[Tracks, Floats | None]:
    """Pair tracks with their scores, for a picture."""
    check_tracks(tracks)
    if ids is not None:
        tracks = tracks.select(ids)
    if scores is None:
        return tracks, None
    values = np.asarray(scores, dtype=np.float64)
    if values.shape != (len(tracks),):
        raise InputError(
            f"scores has shape {values.shape} for {counted(len(tracks), 'track')}; "
            "say whose scores they are with ",
            Option("ids"),
            'features["id"]',
        )
    if not np.isfinite(values).all():
        bad = np.isfinite(values).argmin()
        raise ValueError(f"scores must be finite; track {tracks.ids[bad]} has {values[bad]}")
    return tracks, values


def interval(name: str, value: Any) -> float:
    """Return a positive time, with a duration in seconds."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    elif isinstance(value, np.timedelta64):
        value = value / np.timedelta64(1, "s")
    return check_number(name, value, 0)
