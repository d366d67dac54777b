"""Longitude and latitude, as metres from the Earth's centre.

In those three coordinates a distance is Euclidean everywhere, so no other module needs a projection
or a case for the date line. A move is measured along its chord, which is 0.1% short at 1,000 km.
"""

from functools import cache
from typing import Any

import numpy as np

from isogrove._extras import needs
from isogrove._types import Floats
from isogrove.errors import InputError, Option

_NO_FIX = (181, 91)  # AIS's spelling of "not available"; other receivers write 0, 0


def fixes(longitude: Floats, latitude: Floats, names: tuple[Any, Any]) -> list[Floats]:
    """Return x, y and z in metres on WGS 84, and NaN where the receiver had no fix."""
    lost = (longitude == _NO_FIX[0]) & (latitude == _NO_FIX[1]) | (latitude == _NO_FIX[1])
    null = (longitude == 0) & (latitude == 0)
    if null.any() and not ((np.abs(longitude) < 1) & (np.abs(latitude) < 1) & ~null).any():
        lost |= null
    for name, values, limit in zip(names, (longitude, latitude), (360, 90), strict=True):
        for row in np.flatnonzero((np.abs(values) > limit) & ~lost)[:1].tolist():
            raise InputError(
                f"{values[row]:g} is not in degrees, from -{limit} to {limit}; correct it, or "
                "name the right columns with ",
                Option("longitude"),
                " and ",
                Option("latitude"),
                column=name,
                row=row,
            )
    lost |= np.isnan(longitude + latitude)
    axes = _geocentric().transform(longitude, latitude, np.zeros_like(latitude))
    return [np.where(lost, np.nan, axis) for axis in axes]


def degrees(*axes: Floats) -> tuple[Floats, Floats]:
    """Return the longitude and latitude above each point."""
    longitude, latitude, _ = _geocentric().transform(*axes, direction="INVERSE")
    return np.round(longitude, 9), np.round(latitude, 9)


def unwrapped(longitude: Floats) -> Floats:
    """Move the map's edge to the widest band of longitudes that nothing visits."""
    visited = np.unique(np.floor(longitude))
    west = visited[np.diff(visited, prepend=visited[-1] - 360).argmax()]
    return np.where(longitude < west, longitude + 360, longitude)


def east_north(longitude: Floats, latitude: Floats) -> tuple[Floats, Floats]:
    """Return metres from the middle of the points, on an azimuthal equidistant map."""
    middle = {"lon_0": np.median(unwrapped(longitude)), "lat_0": np.median(latitude)}
    x, y = _pyproj().Proj(proj="aeqd", ellps="WGS84", **middle)(longitude, latitude)
    return x, y


@cache
def _geocentric() -> Any:
    return _pyproj().Transformer.from_pipeline("+proj=cart +ellps=WGS84")


def _pyproj() -> Any:
    with needs("tracks"):
        import pyproj
    return pyproj
