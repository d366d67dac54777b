"""VUS-PR against its definition, written out one cut and one width at a time."""

import numpy as np
import pytest
from scipy import ndimage

from isogrove import evaluation as ev


def slow_vus_pr(y, score, buffer):
    ranges = [(part.start, part.stop - 1) for (part,) in ndimage.find_objects(ndimage.label(y)[0])]
    cuts = np.sort(score)[::-1][np.linspace(0, len(y) - 1, 250).astype(int)]
    areas = []
    for width in range(buffer + 1):
        reach, credit, merged = width // 2, y.astype(float), []
        for start, end in ranges:
            for step in range(1, reach + 1):
                for point in (start - step, end + step):
                    if 0 <= point < len(y):
                        credit[point] = min(credit[point] + np.sqrt(1 - step / width), 1)
            low = merged.pop()[0] if merged and merged[-1][1] >= start - reach else start - reach
            merged.append((max(low, 0), end + reach))
        area = before = 0
        for cut in np.unique(cuts)[::-1]:
            flags = score >= cut
            hits, near = credit[flags].sum(), credit[flags & ~y].sum()
            found = np.mean([flags[low : high + 1].any() for low, high in merged])
            recall = min(hits / (y.sum() + near / 2), 1) * found
            area, before = area + (recall - before) * hits / flags.sum(), recall
        areas.append(area)
    return np.mean(areas)


@pytest.mark.parametrize("seed", range(12))
def test_it_follows_from_the_definition(seed):
    rng = np.random.default_rng(seed)
    y = np.repeat(rng.random(rng.integers(10, 120)) < rng.choice([0.03, 0.3]), rng.integers(1, 5))
    y[0 if seed % 2 else -1], y[5] = True, False
    score, buffer = (rng.normal(size=len(y)) + y).round(seed % 3), int(rng.integers(0, 14))
    assert ev.vus_pr(y, score, buffer) == pytest.approx(slow_vus_pr(y, score, buffer))


def test_a_negative_buffer_is_refused():
    with pytest.raises(ValueError, match="buffer"):
        ev.vus_pr([0, 1, 0], [1, 3, 2], -1)
