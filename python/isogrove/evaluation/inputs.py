"""Labels, scores and flags as checked arrays."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Flags
from isogrove.errors import InputError, Option

Scores = NDArray[np.floating[Any]]

_NUMERIC = "biuf"


def vector(name: str, values: Any) -> NDArray[Any]:
    """Return a list, series or single column as a 1-D array, with NaN or None for a masked cell."""
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple):
        array = np.array(values, dtype=object)  # or a NaN among words would become "nan"
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(values.mask, np.array(None), array) if values.mask.any() else array
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise ValueError(
            f"{name} must hold one value for each row; got {type(values).__name__} "
            f"of shape {array.shape}"
        )
    return array


def numbers(name: str, values: Any, allow_nan: bool = False) -> Scores:
    """Return a float32 or float64 vector. Infinity is a number like any other."""
    array = vector(name, values)
    if array.dtype.kind not in _NUMERIC:
        array = np.array([_number(name, row, value) for row, value in enumerate(array)])
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    if not allow_nan and array.size and np.isnan(array.min()):
        _refuse_missing(name, np.isnan(array))
    return array


def anomaly_labels(y: Any, positive: Any = None) -> Flags:
    """Turn labels into booleans, True for an anomaly.

    Parameters
    ----------
    y : array, list or series
        Zeros and ones or booleans, or any labels if ``positive`` is given. None may be missing.
    positive : label or list of labels, optional
        What marks an anomaly. Every other label is normal.
    """
    labels = _complete("y", y)
    if positive is None:
        return _binary(
            "y",
            labels,
            "say which label marks an anomaly with ",
            Option("positive"),
            ", as in ",
            Option("positive", -1),
        )
    wanted = positive if isinstance(positive, list | tuple | set | np.ndarray) else [positive]
    found = np.zeros(len(labels), dtype=bool)
    for label in wanted:
        found |= labels == label
    if not found.any() and (labels != labels[:1]).any():
        raise InputError(Option("positive", positive), f" is not in y, which holds {_some(labels)}")
    return found


def flags(name: str, values: Any) -> Flags:
    """Return booleans, or zeros and ones, as booleans."""
    advice = "pass detector.is_anomaly(X), score > threshold or detector.predict(X) == -1"
    return _binary(name, _complete(name, values), advice)


def both_classes(y: Any, positive: Any) -> Flags:
    """Like ``anomaly_labels``, where there must be an anomaly and a normal row."""
    anomalous = anomaly_labels(y, positive)
    count, total = np.count_nonzero(anomalous), len(anomalous)
    if count in (0, total):
        held = f"only one class ({count:,} anomalies in {total:,} rows)" if total else "no rows"
        raise ValueError(f"y holds {held}; both normal rows and anomalies are needed")
    return anomalous


def labelled_scores(y: Any, score: Any, positive: Any) -> tuple[Flags, Scores]:
    """Check the two arguments of a ranking measure."""
    scores, anomalous = numbers("score", score), both_classes(y, positive)
    same_length(y=len(anomalous), score=len(scores))
    # The first rows settle it for nearly all real scores.
    if len(scores) > 2 and len(set(scores[:8].tolist())) <= 2:
        low, high = scores.min(), scores.max()
        if low < high and ((scores == low) | (scores == high)).all():
            warnings.warn(
                f"score takes only two values, {low:g} and {high:g}, as hard flags do, so it "
                "ranks almost nothing; pass detector.anomaly_score(X), or use confusion()",
                stacklevel=3,
            )
    return anomalous, scores


def same_length(**lengths: int) -> None:
    """Refuse arguments whose numbers of rows differ."""
    if len(set(lengths.values())) > 1:
        found = " and ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise ValueError(f"lengths differ: {found} rows; give one value for each row")


def _binary(name: str, array: NDArray[Any], *advice: str | Option) -> Flags:
    if array.dtype == bool:
        return array
    ones: Flags = array == 1
    if np.count_nonzero(ones) + np.count_nonzero(array == 0) != len(array):
        raise InputError(f"{name} holds {_some(array)}, not 0 and 1 or booleans; ", *advice)
    return ones


def _complete(name: str, values: Any) -> NDArray[Any]:
    array = vector(name, values)
    if array.dtype.kind == "f" and np.isnan(array).any():
        _refuse_missing(name, np.isnan(array))
    if array.dtype == object and any(map(_is_missing, set(array.tolist()))):
        _refuse_missing(name, np.array([_is_missing(value) for value in array]))
    return array


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA refuses to be a boolean
        return True


def _number(name: str, row: int, value: Any) -> float:
    if _is_missing(value):
        return np.nan
    if isinstance(value, str | bytes | complex | np.datetime64) or not hasattr(value, "__float__"):
        raise ValueError(f"{name} must hold numbers; row {row} is {value!r}")
    return float(value)


def _refuse_missing(name: str, missing: Flags) -> None:
    raise ValueError(
        f"{name} is NaN or missing in {np.count_nonzero(missing):,} of {len(missing):,} rows, "
        f"first in row {missing.argmax()}; drop those rows or fill them in"
    )


def _some(array: NDArray[Any]) -> str:
    distinct = sorted(set(array.tolist()), key=str)
    return ", ".join(map(repr, distinct[:5])) + (", ..." if len(distinct) > 5 else "")
