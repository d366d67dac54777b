"""The detector for recorded series."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np
from scipy.ndimage import uniform_filter1d

from isogrove import _core
from isogrove._checks import threads_for
from isogrove._types import Floats, Indices
from isogrove.series.base import SeriesBase, raised_cut
from isogrove.series.clock import to_grid
from isogrove.series.explaining import band_of, kinds_of, usual_values
from isogrove.series.findings import Kind, Verdicts
from isogrove.series.levels import level_scores
from isogrove.series.relations import Relations
from isogrove.storage import Array, Field, Part, Whole

# The model keeps this many of the last training rows, and scores this many of them for the cut.
_KEPT, _SCORED = 65_536, 8192
# A longer gap is shortened to this. The core only needs to see that no window spans it.
_LONGEST_GAP = 64
# This many equal rows in succession show that a series repeats its training part.
_OVERLAP = 32
# The score that simulated clean series pass at a given rate lies below this line in the rate's
# logarithm.
_CUT, _CUT_PER_DECADE = 2.5, 1.5
# The greatest of many sensors' scores needs a higher cut, the more so as real sensors drift.
_CUT_PER_TEN_CHANNELS = 3.0
# Training scores raise the cut by at most this much. Any higher ones come from anomalies.
_MOST_RAISED = 3.0


class SubsequenceDetector(SeriesBase):
    """Find the stretches of a recorded series that resemble no others, with nothing to tune.

    Windows of 16 to 512 points, and of one and two seasons, are compared with those of the
    training series and with the rest of the series that is being scored. Single points are
    compared with their neighbours. So a score depends on later points as well as earlier ones;
    for a live series, use ``SeriesDetector``. Of several sensors, each is scored alone and, if
    the others predict it, against that prediction.

    Parameters
    ----------
    season : int, "auto" or None, default "auto"
        The length of the cycle in steps. "auto" looks for it in the training series.
    false_alarm_rate : float, default 0.001
        The share of the points of a fresh, clean series that may be flagged. Most series stay
        well below it; short ones with long tails pass it.
    threshold : float, optional
        A fixed cut, instead of the one for ``false_alarm_rate``.
    bad_cells : {"raise", "missing"}, default "raise"
        Whether a value that is infinite or cannot be read is an error, or a gap and a warning.
    by : str or list of str, optional
        The columns that tell the series of a long table apart.
    n_jobs : int, optional
        The number of threads. The default is all that the process may use.

    Attributes
    ----------
    season_ : int or None
        The season in use.
    threshold_ : float
        Points that score strictly above it are anomalies.

    Examples
    --------
    >>> import numpy as np
    >>> y = np.sin(np.arange(3000) / 8) + np.random.default_rng(0).normal(0, 0.1, 3000)
    >>> y[2000:2040] = 0
    >>> 2000 <= int(SubsequenceDetector().fit(y[:1000]).anomaly_score(y).argmax()) < 2040
    True
    """

    kind = "subsequence"
    saved_state: ClassVar = {
        "history": Field("history_", Array(None, "d", finite=False)),
        "training_length": Field("training_length_", Whole(1)),
        "relations": Field("relations_", Part(Relations, d="d")),
    }

    def __init__(
        self,
        *,
        season: int | str | None = "auto",
        false_alarm_rate: float = 0.001,
        threshold: float | None = None,
        bad_cells: str = "raise",
        by: str | Sequence[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.season = season
        self.false_alarm_rate = false_alarm_rate
        self.threshold = threshold
        self.bad_cells = bad_cells
        self.by = by
        self.n_jobs = n_jobs

    def _fit(self, values: Floats, ticks: Indices) -> None:
        grid = to_grid(values, ticks, _LONGEST_GAP)[0]
        self.history_, self.training_length_ = grid[-_KEPT:].copy(), len(grid)
        self.relations_ = Relations.fit(values)
        if self.threshold is None:
            recent = grid[-_SCORED:]
            channels = list(self._scores(recent, len(recent)))
            normal = _CUT - _CUT_PER_DECADE * math.log10(self.false_alarm_rate)
            normal += _CUT_PER_TEN_CHANNELS * math.log10(len(channels))
            raised = raised_cut(normal, np.max(channels, axis=0), self.false_alarm_rate)
            self.threshold_ = min(raised, normal + _MOST_RAISED)

    def _judge(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        grid, rows = to_grid(values, ticks, _LONGEST_GAP)
        whole, training, start = self._with_history(grid)
        channels = (
            found[start : start + len(grid)][rows] for found in self._scores(whole, training)
        )
        if detail:
            return self._explain(values, ticks, np.stack(list(channels), axis=1))
        scores = next(channels)
        for found in channels:
            np.maximum(scores, found, out=scores)
        return Verdicts(scores)

    def _scores(self, grid: Floats, training: int) -> Iterator[Floats]:
        """Score each sensor, and then each relation's misses."""
        misses = self.relations_.misses(grid).T if len(self.relations_.sensors) else ()
        for column in (*grid.T, *misses):
            scores = _core.score_subsequences(
                column, training, self._season_length, threads_for(self.n_jobs)
            )
            # A frame's cut is higher, and a small shift would stay below it.
            if grid.shape[1] > 1:
                np.maximum(scores, level_scores(column, training), out=scores)
            yield scores

    def _with_history(self, grid: Floats) -> tuple[Floats, int, int]:
        """Return one series that begins with training, that part's length, and where ``grid`` is.

        Rows that are in both appear once, or an anomaly among them would be its own match.
        """
        history, length = self.history_, self.training_length_
        if np.array_equal(grid[length - len(history) : length], history, equal_nan=True):
            return grid, length, 0
        if (start := _overlap(history, grid)) is not None:
            return np.concatenate([history, grid[len(history) - start :]]), len(history), start
        # Whole seasons keep the phase, in case the series follows on. No window spans them.
        season = self._season_length or 1
        seam = np.full((season * (_core.LONGEST_FILL // season + 1), grid.shape[1]), np.nan)
        return np.concatenate([history, seam, grid]), len(history), len(history) + len(seam)

    def _explain(self, values: Floats, ticks: Indices, channels: Floats) -> Verdicts:
        """Add expected values, kinds and blame to the scores of each sensor and relation."""
        count, width = values.shape
        scores, blame = channels.max(axis=1), channels[:, :width].copy()
        strange = blame > self.threshold_
        expected, band = np.empty(values.shape), np.empty(width)
        kinds = np.empty(values.shape, np.int8)
        for j, column in enumerate(values.T):
            past = self.history_[:, j]
            expected[:, j] = usual_values(column, ticks, strange[:, j], past, self._season_length)
            misses = column - expected[:, j]
            band[j] = band_of(misses[~strange[:, j]], past, self._season_length)
            kinds[:, j] = kinds_of(column, expected[:, j], strange[:, j], band[j])
        bands = np.tile(band, (count, 1))
        if len(related := self.relations_.sensors):
            misses, units = np.nan_to_num(self.relations_.misses(values)), self.relations_.units
            # Every relation that uses the faulty sensor breaks, but its own breaks most.
            size = uniform_filter1d(np.minimum(np.abs(misses), 1e9), 9, axis=0).clip(1e-9)
            broken = channels[:, width:] * (size / size.max(axis=1, keepdims=True)) ** 2
            blame[:, related] += broken
            row, which = np.nonzero((broken > self.threshold_) & ~strange[:, related])
            cell = row, related[which]
            expected[cell] = values[cell] - misses[row, which] * units[which]
            bands[cell], kinds[cell] = 3 * units[which], Kind.RELATION
        blamed = kinds[np.arange(count), blame.argmax(axis=1)]
        return Verdicts(scores, expected, blamed, bands, blame**4)

    def _check_loaded(self) -> None:
        if not self._by and not 0 < len(self.history_) <= self.training_length_:
            raise ValueError("the history must be a part of the training series")
        super()._check_loaded()


def _overlap(history: Floats, grid: Floats) -> int | None:
    """The row of ``history`` from which ``grid`` repeats it, for as long as both last."""
    if min(len(history), len(grid)) < _OVERLAP:
        return None
    starts = np.arange(len(history) - _OVERLAP + 1)
    for step, row in enumerate(grid[:_OVERLAP]):
        starts = starts[((history[starts + step] == row) | np.isnan(row)).all(axis=1)]
        if not len(starts):
            return None
    start = int(starts[0])
    shared = history[start : start + len(grid)]
    return start if np.array_equal(shared, grid[: len(shared)], equal_nan=True) else None
