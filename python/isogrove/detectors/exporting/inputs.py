"""A graph's inputs, and how they become features. It repeats ``Feature.encode``."""

import json
from typing import Any

import numpy as np

from isogrove.cells import Texts
from isogrove.cells.formats import NO_HINTS
from isogrove.detectors.exporting.graph import OUTPUTS, Graph, Tensor
from isogrove.errors import InputError, Option
from isogrove.table import Feature, Schema
from isogrove.table.dates import DAY, HOUR, WEEKDAYS
from isogrove.table.features import BadCells

# A tensor of strings has no null, so a gap comes as a word. The feature says which ones it takes.
_GAP_WORDS = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "NaT")


def read_features(graph: Graph, schema: Schema, dtype: Any) -> Tensor:
    """Declare the inputs, and return the encoded rows as a matrix of doubles.

    A table of numbers is one input, ``X``. With text or dates, each column is an input.
    """
    if (dtype := np.dtype(dtype)) not in (np.float32, np.float64):
        raise InputError(Option("dtype"), f" must be float64 or float32; got {dtype}")
    if schema.names:
        graph.metadata["columns"] = json.dumps(schema.names)
    if schema.plain:
        return graph.input("X", dtype, schema.n_columns).astype(np.float64)
    features = schema.features
    if all(_is_number(feature) for feature in features):
        X = graph.input("X", dtype, schema.n_columns).astype(np.float64)
        cells = {feature.source: X.columns([feature.source]) for feature in features}
    else:
        sources = {feature.source: feature for feature in features}
        cells = {source: _column(graph, feature, dtype) for source, feature in sources.items()}
    return graph("Concat", *(_encode(cells[f.source], f) for f in features), axis=1)


def _is_number(feature: Feature) -> bool:
    return feature.kind == "number" or feature.style == "counter"


def _column(graph: Graph, feature: Feature, dtype: Any) -> Tensor:
    if not feature.name or feature.name in OUTPUTS:
        raise InputError(
            "an ONNX input cannot have an empty name, or an output's; rename it, and fit again",
            column=feature.name,
        )
    if feature.kind == "category":
        return graph.input(feature.name, object, 1)
    # float32 would hold today's seconds only to two minutes.
    column = graph.input(feature.name, dtype if _is_number(feature) else np.float64, 1)
    return column.astype(np.float64)


def _encode(x: Tensor, feature: Feature) -> Tensor:
    graph = x.graph
    if feature.kind == "number":
        return x
    if feature.kind == "category":
        return _category_values(x, feature)
    if feature.style != "counter":
        x = graph("Floor", x)
    if feature.kind == "date":
        return (x - x.clip(float(feature.start), float(feature.end))) / float(DAY)
    if feature.kind == "hour":
        return _modulo(x - float(feature.start), DAY) / float(HOUR)
    day = _modulo(graph("Floor", x / float(DAY)) + 3.0, 7)  # 1970 began on a Thursday
    day = graph("Where", graph("IsNaN", day), 7.0, day).astype(np.int64)
    return graph("Gather", feature.category_values([*WEEKDAYS, ""]).astype(np.float64), day)


def _modulo(x: Tensor, period: float) -> Tensor:
    return x - x.graph("Floor", x / float(period)) * float(period)


def _category_values(texts: Tensor, feature: Feature) -> Tensor:
    """Look texts up. A graph cannot fold letter case, so the usual spellings are listed."""
    cases = (str, str.lower, str.upper, str.title, str.capitalize)
    known = (case(text) for text in feature.categories for case in cases)
    labels = list(dict.fromkeys([*known, *_GAP_WORDS, *feature.format.missing]))
    read = feature.conform(Texts(np.arange(len(labels)), labels), NO_HINTS, BadCells("raise"))
    values = feature.encode(read).tolist()
    found = texts.graph.look_up(
        texts, keys_strings=labels, values_floats=values, default_float=float(feature.unseen)
    )
    return found.astype(np.float64)
