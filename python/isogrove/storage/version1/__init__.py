"""Translates a file of format 1, which held each object's class name and attributes.

The result is the first version of each declared state. This package handles plain data alone, and
imports none of the classes that it speaks of.
"""

from typing import Any

import numpy as np

from isogrove.storage.parts import State
from isogrove.storage.version1 import auto, detectors, forest, series, table

_KINDS = {
    "ARIMADetector": "arima",
    "AutoDetector": "auto",
    "AutoencoderDetector": "autoencoder",
    "GaussianDetector": "gaussian",
    "IsolationForest": "forest",
    "MCDDetector": "mcd",
    "NeighborsDetector": "neighbors",
    "OneClassSVMDetector": "svm",
    "PCADetector": "pca",
    "SeriesDetector": "series",
}
# By the class's name in format 1. A function gets the attributes, with inner objects already
# translated. A class without one keeps its attributes' names.
_TRANSLATIONS = (
    auto.TRANSLATIONS
    | detectors.TRANSLATIONS
    | forest.TRANSLATIONS
    | series.TRANSLATIONS
    | table.TRANSLATIONS
)


def translate(node: Any, sections: dict[str, bytes]) -> Any:
    """Return what a node of the JSON stands for. Its arrays are taken out of ``sections``."""
    match node:
        case list():
            return [translate(item, sections) for item in node]
        case {"tuple": items}:
            return tuple(translate(items, sections))
        case {"dict": pairs}:
            return dict(translate(pairs, sections))
        case {"array": name, "dtype": dtype, "shape": shape, "order": order}:
            flat = np.frombuffer(sections.pop(name), np.dtype(dtype))
            return flat.reshape(shape, order=order).copy("K")
        case {"class": name, "state": attributes}:
            state = {key: translate(item, sections) for key, item in attributes.items()}
            if name in _KINDS:
                state = _model(state)
            if name in _TRANSLATIONS:
                state = _TRANSLATIONS[name](state)
            return {"$kind": _KINDS.get(name, name)} | state
    return node


def _model(attributes: State) -> State:
    """Set the parameters apart from what was learned, whose names lose their underscores."""
    learned = {
        name.strip("_"): item for name, item in attributes.items() if name != name.strip("_")
    }
    parameters = {name: item for name, item in attributes.items() if name == name.strip("_")}
    return {"$parameters": parameters, **learned}
