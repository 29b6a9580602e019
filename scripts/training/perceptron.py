"""A multilayer perceptron that can learn."""

import numpy as np

from unoarena.bots._champion.network import Layers, activations
from unoarena.sim._records import Array


class Network:
    """With Adam, and a running average of its weights."""

    def __init__(self, widths: list[int], rng: np.random.Generator, heads: int = 1) -> None:
        self.layers: Layers = []
        for inputs, outputs in zip(widths, [*widths[1:], heads], strict=True):
            spread = (2 / inputs) ** 0.5 if outputs > heads else 0.01
            weights = rng.normal(0, spread, (inputs, outputs))
            self.layers += [weights.astype(np.float32), np.zeros(outputs, np.float32)]
        self.average = [layer.copy() for layer in self.layers]
        self._means = [np.zeros_like(layer) for layer in self.layers]
        self._squares = [np.zeros_like(layer) for layer in self.layers]
        self._steps = 0

    def __call__(self, rows: Array) -> Array:
        return activations(self.layers, rows)[-1][:, 0]

    def descend(self, outputs: list[Array], slope: Array, rate: float) -> None:
        """One step, given each layer's outputs and the slope of the loss at the last."""
        self._steps += 1
        slope, gradients = slope.reshape(len(slope), -1).astype(np.float32), []
        for depth in reversed(range(len(outputs) - 1)):
            gradients[:0] = outputs[depth].T @ slope, np.ones(len(slope), np.float32) @ slope
            if depth:
                weights = self.layers[2 * depth].T
                slope = slope * weights if slope.shape[1] == 1 else slope @ weights
                slope *= outputs[depth] > 0
        rate *= (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        state = (self.layers, self.average, self._means, self._squares, gradients)
        for layer, average, mean, square, gradient in zip(*state, strict=True):
            # The tiny terms keep unused weights from denormal numbers, which are slow.
            mean += 0.1 * (gradient - mean) + 1e-20
            square += 0.001 * (gradient * gradient - square) + 1e-20
            layer -= rate * mean / (np.sqrt(square) + 1e-8)
            average += 0.002 * (layer - average)
