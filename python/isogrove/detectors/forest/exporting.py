"""The forest as an ONNX graph, which repeats the core's arithmetic step for step."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove.detectors.exporting import Graph, Tensor, read_features
from isogrove.table import Schema

if TYPE_CHECKING:
    from onnx import ModelProto

_MAX_NODES = 2**24  # a protobuf message holds 2 GB
_VALUE_BITS = 23
# A runtime's power function may differ from ours in the last bits, and a row may be on the cut.
_LAST_BITS = 1 + 2.0**-46


def export(forest: _core.Forest, schema: Schema, threshold: float, dtype: Any) -> "ModelProto":
    """Build the model, or say what stands in the way."""
    graph, columns = Graph(), forest.columns()
    x = read_features(graph, schema, dtype)
    if len(columns) != forest.n_features:
        x = x.columns(np.arange(len(columns)) % forest.n_features)
    x = ((x - columns["centre"]) * columns["prescale"]).astype(np.float32) * columns["scale"]
    clamped, missing = x.clip(columns["floor"], columns["ceiling"]), graph("IsNaN", x)
    staged = graph("Where", missing, columns["missing"], clamped)
    values, bias, divisor = forest.path_values()
    total = _sum_trees(staged, forest, len(columns), values) + bias
    guard = _excess(clamped, missing, columns) + 1.0 if forest.range_guard else 1.0
    return graph.model(graph("Pow", 0.5, total / (guard * divisor)), threshold * _LAST_BITS)


def _excess(x: Tensor, missing: Tensor, c: NDArray[Any]) -> Tensor:
    """Return how many ranges each row lies outside the training range, in its worst column."""
    graph, zero = x.graph, np.float32(0)
    distance = graph("Max", c["low"] - x, x - c["high"])
    ratio = distance / np.maximum(c["span"], np.float32(2.0**-126))
    ratio = graph("Min", ratio, np.float32(2.0**100))
    ratio = graph("Where", c["span"] > 0, ratio, np.float32(_core.CONSTANT_EXCESS))
    ratio = graph("Where", distance > zero, ratio, zero)
    ratio = graph("Where", missing, c["missing_excess"], ratio)
    return ratio.max(keepdims=False).astype(np.float64)


def _sum_trees(x: Tensor, forest: _core.Forest, width: int, values: NDArray[Any]) -> Tensor:
    """Return the exact sum of the leaves' values, as doubles."""
    if len(values) > _MAX_NODES:
        raise ValueError(f"the forest has {len(values):,} nodes; ONNX export takes {_MAX_NODES:,}")
    trees, planes = zip(*map(forest.tree, range(forest.n_trees)), strict=True)
    nodes, projections = np.concatenate(trees), np.concatenate(planes)
    if len(projections):
        first, second = (
            x.columns(projections[side]) * projections[f"{side}_weight"]
            for side in ("first", "second")
        )
        x = x.graph("Concat", x, first + second, axis=1)
    sizes = [len(tree) for tree in trees]
    tree_ids = np.repeat(np.arange(len(trees)), sizes)
    node_ids = np.concatenate([np.arange(size) for size in sizes])
    earlier_projections = np.cumsum([0, *map(len, planes)])[tree_ids]
    leaf = nodes["left"] == 0

    # The operator's sums are float32, so each value goes in as digits whose sums it can hold.
    bits = min(_VALUE_BITS, 24 - len(trees).bit_length())
    shifts = np.arange(0, _VALUE_BITS, bits)
    digits = (values[leaf, None] >> shifts) & (2**bits - 1)
    sums = x.graph(
        "TreeEnsembleRegressor",
        x,
        domain="ai.onnx.ml",
        n_targets=len(shifts),
        nodes_treeids=tree_ids.tolist(),
        nodes_nodeids=node_ids.tolist(),
        nodes_modes=np.where(leaf, "LEAF", "BRANCH_LT").tolist(),
        nodes_featureids=(
            nodes["column"] + earlier_projections * (nodes["column"] >= width)
        ).tolist(),
        nodes_values=nodes["cut"].tolist(),
        nodes_truenodeids=nodes["left"].tolist(),
        nodes_falsenodeids=np.where(leaf, 0, nodes["left"] + 1).tolist(),
        target_treeids=np.repeat(tree_ids[leaf], len(shifts)).tolist(),
        target_nodeids=np.repeat(node_ids[leaf], len(shifts)).tolist(),
        target_ids=np.resize(np.arange(len(shifts)), digits.size).tolist(),
        target_weights=digits.ravel().astype(float).tolist(),
    )
    return (sums.astype(np.float64) * 2.0**shifts).sum(keepdims=False)
