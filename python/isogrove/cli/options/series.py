"""The options of ``series``."""

from dataclasses import dataclass

from isogrove.cli.options.flags import flag, whole
from isogrove.cli.options.shared import Labelled, Method, Results, cut_flag, method_flag

# The first is the default.
SERIES_METHODS = {"series": "SeriesDetector", "arima": "ARIMADetector"}


def _order(text: str) -> tuple[int, ...]:
    return tuple(map(whole(0), text.replace(" ", "").split(",")))


@dataclass(frozen=True)
class SeriesOptions(Results, Method, Labelled):
    """Flag the strange moments of a time series."""

    time: str | None = flag("the column of times (default: found by type or name)", metavar="COL")
    value: str | None = flag("the column to watch (default: the only numeric one)", metavar="COL")
    train: float | None = flag(
        "learn from this first share of the series, or number of points "
        "(default: 0.15, and 50 points at least)",
        type=float,
        metavar="SHARE",
    )
    season: int | None = flag("the length of the series' cycle", type=whole(2), metavar="STEPS")
    order: tuple[int, ...] | None = flag("use ARIMA of this order", type=_order, metavar="P,D,Q")
    bad_cells: str | None = flag(
        "stop at a cell that cannot be read (the default), or count it as missing",
        choices=("raise", "missing"),
    )
    model: str | None = flag("use a series detector saved from Python, and learn nothing")
    method: str | None = method_flag(SERIES_METHODS)
    false_alarm_rate: float | None = cut_flag("the share of usual points to flag", "RATE")
