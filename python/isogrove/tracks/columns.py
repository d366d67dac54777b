"""Which column of a long table holds what."""

import re
from collections.abc import Sequence
from typing import Any

from isogrove._wording import listed
from isogrove.errors import InputError, Option

# Best first, in lower case without spaces or punctuation. A trip comes before its vehicle, and a
# frame count, which is exact, before a clock.
_FRAMES = "frame framenumber frameid frameidx frameindex frameno"
_CLOCKS = (
    "time t timestamp datetime basedatetime timestamputc datetimeutc timeutc utctime gpstime "
    "recordedattime vehicletimestamp acquisitiontime unixtime epoch seconds positiont date"
)
_USUAL = {
    "id": "trackid trackerid track trajectoryid trajectory tripid trip journeyid voyageid objectid "
    "individual individualid individuallocalidentifier animalid animal fishid birdid mmsi vesselid "
    "shipid vehicleid vehicleref vehicle busid personid pedestrianid agentid particle identity "
    "taglocalidentifier tagid deviceid id",
    "time": f"{_FRAMES} {_CLOCKS}",
    "label": "label isanomaly anomaly",
}
_LONGITUDE = re.compile(r"(location|gps|decimal|position|vehicle)?(longitude|long?|lng)(deg|dd)?")
_LATITUDE = re.compile(r"(location|gps|decimal|position|vehicle)?(latitude|lat)(deg|dd)?")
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


class NoPositionsError(InputError):
    """No columns are named like a position."""


def plain(name: Any) -> str:
    """Reduce "Track_ID" or "X (px)" to "trackid" or "x"."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", str(name)).casefold()


def unit(name: Any) -> str:
    """Return the unit that a column's name shows, as "X (mm)" or "frame" do; or else ""."""
    if plain(name) in _FRAMES.split():
        return "frame"
    found = re.search(r"[(\[](\w{1,8})[)\]]", str(name))
    return found[1].casefold() if found else "s" * (plain(name) == "seconds")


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
    not named either. A role given as False is left out. Degrees get the roles "longitude" and
    "latitude", in place of "x" and "y".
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
    # Under several header rows a name has parts, as "position/x" and "x/mm" have.
    spare = [column for column in reversed(columns) if column not in found.values()]
    free = {plain(part): column for column in spare for part in str(column).split("/")}
    free |= {plain(column): column for column in spare}
    _find_degrees(found, free)
    on_earth = "longitude" in found or "latitude" in found

    def take_pair(roles: tuple[str, str], choices: str) -> bool:
        for choice in choices.split(", "):
            if all(name in free for name in choice.split()):
                found.update(zip(roles, (free[name] for name in choice.split()), strict=True))
                return True
        return False

    for role, names in _USUAL.items():
        names = f"{_CLOCKS} {_FRAMES}" if role == "time" and on_earth else names
        present = [free[name] for name in names.split() if name in free]
        if present and given[role] is None and (everything or role != "label"):
            found[role] = present[0]
    if "date" in free and plain(found.get("time")) in ("time", "timeutc", "utctime", "gpstime"):
        found["date"] = free["date"]
    if on_earth and {"visible", "eventid"} <= free.keys():  # Movebank's mark of an outlier
        found["visible"] = free["visible"]
    if not on_earth and "x" not in found and "y" not in found:
        centred = "width" not in found and take_pair(("x", "y"), _CENTRES)
        if not centred and take_pair(("x", "y"), _POSITIONS) and given["width"] is None:
            far = _FAR_CORNERS.get(plain(found["x"]))
            if not (far and take_pair(("right", "bottom"), far)) and everything:
                take_pair(("width", "height"), _SIZES)
    axes = ("longitude", "latitude") if on_earth else ("x", "y")
    for role in axes:
        if role not in found and role in free:
            found[role] = free[role]
    if "x" in found and given["x"] is None and given["z"] is None:
        depth = plain(str(found["x"]).rpartition("/")[2]).replace("x", "z")
        if "z" in depth and depth in free and not found.keys() & {"width", "right"}:
            found["z"] = free[depth]
    if on_earth and (clash := sorted(found.keys() & {"x", "y", "z", "width"})):
        raise InputError(Option(clash[0]), " does not go with longitude and latitude; leave it out")
    if missing := [role for role in axes if role not in found]:
        options = [part for role in missing for part in (", ", Option(role))]
        raise NoPositionsError(
            f"cannot tell which of the columns {listed(columns, 30)} hold the track's "
            f"{', '.join(missing)}; name them with ",
            *options[1:],
        )
    return found


def _find_degrees(found: dict[str, Any], free: dict[str, Any]) -> None:
    """Add longitude and latitude, unless other positions were named."""
    roles = {"longitude": _LONGITUDE, "latitude": _LATITUDE}
    named = {plain(found[role]): found[role] for role in "xy" if role in found}
    among = named or dict(reversed(free.items()))
    degrees = {
        role: found.get(role, next((among[name] for name in among if usual.fullmatch(name)), None))
        for role, usual in roles.items()
    }
    if None not in degrees.values():
        for role in "xy":
            if found.get(role) in degrees.values():
                del found[role]
        found |= degrees
