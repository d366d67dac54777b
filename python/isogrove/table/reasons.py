"""Choosing the columns that a row's reason names."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from isogrove._types import Flags, Floats, Indices

SEPARATOR = " | "
NOTHING = "nothing stands out"

# A further column is named if it has this share of the first one's blame. It takes more when its
# value is usual and the first one's is not, as the first then explains the row alone.
_SHARE = 0.25
_SHARE_IF_USUAL = 0.75
_SHARE_OF_PARTNER = 0.02  # with less than this, a column is no part of a combination
_BLOCK_CELLS = 2**16


class Kind(StrEnum):
    """What is strange about a value."""

    FAR_ABOVE = "far above usual"
    FAR_BELOW = "far below usual"
    ABOVE = "above usual"
    BELOW = "below usual"
    MISSING = "missing"
    PRESENT = "usually missing"
    UNSEEN = "never seen"
    RARE = "rare"
    TIME = "odd time"
    COMBINATION = "odd combination"
    WRONG_WAY = "wrong way"
    OFF_ROUTE = "off the usual paths"
    ODD_STOP = "a stop where none stop"
    OTHER = "other"  # blamed, though neither the value nor a partner shows why


FAR = (Kind.FAR_ABOVE, Kind.FAR_BELOW)


class Cause(NamedTuple):
    """A row's reason, with its first clause as data."""

    column: str | None  # None if nothing stands out
    kind: Kind
    partner: str | None  # the other column of a combination
    reason: str


@dataclass(slots=True)
class Clauses:
    """What is said of one column in some rows: the i-th of them gets ``texts[codes[i]]``."""

    codes: Indices
    texts: list[str]
    kinds: list[Kind]  # for each text; COMBINATION if the value is usual by itself


@dataclass(slots=True)
class Reasons:
    """Each row's reason, and the column, partner and kind of its first clause. -1 is no column."""

    texts: list[str]
    columns: Indices
    partners: Indices
    kinds: list[Kind]

    def causes(self, name: Callable[[int], str]) -> list[Cause]:
        """Return the same by rows, with the columns' names."""
        columns, partners = self.columns.tolist(), self.partners.tolist()
        names = {at: name(at) for at in {*columns, *partners} if at >= 0}.get
        return list(map(Cause, map(names, columns), self.kinds, map(names, partners), self.texts))


def write_reasons(
    blame: Floats, top: int, say: Callable[[int, Indices], Clauses], name: Callable[[int], str]
) -> Reasons:
    """Join, for each row, what ``say(column, rows)`` gives for its most blamed columns."""
    columns, amounts = _most_blamed(blame, max(2, min(top, blame.shape[1])))
    named = (amounts > 0) & (amounts >= _SHARE * amounts[:, :1])
    paired = amounts[:, 1] > _SHARE_OF_PARTNER * amounts[:, 0]
    wanted = named.copy()
    wanted[:, 1] = paired
    codes, texts, kinds = _gather(columns, wanted, say)
    usual = np.array([kind is Kind.COMBINATION for kind in kinds])[codes]
    # A wild value is the cause, even where the detector blames its usual neighbour more.
    swap = usual[:, 0] & np.array([kind in FAR for kind in kinds])[codes[:, 1]] & named[:, 1]
    for part in (columns, codes, usual):
        part[swap, :2] = part[swap, 1::-1]
    named &= ~usual | usual[:, :1] | (amounts >= _SHARE_IF_USUAL * amounts[:, :1])
    combined = usual[:, 0] & paired
    named[:, 1] |= combined

    pieces = np.array(texts, dtype=object)
    reasons = pieces[codes[:, 0]]
    for rank in range(min(top, codes.shape[1])):
        if rank:
            rows = np.flatnonzero(named[:, rank])
            reasons[rows] += (SEPARATOR + pieces)[codes[rows, rank]]
        # The partner is the most blamed of the other columns.
        rows = np.flatnonzero(named[:, rank] & usual[:, rank] & paired)
        partners, which = np.unique(columns[rows, int(rank == 0)], return_inverse=True)
        endings = [f", but odd in combination with {name(at)}" for at in partners.tolist()]
        reasons[rows] += np.array(endings, dtype=object)[which]
    return Reasons(
        reasons.tolist(),
        np.where(named[:, 0], columns[:, 0], -1),
        np.where(combined, columns[:, 1], -1),
        np.array(kinds, dtype=object)[np.where(usual[:, 0] & ~paired, 0, codes[:, 0])].tolist(),
    )


def _gather(
    columns: Indices, wanted: Flags, say: Callable[[int, Indices], Clauses]
) -> tuple[Indices, list[str], list[Kind]]:
    """Ask once about each column. Return a code for each place, and the codes' texts and kinds."""
    slots = np.flatnonzero(wanted)
    column_of = columns.ravel()[slots].astype(np.min_scalar_type(columns.max(initial=0)))
    order = np.argsort(column_of, kind="stable")
    slots, column_of = slots[order], column_of[order]
    starts = np.flatnonzero(np.diff(column_of.astype(np.intp), prepend=-1))
    codes, texts, kinds = np.zeros(wanted.size, np.intp), [NOTHING], [Kind.OTHER]
    for column, group in zip(column_of[starts].tolist(), np.split(slots, starts)[1:], strict=True):
        clauses = say(column, group // wanted.shape[1])
        codes[group] = clauses.codes + len(texts)
        texts += clauses.texts
        kinds += clauses.kinds
    return codes.reshape(wanted.shape), texts, kinds


def _most_blamed(blame: Floats, top: int) -> tuple[Indices, Floats]:
    columns, amounts = np.empty((len(blame), top), np.intp), np.empty((len(blame), top))
    step = max(1, _BLOCK_CELLS // blame.shape[1])
    for start in range(0, len(blame), step):
        rows = slice(start, start + step)
        block = np.fmax(blame[rows], 0, order="C")
        each = np.arange(len(block))
        for rank in range(top):
            columns[rows, rank] = best = block.argmax(axis=1)
            amounts[rows, rank] = block[each, best]
            block[each, best] = 0
    return columns, amounts
