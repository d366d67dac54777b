"""Builds an ONNX graph from expressions that read like NumPy's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

import isogrove
from isogrove._extras import needs

with needs("onnx"):
    from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper

OUTPUTS = {"anomaly_score": TensorProto.DOUBLE, "is_anomaly": TensorProto.BOOL}


def _operator(op: str, reflected: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def apply(self: "Tensor", other: Any) -> "Tensor":
        return self.graph(op, other, self) if reflected else self.graph(op, self, other)

    return apply


@dataclass(frozen=True, eq=False)
class Tensor:
    """A value in a graph. ONNX converts no type by itself: 1 is an int64, and 1.0 a double."""

    graph: "Graph"
    name: str

    __array_ufunc__ = None  # so that NumPy leaves ``array * tensor`` to this class
    __add__, __radd__ = _operator("Add"), _operator("Add", True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", True)
    __gt__, __le__ = _operator("Greater"), _operator("LessOrEqual")
    __and__, __or__, __matmul__ = _operator("And"), _operator("Or"), _operator("MatMul")

    def __abs__(self) -> "Tensor":
        return self.graph("Abs", self)

    def astype(self, dtype: DTypeLike) -> "Tensor":
        """Convert the type."""
        return self.graph("Cast", self, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def clip(self, low: Any, high: Any) -> "Tensor":
        """Limit each cell."""
        return self.graph("Min", self.graph("Max", self, low), high)

    def columns(self, which: Any) -> "Tensor":
        """Pick along the second axis."""
        return self.graph("Gather", self, np.asarray(which, np.int64), axis=1)

    def reshape(self, *shape: int) -> "Tensor":
        """Change the shape. A size of 0 keeps that of its axis."""
        return self.graph("Reshape", self, shape)

    def expand_dims(self, axis: int) -> "Tensor":
        """Add an axis of length 1."""
        return self.graph("Unsqueeze", self, [axis])

    def sum(self, axis: int = -1, keepdims: bool = True) -> "Tensor":
        """Add along an axis, which by default stays."""
        return self.graph("ReduceSum", self, [axis], keepdims=int(keepdims))

    def max(self, axis: int = -1, keepdims: bool = True) -> "Tensor":
        """Take the greatest along an axis."""
        return self.graph("ReduceMax", self, axes=[axis], keepdims=int(keepdims))

    def norm(self, keepdims: bool = True) -> "Tensor":
        """Take the Euclidean length along the last axis."""
        return self.graph("Sqrt", (self * self).sum(keepdims=keepdims))

    def least(self, k: int) -> list["Tensor"]:
        """Return the ``k`` least of each row, by value and then by place, and their places."""
        return self.graph.several("TopK", 2, self, [k], largest=0)


class Graph:
    """Call it with an operator's name and inputs, each a tensor or a constant, to add a node."""

    def __init__(self) -> None:
        self.metadata: dict[str, str] = {}
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = count()

    def __call__(self, op: str, *inputs: Any, **attributes: Any) -> Tensor:
        """Add a node with one output."""
        return self.several(op, 1, *inputs, **attributes)[0]

    def several(self, op: str, outputs: int, *inputs: Any, **attributes: Any) -> list[Tensor]:
        """Add a node with several outputs."""
        names = [(x if isinstance(x, Tensor) else self.constant(x)).name for x in inputs]
        results = [self._fresh(op) for _ in range(outputs)]
        self._nodes.append(helper.make_node(op, names, [x.name for x in results], **attributes))
        return results

    def constant(self, value: Any) -> Tensor:
        """Store an array in the graph."""
        tensor = self._fresh("constant")
        self._constants.append(numpy_helper.from_array(np.array(value), tensor.name))
        return tensor

    def input(self, name: str, dtype: DTypeLike, columns: int) -> Tensor:
        """Declare a matrix that the caller supplies."""
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._inputs.append(helper.make_tensor_value_info(name, kind, ["rows", columns]))
        return Tensor(self, name)

    def look_up(self, keys: Tensor, **table: Any) -> Tensor:
        """Map each cell through a table, given as the attributes of a LabelEncoder."""
        return self("LabelEncoder", keys, domain="ai.onnx.ml", **table)

    def in_blocks(self, work: Callable[[Tensor], Tensor], matrix: Tensor, size: int) -> Tensor:
        """Apply ``work``, which gives a double a row, to ``size`` rows at a time."""
        rows, width = self("Shape", matrix, end=1), self("Shape", matrix, start=1)
        step = rows.clip([1], [size])
        blocks = self("Max", (rows + step - 1) / step, [1])
        padded = self("Pad", matrix, self("Concat", [0, 0], blocks * step - rows, [0], axis=0))
        stack = self("Reshape", padded, self("Concat", blocks, step, width, axis=0))
        body = self._body(lambda block: [work(block)], [TensorProto.DOUBLE], [TensorProto.DOUBLE])
        return self(
            "Slice", self("Scan", stack, body=body, num_scan_inputs=1).reshape(-1), [0], rows
        )

    def solve(self, multiply: Callable[[Tensor], Tensor], b: Tensor, steps: Any) -> Tensor:
        """Solve ``multiply(x) = b`` for each row, where the map is positive definite.

        ONNX has no operator for this, so it takes ``steps`` of the conjugate gradient method.
        """

        def step(_: Tensor, go: Tensor, x: Tensor, rest: Tensor, direction: Tensor) -> list[Tensor]:
            tiny = 1e-200  # keeps a row that is solved from dividing 0 by 0
            image, before = multiply(direction), (rest * rest).sum()
            length = before / self("Max", (direction * image).sum(), tiny)
            rest = rest - length * image
            turned = rest + (rest * rest).sum() / self("Max", before, tiny) * direction
            return [self("Identity", go), x + length * direction, rest, turned]

        state = [TensorProto.BOOL, *[TensorProto.DOUBLE] * 3]
        body = self._body(step, [TensorProto.INT64, *state], state)
        return self.several("Loop", 3, steps, True, b * 0.0, b, b, body=body)[0]

    def model(self, scores: Tensor, threshold: float) -> ModelProto:
        """Finish the graph with a vector of scores, and flags for those over the threshold."""
        outputs = []
        for (name, kind), tensor in zip(OUTPUTS.items(), (scores, scores > threshold), strict=True):
            self._nodes.append(helper.make_node("Identity", [tensor.name], [name]))
            outputs.append(helper.make_tensor_value_info(name, kind, ["rows"]))
        model = helper.make_model(
            helper.make_graph(self._nodes, "isogrove", self._inputs, outputs, self._constants),
            ir_version=8,
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)],
            producer_name="isogrove",
            producer_version=isogrove.__version__,
        )
        helper.set_model_props(model, self.metadata)
        return model

    def _fresh(self, stem: str) -> Tensor:
        return Tensor(self, f"isogrove_{stem}_{next(self._numbers)}")

    def _body(
        self, build: Callable[..., list[Tensor]], takes: Sequence[int], gives: Sequence[int]
    ) -> GraphProto:
        """The graph of a loop. It may use any tensor from outside the loop."""

        def declare(tensors: list[Tensor], kinds: Sequence[int]) -> list[Any]:
            # Doubles are matrices. The rest are a loop's counter and condition.
            shapes = [[None, None] if kind == TensorProto.DOUBLE else [] for kind in kinds]
            names = [tensor.name for tensor in tensors]
            return list(map(helper.make_tensor_value_info, names, kinds, shapes))

        outer, self._nodes = self._nodes, []
        inputs = [self._fresh("argument") for _ in takes]
        outputs = build(*inputs)
        nodes, self._nodes = self._nodes, outer
        name = self._fresh("body").name
        return helper.make_graph(nodes, name, declare(inputs, takes), declare(outputs, gives))
