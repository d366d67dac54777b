"""Simulated fish, for trying the methods without a tracker."""

from dataclasses import replace
from typing import Any

import numpy as np

from isogrove._checks import check_count, check_number, check_seed
from isogrove.tracks.assembly import assemble
from isogrove.tracks.collection import Tracks
from isogrove.tracks.grid import offsets_of
from isogrove.tracks.space import VIDEO

_MOST_TRACKS = 500_000
_SHORTEST, _LONGEST = 12, 60
_VIEW = (640, 480)


def simulate(
    n_normal: int = 1000, n_abnormal: int = 50, *, missing: float = 0.1, random_state: Any = None
) -> Tracks:
    """Simulate fish that a camera sees for 12 to 60 frames, labelled "normal" or "abnormal".

    A normal fish cruises at its own wavering speed on a slowly bending course. An abnormal one
    makes one sudden dash, swims in bursts, or dashes about in zigzags. The strength of these
    varies, so that some abnormal fish look normal. The model is not fitted to real fish.

    Parameters
    ----------
    n_normal, n_abnormal : int
        The numbers of fish, at most 500,000 each.
    missing : float
        The share of frames in which the tracker loses a fish. It keeps the first and last five.
    random_state : int, Generator or None
        The seed.
    """
    n_normal = check_count("n_normal", n_normal, 0, _MOST_TRACKS)
    count = n_normal + check_count("n_abnormal", n_abnormal, int(n_normal == 0), _MOST_TRACKS)
    missing = check_number("missing", missing, 0, 1, "[)")
    rng = np.random.default_rng(check_seed(random_state))

    abnormal = rng.permutation(count) >= n_normal
    behaviour = np.where(abnormal, rng.integers(1, 4, count), 0)
    frames = rng.integers(_SHORTEST, _LONGEST + 1, count)
    cruise = rng.lognormal(np.log(3), 0.35, count)
    strength = rng.uniform(1.5, 6, count)
    moment = rng.uniform(0.2, 0.8, count) * frames
    period = rng.uniform(5, 10, count)
    position = (
        rng.uniform(0.2, 0.8, count) * _VIEW[0] + 1j * rng.uniform(0.2, 0.8, count) * _VIEW[1]
    )
    heading = rng.uniform(0, 2 * np.pi, count)
    speed_noise, turn_rate = np.zeros(count), np.zeros(count)

    offsets = offsets_of(frames)
    positions = np.empty(offsets[-1], dtype=np.complex128)
    for frame in range(frames.max()):
        seen = frame < frames
        positions[offsets[:-1][seen] + frame] = position[seen]
        speed_noise = 0.8 * speed_noise + rng.normal(0, 0.12, count)
        turn_rate = 0.8 * turn_rate + rng.normal(0, 0.04, count)
        dash = 1 + strength * np.exp(-(((frame - moment) / 2) ** 2))
        bursts = 0.2 + strength * np.maximum(np.sin(2 * np.pi * frame / period), 0) ** 2
        effort = np.choose(behaviour, [1, dash, bursts, 1 + strength / 3])
        heading += turn_rate + (behaviour == 3) * rng.normal(0, 0.9, count)
        position = position + cruise * np.exp(speed_noise) * effort * np.exp(1j * heading)

    fish = np.repeat(np.arange(count), frames)
    age = np.arange(len(fish)) - offsets[fish]
    kept = (rng.random(len(fish)) >= missing) | (age < 5) | (age >= frames[fish] - 5)
    fish, positions = fish[kept], positions[kept]
    # About fifteen fish are in view at a time, however many there are.
    time = age[kept] + np.sort(rng.integers(0, 2 * count, count))[fish].astype(np.float64)
    x, y = (part + rng.normal(0, 0.3, len(fish)) for part in (positions.real, positions.imag))
    labels = np.array(["normal", "abnormal"], dtype=object)[abnormal.astype(np.intp)]
    return replace(
        assemble((fish + 1, None), time, x, y),
        labels=labels,
        notes=("simulated fish",),
        space=VIDEO,
    )
