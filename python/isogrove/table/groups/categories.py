"""Categories as their surprise within a group: 0 if usual there, and large if new there."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from isogrove import _core
from isogrove._types import Floats
from isogrove.storage import Array, Part, Real, Saved, Whole
from isogrove.table.groups.keys import KeyIndex, Members, Places

_LEAST_GAIN = 0.05  # the share of a column's entropy that knowing the group must remove
_RARE = 0.01  # the share of the rows whose categories are rare even in a group that is unknown


@dataclass
class GroupedCategory(Saved):
    """How often each group has each category of a feature.

    Within a group, each category's count is taken as one less, so that a training row cannot make
    its own category usual. What is taken off is shared out as in the whole table (absolute
    discounting), so a group that often has a new category is not surprised by another.
    """

    feature: int
    overall: KeyIndex  # of the categories
    pairs: KeyIndex  # of a group and a category
    variety: Places  # the number of categories in each group
    rare: float  # the share of a category that is just rare in the whole table

    saved_state: ClassVar = {
        "feature": Whole(below="features"),
        "overall": Part(KeyIndex),
        "pairs": Part(KeyIndex),
        "variety": Array("places", dtype=np.uint32),
        "rare": Real(0, 1),
    }

    @classmethod
    def learn(
        cls, feature: int, values: NDArray[Any], members: Members, sizes: Places
    ) -> tuple[Self, NDArray[np.float32]] | None:
        """Return the counts and the rows' leave-one-out surprise; None if the groups are alike."""
        group, keys = members.group, _keys(values, members.group)
        overall, pairs = KeyIndex.count(_keys(values)), KeyIndex.count(keys)
        places = pairs.find(keys)
        owner = np.empty(len(pairs), np.intp)
        owner[places] = group
        variety = np.bincount(owner, minlength=len(sizes)).astype(np.uint32)
        pairs.counts[:-1][owner == len(sizes) - 1] = variety[-1] = 0  # rows without a key
        # All rows of a pair have the same surprise, so one stands for them.
        category = np.empty(len(pairs), values.dtype)
        category[places] = values
        counts = pairs.counts[:-1].astype(np.float64)
        ordered = np.sort(overall.counts[:-1]) / len(values)
        rare = float(ordered[np.searchsorted(np.cumsum(ordered), _RARE)])
        self = cls(feature, overall, pairs, variety, rare)
        shares = self._shares(category)
        others = np.maximum(sizes[owner] - 1.0, 0)
        chances = _chances(counts - 1, others, variety[owner] - (counts == 1), shares)
        if counts @ np.log(chances / shares) <= -_LEAST_GAIN * (counts @ np.log(shares)):
            return None
        return self, self._surprise(chances, shares)[places]

    def counts(self, values: NDArray[Any], group: Places) -> Places:
        """How many training rows of each row's group have its category."""
        return self.pairs.counts[self.pairs.find(_keys(values, group))]

    def encode(self, values: NDArray[Any], group: Places, sizes: Places) -> NDArray[np.float32]:
        """Return each row's surprise."""
        shares, counts = self._shares(values), self.counts(values, group)
        return self._surprise(_chances(counts, sizes[group], self.variety[group], shares), shares)

    def _shares(self, values: NDArray[Any]) -> Floats:
        """Each row's category's share of the table, with one row of it left out."""
        shares = np.maximum(self.overall.counts - 1.0, 0.5) / max(self.overall.counts.sum(), 1)
        result: Floats = shares[self.overall.find(_keys(values))]
        return result

    def _surprise(self, chances: Floats, shares: Floats) -> NDArray[np.float32]:
        """The logarithm of how much rarer a category is in its group than in the whole table."""
        ratios = np.maximum(np.maximum(shares, self.rare) / chances, 1)
        surprise: NDArray[np.float32] = np.log(ratios.astype(np.float32))
        return surprise


def _chances(counts: Any, sizes: Any, variety: Any, shares: Floats) -> Floats:
    chances: Floats = (np.maximum(counts - 1.0, 0) + (variety + 1.0) * shares) / (sizes + 1.0)
    return chances


def _keys(values: NDArray[Any], group: Places | None = None) -> NDArray[np.uint64]:
    """Hash each row's category, with its group if that is given. A gap is a category."""
    keys = np.ones(len(values), np.uint64) if group is None else group.astype(np.uint64) + 1
    codes = np.fmin(values, np.inf, dtype=np.float32) + np.float32(0)  # one code for NaN, one for 0
    _core.extend_keys(keys, codes.view(np.uint32))
    return keys
