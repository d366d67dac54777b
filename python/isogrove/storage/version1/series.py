"""Format 1 of the series detectors, whose constants were not saved and are supplied here."""

from collections.abc import Callable

import numpy as np

from isogrove.storage.parts import State

_VIEW_CONSTANTS = {
    "window": 16,
    "reach": 64,
    "spike_steps": 3.0,
    "spike_window": 32,
    "cycles": 7,
    "memory": 4096,
    "block": 32,
    "clipped_blocks": 3,
    "search_block": 512,
    "knee": 4.0,
    "shape_divisor": 2.0,
    "clear": 3.0,
    "smallest_step": 1e-3,
}
_FILTER_CONSTANTS = {
    "longest_gap": 256,
    "patience": 3,
    "diffuse": 1e4,
    "negligible": 0.1,
    "largest_shift": 1e9,
    "warm_up": 1000,
}


def _renamed(state: State, **new_names: str) -> State:
    return {new_names.get(name, name): value for name, value in state.items()}


def _format(kind: str) -> State:
    return {"kind": kind, "decimal": "", "unit": "", "dates": "", "missing": []}


def _detector(state: State) -> State:
    clock = state["clock"]
    stamps = None if clock["step"] is None else _format("time" if clock["dated"] else "number")
    schema = {"names": None, "formats": [_format("number")], "time": None, "time_format": stamps}
    season = state["season"] or 0
    scales = {"centre": np.array([state["centre"]]), "scale": np.array([state.pop("spread")])}
    clock |= {"cycle": season or 1, "other_stamp": None}
    return state | scales | {"schema": schema, "season": season}


def _views(state: State) -> State:
    state = _renamed(
        state,
        profile="seasonal_profile",
        raw="value_history",
        adjusted="adjusted_history",
        errors="error_history",
        running="scaler",
    )
    return state | {"constants": _VIEW_CONSTANTS}


def _kalman(state: State) -> State:
    del state["ar"], state["ma"]  # they follow from the model
    state = _renamed(
        state,
        doubt="covariance_factor",
        young="burn_in",
        strikes="consecutive_flags",
        swings="seasonal_means",
        swing_variances="seasonal_variances",
        swing_strikes="seasonal_flags",
    )
    return state | {"constants": _FILTER_CONSTANTS}


TRANSLATIONS: dict[str, Callable[[State], State]] = {
    "ARIMADetector": _detector,
    "SeriesDetector": _detector,
    "Arima": lambda state: _renamed(state, wander="seasonal_noise"),
    "Clock": lambda state: _renamed(state, last="last_stamp"),
    "Kalman": _kalman,
    "Views": _views,
}
