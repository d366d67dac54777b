"""Judging a row against its own group, for every detector."""

from isogrove.table.groups.advice import suggest_by
from isogrove.table.groups.schema import GROUP_KEY, GroupedSchema

__all__ = ["GROUP_KEY", "GroupedSchema", "suggest_by"]
