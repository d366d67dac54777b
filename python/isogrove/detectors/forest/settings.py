"""From the forest's parameters to the core's options."""

from numbers import Integral
from typing import Any

import numpy as np

from isogrove import _core
from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Floats

_AUTO_SAMPLE_SIZE = 256
_MAX_RESERVOIR = 2**24


def options_for(forest: Any, n_rows: int, width: int, seed: int) -> _core.Options:
    """Check the parameters, and resolve them for a table of this shape."""
    check_choice("split", forest.split, ("axis", "oblique"))
    for flag in ("bootstrap", "warm_start", "leaf_adjustment", "range_guard"):
        check_choice(flag, getattr(forest, flag), (True, False))
    if not isinstance(forest.verbose, bool):
        check_count("verbose", forest.verbose, 0)
    depth = 0 if forest.max_depth is None else check_count("max_depth", forest.max_depth)
    return _core.Options(
        check_count("n_estimators", forest.n_estimators, 1, _core.MAX_TREES),
        _sample_size(forest.max_samples, n_rows),
        min(depth, n_rows),
        _count_or_share("max_features", forest.max_features, width, width),
        seed,
        bool(forest.bootstrap),
        forest.split == "oblique",
        bool(forest.leaf_adjustment),
        bool(forest.range_guard),
    )


def reservoir_for(forest: Any, sample_size: int) -> int:
    """Check that half of the reservoir can grow a tree of ``sample_size`` or ``max_samples``."""
    size = check_count("reservoir_size", forest.reservoir_size, 2, _MAX_RESERVOIR)
    if isinstance(forest.max_samples, Integral):
        sample_size = max(sample_size, int(forest.max_samples))
    if size < 2 * sample_size:
        raise ValueError(
            f"reservoir_size must be at least {2 * sample_size:,}, twice the rows of a tree "
            f"(max_samples); got {size:,}"
        )
    return size


def weights_for(sample_weight: Any, n_rows: int) -> Floats | None:
    """One float for each row; the core checks their number and values."""
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from error
    return weights if weights.ndim else np.full(n_rows, weights)


def _sample_size(max_samples: Any, n_rows: int) -> int:
    if isinstance(max_samples, str):
        check_choice("max_samples", max_samples, ("auto",))
        return min(_AUTO_SAMPLE_SIZE, n_rows)
    size = _count_or_share("max_samples", max_samples, n_rows, np.inf)
    return check_count("max_samples", min(size, n_rows), 1, _core.MAX_SAMPLE_SIZE)


def _count_or_share(name: str, value: Any, total: int, most: float) -> int:
    if isinstance(value, Integral):
        return check_count(name, value, 1, most)
    return max(1, int(check_number(name, value, 0, 1, "(]") * total))
