"""The options of ``tracks``."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from isogrove.cli.options.flags import flag, positional, whole
from isogrove.cli.options.shared import Labelled, Results, TabularMethod, reasons_flag
from isogrove.errors import Option

_flag = partial(flag, group="tracks")


def _column(role: str) -> Any:
    return _flag(f"the column of each point's {role}", metavar="COL")


@dataclass(frozen=True)
class TracksOptions(Results, TabularMethod, Labelled):
    """Rank the tracks in a tracker's output by how strangely they move."""

    file: str = positional(
        "a table of id, time and position, MOTChallenge text, DeepLabCut CSV, "
        "or Fish4Knowledge .mat",
        "file",
    )
    reasons: str = reasons_flag("all")
    format: str | None = _flag(
        "table, mot, deeplabcut or fish4knowledge (default: told from the file)"
    )
    id: str | None = _column("id")
    time: str | None = _column("time")
    x: str | None = _column("x")
    y: str | None = _column("y")
    width: str | None = _column("width")
    height: str | None = _column("height")
    one_track: bool = _flag("all the rows are one track, with no id", default=False)
    bodypart: str | None = _flag("DeepLabCut: the point to follow", metavar="NAME")
    likelihood: float | None = _flag(
        "DeepLabCut: ignore less likely positions", type=float, metavar="P"
    )
    min_points: int = _flag("(default: 10)", default=10, type=whole(1), metavar="N")
    step: float | None = _flag(
        "resample so often (default: the usual step)", type=float, metavar="TIME"
    )
    max_gap: float | None = _flag("do not fill longer gaps", type=float, metavar="TIME")
    extended: bool = _flag("use turning, straightness, length and duration", default=False)
    window: int | None = _flag(
        "rank stretches of so many points (default: whole tracks, unless there are under 5)",
        type=whole(3),
        metavar="POINTS",
    )

    def worded(self, option: Option) -> str:
        """Write a Python parameter as a user of this command would give it."""
        return "--one-track" if option == Option("id", False) else super().worded(option)
