"""Frames and arrays to numbers, once for all detectors."""

from isogrove.table.features import Feature
from isogrove.table.inputs import Hinted, read_column
from isogrove.table.rows import Rows
from isogrove.table.schema import Schema
from isogrove.table.warnings import BadCellsWarning, LeftOutWarning, TableWarning

__all__ = [
    "BadCellsWarning",
    "Feature",
    "Hinted",
    "LeftOutWarning",
    "Rows",
    "Schema",
    "TableWarning",
    "read_column",
]
