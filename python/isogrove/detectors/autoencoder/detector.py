"""The error with which a small neural network reproduces a row."""

import sys
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_array

from isogrove._checks import check_choice, check_count, check_number
from isogrove._types import Floats, Indices
from isogrove.detectors.autoencoder.training import Singles, Trainer
from isogrove.detectors.dense.arrays import product, squared_norms
from isogrove.detectors.dense.detector import DenseDetector
from isogrove.detectors.dense.quadratic import Covariance, QuadraticForm
from isogrove.detectors.dense.sampling import random_sample
from isogrove.errors import InputError, Option
from isogrove.storage import Array, Field, List, Map, Maybe, Part, Real, Text
from isogrove.table import Rows

MAX_WEIGHTS = 50_000_000
_RATES = {"adam": 0.003, "sgd": 0.01}
_DIVERGED = 100.0  # a network that outputs nothing has a loss of 1
_FARTHEST = 0.01  # the share of training rows that does not widen the code's range
_CELLS_A_WEIGHT = 20  # with this many, training rows score as new ones do

# When ``epochs`` is not given:
_MOST_ROWS = 50_000
_MOST_EPOCHS = 100
_PATIENCE = 8  # epochs in which the validation loss may fail to fall by _GAIN
_GAIN = 0.02
_SKIPPED = 0.1  # the share of rows, those reproduced worst, that an epoch leaves out


