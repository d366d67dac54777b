"""Saved models: each class declares its state, and one loader checks a file against that.

docs/model-format.md describes the file. This package imports no detector.
"""

from isogrove.storage.models import Model, Nested, read_model
from isogrove.storage.parts import Field, Fields, OneOf, Part, Saved
from isogrove.storage.values import Array, Flag, List, Map, Maybe, Real, Text, Tuple, Whole

__all__ = [
    "Array",
    "Field",
    "Fields",
    "Flag",
    "List",
    "Map",
    "Maybe",
    "Model",
    "Nested",
    "OneOf",
    "Part",
    "Real",
    "Saved",
    "Text",
    "Tuple",
    "Whole",
    "read_model",
]
