"""The one grammar for cells: numbers, dates and missing values, wherever they come from.

``infer`` finds how a column is written, and ``read`` applies that ``Format`` to any rows. The
spellings themselves are in cpp/src/cells, and docs/cells.md lists them.
"""

from isogrove._core import is_missing
from isogrove.cells.columns import (
    Column,
    Numbers,
    Texts,
    Times,
    Unusable,
    epoch_seconds,
    factorize,
    from_array,
    from_cells,
    from_codes,
    native,
    spell,
)
from isogrove.cells.formats import MISSING, Format, Hints
from isogrove.cells.inference import as_numbers, as_times, decimal_shown, infer
from isogrove.cells.reading import Reading, looks_like_number, looks_like_time, read

__all__ = [
    "MISSING",
    "Column",
    "Format",
    "Hints",
    "Numbers",
    "Reading",
    "Texts",
    "Times",
    "Unusable",
    "as_numbers",
    "as_times",
    "decimal_shown",
    "epoch_seconds",
    "factorize",
    "from_array",
    "from_cells",
    "from_codes",
    "infer",
    "is_missing",
    "looks_like_number",
    "looks_like_time",
    "native",
    "read",
    "spell",
]
