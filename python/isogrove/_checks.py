"""Checks of parameters, with errors that name them."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np


def check_count(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    """Return ``value`` if it is a whole number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be a whole number {span}; got {value!r}")
    return int(value)


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "()"
) -> float:
    """Return ``value`` if it lies in the interval, whose ``ends`` are open or closed: "[)"."""
    if not isinstance(value, bool) and isinstance(value, Real):
        number = float(value)
        if (
            low < number < high
            or (number, ends[0]) == (low, "[")
            or (number, ends[1]) == (high, "]")
        ):
            return number
    raise ValueError(f"{name} must be a number in {ends[0]}{low}, {high}{ends[1]}; got {value!r}")


def check_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a ``value`` that is not among ``choices``."""
    if not np.isscalar(value) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")


def check_seed(random_state: Any) -> int:
    """Turn None, a whole number, a ``RandomState`` or a ``Generator`` into a 64-bit seed."""
    if random_state is None:  # scikit-learn's meaning: NumPy's global stream
        return int.from_bytes(np.random.bytes(8), "little")  # noqa: NPY002
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8), "little")
    return check_count("random_state", random_state, 0, 2**64 - 1)


def threads_for(n_jobs: Any) -> int:
    """The core's spelling of ``n_jobs``, in which 0 is every core that the process is allowed."""
    if n_jobs is None:
        return 0
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, int | np.integer) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}")
    return max(-(2**20), min(int(n_jobs), 2**20))
