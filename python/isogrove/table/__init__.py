"""Frames and arrays to numbers, once for all detectors."""

from isogrove.table.features import Feature
from isogrove.table.groups import GroupedSchema
from isogrove.table.inputs import Hinted, read_column
from isogrove.table.reasons import Cause, Kind
from isogrove.table.rows import Rows
from isogrove.table.schema import Schema
from isogrove.table.warnings import BadCellsWarning, LeftOutWarning, TableWarning

__all__ = [
    "BadCellsWarning",
    "Cause",
    "Feature",
    "GroupedSchema",
    "Hinted",
    "Kind",
    "LeftOutWarning",
    "Rows",
    "Schema",
    "TableWarning",
    "read_column",
]
