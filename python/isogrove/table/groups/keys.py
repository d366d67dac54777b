"""Which group each row is in. A group is known by a 64-bit hash of its cells, its key."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Indices
from isogrove.cells import Column, Format, Hints, Numbers, Texts
from isogrove.errors import InputError, Option
from isogrove.storage import Array, Saved
from isogrove.table import matching
from isogrove.table.features import BadCells, Feature
from isogrove.table.frames import Frame
from isogrove.table.ranges import sample_rows

MAX_GROUPS = 5_000_000

Keys = NDArray[np.uint64]
Places = NDArray[np.uint32]

_RUNS, _RUN_ROWS = 512, 128  # the sample from which the whole table's figures are learned


def key_positions(by: Any, names: list[str] | None, width: int) -> list[int]:
    """Check ``by=``, and return the positions of its columns."""
    given = list(by) if isinstance(by, list | tuple) else [by]
    found = [matching.position_of(key, names, width, Option("by")) for key in given]
    if not found:
        raise InputError(Option("by"), " is an empty list; name a column, or leave it out")
    return list(dict.fromkeys(found))


def check_group_count(count: int) -> None:
    """Refuse more groups than the limit."""
    if count > MAX_GROUPS:
        raise InputError(Option("by"), f" makes {count:,} groups; the limit is {MAX_GROUPS:,}")


def row_keys(frame: Frame, positions: Iterable[int]) -> Keys:
    """Hash these columns of each row. A row that lacks one of them gets ``NO_KEY``."""
    keys = np.ones(frame.n_rows, np.uint64)
    for position in positions:
        _core.extend_keys(keys, _codes(frame, position))
    return keys


def key_texts(frame: Frame, position: int, column: Column) -> Texts:
    """Spell a key column's cells."""
    if isinstance(column, Numbers) and column.values.dtype.kind in "iu" and not column.style:
        distinct, codes = np.unique(column.values, return_inverse=True)
        return Texts(codes, list(map(str, distinct.tolist())))
    name = frame.names[position] if frame.names else f"x{position}"
    feature = Feature(name, position, "category", format=Format("verbatim"))
    texts = column
    if not isinstance(texts, Texts):
        texts = feature.read(column, Hints(), BadCells("raise"))
    assert isinstance(texts, Texts)
    return texts


def _codes(frame: Frame, position: int) -> NDArray[Any]:
    column = frame.read(position)
    codes = None
    if isinstance(column, Numbers) and not column.style:
        codes = _whole_numbers(column.values)
    if codes is None:
        texts = key_texts(frame, position, column)
        if texts.arrow is None:
            codes = _core.cell_codes(texts.labels)[texts.codes]
        else:
            codes = _core.cell_codes(texts.arrow)
    if frame.hints.missing:
        absent = np.isin(codes, _core.cell_codes(list(frame.hints.missing)))
        codes = np.where(absent, np.uint64(_core.NO_CELL), codes)
    return codes


def _whole_numbers(values: NDArray[Any]) -> Keys | None:
    if values.dtype.kind != "f":
        return values.astype(np.int64, copy=False).view(np.uint64)
    gaps = np.isnan(values)
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if not ((whole == values) | gaps).all():
        return None
    codes = whole.view(np.uint64)
    codes[gaps] = _core.NO_CELL
    return codes


@dataclass
class KeyIndex(Saved):
    """Distinct keys, each with a number of rows. Any other key has the place after the last."""

    keys: Keys
    counts: Places  # and a last 0, for any other key

    saved_state: ClassVar = {
        "keys": Array(None, dtype=np.uint64, rising=True),
        "counts": Array("places", dtype=np.uint32),
    }

    @classmethod
    def count(cls, keys: Keys) -> Self:
        """Count the rows that have each key."""
        distinct, counts = np.unique(keys, return_counts=True)
        first = np.count_nonzero(distinct[:1] == _core.NO_KEY)
        return cls(distinct[first:], np.append(counts[first:], 0).astype(np.uint32))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        """Add up the counts of several tables."""
        keys, places = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
        counts = np.concatenate([part.counts[:-1] for part in parts])
        totals = np.bincount(places, counts, len(keys) + 1)
        return cls(keys, np.minimum(totals, 2**32 - 1).astype(np.uint32))

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, keys: Keys) -> Places:
        """Return the place of each of ``keys``."""
        return _core.find_keys(self.keys, self._directory, self._bits, keys)

    def _check_loaded(self) -> None:
        if len(self.counts) != len(self.keys) + 1:
            raise ValueError("the groups' keys do not match their counts")

    @property
    def _bits(self) -> int:
        return max(len(self).bit_length(), 1)

    @cached_property
    def _directory(self) -> Places:
        tops = (self.keys >> np.uint64(64 - self._bits)).astype(np.intp)
        sizes = np.bincount(tops, minlength=2**self._bits)
        return (np.cumsum(sizes) - sizes).astype(np.uint32)


@dataclass(frozen=True)
class Members:
    """The rows of each group. Those that have no key stand as a last group."""

    group: Places  # of each row
    order: Places  # the rows, sorted by group
    starts: Places  # where each group starts in that order, and where the last ends

    @classmethod
    def of(cls, group: Places, counts: NDArray[Any]) -> Self:
        """Sort rows by group. The last of the ``counts`` is not used."""
        starts = np.concatenate([[0], np.cumsum(counts[:-1], dtype=np.intp), [len(group)]])
        return cls(group, _core.sort_by_group(group, starts), starts.astype(np.uint32))

    def sample(self) -> tuple[Indices, Self]:
        """Choose runs of rows in the groups' order, which keeps small groups whole."""
        keyed = int(self.starts[-2])
        runs = sample_rows(-(-keyed // _RUN_ROWS), _RUNS)
        places = (runs[:, None] * _RUN_ROWS + np.arange(_RUN_ROWS)).ravel()
        rows = self.order[places[places < keyed]].astype(np.intp)
        _, group, counts = np.unique(self.group[rows], return_inverse=True, return_counts=True)
        return rows, self.of(group.astype(np.uint32), np.append(counts, 0))
