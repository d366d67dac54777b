"""Which column of a long table holds what."""

import re
from collections.abc import Sequence
from typing import Any

from isogrove._wording import listed
from isogrove.errors import InputError, Option

# Best first, in lower case without spaces or punctuation. A frame count comes before a clock,
# because the default step of 1 suits it.
_USUAL = {
    "id": "trackid trackerid track trajectoryid trajectory objectid individual individualid "
    "animalid animal fishid vehicleid personid pedestrianid agentid particle identity id",
    "time": "frame framenumber frameid frameidx frameindex frameno time t timestamp datetime "
    "seconds positiont date",
    "label": "label isanomaly anomaly",
}
_CENTRES = (
    "cx cy, xc yc, xcenter ycenter, xcentre ycentre, centerx centery, centrex centrey, "
    "centroidx centroidy, xcentroid ycentroid"
)
_POSITIONS = (
    "x y, bbleft bbtop, left top, boundingboxx boundingboxy, bboxx bboxy, posx posy, xpos ypos, "
    "positionx positiony, xcoord ycoord, easting northing, xmin ymin, x1 y1"
)
_SIZES = "w h, width height, bbwidth bbheight, boundingboxw boundingboxh, bboxw bboxh"
_FAR_CORNERS = {"xmin": "xmax ymax", "x1": "x2 y2", "left": "right bottom"}


def plain(name: Any) -> str:
    """Reduce "Track_ID" or "X (px)" to "trackid" or "x"."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", str(name)).casefold()


def find(columns: Sequence[Any], role: str, name: Any, kind: str = "columns") -> Any:
    """Return the column that the user named for ``role``, whatever its letter case."""
    if name in columns:
        return name
    matches = [column for column in columns if plain(column) == plain(name)]
    if len(matches) != 1:
        raise InputError(Option(role, name), f" is not among the {kind}: {listed(columns, 30)}")
    return matches[0]


def match(columns: Sequence[Any], given: dict[str, Any], everything: bool) -> dict[str, Any]:
    """Return ``{role: column}``, from the names ``given`` and else from the usual names.

    A label and a box are looked for only with ``everything``, and a box only if the position was
    not named either. A role given as False is left out.
    """
    found = {
        role: find(columns, role, name)
        for role, name in given.items()
        if name is not None and name is not False
    }
    if ("width" in found) != ("height" in found):
        raise InputError(
            Option("width"), " and ", Option("height"), " describe a box; give both or neither"
        )
    free = {plain(column): column for column in reversed(columns) if column not in found.values()}

    def take_pair(roles: tuple[str, str], choices: str) -> bool:
        for choice in choices.split(", "):
            if all(name in free for name in choice.split()):
                found.update(zip(roles, (free[name] for name in choice.split()), strict=True))
                return True
        return False

    for role, names in _USUAL.items():
        present = [free[name] for name in names.split() if name in free]
        if present and given[role] is None and (everything or role != "label"):
            found[role] = present[0]
    if "x" not in found and "y" not in found:
        centred = "width" not in found and take_pair(("x", "y"), _CENTRES)
        if not centred and take_pair(("x", "y"), _POSITIONS) and given["width"] is None:
            far = _FAR_CORNERS.get(plain(found["x"]))
            if not (far and take_pair(("right", "bottom"), far)) and everything:
                take_pair(("width", "height"), _SIZES)
    for role in ("x", "y"):
        if role not in found and role in free:
            found[role] = free[role]
    if missing := [role for role in ("time", "x", "y") if role not in found]:
        options = [part for role in missing for part in (", ", Option(role))]
        raise InputError(
            f"cannot tell which of the columns {listed(columns, 30)} hold the track's "
            f"{', '.join(missing)}; name them with ",
            *options[1:],
        )
    return found
