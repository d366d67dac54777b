"""What a sample of whole groups says of one column, towards which small groups are shrunk."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import digamma, polygamma

from isogrove import _core
from isogrove._types import Floats
from isogrove.table.groups.keys import Members
from isogrove.table.ratios import to_ratio_scale

_BLOCK = 16_384  # values whose temporaries stay in the cache
_POWERS = (1.0, 0.75, 0.5, 0.25)
_WILD = 4.25  # times the 90th percentile of the sizes: 7 deviations of a bell curve
_TAIL = 0.997  # the quantile of the deviations that the spreads should predict
_LEAST_GAIN = 0.01  # a lower power must cut the loss by this share


class Prior(NamedTuple):
    """The fields of the core's ``groups::Prior``."""

    centre: float
    total: float
    within: float
    least: float
    dispersion: float
    power: float


def on_scale(values: NDArray[Any], knee: float) -> Floats:
    """Return values on the ratio scale of ``knee``, or as they are if that is 0."""
    if not knee:
        return values.astype(np.float64, copy=False)
    scaled = values.astype(np.float64)
    for start in range(0, len(scaled), _BLOCK):
        block = scaled[start : start + _BLOCK]
        np.copyto(block, to_ratio_scale(block, knee), where=np.isfinite(block))
    return scaled


def deviations(values: Floats, members: Members) -> Floats:
    """Return each value less its group's median; NaN if it is alone there, or not finite."""
    count, median, _ = _core.summarise_groups(values, members.order, members.starts, 1.0).T
    known = np.isfinite(values) & (count > 1)[members.group]
    return np.where(known, values - median[members.group], np.nan)


def rough_spread(offsets: Floats) -> float:
    """A robust standard deviation about 0, which is 0 only if all the finite ``offsets`` are."""
    sizes = np.abs(offsets[np.isfinite(offsets)])
    return float(np.quantile(sizes, 0.75) / 1.15 or sizes.mean()) if len(sizes) else 0.0


def learn_prior(values: Floats, members: Members, least: float = 0.0) -> Prior | None:
    """Study a column. Return None if it does not vary within groups, and has no ``least``."""
    rough = max(rough_spread(deviations(values, members)), least)
    finite = values[np.isfinite(values)]
    if not rough or not len(finite):
        return None
    # Values that repeat, as counts do, may yet differ by a step next time.
    least = max(least, 0.3 * _step(finite), 0.01 * rough)
    count, _, deviation = _core.summarise_groups(values, members.order, members.starts, rough).T
    within, dispersion = rough * 2**0.5, 0.05  # for pairs alone, which lie nearer to their medians
    if (enough := count >= 3).any():
        half = (count[enough] - 1) / 2  # of the degrees of freedom
        bias, noise = (np.log(half) - digamma(half)) / 2, polygamma(1, half) / 4
        logs = np.log(np.maximum(deviation[enough], least)) + bias
        weights = 1 / (noise + 0.1)  # so that a few large groups do not speak for all
        mean = np.average(logs, weights=weights)
        within = float(np.exp(mean))
        dispersion = max(float(np.average((logs - mean) ** 2 - noise, weights=weights)), 0.01)
    centre = float(np.median(finite))
    total = max(float(np.quantile(np.abs(finite - centre), 0.95)) / 1.96, within)
    prior = Prior(centre, total, within, least, dispersion, 1.0)
    return prior._replace(power=_best_power(values, members, prior))


def _step(values: Floats) -> float:
    """How far a typical value is from the nearest different one."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return 0.0
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    return float(np.median(np.repeat(np.minimum(gaps[:-1], gaps[1:]), counts)))


def _best_power(values: Floats, members: Members, prior: Prior) -> float:
    """Choose the power whose spreads best forecast the tail of left-out values, by pinball loss.

    In real tables, a group that is twice as wide seldom has tails that are twice as long.
    """
    known = np.isfinite(values)
    trials = (
        _core.learn_groups(values, members.order, members.starts, prior._replace(power=p), True, 1)
        for p in _POWERS
    )
    scores, spreads = np.abs([(z[known], spread[known]) for _, z, spread in trials]).swapaxes(0, 1)
    # Rows that stand out at every power are anomalies, and no guide to the usual rows' tail.
    reach = _WILD * np.quantile(scores, 0.9, axis=1, keepdims=True)
    usual = (scores <= reach).any(axis=0)
    scores, spreads = scores[:, usual], spreads[:, usual]
    excess = (scores - np.quantile(scores, _TAIL, axis=1, keepdims=True)) * spreads
    losses = np.mean(excess * (_TAIL - (excess < 0)), axis=1)
    return _POWERS[int(np.argmax(losses <= losses.min() * (1 + _LEAST_GAIN)))]
