"""Categories as numbers: each has its own, and the rarer it is, the larger."""

import unicodedata

import numpy as np

from isogrove._types import Floats

# New categories are expected once more than this share of rows would bring one.
_NOVEL_SHARE = 0.001
MAX_FOLDED = 1000  # a column with more categories holds codes, in which letter case counts


def category_values(counts: Floats, open_ended: bool = False) -> tuple[list[float], float]:
    """Return a value for each of the ``counts``, which descend, and one for an unseen category.

    All are whole numbers below 2^24, and so exact in float32.
    """
    share = counts / counts.sum()
    # A value is the log of the category's rarity, plus the share of the rows in commoner ones,
    # which separates equally common categories. Those seen once get no such step, so stay together.
    steps = np.zeros(len(counts))
    steps[1:] = (share[1:] + share[:-1]) / 2 * (counts[1:] > 1)
    place = np.log(share[0] / share) + 2 * np.cumsum(steps)
    values = np.rint(place / (place[-1] or 1) * 2**21) + np.arange(len(counts))
    # The Good-Turing estimate: the chance of a new category is the share of those seen only once.
    novel = 1.0 if open_ended else max(np.count_nonzero(counts == 1) - 1, 0) / counts.sum()
    reach = 2 * (_NOVEL_SHARE / max(novel, _NOVEL_SHARE)) ** 2
    return values.tolist(), float(values[-1] + np.ceil(reach * max(values[-1], 1)))


def fold(text: str) -> str:
    """The form that "Red", "RED" and "red." share. Short codes keep their case: "mW", "MW"."""
    text = unicodedata.normalize("NFKC", text)
    if len(text) > 2 and text[-1] == "." and text[-3:-1].isalnum():
        text = text[:-1]
    return text.casefold() if len(text) > 2 else text


def merge_spellings(counts: dict[str, int]) -> dict[str, str]:
    """Move each spelling's count to the commonest like it, and return which went where."""
    usual: dict[str, str] = {}
    variants = {}
    if len(counts) <= MAX_FOLDED:
        for text in sorted(sorted(counts), key=counts.__getitem__, reverse=True):
            if (first := usual.setdefault(fold(text), text)) != text:
                counts[first] += counts.pop(text)
                variants[text] = first
    return variants
