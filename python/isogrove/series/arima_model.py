"""The parameters of an ARIMA model."""

from dataclasses import dataclass

import numpy as np

from isogrove._checks import check_count
from isogrove.errors import InputError, Option

_LARGEST_ORDER = {"p": 24, "d": 2, "q": 24}


@dataclass
class Arima:
    """A fitted model. ``ar`` and ``ma`` are those of the differenced series.

    ``drift`` is the mean step, and ``seasonal_noise`` the variance that a seasonal mean gains in
    each cycle.
    """

    ar: list[float]
    differences: int
    ma: list[float]
    mean: float
    drift: float
    seasonal_noise: float
    sigma: float = 1.0


def check_order(order: object) -> tuple[int, int, int]:
    """Return ``order`` if it is a (p, d, q) within the limits."""
    if not isinstance(order, tuple | list | np.ndarray) or len(order) != 3:
        raise InputError(Option("order"), f" must be three whole numbers (p, d, q); got {order!r}")
    p, d, q = (
        check_count(f"{name} in order", value, 0, most)
        for (name, most), value in zip(_LARGEST_ORDER.items(), order, strict=True)
    )
    return p, d, q
