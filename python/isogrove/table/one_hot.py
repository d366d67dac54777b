"""A category feature as several numeric columns, for methods that measure distances."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from isogrove import _core
from isogrove._types import Floats, Indices
from isogrove.storage import Array, Saved, Whole

COMMON = 0.05  # the least share of the rows that earns a category a column of its own
_DOMINANT = 0.75  # beside a category with more of the rows, the others differ only in rarity
OPEN_ENDED = 0.002  # if new categories are expected in this share of rows, they are not strange


@dataclass
class OneHotEncoding(Saved):
    """One column for how rare the category is, then one for each common category.

    The columns have mean 0. A gap counts as a category.
    """

    feature: int
    codes: Floats  # sorted
    columns: Floats  # a row for each code, and a last one for any other

    saved_state: ClassVar = {
        "feature": Whole(),
        "codes": Array(None, finite=False, rising=True),
        "columns": Array(None, None),
    }

    def _check_loaded(self) -> None:
        if not 1 < len(self.columns) == len(self.codes) + 1:
            raise ValueError(f"the categories of feature {self.feature} do not each have a row")

    @classmethod
    def of_counts(cls, feature: int, codes: Floats, counts: Indices) -> "OneHotEncoding":
        """Give the columns variances that add up to 1, like one standardised number.

        A new category is as rare as the rarest.
        """
        shares, columns = counts / counts.sum(), _indicators(counts)
        if len(codes) == 2:  # says which of the two it is, even if they are equally common
            columns[np.argmin(counts), 0] = 1
        else:
            columns[:-1, 0] = np.log(counts.max() / counts)
        columns[-1, 0] = columns[:, 0].max()
        columns -= shares @ columns[:-1]
        if counts.min() == counts.max() and len(codes) != 2:
            columns[:, 0] = 0
        columns /= np.sqrt(shares @ np.square(columns[:-1]).sum(axis=1)) or 1.0
        return cls(feature, codes, columns)

    @classmethod
    def by_rarity(cls, feature: int, codes: Floats, counts: Indices) -> "OneHotEncoding":
        """Put each category further out the rarer it is.

        A new category counts as seen in half a row.
        """
        distances = answer_distance(counts.max() / np.append(counts, 0.5))
        if len(codes) > 2 and counts.max() <= _DOMINANT * counts.sum():
            # The commonest one's indicator is a step of the way, and a category's own is another.
            columns = _indicators(counts)
            columns[:, 0] = distances - 1 - columns.sum(axis=1)
        else:
            columns = distances[:, None]
            columns[np.argmax(counts)] = 0
        return cls(feature, codes, columns - counts / counts.sum() @ columns[:-1])

    def compiled(self) -> _core.OneHot:
        """Return this as the scaler takes it."""
        one_hot = _core.OneHot()
        one_hot.feature, one_hot.codes, one_hot.columns = self.feature, self.codes, self.columns
        return one_hot

    def nearest(self, columns: Floats) -> Floats:
        """Return the codes that are nearest to these columns."""
        from sklearn.metrics import pairwise_distances_argmin

        known, first = np.unique(self.columns[:-1], axis=0, return_index=True)
        codes = self.codes[first[pairwise_distances_argmin(columns, known)]]
        return np.where(np.isinf(codes), np.nan, codes)


Layout = Callable[[int, Floats, Indices], OneHotEncoding]


def answer_distance(odds: Floats) -> Floats:
    """The distance from the usual answer to one that is ``odds`` times rarer.

    Even answers are 2 apart, as when standardised. A rare one is about as far out as an equally
    unlikely value of a Gaussian: a "yes" in one row of 1000 is 4.2 from "no", and not 32.
    """
    squares: Floats = 4 + 2 * np.log(np.maximum(odds, 1))
    return np.sqrt(squares)


def learn_encodings(
    features: dict[int, Floats], far: float, layout: Layout
) -> list[OneHotEncoding]:
    """Encode each feature. A category that is new, where none is expected, lies ``far`` out."""
    counted = {j: np.unique(_gaps_last(v), return_counts=True) for j, v in features.items()}
    # The Good-Turing estimate: the chance of a new category is the share of those seen only once.
    alone = {j: np.count_nonzero(counts == 1) for j, (_, counts) in counted.items()}
    expected = sum(alone.values()) - 1
    encodings = [layout(j, *counted[j]) for j in features]
    for encoding, values in zip(encodings, features.values(), strict=True):
        if not alone[encoding.feature] or expected < OPEN_ENDED * len(values):
            encoding.columns[-1, 0] = far
    return encodings


def _indicators(counts: Indices) -> Floats:
    """A column of zeros, then one for each common category. The last row is for a new category."""
    common = np.flatnonzero((counts / counts.sum() >= COMMON) & (counts > 1) & (len(counts) > 2))
    columns = np.zeros((len(counts) + 1, 1 + len(common)))
    columns[common, 1 + np.arange(len(common))] = 1
    return columns


def _gaps_last(values: Floats) -> Floats:
    return np.fmin(values, np.inf)
