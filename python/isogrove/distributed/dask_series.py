"""Many series in a Dask frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from isogrove._extras import needs

with needs("dask"):
    import dask.dataframe as dd
    import pandas as pd
    from dask.base import compute
    from dask.dataframe.dispatch import make_meta
    from dask.delayed import delayed

_NAME, _PART, _ROW = "anomaly_score", "__isogrove_partition", "__isogrove_row"

Work = Callable[[Any], Any]


def gather(data: Any, chosen: list[Any], keys: list[Any], work: Work) -> list[Any]:
    """Do ``work`` on partitions of whole series, and return the results."""
    task = delayed(work, traverse=False)
    parts = _whole_series(data, chosen, keys).to_delayed()
    results = compute(*(delayed(_unless_empty)(task, part) for part in parts))
    return [result for result in results if result is not None]


def score(data: Any, chosen: list[Any], keys: list[Any], work: Work) -> Any:
    """Return a lazy series of scores, in the frame's own partitions and order."""
    task = delayed(work, traverse=False)
    whole = _whole_series(data, chosen, keys)
    parts = [delayed(_scored)(task, part) for part in whole.to_delayed()]
    scored = dd.from_delayed(parts, meta={_PART: "i8", _ROW: "i8", _NAME: "f8"})
    sent_back = scored.set_index(_PART, divisions=list(range(data.npartitions + 1)))
    pairs = zip(data.index.to_delayed(), sent_back.to_delayed(), strict=True)
    meta = pd.Series(index=make_meta(data).index, name=_NAME, dtype="f8")
    divisions = data.divisions if data.known_divisions else None
    return dd.from_delayed([delayed(_placed)(*pair) for pair in pairs], meta, divisions)


def _whole_series(data: Any, chosen: list[Any], keys: list[Any]) -> Any:
    parts = [delayed(_numbered)(part, i) for i, part in enumerate(data[chosen].to_delayed())]
    return dd.from_delayed(parts, _numbered(make_meta(data[chosen]), 0)).shuffle(keys)


def _numbered(part: Any, number: int) -> Any:
    return part.assign(**{_PART: number, _ROW: np.arange(len(part))})


def _unless_empty(work: Work, part: Any) -> Any:
    """Work on the rows in their first order, which a shuffle loses and a series may need."""
    return work(part.sort_values([_PART, _ROW]).drop(columns=[_PART, _ROW])) if len(part) else None


def _scored(work: Work, part: Any) -> Any:
    found = _unless_empty(work, part)
    places = part[[_PART, _ROW]].sort_values([_PART, _ROW], ignore_index=True)
    return places.assign(**{_NAME: np.empty(0) if found is None else found[0]})


def _placed(index: Any, scored: Any) -> Any:
    return pd.Series(scored.sort_values(_ROW)[_NAME].to_numpy(), index, name=_NAME)
