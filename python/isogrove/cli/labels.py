"""Which rows a label column marks as anomalies."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from isogrove._types import Flags
from isogrove._wording import counted, listed
from isogrove.cells import MISSING
from isogrove.cli.messages import note

NORMAL = ["normal", "benign", "inlier", "nominal", "ok", "legit", "legitimate", "genuine"]
ANOMALOUS = ["anomaly", "anomalous", "abnormal", "outlier", "fraud", "attack"]
_UNKNOWN = ["unkn", "unk", "unknown", "unlabelled", "unlabeled", "unchecked", "pending"]
_UNKNOWN += ["unreviewed", "unverified", "tbd", "todo"]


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
    text = column.cast(pl.String).str.strip_chars().replace(dict.fromkeys(MISSING))
    text = text.str.normalize("NFKC").str.to_lowercase()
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
        unlabelled = [key for key in _unknown(found) if key not in marks]
    else:
        marks, unlabelled = _usual_marks(found)
        if marks and set(found) - {"0", "1"}:
            note(f"in {column}, {listed(marks)} marks an anomaly; --positive chooses another")
    if unlabelled:
        note(f"in {column}, {listed(unlabelled)} counts as no label")
        found = {key: count for key, count in found.items() if key not in unlabelled}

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
    known = keys.is_in(list(found)).fill_null(False).to_numpy()
    if not known.all():
        note(f"the measures leave out {counted(int((~known).sum()), 'row')} with no label")
    return Labels(known, keys.is_in(marks).fill_null(False).to_numpy())


def _unknown(found: dict[str, int]) -> list[str]:
    """Return the labels that say "not inspected", if two classes are left without them."""
    unknown = [key for key in found if key in _UNKNOWN]
    return unknown if len(found) - len(unknown) >= 2 else []


def _usual_marks(found: dict[str, int]) -> tuple[list[str], list[str]]:
    """Return the labels of anomalies, and those of neither class. ``found`` counts each label."""
    unknown = _unknown(found)
    keys = [key for key in found if key not in unknown]
    if set(keys) <= {"0", "1"}:
        return ["1"], unknown
    normal = [key for key in keys if key in NORMAL]
    anomalous = [key for key in keys if key in ANOMALOUS]
    if normal and anomalous:
        return anomalous, [key for key in found if key not in normal + anomalous]
    if normal:
        others = [key for key in keys if key not in NORMAL + _UNKNOWN]
        # Many other labels are kinds of anomaly. Of two, a common one may mean "not inspected".
        large = any(found[key] > sum(map(found.__getitem__, normal)) for key in others)
        return [] if len(others) == 2 and large else others, unknown
    if len(keys) != 2:
        return [], []
    rare, common = sorted(keys, key=found.__getitem__)
    return anomalous[:1] or [rare] * (found[rare] < found[common] and rare not in _UNKNOWN), unknown
