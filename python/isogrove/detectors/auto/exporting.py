"""AutoDetector as an ONNX graph. The core's auto_model.hpp defines what it computes."""

import math
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from isogrove import _core
from isogrove._types import Floats
from isogrove.detectors.exporting import Graph, Tensor, read_features
from isogrove.detectors.exporting.scaling import standardize
from isogrove.table import Schema

if TYPE_CHECKING:
    from onnx import ModelProto

_GROUPS = 16
_BALL = 30_000.0  # the radius of a Euclidean grid, in steps
_CANDIDATES = 128  # the nearest by a matrix product, which are then measured exactly
_COPY_DISTANCE = 1e-12
_BLOCK_CELLS = 2**19  # in the largest tensor of a block of rows
# Single precision rounds differently in a runtime, and tied rows may be exactly on the cut.
_ROUNDING = 1e-5


def export(
    detector: _core.AutoDetector, schema: Schema, threshold: float, dtype: Any, bad_cells: str
) -> "ModelProto":
    """Build the model."""
    graph, model = Graph(), SimpleNamespace(**detector.model())
    x, width = read_features(graph, schema, dtype), detector.scaler.width
    if bad_cells == "missing":
        x = graph("Where", graph("IsInf", x), np.nan, x)
    if model.method == "trimmed":
        z, score = standardize(x, detector.scaler, np.float32), _trimmed
        cells = len(model.bulk) * width
    else:
        z, score = standardize(x, detector.scaler, np.float64), _reconstruction
        cells = max(len(model.points), _CANDIDATES * width)
    scores = graph.in_blocks(partial(score, model), z, max(_BLOCK_CELLS // cells, 1))
    return graph.model(scores, threshold + _ROUNDING * max(threshold, 1e-3))


def _whiten(model: Any, z: Tensor) -> Tensor:
    shrunk: Tensor = z @ model.factor @ model.factor.T
    return (z - shrunk) * float(model.stretch)


def _trimmed(model: Any, z: Tensor) -> Tensor:
    distances = _global(model, z) + float(model.balance) * _local(model, _whiten(model, z))
    excess = (abs(z - model.middle) / model.span).max() - model.fence
    return distances * (1.0 + z.graph("Max", excess, 0.0))


def _group_minima(distances: Tensor, size: int) -> Tensor:
    if size % _GROUPS:
        distances = distances.graph("Pad", distances, [0, 0, 0, -size % _GROUPS], np.inf)
    return distances.graph("ReduceMin", distances.reshape(0, -1, _GROUPS), axes=[1], keepdims=0)


def _global(model: Any, z: Tensor) -> Tensor:
    graph, (size, width) = z.graph, model.bulk.shape
    low, high = model.bulk.min(axis=0), model.bulk.max(axis=0)
    step = _core.RoundedRows(model.bulk, "cityblock", model.step).step
    inside = z.clip(low, high)
    levels = graph("Round", (inside - low) * (1 / step)).astype(np.float32).expand_dims(1)
    offsets = levels - np.rint((model.bulk - low) * (1 / step)).astype(np.float32)
    steps = abs(offsets).sum(keepdims=False).astype(np.float64)
    nearest = _group_minima(steps, size) * step + abs(z - inside).sum()
    found = graph("Min", (nearest <= 0.0).astype(np.float64).sum(), float(model.repeats))
    return nearest.sum() / ((float(_GROUPS) - found) * float(width))


def _local(model: Any, white: Tensor) -> Tensor:
    graph, (size, width) = white.graph, model.sample.shape
    if model.rounded:
        origin, step = model.sample.mean(axis=0), _core.RoundedRows(model.sample).step
        length = graph("Max", (white - origin).norm(), _BALL * step)
        levels = graph("Round", (white - origin) * (_BALL / length))
        squares = _squared_distances(levels, np.rint((model.sample - origin) / step))
        distances = graph("Sqrt", _group_minima(squares, size)) * step + (length - _BALL * step)
        copy_distance = graph.constant(3 * step)
    else:
        squares = graph("Max", _squared_distances(white, model.sample), 0.0)
        distances = graph("Sqrt", _group_minima(squares, size))
        copy_distance = 1e-5 * white.norm()
    k = max(min(size - 1, model.n_neighbors), 1)
    ranks = min(k + 1, size)
    nearest = distances.least(ranks)[0]
    first, spare = nearest.columns([0]), nearest.columns([ranks - 1])
    total = nearest.columns(range(k)).sum()
    total = graph("Where", first <= copy_distance, total - first + spare, total)
    return total / (k * math.sqrt(width))


def _squared_distances(z: Tensor, points: Floats) -> Tensor:
    products: Tensor = z @ (-2 * points.T) + np.square(points).sum(axis=1)
    return products + (z * z).sum()


def _reconstruction(model: Any, z: Tensor) -> Tensor:
    graph, points = z.graph, z.graph.constant(model.points)
    distances, indices = _patch(model, z, points)
    offsets = z.expand_dims(1) - graph("Gather", points, indices)
    plain = distances.columns(range(model.plain_neighbors)).sum() / float(model.plain_neighbors)
    rebuilt = distances.columns([0]) <= _COPY_DISTANCE
    distances = graph("Max", distances, _COPY_DISTANCE)
    units, nearest = offsets / distances.expand_dims(2), distances.columns([0])
    # Older ONNX Runtimes fuse a Transpose and a MatMul into an operator that lacks float64.
    system = graph("Einsum", units, units, equation="rik,rjk->rij")
    system = system + model.penalty * np.eye(model.n_neighbors)
    closeness = nearest / distances
    weights = closeness * graph.solve(
        lambda w: (system * w.expand_dims(1)).sum(keepdims=False), closeness, model.n_neighbors + 4
    )
    total = weights.sum()
    residual = (offsets * (weights / total).expand_dims(2)).sum(1, keepdims=False)
    lengths = nearest / graph("Sqrt", total) + _whiten(model, residual).norm()
    return graph("Where", rebuilt, 0.0, lengths) + float(model.plain_weight) * plain


def _patch(model: Any, z: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
    """The distances and indices of each row's neighbours, with repeats, but one copy aside."""
    graph, (size, width) = z.graph, model.points.shape
    ranks, count = min(model.n_neighbors + 1, size), min(_CANDIDATES, size)
    candidates = _squared_distances(z, model.points).least(count)[1].least(count)[0]
    offsets = z.expand_dims(1) - graph("Gather", points, candidates)
    # A running sum adds in the core's order, so that ties fall the same way.
    squares = graph("Gather", graph("CumSum", offsets * offsets, 2), width - 1, axis=2)
    squares, places = squares.least(ranks)
    distances, indices = graph("Sqrt", squares), graph("GatherElements", candidates, places, axis=1)
    seen = graph("CumSum", graph("Gather", model.counts.astype(np.int64), indices), 1)
    seen = seen - (distances.columns([0]) <= _COPY_DISTANCE).astype(np.int64)
    passed = seen.expand_dims(1) <= np.arange(model.n_neighbors)[:, None]
    rank = graph("Min", passed.astype(np.int64).sum(keepdims=False), ranks - 1)
    return (
        graph("GatherElements", distances, rank, axis=1),
        graph("GatherElements", indices, rank, axis=1),
    )
