"""Finding an identifier whose groups differ so much that rows are best judged within them."""

from typing import Any

import numpy as np

from isogrove._types import Floats
from isogrove.table import identifiers
from isogrove.table.features import BadCells
from isogrove.table.groups.keys import KeyIndex, Members, row_keys
from isogrove.table.inputs import as_frame, open_table
from isogrove.table.schema import Schema

_MOST_TRIED = 8  # identifiers, and as many numeric columns
_LEAST_SHARE = 0.3  # of the variance of a column's ranks
_LEAST_SIZE = 3  # rows in the average group


def suggest_by(schema: Schema, X: Any) -> tuple[str, str] | None:
    """Return a column of the training table to group by, and the number that it best explains."""
    frame = as_frame(open_table(X))
    repeating = (identifiers.KEY, identifiers.TOO_MANY)
    keys = [name for name, why in schema.left_out.items() if why in repeating]
    keys += [
        feature.name
        for feature in schema.features
        if len(feature.counts) >= identifiers.FEW or identifiers.names_an_id(feature.name)
    ]
    numbers = [f for f in schema.features if f.kind == "number" and f.name not in keys]
    if not numbers or frame.names is None:
        return None
    best, found = _LEAST_SHARE, None
    for key in keys[:_MOST_TRIED]:
        hashes = row_keys(frame, [frame.names.index(key)])
        groups = KeyIndex.count(hashes)
        if len(groups) < 2 or groups.counts.sum() < _LEAST_SIZE * len(groups):
            continue
        rows, members = Members.of(groups.find(hashes), groups.counts).sample()
        for number in numbers[:_MOST_TRIED]:
            cells = frame.read(number.source, rows)
            values = np.asarray(number.conform(cells, frame.hints, BadCells("missing")), float)
            if (share := _share_explained(values, members)) > best:
                best, found = share, (key, number.name)
    return found


def _share_explained(values: Floats, members: Members) -> float:
    """The intraclass correlation of the ranks; 0 for a constant of each group, such as its age."""
    known = ~np.isnan(values)
    values, group = values[known], members.group[known]
    ranks, counts = np.searchsorted(np.sort(values), values), np.bincount(group)
    means = np.bincount(group, ranks) / np.maximum(counts, 1)
    squares = np.square(ranks - means[group]).sum()
    if not squares:
        return 0.0
    return float(1 - squares / (len(ranks) - np.count_nonzero(counts)) / ranks.var(ddof=1))
