"""Judging a row against its own group, for every detector."""

from isogrove.table.groups.keys import MAX_GROUPS, key_positions, row_keys
from isogrove.table.groups.schema import GroupedSchema

__all__ = ["MAX_GROUPS", "GroupedSchema", "key_positions", "row_keys"]
