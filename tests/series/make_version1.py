"""Wrote the folder version1/, under the release that saves format version 1.

Each model is saved part of the way through a simulated series. Beside it is what that release
said of the whole series, and of the later points when they were given to ``update``.
"""

import json
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

import isogrove as ig

FOLDER = Path(__file__).parent / "version1"
LATER = 100


def simulate(seed, count, *, season=0, sums=0, step=None, gaps=False):
    """Values with a spike, a level shift and holes, and their stamps as plain JSON."""
    rng = np.random.default_rng(seed)
    moves = rng.choice([0, 1, 2, 9], count, p=[0.01, 0.96, 0.02, 0.01]) if gaps else [1] * count
    ticks = np.cumsum(moves)
    if gaps:
        ticks[-LATER - 1 :] += 400 if sums else 5  # the model is saved just after this gap
    y = lfilter([1, 0.4], [1, -0.6], rng.normal(size=ticks[-1] + 1))
    for _ in range(sums):
        y = y.cumsum()
    y = 50 + y[ticks] + (8 * np.sin(2 * np.pi * ticks / season) if season else 0)
    y[-70] += 15
    y[-30:] += 20
    if gaps:
        y[rng.integers(count, size=count // 40)] = np.nan
    stamps = {
        None: lambda: None,
        "seconds": lambda: (1.7e9 + 60 * ticks + rng.integers(-5, 6, count)).tolist(),
        "hours": lambda: [f"{t}:00+09:00" for t in np.datetime64("2024-03-01T00") + ticks],
        "weekdays": lambda: np.busday_offset("2024-01-01", ticks).astype(str).tolist(),
    }
    return y.round(2), stamps[step]()


def cases():
    """Yields a name, a detector, its number of training points, the values and their stamps."""
    hours, weekdays = {"step": "hours", "gaps": True}, {"step": "weekdays", "gaps": True}
    yield "series-short", ig.SeriesDetector(), 11, *simulate(0, 113)
    yield "series-full-memory", ig.SeriesDetector(), 500, *simulate(1, 4680, season=48)
    yield "series-hours", ig.SeriesDetector(), 200, *simulate(2, 345, season=24, **hours)
    fixed = ig.SeriesDetector(season=5, threshold=4)
    yield "series-weekdays", fixed, 80, *simulate(3, 220, season=5, **weekdays)
    plain = ig.SeriesDetector(season=None, false_alarm_rate=1e-3)
    yield "series-seconds", plain, 90, *simulate(4, 230, sums=1, step="seconds", gaps=True)

    y, _ = simulate(5, 260)
    y[-LATER - 2 :] += 25
    yield "arima-two-flags-in-a-row", ig.ARIMADetector(), 120, y.round(2), None
    seasonal = ig.ARIMADetector(season="auto")
    yield "arima-hours", seasonal, 200, *simulate(6, 345, season=24, **hours)
    fixed = ig.ARIMADetector([1, 0, 1], 5, threshold=4)
    yield "arima-weekdays", fixed, 80, *simulate(7, 220, season=5, **weekdays)
    twice = ig.ARIMADetector((1, 2, 1), false_alarm_rate=1e-3)
    yield "arima-starting-again", twice, 90, *simulate(8, 230, sums=2, step="seconds", gaps=True)


def part(y, times, start, end):
    """The arguments for one stretch of a series."""
    return y[start:end], None if times is None else times[start:end]


def answers(model, y, times):
    """What a model says of the whole series, then of the later points: singly, and in a batch."""
    whole = model.inspect(y, times=times)
    scores = []
    for at in range(-LATER, -LATER + 10):
        scores += model.update(y[at], times=None if times is None else times[at]).tolist()
    values, stamps = part(y, times, -LATER + 10, None)
    rest = model.inspect(values, times=stamps, update=True)
    return {
        "scores": whole.anomaly_score[-3 * LATER :].round(7).tolist(),
        "reasons": whole.reasons()[-LATER:],
        "later scores": np.round([*scores, *rest.anomaly_score], 7).tolist(),
        "later forecasts": rest.expected.round(7).tolist(),
        "later reasons": rest.reasons(),
    }


if __name__ == "__main__":
    lines = []
    for name, model, learned, y, times in cases():
        values, stamps = part(y, times, 0, learned)
        model.fit(values, times=stamps)
        values, stamps = part(y, times, learned, -LATER)
        model.update(values, times=stamps)
        model.save(FOLDER / f"{name}.isogrove")
        case = {"name": name, "values": y.tolist(), "times": times}
        case |= {"parameters": model.get_params(), "season": model.season_}
        case |= {"threshold": model.threshold_, "answers": answers(model, y.tolist(), times)}
        lines.append(json.dumps(case, separators=(",", ":")) + "\n")
    (FOLDER / "expected.jsonl").write_text("".join(lines))
