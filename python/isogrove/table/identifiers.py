"""Columns that name rows or customers and measure nothing."""

import re
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove.cells import Texts

FEW = 10  # so few distinct values tell nothing
MANY = 50
MAX_CATEGORIES = 100_000

# Why a column is left out. Model files hold these words.
ROW_ID = "an identifier"
KEY = "an identifier that repeats"
FREE_TEXT = "free text"
TOO_MANY = f"more than {MAX_CATEGORIES:,} categories"

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ID = re.compile(
    r"(.* )?(id|uid|uuid|guid|pk)"
    r"|(row|record|case|user|customer|account|patient|order|transaction|session|event)id"
)
_ROW_NUMBER = re.compile(
    r"idx|index( level)?|unnamed|key|(row|record|serial|case) ?(n[or]|num|number|names?|index)?|"
)


@lru_cache(maxsize=4096)
def words_of(name: str) -> str:
    """Write a name as lower-case words: "customerID" is "customer id"."""
    return " ".join(_WORDS.findall(name)).lower() or name.strip()


def names_an_id(name: str) -> bool:
    """Whether a name is like "id" or "customer_id"."""
    return bool(_ID.fullmatch(words_of(name)))


def text_identifier(counts: dict[str, int], texts: Texts) -> str:
    """Say why text is left out, if most rows, or most short runs of rows, have their own value."""
    sizes = np.fromiter(compress(counts.values(), counts), np.intp)  # all but the missing
    alone = np.count_nonzero(sizes == 1)
    if alone >= FEW and alone > sizes.sum() / 2:
        return unique_text(texts)
    if sizes.sum() < FEW * len(sizes) and comes_in_runs(len(sizes), texts):
        return KEY
    return TOO_MANY if len(sizes) > MAX_CATEGORIES else ""


def unique_text(texts: Texts) -> str:
    """Say what a column of values that do not repeat is."""
    words = [len(texts.labels[code].split()) for code in texts.codes[:100]]
    return FREE_TEXT if np.mean(words) > 3 else ROW_ID


def comes_in_runs(n_categories: int, texts: Texts) -> bool:
    """Whether there are many categories and none comes back, as with orders or sessions."""
    if n_categories < MANY:
        return False
    codes = texts.codes
    if len(set(texts.labels)) < len(texts.labels):
        codes = np.unique(np.array(texts.labels, dtype=object), return_inverse=True)[1][codes]
    return bool(np.count_nonzero(codes[1:] != codes[:-1]) <= n_categories)


def number_identifier(name: str, values: NDArray[Any], sample: NDArray[Any]) -> str:
    """Say why numbers are left out, if both their name and their values are an identifier's."""
    is_id = names_an_id(name)
    if not is_id and not _ROW_NUMBER.fullmatch(words_of(name)):
        return ""
    sample = sample[~np.isnan(sample)]
    if len(sample) < FEW or (sample != np.floor(sample)).any():
        return ""
    levels = len(np.unique(sample))
    if levels == len(sample) and len(np.unique(values, equal_nan=False)) == len(values):
        return ROW_ID
    # A key that repeats, such as a customer's, still has no size, and new ones keep coming.
    return KEY if is_id and levels >= min(MANY, 0.75 * len(sample)) else ""
