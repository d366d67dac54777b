"""The options of ``series``."""

from dataclasses import dataclass
from typing import Any

from isogrove.cli.options.flags import flag, whole
from isogrove.cli.options.shared import Labelled, Method, Results, cut_flag

SERIES_METHODS = {
    "subsequence": "SubsequenceDetector",
    "series": "SeriesDetector",
    "arima": "ARIMADetector",
}


def _order(text: str) -> tuple[int, ...]:
    return tuple(map(whole(0), text.replace(" ", "").split(",")))


def _columns(help: str) -> Any:
    return flag(f"{help}; repeat it, or use commas", default=(), metavar="COL", group="columns")


def _duration(help: str) -> Any:
    return flag(help, metavar="TIME", group="episodes, where TIME is steps or a time such as 10min")


@dataclass(frozen=True)
class SeriesOptions(Results, Method, Labelled):
    """Flag the strange moments of time series, and list their incidents."""

    time: str | None = flag(
        "the column of times (default: found by type or name)", metavar="COL", group="columns"
    )
    value: tuple[str, ...] = _columns("a column to watch (default: `value`, or all numeric ones)")
    ignore: tuple[str, ...] = _columns("a column not to watch")
    by: tuple[str, ...] = _columns("a column that tells the series of a long file apart")
    bad_cells: str | None = flag(
        "stop at a cell that cannot be read (the default), or count it as missing",
        choices=("raise", "missing"),
        group="columns",
    )
    model: str | None = flag("use a saved series detector, and learn nothing", metavar="FILE")
    state: str | None = flag(
        "go on from this file, score the new rows and save it; the first run makes it",
        metavar="FILE",
    )
    episodes: str | None = flag("write one row for each incident to this file", metavar="OUT")
    min_duration: str | None = _duration("leave out shorter episodes")
    merge_gap: str | None = _duration("join flags with no more than this between them (default: 5)")
    budget: str | None = _duration("allow one false episode in this time, as in 1/week")
    max_duration: str | None = _duration("then a lasting fault is the new level (default: 10000)")
    method: str | None = flag(
        f"{', '.join(SERIES_METHODS)} (default: subsequence, or series with --state)",
        "-m",
        "--method",
        metavar="M",
        group="detector",
    )
    train: float | None = flag(
        "learn from this first share of each series, or number of points "
        "(default: 0.15, and 50 points at least)",
        type=float,
        metavar="SHARE",
        group="detector",
    )
    season: int | None = flag(
        "the length of the series' cycle", type=whole(2), metavar="STEPS", group="detector"
    )
    order: tuple[int, ...] | None = flag(
        "use ARIMA of this order", type=_order, metavar="P,D,Q", group="detector"
    )
    false_alarm_rate: float | None = cut_flag("the share of usual points to flag", "RATE")
