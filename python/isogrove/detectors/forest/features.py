"""The input columns as the core describes them, for programs that have no Python."""

from dataclasses import replace
from typing import Any

from isogrove import _core
from isogrove.cells import Format
from isogrove.table import Feature, Schema

_FIELDS = ("name", "kind", "categories", "unseen", "start", "end", "zone")
# To the core, a counter is a date on a clock of its own.
_COUNTER = "counter"


def describe(schema: Schema) -> list[Any]:
    """Return the core's record of each feature. Bare numbers need none."""
    features = [] if schema.plain and not schema.names else schema.features
    features = [replace(f, zone=_COUNTER) if f.style == _COUNTER else f for f in features]
    return [tuple(getattr(feature, name) for name in _FIELDS) for feature in features]


def schema_of(forest: _core.Forest) -> Schema:
    """Take each feature that the core describes as one input column."""
    features = [
        Feature(source=source, **dict[str, Any](zip(_FIELDS, record, strict=True)))
        for source, record in enumerate(forest.features())
    ]
    features = [
        replace(f, zone="", style=_COUNTER, format=Format("number")) if f.zone == _COUNTER else f
        for f in features
    ]
    names = [feature.name for feature in features]
    plain = all(feature.kind == "number" for feature in features)
    return Schema(forest.n_features, names or None, plain=plain, learned=features or None)
