"""A ReLU network with a linear output, trained on the mean squared error of its own input."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isogrove._types import Floats

Singles = NDArray[np.float32]

_BETAS = (0.9, 0.999)  # Adam's (Kingma and Ba 2015)
_EPSILON = 1e-8
_STIR = np.float32(1e-15)  # keeps a dead unit's moments from decaying into slow subnormal numbers


class Trainer:
    """Minibatch training in float32. With small batches, the count of NumPy calls is the cost.

    So all weights are views of one vector, which the optimiser updates whole; each layer's bias
    is its last column, fed by a row of ones; and a step allocates nothing.
    """

    def __init__(
        self, sizes: list[int], optimizer: str, learning_rate: float, rng: np.random.Generator
    ) -> None:
        self.sizes, self.adam, self.learning_rate = sizes, optimizer == "adam", learning_rate
        shapes = [(outputs, inputs + 1) for inputs, outputs in pairwise(sizes)]
        self.vector, self.layers = _views(shapes)
        self.gradient, self.slopes = _views(shapes)
        self.moments = np.zeros((2, len(self.vector)), dtype=np.float32)
        self.steps = 0
        self.plans: dict[int, Any] = {}
        for layer in self.layers:  # Glorot's uniform weights, and no bias
            outputs, inputs = layer[:, :-1].shape
            reach = np.sqrt(6 / (inputs + outputs))
            layer[:, :-1] = rng.uniform(-reach, reach, (outputs, inputs))

    def epoch(self, rows: Singles, batch_size: int) -> float:
        """Step through ``rows``, which end with a 1, and return their mean loss on the way."""
        total = 0.0
        for start in range(0, len(rows), batch_size):
            batch = rows[start : start + batch_size]
            total += self._backpropagate(batch)
            self._update(2 / (len(batch) * self.sizes[0]))
        return total / (len(rows) * self.sizes[0])

    def losses(self, rows: Singles) -> Floats:
        """Return the mean squared error of each of ``rows``, which end with a 1."""
        losses = np.empty(len(rows))
        for start in range(0, len(rows), 512):
            values = target = rows[start : start + 512, :-1].T
            for layer in self.layers:
                values = layer[:, :-1] @ values + layer[:, -1:]
                if layer is not self.layers[-1]:
                    np.maximum(values, 0, out=values)
            values -= target
            losses[start : start + 512] = np.einsum("ij,ij->j", values, values)
        return losses / self.sizes[0]

    def weights(self) -> tuple[list[Floats], list[Floats]]:
        """Return each layer's (inputs, outputs) matrix, and its bias."""
        return (
            [layer[:, :-1].T.astype(np.float64, order="C") for layer in self.layers],
            [layer[:, -1].astype(np.float64) for layer in self.layers],
        )

    def _backpropagate(self, batch: Singles) -> float:
        """Set the gradient of half the batch's sum of squared errors, and return that sum."""
        forward, backward, hidden, active, error = self.plans.get(len(batch)) or self._plan(
            len(batch)
        )
        dot = np.dot
        values = batch.T
        for layer, outputs, zeros, with_ones in forward:
            dot(layer, values, outputs)
            np.maximum(outputs, zeros, out=outputs)
            values = with_ones
        dot(self.layers[-1], values, error)
        error -= batch.T[:-1]
        np.greater(hidden, 0, out=active)
        delta = error
        for transposed, slope, inputs, spread, earlier, gate in backward:
            dot(delta, inputs, slope)
            dot(transposed, delta, spread)
            delta = np.multiply(earlier, gate, earlier)
        dot(delta, batch, self.slopes[0])
        return float(np.vdot(error, error))

    def _plan(self, count: int) -> Any:
        """Lay out the buffers for batches of ``count`` rows, with one column for each row."""
        shapes = [(size + 1, count) for size in self.sizes[1:-1]]
        (hidden, values), (active, gates), (_, spreads) = (_views(shapes) for _ in range(3))
        hidden[:] = 1
        forward = [
            (layer, value[:-1], np.zeros_like(value[:-1]), value)
            for layer, value in zip(self.layers, values, strict=False)
        ]
        parts = zip(self.layers[1:], self.slopes[1:], values, spreads, gates, strict=True)
        backward = [
            (layer.T, slope, value.T, spread, spread[:-1], gate[:-1])
            for layer, slope, value, spread, gate in parts
        ]
        error = np.empty((self.sizes[0], count), dtype=np.float32)
        self.plans[count] = forward, backward[::-1], hidden, active, error
        return self.plans[count]

    def _update(self, to_mean: float) -> None:
        step = self.gradient
        if not self.adam:
            step *= to_mean * self.learning_rate
        else:
            # The moments lack their factors of 1 - beta, which go in with the bias correction.
            self.steps += 1
            first, second = self.moments
            mean, square = ((1 - beta) / (1 - beta**self.steps) for beta in _BETAS)
            step *= to_mean
            step += _STIR
            first *= _BETAS[0]
            first += step
            step *= step
            second *= _BETAS[1]
            second += step
            np.sqrt(second, step)
            step += _EPSILON / square**0.5
            np.divide(first, step, step)
            step *= self.learning_rate * mean / square**0.5
        self.vector -= step


def _views(shapes: list[tuple[int, int]]) -> tuple[Singles, list[Singles]]:
    ends = np.cumsum([height * width for height, width in shapes])
    vector = np.zeros(ends[-1], dtype=np.float32)
    parts = np.split(vector, ends[:-1])
    return vector, [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
