"""What the detectors' ONNX exports share. Importing it needs the ``onnx`` extra."""

from isogrove.detectors.exporting.graph import Graph, Tensor
from isogrove.detectors.exporting.inputs import read_features

__all__ = ["Graph", "Tensor", "read_features"]
