"""Categories that first appear after a stream has begun.

A new category waits at a value of its own beyond ``unseen``, where it scores as any unseen one.
When the model is next grown, all the categories are given values from the latest rows' counts.
"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from isogrove.cells import Texts
from isogrove.table.categories import category_values
from isogrove.table.features import BadCells, Feature
from isogrove.table.inputs import open_table
from isogrove.table.rows import Rows
from isogrove.table.schema import Schema

_EXACT = 2**24  # float32 holds the whole numbers up to here


def admit_categories(schema: Schema, X: Any, owner: str) -> Schema:
    """Return a schema that tells the new categories of ``X`` apart."""
    if not any(_is_counted(feature) for feature in schema.learned or ()):
        return schema
    conform = schema._reader(open_table(X), owner, BadCells("missing"))
    features = [_admit(f, conform(f)) if _is_counted(f) else f for f in schema.features]
    return replace(schema, learned=features)


def recount_categories(schema: Schema, rows: Rows) -> tuple[Schema, Rows] | None:
    """Value the categories anew, by their counts in ``rows``, in each feature that has new ones.

    Returns the schema, and the rows as it encodes them; None if no category is waiting.
    """
    features = list(schema.learned or ())
    waiting = [
        j
        for j, feature in enumerate(features)
        if _is_counted(feature) and max(feature.categories.values()) > feature.unseen
    ]
    if not waiting:
        return None
    matrix = rows.dense().copy()
    for j in waiting:
        codes, places, counts = np.unique(matrix[:, j], return_inverse=True, return_counts=True)
        features[j], values = _recount(features[j], Counter(dict(zip(codes, counts, strict=True))))
        matrix[:, j] = np.array([values.get(code, features[j].unseen) for code in codes])[places]
    return replace(schema, learned=features), Rows(matrix)


def _is_counted(feature: Feature) -> bool:
    return feature.kind == "category" and bool(feature.counts)


def _admit(feature: Feature, texts: Texts) -> Feature:
    unknown = feature.category_values(texts.labels) == feature.unseen
    places = np.flatnonzero(unknown & (texts.counts() > 0)).tolist()
    if not (labels := dict.fromkeys(texts.labels[place] for place in places)):
        return feature
    start = int(max(feature.unseen, *feature.categories.values())) + 1
    new = dict(zip(labels, map(float, range(start, _EXACT)), strict=False))
    known = list(feature.categories.items())
    categories = dict(known[: len(feature.counts)]) | new | feature.categories  # respellings last
    return replace(feature, categories=categories, counts=feature.counts + [1] * len(new))


def _recount(feature: Feature, counts: Counter[float]) -> tuple[Feature, dict[float, float]]:
    """Return the feature with only these categories, and the new value of each old one."""
    del counts[feature.unseen]
    if not counts:
        return feature, {}
    old, sizes = zip(*counts.most_common(), strict=True)
    new, unseen = category_values(np.array(sizes, float))
    values = dict(zip(old, new, strict=True))
    kept = {text: values[code] for text, code in feature.categories.items() if code in values}
    first = {value: text for text, value in reversed(kept.items())}
    categories = {first[value]: value for value in new} | kept
    sized = [int(size) for size in sizes]
    return replace(feature, categories=categories, unseen=unseen, counts=sized), values
