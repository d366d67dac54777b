"""AutoDetector's corrections, for the columns that a standard deviation misjudges."""

from dataclasses import replace

import numpy as np

from isogrove._types import Floats
from isogrove.detectors.dense.standardizer import Standardizer
from isogrove.table.features import Feature

_TAIL = 0.01  # more extreme values than this would take all the alarms in any case


def usual_range(X: Floats) -> tuple[Floats, Floats]:
    """Return the ends of the middle 98% of each column, gaps aside.

    Where nine values in ten tie, that would rest on too few others, and the whole range stands in.
    """
    ordered = np.sort(X.T)  # gaps sort last
    known = len(X) - np.isnan(ordered).sum(axis=1)

    def ends(tails: int) -> Floats:
        depth = np.minimum(tails * np.ceil(_TAIL * known).astype(np.intp), known // 2)
        return ordered[np.arange(len(ordered)), [depth, known - 1 - depth]]

    low, high = np.where(np.less(*ends(5)), ends(1), ends(0))
    return low, high


def winsorize(old: Standardizer, X: Floats) -> Standardizer:
    """Standardise again where a value such as 999999 would flatten the rest of its column.

    Values are clipped to the usual range, widened on each side by its own length.
    """
    centre, scale = old.centre.copy(), old.scale.copy()
    low, high = usual_range(X)
    with np.errstate(all="ignore"):
        span = high - low
        extreme = (low - np.fmin.reduce(X) > span) | (np.fmax.reduce(X) - high > span)
        extreme[[expansion.feature for expansion in old.expansions]] = False
        for j in np.flatnonzero(extreme):
            clipped = np.clip((X[:, j] - low[j]) / span[j], -1, 2)
            centre[j], scale[j] = (
                low[j] + span[j] * np.nanmean(clipped),
                span[j] * np.nanstd(clipped),
            )
    return replace(old, centre=centre, scale=scale)


def discount_rare_flags(old: Standardizer, features: list[Feature]) -> Standardizer:
    """Put a rare answer about as far out as an equally unlikely value of a Gaussian.

    A "yes" in one row of 1000 is 32 standard deviations from "no". Here it is 4.2.
    """
    scale, expansions = old.scale.copy(), []
    for j, feature in enumerate(features):
        if feature.style == "boolean":
            scale[j] /= _discount(min(old.centre[j], 1 - old.centre[j]))
    for expansion in old.expansions:
        counts, columns = features[expansion.feature].counts, expansion.columns.copy()
        columns[columns != old.unseen] *= _discount(1 - max(counts) / sum(counts))
        expansions.append(replace(expansion, columns=columns))
    return replace(old, scale=scale, expansions=expansions)


def _discount(share: float) -> float:
    """The wanted distance between two answers over their standardised one; 1 at equal shares."""
    if not 0 < share < 0.5:
        return 1.0
    return float(np.sqrt((4 + 2 * np.log((1 - share) / share)) * share * (1 - share)))
