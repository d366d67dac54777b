"""Simulated tables that are timed through more than one interface."""

from functools import lru_cache

import numpy as np
import polars as pl

POINTS = 50  # of a track


@lru_cache(1)
def numbers(rows):
    """Twelve columns that share four factors."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, 12))
    X += rng.standard_normal(X.shape, np.float32)
    return X


@lru_cache(1)
def payments(rows, text=False):
    """Ten rows a customer, on average."""
    rng = np.random.default_rng(0)
    who = rng.integers(0, rows // 10, rows)
    level = rng.normal(4, 1, rows // 10)[who]
    table = pl.DataFrame(
        {
            "customer": who,
            "amount": np.exp(level + 0.2 * rng.normal(size=rows)),
            "items": rng.poisson(3, rows) + 1,
            "seconds": rng.normal(60 + level, 5),
        }
    )
    return table.with_columns(customer="C" + pl.col("customer").cast(str)) if text else table


def metric(rows):
    """A noisy wave, with a value each minute."""
    steps = np.arange(rows)
    value = np.sin(2 * np.pi * steps / 100) + np.random.default_rng(0).normal(0, 0.1, rows)
    return pl.DataFrame({"when": steps.astype("M8[m]").astype("M8[ms]"), "value": value})


def lanes(rows):
    """Tracks along four lanes. There are at least ten, however few the rows."""
    rng, points = np.random.default_rng(0), min(POINTS, rows // 10)
    track, t = np.divmod(np.arange(rows), points)
    x, y = rng.normal(0, 0.1, (2, rows))
    return pl.DataFrame({"id": track, "time": t, "x": t + x, "y": 10 * (track % 4) + y})
