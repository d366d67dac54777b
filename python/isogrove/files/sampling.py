"""A uniform sample of a file's rows, in bounded memory."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from isogrove.files.sources import Batch


def joined(parts: list[Batch], done: float = 1.0) -> Batch:
    """Put batches end to end."""
    return Batch(pl.concat(p.cells for p in parts), pl.concat(p.lines for p in parts), done)


def sample(batches: Iterable[Batch], most: int, seed: int) -> tuple[Batch, int]:
    """Keep, in order, the ``most`` rows that draw the lowest random keys; and count them all."""
    rng = np.random.default_rng(seed)
    parts: list[Batch] = []
    keys = np.empty(0)
    cut, total = 1.0, 0

    def thin() -> None:
        nonlocal keys, cut
        cut = np.partition(keys, most - 1)[most - 1]
        wanted = np.split(keys <= cut, np.cumsum([len(part.cells) for part in parts])[:-1])
        for i, mask in enumerate(wanted):
            parts[i] = _copied(parts[i].keep(pl.Series(mask)))
        keys = keys[keys <= cut]

    for batch in batches:
        total += len(batch.cells)
        drawn = rng.random(len(batch.cells))
        parts.append(batch if cut == 1 else _copied(batch.keep(pl.Series(drawn <= cut))))
        keys = np.concatenate([keys, drawn[drawn <= cut]])
        if len(keys) > 1.25 * most:
            thin()
    if len(keys) > most:
        thin()
    return joined(parts), total


def _copied(batch: Batch) -> Batch:
    """Filtered text still points into the whole batch's buffers, and would keep them alive."""
    return Batch(batch.cells.with_columns(pl.col(pl.String) + ""), batch.lines, batch.done)