@dataclass(eq=False, repr=False)
class AutoencoderDetector(DenseDetector):
    """Score rows by the sum of squared errors with which a ReLU network reproduces them.

    Columns are standardised, and the network has a linear output and a mean squared error loss.

    Parameters
    ----------
    hidden_layers : sequence of int or "auto", default="auto"
        The layers' sizes; the narrowest is the code. "auto" has three, with a code of half the
        columns, which is held to the range that it has on the training rows.
    optimizer : {"adam", "sgd"}, default="adam"
        "sgd" is plain, with no momentum.
    learning_rate : float, optional
        By default 0.003 for "adam" and 0.01 for "sgd".
    epochs : int, optional
        Exactly this many passes over all the training rows. By default, training takes at most
        50,000 rows, skips the tenth that it reproduces worst so as not to learn the anomalies,
        stops when the validation loss stalls, and keeps the best weights.
    batch_size : int, optional
        By default a sixteenth of the rows, from 16 to 256.
    validation_split : float, default=0.1
        The share of rows, drawn at random, that is held out for ``history_["val_loss"]``.
    verbose : bool, default=False
        Write each epoch's losses to standard error.
    false_alarm_rate, novelty, contamination, threshold, columns, by, bad_cells, n_jobs
        As in `Detector`.
    random_state : int, RandomState or Generator, optional
        Draws the first weights, the split and the batches.

    Attributes
    ----------
    history_ : dict
        The lists "loss" and "val_loss", with a value for each epoch. Without validation rows,
        "val_loss" is empty.
    coefs_, intercepts_ : list of ndarray
        Each layer's (inputs, outputs) weights, and its bias.

    Examples
    --------
    >>> book = AutoencoderDetector((32, 16, 8, 16, 32), optimizer="sgd", epochs=100, batch_size=32)
    >>> len(book.fit(np.random.rand(200, 8)).history_["val_loss"])
    100
    """

    hidden_layers: Sequence[int] | str = "auto"
    _: KW_ONLY
    optimizer: str = "adam"
    learning_rate: float | None = None
    epochs: int | None = None
    batch_size: int | None = None
    validation_split: float = 0.1
    verbose: bool = False
    random_state: Any = None

    kind = "autoencoder"
    saved_state: ClassVar = {
        "coefs": Field("coefs_", List(Array(None, None), "layers")),
        "intercepts": Field("intercepts_", List(Array(None), "layers")),
        "code_range": Field("_code_range", Maybe(Array(2, None))),
        "history": Field("history_", Map(Text("loss", "val_loss"), List(Real(finite=False)), 2)),
        "blame_form": Field("_blame_form", Part(QuadraticForm, width="width")),
    }

    def encode(self, X: Any) -> Floats:
        """Return each row's code: the output of the narrowest layer."""
        rows = self._rows(X)
        return self._apply(lambda Z: self._forward(Z, 0, self._code_depth()), rows)

    def decode(self, codes: Any) -> Floats:
        """Return the rows that these codes stand for, in the input's units.

        There is a column for each of ``schema_.features``; a category is given by its number there.
        """
        self._check_fitted()
        codes = check_array(codes, dtype=np.float64, input_name="codes")
        depth = self._code_depth()
        if codes.shape[1] != len(self.coefs_[depth]):
            raise InputError(
                f"codes has {codes.shape[1]} columns, but the code has {len(self.coefs_[depth])}; "
                "pass what encode returns"
            )
        return self.standardizer_.restore(self._forward(codes, depth))

    def reconstruct(self, X: Any) -> Floats:
        """Return ``decode(encode(X))``."""
        rows = self._rows(X)
        return self._apply(lambda Z: self.standardizer_.restore(self._forward(Z)), rows)

    def _fit_size(self, n: int) -> int:
        return _MOST_ROWS if self.epochs is None and n > 1.5 * _MOST_ROWS else n

    def _learn(self, rows: Rows, seed: int) -> None:
        check_choice("optimizer", self.optimizer, _RATES)
        rate = _RATES[self.optimizer] if self.learning_rate is None else self.learning_rate
        rate = check_number("learning_rate", rate, 0, 1e30)
        rng = np.random.default_rng([seed, 1])
        trainer = Trainer(self._layer_sizes(), self.optimizer, rate, rng)
        if isinstance(self.hidden_layers, str):
            trainer.layers[1][:, -1] = 1  # a narrow code cannot afford units that start dead
        table: Singles = np.ones((len(rows), self.standardizer_.width + 1), dtype=np.float32)
        table[:, :-1] = self._matrix(rows)
        held_out = self._held_out(len(rows), seed)
        with np.errstate(all="ignore"):
            self._train(trainer, np.delete(table, held_out, axis=0), table[held_out], rng)
        self.coefs_, self.intercepts_ = trainer.weights()
        self._code_range: Floats | None = None
        if isinstance(self.hidden_layers, str):
            # ReLU layers extrapolate, and would reproduce a far row in line with the rest.
            usual = _lowest(squared_norms(table), _FARTHEST)
            sample = table[usual[:: -(-len(usual) // _MOST_ROWS)]]
            codes = self._forward(sample[:, :-1].astype(np.float64), 0, self._code_depth())
            self._code_range = np.array([codes.min(axis=0), codes.max(axis=0)])
        if not self._is_fold:
            self._blame_form = Covariance.blame_form(table[:, :-1])

    def _layer_sizes(self) -> list[int]:
        width, hidden = self.standardizer_.width, self.hidden_layers
        if isinstance(hidden, str) and hidden == "auto":
            outer = min(max(2 * width, 32), 128)
            code = min(max((width - len(self.standardizer_.constant)) // 2, 1), 64)
            hidden = [outer, code, outer]
        if isinstance(hidden, str) or np.ndim(hidden) != 1 or not len(hidden):
            raise ValueError(f"hidden_layers must be 'auto' or a list of sizes; got {hidden!r}")
        sizes = [width, *(check_count("each of hidden_layers", size) for size in hidden), width]
        weights = sum(inputs * outputs for inputs, outputs in pairwise(sizes))
        if weights > MAX_WEIGHTS:
            raise InputError(
                Option("hidden_layers", hidden),
                f" on {width:,} columns has {weights:,} weights; the limit is {MAX_WEIGHTS:,}",
            )
        return sizes

    def _held_out(self, n: int, seed: int) -> Indices:
        share = check_number("validation_split", self.validation_split, 0, 1, "[)")
        return random_sample(n, min(max(round(share * n), int(share > 0)), n - 1), seed)

    def _train(
        self, trainer: Trainer, training: Singles, validation: Singles, rng: np.random.Generator
    ) -> None:
        automatic = self.epochs is None
        epochs = _MOST_EPOCHS if automatic else check_count("epochs", self.epochs)
        batch_size = min(max(len(training) // 16, 16), 256)
        if self.batch_size is not None:
            batch_size = check_count("batch_size", self.batch_size)
        skipped = _SKIPPED if automatic else 0.0
        self.history_: dict[str, list[float]] = {"loss": [], "val_loss": []}
        best, best_epoch, best_weights = np.inf, 0, trainer.vector
        chosen = _lowest(squared_norms(training), skipped)
        for epoch in range(epochs):
            loss = watched = trainer.epoch(training.take(rng.permutation(chosen), 0), batch_size)
            self._check_loss(loss, _DIVERGED**3, trainer)
            self.history_["loss"].append(loss)
            if len(validation):
                losses = trainer.losses(validation)
                watched = float(losses[_lowest(losses, skipped)].mean())
                self.history_["val_loss"].append(watched)
            if self.verbose and not self._is_fold:
                latest = (f"{name} {all_[-1]:.5g}" for name, all_ in self.history_.items() if all_)
                print(f"epoch {epoch + 1}/{epochs}: {', '.join(latest)}", file=sys.stderr)
            if automatic:
                if watched < (1 - _GAIN) * best:
                    best, best_epoch, best_weights = watched, epoch, trainer.vector.copy()
                if epoch - best_epoch >= _PATIENCE:
                    break
                chosen = _lowest(trainer.losses(training), skipped)
        trainer.vector[:] = best_weights
        self._check_loss(float(np.median(trainer.losses(training[:512]))), _DIVERGED, trainer)

    def _check_loss(self, loss: float, limit: float, trainer: Trainer) -> None:
        if not loss < limit:
            raise ValueError(
                f"training diverged, to a loss of {loss:.3g}: lower learning_rate from "
                f"{trainer.learning_rate:g}" + ("" if trainer.adam else ", or use optimizer='adam'")
            )

    def _check_loaded(self) -> None:
        sizes = [self.standardizer_.width, *map(len, self.intercepts_)]
        chained = [layer.shape for layer in self.coefs_] == list(pairwise(sizes))
        if not (chained and len(sizes) > 2 and min(sizes) and sizes[-1] == sizes[0]):
            raise ValueError("its layers do not fit together")
        super()._check_loaded()

    def _code_depth(self) -> int:
        return 1 + int(np.argmin([len(bias) for bias in self.intercepts_[:-1]]))

    def _forward(self, values: Floats, start: int = 0, stop: int | None = None) -> Floats:
        for depth in range(len(self.coefs_))[start:stop]:
            values = product(values, self.coefs_[depth], self._threads, self.intercepts_[depth])
            if depth < len(self.coefs_) - 1:
                np.maximum(values, 0.0, out=values)
            if self._code_range is not None and depth == 1:
                np.clip(values, *self._code_range, out=values)
        return values

    def _working_width(self) -> int:
        return 2 * max(map(len, self.intercepts_))

    def _score_block(self, Z: Floats) -> Floats:
        Z -= self._forward(Z)
        return squared_norms(Z)

    def _blame_block(self, Z: Floats) -> Floats:
        # The code spreads one cell's fault over the errors of others; the second term locates it.
        errors = np.square(Z - self._forward(Z))
        return errors + self._blame_form.contributions(Z, self._threads)

    def _influential_rows(self, n: int, seed: int) -> Indices:
        weights = sum(layer.size for layer in self.coefs_)
        if self._fit_size(n) < n:
            return super()._influential_rows(n, seed)
        if n * self.standardizer_.width >= _CELLS_A_WEIGHT * weights:
            return np.arange(0)
        return np.delete(np.arange(n), self._held_out(n, seed))


def _lowest(losses: Any, skipped: float) -> Indices:
    kept = len(losses) - int(skipped * len(losses))
    return np.argpartition(losses, kept - 1)[:kept] if kept < len(losses) else np.arange(kept)
