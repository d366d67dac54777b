"""Format 1 of AutoDetector, whose model becomes the core's section (docs/model-format.md).

Its scores depended on constants in the code. Their values are written out here.
"""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from isogrove.storage.parts import State


def _auto(state: State) -> State:
    model = state.pop("model")
    factor, trimmed = model["whitening"]["factor"], "draws" in model
    section = struct.pack(
        "<BdId", 0 if trimmed else 1, state["threshold"], len(factor), model["whitening"]["stretch"]
    )
    section += _numbers(factor) + (_trimmed if trimmed else _reconstruction)(model)
    return state | {"$sections": {"auto": section, "features": _numbers([])}}


def _trimmed(model: State) -> bytes:
    bulk = model["draws"]["rows"]
    levels = min(512 + 24 * bulk.shape[2], 30_000)
    step = max(float(np.ptp(bulk, axis=(0, 1)).sum()) / levels, 1e-9)
    repeats, rounded, n_neighbors, fence = 0, False, 3, 0.75
    head = struct.pack("<dI?Idd", step, repeats, rounded, n_neighbors, model["balance"], fence)
    return head + b"".join(map(_numbers, (bulk, model["sample"], model["middle"], model["span"])))


def _reconstruction(model: State) -> bytes:
    n_neighbors, penalty, plain_neighbors, plain_weight = 16, 0.2, 5, 0.25
    head = struct.pack("<IdId", n_neighbors, penalty, plain_neighbors, plain_weight)
    index = model["reference"]
    return head + _numbers(index["points"]) + _numbers(index["counts"], "<u4")


def _numbers(values: Any, dtype: str = "<f8") -> bytes:
    return struct.pack("<I", np.size(values)) + np.asarray(values, dtype).tobytes()


TRANSLATIONS: dict[str, Callable[[State], State]] = {"AutoDetector": _auto}
