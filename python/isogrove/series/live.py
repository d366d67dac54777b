"""What the detectors that judge a point from its past share: a stream that ``update`` moves on."""

from typing import Any, Generic, TypeVar

import numpy as np

from isogrove._types import Floats, Indices
from isogrove.errors import InputError
from isogrove.series.base import FURTHEST
from isogrove.series.findings import Verdicts
from isogrove.series.resuming import ResumableSeries
from isogrove.series.stream import SeriesStream

StreamT = TypeVar("StreamT", bound=SeriesStream)


class LiveDetector(ResumableSeries, Generic[StreamT]):
    """A series detector whose ``_fit`` leaves ``stream_`` at the end of the training series."""

    stream_: StreamT

    def update(self, values: Any, *, times: Any = None) -> Floats:
        """Go on from the end of the training series, or of the last update, and score new points.

        ``values`` is one number or many. The scores are those that ``anomaly_score`` gives to the
        same points at the end of the whole series.
        """
        self._check_fitted()
        if isinstance(values, float | int) and not self.by and len(self.centre_) == 1:
            # One plain number, for which the arrays would cost more than the method does.
            value = (float(values) - self.centre_.item()) / self.scale_.item()
            if abs(value) < FURTHEST and (tick := self.clock_.step_to(times)) is not None:
                return np.array([self.stream_.step(value, tick, self.threshold_)[0]])
        given = self._read("values", values, times)
        return self._update(given, detail=False).anomaly_score

    def _only_column(self, values: Floats) -> Floats:
        if values.shape[1] > 1:
            raise InputError(f"{type(self).__name__} takes one column; got shape {values.shape}")
        return values[:, 0]

    def _feed(self, stream: StreamT, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        """Judge points, and take them into ``stream``."""
        scores, forecasts, kinds = stream.feed(values[:, 0], ticks, self.threshold_)
        return Verdicts(scores, forecasts[:, None], kinds)

    def _judge(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        return self._feed(self.stream_.rewound(), values, ticks, detail)

    def _resume(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        return self._feed(self.stream_, values, ticks, detail)
