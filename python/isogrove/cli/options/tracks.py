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
        "a table of id, time and position, MOTChallenge text, DeepLabCut's CSV or .h5, "
        "SLEAP's analysis file, or Fish4Knowledge .mat",
        "file",
    )
    reasons: str = reasons_flag("all")
    routes: bool = flag(
        "also judge where tracks go: the wrong way, off the usual paths, or stopping where none do",
        default=False,
    )
    glitches: str | None = flag("write the tracker's glitches to this table", metavar="OUT")
    save: str | None = flag("save the model, with its settings", metavar="MODEL")
    model: str | None = flag("score with a saved model, and learn nothing", metavar="MODEL")
    format: str | None = _flag(
        "table, mot, deeplabcut, sleap or fish4knowledge (default: told from the file)"
    )
    id: str | None = _column("id")
    time: str | None = _column("time")
    x: str | None = _column("x")
    y: str | None = _column("y")
    z: str | None = _column("z")
    longitude: str | None = _column("longitude, in degrees")
    latitude: str | None = _column("latitude, in degrees")
    width: str | None = _column("width")
    height: str | None = _column("height")
    one_track: bool = _flag("all the rows are one track, with no id", default=False)
    no_time: bool = _flag("each track's rows are its frames, in order", default=False)
    bodypart: str | None = _flag("DeepLabCut, SLEAP: the point to follow", metavar="NAME")
    likelihood: float | None = _flag(
        "DeepLabCut, SLEAP: ignore less likely positions", type=float, metavar="P"
    )
    no_clean: bool = _flag("keep the fixes that jump away and straight back", default=False)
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
        switches = {"id": "--one-track", "time": "--no-time"}
        if option.value is False and option.name in switches:
            return switches[option.name]
        return super().worded(option)
