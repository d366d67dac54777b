"""What the detectors that judge a point from its past share: a stream that ``update`` moves on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from isogrove._core import Stream
from isogrove._types import Floats, Indices
from isogrove.series.base import FURTHEST
from isogrove.series.findings import Verdicts
from isogrove.series.resuming import ResumableSeries
from isogrove.storage.values import Scope, Value, expect


@dataclass
class SavedStream(Value):
    """One of the core's streams, as named numbers and arrays. The core checks each of them."""

    arima: bool

    def dump(self, value: Any) -> Any:
        return value.state()

    def load(self, data: Any, scope: Scope, path: str) -> Any:
        fields = {key: item for key, item in expect(data, dict, path).items() if key != "$kind"}
        try:
            stream = Stream.load(fields, self.arima)
        except ValueError as error:
            raise ValueError(f"in {path}, {error}") from None
        scope.match("season", stream.season, path)
        return stream


class LiveDetector(ResumableSeries):
    """A series detector whose ``_fit`` leaves ``stream_`` at the end of the training series."""

    stream_: Stream

    def update(self, values: Any, *, times: Any = None) -> Floats:
        """Go on from the end of the training series, or of the last update, and score new points.

        ``values`` is one number or many. The scores are those that ``anomaly_score`` gives to the
        same points at the end of the whole series.
        """
        self._check_fitted()
        if isinstance(values, (float, int)) and not self.by and len(self.centre_) == 1:
            # One plain number, for which the arrays would cost more than the method does.
            value = (float(values) - self.centre_.item()) / self.scale_.item()
            if abs(value) < FURTHEST and (tick := self.clock_.step_to(times)) is not None:
                return self.stream_.step(value, tick, self.threshold_)
        given = self._read("values", values, times)
        return self._update(given, detail=False).anomaly_score

    def _feed(self, stream: Stream, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        """Judge points, and take them into ``stream``."""
        cut = self.threshold_
        if not detail:
            return Verdicts(stream.scores(values, ticks, cut))
        scores, own, expected, deviations, kinds = stream.details(values, ticks, cut)
        return Verdicts(scores, expected, kinds[:, 0], cut * deviations, own)

    def _in_units(self, found: Verdicts, values: Floats) -> Verdicts:
        found = super()._in_units(found, values)
        if found.expected is not None and hasattr(self, "landmarks_"):
            # A linear forecast can fall below 0 where the series, such as a count, never has.
            positive = (self.landmarks_[1] >= 0) & (values >= 0)
            np.maximum(found.expected, 0, out=found.expected, where=positive)
        return found

    def _judge(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        return self._feed(self.stream_.rewound(), values, ticks, detail)

    def _resume(self, values: Floats, ticks: Indices, detail: bool) -> Verdicts:
        return self._feed(self.stream_, values, ticks, detail)
