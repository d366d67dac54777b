"""One row in a dict, as a request handler has it, without building a column for each cell."""

import datetime
from typing import Any

import numpy as np

from isogrove.cells import spell
from isogrove.cells.formats import NO_HINTS
from isogrove.table.features import BadCells, Feature
from isogrove.table.inputs import read_column
from isogrove.table.rows import Rows

_SCALARS = (str, float, int, type(None), datetime.date, datetime.timedelta, np.number, np.bool_)
_REALS = frozenset({float, int, np.float64, np.float32, np.int64, np.int32})


class RowEncoder:
    """Gives a row the numbers and the errors that it would get in a table.

    It reads no cell by itself. A plain number stands for itself, any other cell goes through its
    feature as a column of one, and the answers for known categories and booleans are kept.
    """

    def __init__(self, features: list[Feature]) -> None:
        self._names = {feature.name for feature in features}
        self._features: list[tuple[Feature, bool, dict[tuple[type, Any], float]]] = [
            (feature, feature.kind == "number" and not feature.format.missing, {})
            for feature in features
        ]

    def encode(self, row: dict[Any, Any], bad_cells: str) -> Rows | None:
        """Return None unless ``row`` maps names, the features' among them, to single values."""
        if not (row.keys() >= self._names and set(map(type, row)) == {str}):
            return None
        for kind in set(map(type, row.values())):
            if not issubclass(kind, _SCALARS):
                return None
        bad, values, source = BadCells(bad_cells), [], -1
        for feature, is_number, known in self._features:
            cell = row[feature.name]
            if is_number and type(cell) in _REALS:
                values.append(cell)
            elif (value := known.get((type(cell), cell))) is not None:
                values.append(value)
            else:
                if feature.source != source:  # a date is read once for all its features
                    source = feature.source
                    conformed = feature.conform(read_column(cell), NO_HINTS, bad)
                values.append(float(feature.encode(conformed)[0]))
                if _recurs(cell, feature) and feature.name not in bad.counts:
                    known[type(cell), cell] = values[-1]
        bad.report()
        return Rows(np.array([values], np.float64))


def _recurs(cell: Any, feature: Feature) -> bool:
    """Whether a cell is among a bounded few, so that keeping its value cannot exhaust memory."""
    if cell is None or isinstance(cell, bool):
        return True
    return (
        feature.kind == "category"
        and type(cell) in (str, int)
        and spell(cell) in feature.categories
    )
