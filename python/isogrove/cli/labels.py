"""Which rows a label column marks as anomalies."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from isogrove._types import Flags
from isogrove.cli.messages import counted, listed, note

_NORMAL = ["normal", "benign", "inlier", "nominal", "ok"]
_ANOMALOUS = ["anomaly", "anomalous", "abnormal", "outlier", "fraud", "attack"]


@dataclass(frozen=True)
class Labels:
    """For each row, whether it has a label, and whether that marks an anomaly."""

    known: Flags
    anomalous: Flags

    @property
    def normal(self) -> Flags:
        """The rows that are labelled as normal."""
        return self.known & ~self.anomalous


def label_keys(column: pl.Series) -> pl.Series:
    """Spell labels so that 1, 1.0 and "1" are the same, and so are "Bad" and "bad."."""
    text = column.cast(pl.String).str.strip_chars().str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace(r"\.0*$", "").str.strip_prefix("+")
    return text.replace({"true": "1", "false": "0", "nan": None, "": None}).cast(pl.Categorical)


def read_labels(keys: pl.Series, positive: Sequence[str], required: bool) -> Labels | None:
    """Decide which of the ``label_keys`` mark anomalies. Unless ``required``, doubt is a note."""
    counts = keys.drop_nulls().rename("key").value_counts().cast({"key": pl.String})
    found = dict(counts.sort("count", "key").rows())
    column = f"the label column {keys.name!r}"
    if positive:
        marks = label_keys(pl.Series(positive)).to_list()
        for value, mark in zip(positive, marks, strict=True):
            if mark not in found and len(found) > 1:
                raise ValueError(f"--positive {value!r} is not in {column}: {listed(found)}")
    else:
        marks = _usual_marks(found)
        if marks and set(found) - {"0", "1"}:
            note(f"in {column}, {listed(marks)} marks an anomaly; --positive chooses another")

    anomalies = sum(found.get(mark, 0) for mark in set(marks))
    if not 0 < anomalies < sum(found.values()):
        doubt = f"{column} holds {listed(found) or 'nothing'}; " + (
            "say which marks an anomaly with --positive"
            if len(found) > 1 and not positive
            else "measures need both normal rows and anomalies"
        )
        if required:
            raise ValueError(doubt)
        note(doubt)
        return None
    if keys.null_count():
        note(f"the measures leave out {counted(keys.null_count(), 'row')} with no label")
    return Labels(keys.is_not_null().to_numpy(), keys.is_in(marks).fill_null(False).to_numpy())


def _usual_marks(found: dict[str, int]) -> list[str]:
    """``found`` counts each label, rarest first."""
    if set(found) <= {"0", "1"}:
        return ["1"]
    if any(key in _NORMAL for key in found):
        return [key for key in found if key not in _NORMAL]
    if len(found) != 2:
        return []
    rare, common = found
    if common in _ANOMALOUS:
        return [common]
    return [rare] if rare in _ANOMALOUS or found[rare] < found[common] else []
