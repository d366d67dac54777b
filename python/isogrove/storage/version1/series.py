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
    "shapes": 4096,
    "shape_block": 512,
    "knee": 4.0,
    "distance_weight": 0.5,
    "departure_weight": 0.0,
    "clear": 3.0,
    "smallest_step": 1e-3,
    "burn_in": 0.0,
}
_FILTER_CONSTANTS = {
    "longest_gap": 256,
    "patience": 3,
    "diffuse": 1e4,
    "negligible": 0.1,
    "largest_shift": 1e9,
    "warm_up": 1000,
}
# Format 1 learned from every point, and took the noise to be the same everywhere.
_NO_LIMIT = 1e300
_GUARD = {"gate": _NO_LIMIT, "low": -_NO_LIMIT, "high": _NO_LIMIT}
_GUARD |= dict.fromkeys(("patience", "last_low", "last_high", "strays"), 0)
_NOISE = {"rate": 0, "recent": 1, "cycles": 0}
_VIEW = {"overlap": 1, "prior_centre": 0, "prior_deviation": 0, **_NOISE}
_VIEW_NAMES = ("error", "level", "volatility", "shape", "first_shape")


def _flat(state: State, prefix: str = "") -> State:
    """A stream's state as the core takes it: numbers and flat arrays, under dotted names."""
    flat: State = {}
    for name, value in state.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        elif not name.startswith("$"):
            flat[prefix + name] = np.ravel(value).astype(float) if np.ndim(value) else value
    return flat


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
    scaler, profile = state["running"], state["profile"] or {"season": 0}
    profile.pop("levels", None)  # they follow from the values
    channel = {name: state[name] for name in ("points", "forecasts", "tick", "last_error")}
    channel |= dict.fromkeys(("novelties", "held", "ending", "rejoining", "strange", "grace"), 0)
    channel |= {
        "season": profile.pop("season"),
        "guard": _GUARD,
        "forecaster": state["forecaster"] | {"widest": _NO_LIMIT},
        "profile": profile | {"forgotten": -1},
        "values": state["raw"],
        "adjusted": state["adjusted" if state["profile"] else "raw"],
        "errors": state["errors"],
        "shapes": state["nearest"],
        "departure": _VIEW,
    }
    for row, name in enumerate(_VIEW_NAMES):
        channel[name] = _VIEW | {
            "overlap": int(scaler["overlaps"][row, 0]),
            "blocks": scaler["blocks"][:, row].T,
            "pending": scaler["pending"][row],
        }
    return _flat({"constants": _VIEW_CONSTANTS, "columns": 1, "0": channel})


def _kalman(state: State) -> State:
    cycle = dict(state["first_cycle"] or ())
    kept = {name: state[name] for name in ("model", "state", "origin", "first_tick", "tick")}
    state["model"]["seasonal_noise"] = state["model"].pop("wander")
    return _flat(
        kept
        | {
            "constants": _FILTER_CONSTANTS,
            "guard": _GUARD,
            "noise": _NOISE,
            "covariance_factor": state["doubt"],
            "burn_in": state["young"],
            "consecutive_flags": state["strikes"],
            "fault": False,
            "seasonal_means": state["swings"],
            "seasonal_variances": state["swing_variances"],
            "seasonal_flags": state["swing_strikes"],
            "gathering": state["first_cycle"] is not None,
            "cycle_ticks": list(cycle),
            "cycle_values": list(cycle.values()),
        }
    )


def _clock(state: State) -> State:
    state["last_stamp"] = state.pop("last")
    return state


TRANSLATIONS: dict[str, Callable[[State], State]] = {
    "ARIMADetector": _detector,
    "SeriesDetector": lambda state: _detector(state) | {"relations": None},
    "Clock": _clock,
    "Kalman": _kalman,
    "Views": _views,
}
