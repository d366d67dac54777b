"""The forest as an ONNX graph, which repeats the core's arithmetic step for step."""

import json
from typing import Any

import numpy as np
from numpy.typing import NDArray

import isogrove
from isogrove import _core
from isogrove._extras import needs
from isogrove.table import Schema
from isogrove.table.dates import DAY

with needs("onnx"):
    from onnx import ModelProto, TensorProto, helper, numpy_helper

_MAX_NODES = 2**24  # a protobuf message holds 2 GB
_VALUE_BITS = 23
# A runtime's power function may differ from ours in the last bits, and a row may be on the cut.
_LAST_BITS = 1 + 2.0**-46


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, op: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Add a node, whose inputs are names or constant arrays, and return its output's name."""
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = output or f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, names, [output], **attributes))
        return output

    def columns(self, matrix: str, which: Any) -> str:
        return self("Gather", matrix, np.asarray(which, np.int64), axis=1)

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value), name))
        return name


def export(
    forest: _core.Forest, schema: Schema, threshold: float, dtype: np.dtype[Any]
) -> ModelProto:
    """Build the model, or say what stands in the way."""
    if dtype not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float64 or float32; got {dtype}")
    features = schema.features
    if others := {
        f.name: "text" if f.kind == "category" else "dates"
        for f in features
        if f.kind != "number" and f.style != "counter"
    }:
        listed = ", ".join(f"{name!r} ({kind})" for name, kind in others.items())
        raise ValueError(
            f"an ONNX input is one matrix of numbers, which cannot hold {listed}; fit on numeric "
            "columns, or use the C interface"
        )
    graph, columns = _Graph(), forest.columns()
    x = graph("Cast", "X", to=TensorProto.DOUBLE)
    if len(columns) != schema.n_columns or not schema.plain:
        x = graph.columns(x, np.resize([feature.source for feature in features], len(columns)))
    if any(counters := [feature.style == "counter" for feature in features]):
        starts, ends = np.array([(feature.start, feature.end) for feature in features]).T
        outside = graph("Sub", x, graph("Min", graph("Max", x, starts), ends))
        x = graph("Where", counters, graph("Div", outside, float(DAY)), x)
    clamped, missing = _stage(graph, x, columns)
    staged = graph("Where", missing, columns["missing"], clamped)
    values, bias, divisor = forest.path_values()
    total = graph("Add", _sum_trees(graph, staged, forest, len(columns), values), bias)
    if forest.range_guard:
        guard = graph("Add", _excess(graph, clamped, missing, columns), 1.0)
        ratio = graph("Div", total, graph("Mul", guard, divisor))
    else:
        ratio = graph("Div", total, divisor)
    graph("Pow", 0.5, ratio, output="anomaly_score")
    graph("Greater", "anomaly_score", threshold * _LAST_BITS, output="is_anomaly")

    describe = helper.make_tensor_value_info
    inputs = [describe("X", helper.np_dtype_to_tensor_dtype(dtype), ["rows", schema.n_columns])]
    outputs = [
        describe("anomaly_score", TensorProto.DOUBLE, ["rows"]),
        describe("is_anomaly", TensorProto.BOOL, ["rows"]),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "isogrove", inputs, outputs, graph.constants),
        ir_version=8,
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)],
        producer_name="isogrove",
        producer_version=isogrove.__version__,
    )
    if schema.names:
        helper.set_model_props(model, {"columns": json.dumps(schema.names)})
    return model


def _stage(graph: _Graph, x: str, c: NDArray[Any]) -> tuple[str, str]:
    """Return the matrix as the trees compare it, but for its gaps, and where those are."""
    x = graph("Mul", graph("Sub", x, c["centre"]), c["prescale"])
    x = graph("Mul", graph("Cast", x, to=TensorProto.FLOAT), c["scale"])
    return graph("Min", graph("Max", x, c["floor"]), c["ceiling"]), graph("IsNaN", x)


def _excess(graph: _Graph, x: str, missing: str, c: NDArray[Any]) -> str:
    """Return how many ranges each row lies outside the training range, in its worst column."""
    zero = np.float32(0)
    distance = graph("Max", graph("Sub", c["low"], x), graph("Sub", x, c["high"]))
    ratio = graph("Div", distance, np.maximum(c["span"], np.float32(2.0**-126)))
    ratio = graph("Min", ratio, np.float32(2.0**100))
    ratio = graph("Where", c["span"] > 0, ratio, np.float32(_core.CONSTANT_EXCESS))
    ratio = graph("Where", graph("Greater", distance, zero), ratio, zero)
    ratio = graph("Where", missing, c["missing_excess"], ratio)
    return graph("Cast", graph("ReduceMax", ratio, axes=[1], keepdims=0), to=TensorProto.DOUBLE)


def _sum_trees(
    graph: _Graph, x: str, forest: _core.Forest, width: int, values: NDArray[Any]
) -> str:
    """Return the exact sum of the leaves' values, as doubles."""
    if len(values) > _MAX_NODES:
        raise ValueError(f"the forest has {len(values):,} nodes; ONNX export takes {_MAX_NODES:,}")
    trees, planes = zip(*map(forest.tree, range(forest.n_trees)), strict=True)
    nodes, projections = np.concatenate(trees), np.concatenate(planes)
    if len(projections):
        first, second = (
            graph("Mul", graph.columns(x, projections[side]), projections[f"{side}_weight"])
            for side in ("first", "second")
        )
        x = graph("Concat", x, graph("Add", first, second), axis=1)
    sizes = [len(tree) for tree in trees]
    tree_ids = np.repeat(np.arange(len(trees)), sizes)
    node_ids = np.concatenate([np.arange(size) for size in sizes])
    earlier_projections = np.cumsum([0, *map(len, planes)])[tree_ids]
    leaf = nodes["left"] == 0

    # The operator's sums are float32, so each value goes in as digits whose sums it can hold.
    bits = min(_VALUE_BITS, 24 - len(trees).bit_length())
    shifts = np.arange(0, _VALUE_BITS, bits)
    digits = (values[leaf, None] >> shifts) & (2**bits - 1)
    sums = graph(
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
    weighted = graph("Mul", graph("Cast", sums, to=TensorProto.DOUBLE), 2.0**shifts)
    return graph("ReduceSum", weighted, np.array([1], np.int64), keepdims=0)
