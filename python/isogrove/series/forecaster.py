"""A one-step forecast from the means of the last few points."""

from typing import ClassVar

import numpy as np

from isogrove._types import Floats
from isogrove.series.constants import ViewConstants
from isogrove.series.stream import FLOOR
from isogrove.series.windows import History, mean_before
from isogrove.storage import Array, Real, Saved


class Forecaster(Saved):
    """``weights`` on the points before a point, which sum to 1 so that any level suits them.

    ``growth`` is the share by which an error's variance grows with each missing step.
    """

    saved_state: ClassVar = {"weights": Array("reach"), "growth": Real(0)}

    def __init__(self, values: Floats, constants: ViewConstants) -> None:
        window, reach = constants.window, constants.reach
        widths = (1, window // 4, window, reach)
        bases = np.array([np.pad(np.full(n, 1 / n), (reach - n, 0)) for n in widths])
        self.weights: Floats = bases[-1]
        self.growth = 0.0
        if len(values) <= window:
            return
        history = History().feed(values, constants)
        *means, longest = (mean_before(history, width, reach) for width in widths)
        table = np.vstack([*means, values]) - longest
        table = _winsorized(table[:, min(reach, len(values) // 4) :])
        table -= table.mean(axis=1, keepdims=True)
        shares = np.linalg.lstsq(table[:-1].T, table[-1], rcond=1e-6)[0]
        if table[-1].std() < FLOOR < abs(values[-1] - values[-2]):
            # Any weights suit a straight line, and the last point alone is the soonest to settle.
            shares = np.eye(len(shares))[0]
        self.weights = np.append(shares, 1 - shares.sum()) @ bases
        near, far = (np.mean(_winsorized(values[lag:] - values[:-lag]) ** 2) for lag in (1, window))
        self.growth = max(float(far / near) - 1, 0) / (window - 1) if near else 0.0

    def forecast(self, history: Floats) -> Floats:
        """Return the forecast of each point, from its ``History``."""
        return np.correlate(history, self.weights)


def _winsorized(rows: Floats) -> Floats:
    """Pull in the furthest half percent at each end, so that anomalies do not steer a fit."""
    low = np.quantile(rows, 0.005, axis=-1, keepdims=True, method="higher")
    high = np.quantile(rows, 0.995, axis=-1, keepdims=True, method="lower")
    return np.clip(rows, low, high)
