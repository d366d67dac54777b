"""The core's scaler as a part of a graph. It repeats that arithmetic step for step."""

import math
from typing import Any

import numpy as np

from isogrove import _core
from isogrove._types import Floats
from isogrove.detectors.exporting.graph import Tensor

_LARGEST = {np.float32: 1e15, np.float64: 1e30}
_ROOT_HALF = float(np.float32(math.sqrt(0.5)))


def standardize(x: Tensor, scaler: _core.Scaler, precision: Any) -> Tensor:
    """Return the matrix as doubles, which are rounded to ``precision``.

    A graph cannot refuse an infinite cell, so that becomes as extreme as a cell can be.
    """
    graph, s = x.graph, scaler.scales()
    numbers = np.ones(scaler.features, dtype=bool)
    numbers[[one_hot.feature for one_hot in s.one_hots]] = False
    missing = graph("IsNaN", x)
    z = graph("Where", graph("Equal", x, s.placeholder), s.stand_in, x)
    z = graph("Where", missing, 0.0, z)
    if s.knee.any():
        size = _logarithm(1.0 + abs(graph("Where", s.knee > 0, z, 0.0)) * _inverse(s.knee))
        z = graph("Where", s.knee > 0, graph("Sign", z) * size, z)
    z = (z - s.centre) * _inverse(s.scale)
    z = (z + graph("Sign", z) * s.jump).clip(-_LARGEST[precision], _LARGEST[precision])
    z = graph("Where", missing | ~numbers, 0.0, z).astype(precision).astype(np.float64)
    z = _impute(z, missing & numbers, s)
    if s.one_hots:
        z = _with_categories(z, x, s.one_hots, scaler.features)
    return z.astype(precision).astype(np.float64)


def _inverse(values: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.where(values > 0, np.minimum(1 / values, np.finfo(np.float64).max), 0.0)


def _logarithm(u: Tensor) -> Tensor:
    """Match the core bit for bit, since a last digit can change how a cell is rounded."""
    graph, single = u.graph, np.float32
    u = graph("Min", u, 1e38).astype(single).astype(np.float64)
    exponent = graph("Floor", graph("Log", u / _ROOT_HALF) / math.log(2) + 1e-10)
    m = (u * graph("Gather", 0.5 ** np.arange(128), exponent.astype(np.int64))).astype(single)
    s = (m - single(1)) / (m + single(1))
    series = graph.constant(single(2 / 7))
    for coefficient in (2 / 5, 2 / 3, 2):
        series = s * s * series + single(coefficient)
    return exponent * math.log(2) + (s * series).astype(np.float64)


def _impute(z: Tensor, missing: Tensor, s: _core.Scales) -> Tensor:
    """Fill the gaps, which hold 0."""
    graph, gaps = z.graph, missing.astype(np.float64)
    if s.precision.size:
        precision = graph.constant(s.precision.reshape(len(s.centre), -1))
        target = (z.clip(-s.clip, s.clip) @ precision) * gaps * -1.0
        # Exact arithmetic would need one step for each gap of a row.
        most = graph("ReduceMax", gaps.sum(), keepdims=0)
        steps = (graph("Max", most, 0.0) * 3.0).astype(np.int64)
        z = z + graph.solve(lambda values: (values @ precision) * gaps, target, steps)
    too_many = (gaps * np.maximum(s.surprise, 0)).sum() > s.max_surprise
    return graph("Where", missing & (too_many | (s.surprise < 0)), s.unusual_fill, z)


def _with_categories(z: Tensor, x: Tensor, one_hots: list[_core.OneHot], features: int) -> Tensor:
    graph, parts = z.graph, [z]
    order, start = list(range(features)), features
    for one_hot in one_hots:
        codes = one_hot.codes.tolist()
        columns = one_hot.columns.reshape(len(codes) + 1, -1)
        places = graph.look_up(
            x.columns(one_hot.feature).astype(np.float32),
            keys_floats=codes,
            values_int64s=list(range(len(codes))),
            default_int64=len(codes),
        )
        parts.append(graph("Gather", columns, places))
        order[one_hot.feature] = start
        order += range(start + 1, start + columns.shape[1])
        start += columns.shape[1]
    return graph("Concat", *parts, axis=1).columns(order)
