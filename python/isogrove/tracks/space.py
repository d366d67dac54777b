"""What a track's coordinates and times mean."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.storage import Saved, Text
from isogrove.tracks import earth
from isogrove.tracks.grid import Points


@dataclass(frozen=True)
class Space(Saved):
    """Where the points lie, and their units. An empty unit is unknown.

    In an "image" y runs down, on a "map" it runs north, and on "earth" see earth.py.
    """

    kind: str = "image"
    length: str = ""
    time: str = ""

    saved_state: ClassVar = {
        "kind": Text("image", "map", "earth"),
        "length": Text(),
        "time": Text(),
    }

    def unit(self, feature: str) -> str:
        """Return the unit of a feature, such as "m/s" for ``max_speed``."""
        length, time = self.length or "units", self.time or "time unit"
        units = {"speed": f"{length}/{time}", "acceleration": f"{length}/{time}^2", "turn": "rad"}
        units |= {"length": length, "duration": time if time == "s" else f"{time}s"}
        return units.get(feature.rpartition("_")[2], "")

    def coordinates(self, axes: list[Floats]) -> dict[str, Floats]:
        """Name some positions' coordinates as the user knows them."""
        if self.kind == "earth":
            return dict(zip(("longitude", "latitude"), earth.degrees(*axes), strict=True))
        return dict(zip("xyz", axes, strict=False))

    def drawn(self, points: Points) -> tuple[Points, float]:
        """Return the points on a flat picture, and the length of a unit of y over that of x."""
        if self.kind != "earth":
            return points._replace(z=None), 1.0
        longitude, latitude = earth.degrees(*points.axes)
        middle = np.radians((latitude.min() + latitude.max()) / 2)
        flat = points._replace(x=earth.unwrapped(longitude), y=latitude, z=None)
        return flat, 1 / max(float(np.cos(middle)), 0.05)


VIDEO = Space("image", "px", "frame")
