"""Follows a stream: keeps its latest rows, and replaces the oldest trees with trees of those."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from isogrove import _core
from isogrove._checks import check_count
from isogrove._types import Floats
from isogrove.storage import Array, List, Maybe, Saved, Tuple, Whole
from isogrove.table import Rows

# How often drift is checked while one reservoir of rows arrives. More checks would replace too few
# trees at a time, and the range guard takes its ranges from the rows that the new trees sample.
_CHECKS_PER_RESERVOIR = 10
# Rebuilding the scoring layout costs more than growing the new trees. So trees are replaced only
# after half a reservoir of rows, unless more than this share of the latest rows is flagged.
_DRIFT = 0.05
_MAX_BLOCKS = 256


@dataclass(frozen=True)
class Stream(Saved):
    """What a forest remembers of a stream.

    Attributes
    ----------
    width : int
        The number of features.
    inherited : int
        Trees that are left from ``fit``. Until they are gone, their training ranges count as usual.
    seen, renewed : int
        The rows so far, and those when trees were last replaced.
    drifting_until : int
        The row by which the last drift will have left the reservoir, and then the trees.
    blocks : list of arrays
        The reservoir of the latest rows, if it is dense. Small batches are not joined at once.
    csr : tuple of arrays, or None
        The data, indices and row starts of the reservoir, if it is sparse.
    """

    saved_state: ClassVar = {
        "width": Whole(size="features"),
        "inherited": Whole(),
        "seen": Whole(high=2**53),
        "renewed": Whole(),
        "drifting_until": Whole(),
        "blocks": List(Array(None, "features", finite=False)),
        "csr": Maybe(
            Tuple(
                Array("entries", dtype=np.generic, finite=False),
                Array("entries", dtype=np.integer, below="features"),
                Array(None, dtype=np.integer),
            )
        ),
    }

    width: int
    inherited: int = 0
    seen: int = 0
    renewed: int = 0
    drifting_until: int = 0
    blocks: list[Floats] = field(default_factory=list)
    csr: tuple[NDArray[Any], ...] | None = None

    @property
    def rows(self) -> Rows:
        """The reservoir, oldest row first."""
        if self.csr:
            return Rows(sparse.csr_array(self.csr, shape=(len(self.csr[2]) - 1, self.width)))
        return Rows(np.concatenate(self.blocks) if len(self.blocks) > 1 else self.blocks[0])

    def appended(self, batch: Rows, forest: _core.Forest, size: int) -> "Stream | None":
        """Add a few dense rows without a copy of the reservoir, if they can change no tree."""
        blocks, seen = self.blocks, self.seen + len(batch)
        grown = blocks and len(blocks[0]) >= 2 * forest.sample_size
        if not grown or len(blocks) == _MAX_BLOCKS or self._check_due(seen, size):
            return None
        blocks = [*blocks, batch.dense().copy()]
        return Stream(self.width, self.inherited, seen, self.renewed, self.drifting_until, blocks)

    def advance(
        self,
        forest: _core.Forest | None,
        threshold: float,
        batch: Rows,
        options: _core.Options,
        size: int,
        threads: int,
    ) -> tuple["Stream", _core.Forest, Rows | None]:
        """Take ``batch`` into a reservoir of ``size`` rows, and replace the trees that are due.

        Returns the stream, the forest (the same object if no tree was due) and, if some of the
        reservoir was kept from the new trees, those rows, to set the threshold by.
        """
        seen = self.seen + len(batch)
        stream = self._with(batch, size)
        rows = stream.rows
        # A forest's trees share one sample size, so until that is full they all grow anew.
        if forest is None or (forest.sample_size < options.sample_size and not self.inherited):
            forest = _core.Forest.fit(rows.data, options, None, threads)
            return replace(stream, renewed=seen), forest, None
        trees, waiting = forest.n_trees, seen - self.renewed
        replaced = self.renewed * trees // size
        due = min(seen * trees // size - replaced, trees)
        if not due or len(rows) < 2 * forest.sample_size or not self._check_due(seen, size):
            return stream, forest, None
        latest = rows.take(slice(-min(waiting, size // _CHECKS_PER_RESERVOIR + 1), None))
        if np.mean(forest.score(latest.data, threads) > threshold) > _DRIFT:
            stream = replace(stream, drifting_until=seen + 2 * size)
        if 2 * waiting < size and seen >= stream.drifting_until:
            return stream, forest, None
        options.trees, options.first_tree = due, trees + replaced
        options.sample_size = forest.sample_size
        growing, held_out = stream._halves()
        inherited = max(0, self.inherited - due)
        forest = forest.regrown(growing.data, options, None, due, inherited > 0, threads)
        return replace(stream, inherited=inherited, renewed=seen), forest, held_out

    def recoded(
        self, rows: Rows, forest: _core.Forest, options: _core.Options, hold_out: bool, threads: int
    ) -> tuple["Stream", _core.Forest, Rows | None]:
        """Follow ``advance`` with the reservoir in a new encoding, which no old tree can read."""
        stream = replace(self, blocks=[rows.dense()], csr=None)
        growing, held_out = stream._halves() if hold_out else (rows, None)
        options.trees = forest.n_trees
        return stream, _core.Forest.fit(growing.data, options, None, threads), held_out

    def check(self, forest: _core.Forest) -> None:
        """Raise unless this, as read from a file, is a stream that ``forest`` can go on with."""
        check_count("inherited", self.inherited, 0, forest.n_trees)
        check_count("seen", self.seen, len(rows := self.rows))
        check_count("renewed", self.renewed, 0, self.seen)
        if self.csr:
            rows.data.check_format(full_check=True)  # SciPy's slicing trusts the indices
        forest.score(rows.data, 0)

    def _halves(self) -> tuple[Rows, Rows]:
        rows = self.rows
        order = np.random.default_rng(self.seen).permutation(len(rows))
        first, second = np.array_split(order, 2)
        return rows.take(first), rows.take(second)

    def _check_due(self, seen: int, size: int) -> bool:
        return seen * _CHECKS_PER_RESERVOIR // size > self.seen * _CHECKS_PER_RESERVOIR // size

    def _with(self, batch: Rows, size: int) -> "Stream":
        """The stream once ``batch`` has arrived. A batch that does not fit is sampled."""
        seen = self.seen + len(batch)
        if len(batch) > size:
            chosen = np.random.default_rng(self.seen).choice(len(batch), size, replace=False)
            batch = batch.take(np.sort(chosen))
        parts = [batch.data if sparse.issparse(batch.data) else batch.dense()]
        if self.seen and len(batch) < size:
            parts.insert(0, self.rows.data[len(batch) - size :])
        if not any(map(sparse.issparse, parts)):
            return replace(self, seen=seen, blocks=[np.concatenate(parts)], csr=None)
        matrix = sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
        return replace(self, seen=seen, blocks=[], csr=(matrix.data, matrix.indices, matrix.indptr))
