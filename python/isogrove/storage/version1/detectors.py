"""Format 1 of the dense detectors.

Its scores depended on constants in the code. Their values are written out here, as state.
"""

from collections.abc import Callable

import numpy as np

from isogrove.storage.parts import State


def _renamed(state: State, **new_names: str) -> State:
    return {new_names.get(name, name): value for name, value in state.items()}


def _standardizer(state: State) -> State:
    j = np.arange(len(state["centre"]))
    fill = state["far"] * (1 + j * 0.618034 % 1) * (-1.0) ** j
    later = {"unusual_fill": fill, "knee": None, "placeholder": None, "stand_in": None}
    return _renamed(state, far="unseen", gaps="imputer") | later


def _imputer(state: State) -> State:
    return _renamed(state, shares="rates", limit="max_surprise") | {"clip": 10.0}


def _covariance_detector(state: State) -> State:
    distance = {"form": state.pop("form"), "centre": state.pop("shift"), "unit": state.pop("unit")}
    return _renamed(state, spread="covariance") | {"distance": distance}


def _svm(state: State) -> State:
    given = state["$parameters"]
    kernel = {"name": given["kernel"], "gamma": state.pop("gamma")}
    kernel |= {"degree": given["degree"], "coef0": given["coef0"]}
    return _renamed(state, blame="blame_form") | {"kernel": kernel}


TRANSLATIONS: dict[str, Callable[[State], State]] = {
    "AutoencoderDetector": lambda state: _renamed(state, blame="blame_form"),
    "Gaps": _imputer,
    "GaussianDetector": _covariance_detector,
    "MCDDetector": _covariance_detector,
    "NeighborsDetector": lambda state: _renamed(state, reference="index"),
    "OneClassSVMDetector": _svm,
    "PCADetector": _covariance_detector,
    "Standardizer": _standardizer,
}
