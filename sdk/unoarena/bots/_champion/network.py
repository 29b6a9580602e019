"""A multilayer perceptron that gives one number for each row."""

from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Layers = list[NDArray[np.float32]]
"""Each layer's weights, and then its biases."""

WEIGHTS = Path(__file__).with_name("weights.npz")


def activations(layers: Layers, rows: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """The rows, and then each layer's output."""
    found = [rows]
    for depth in range(0, len(layers), 2):
        output = found[-1] @ layers[depth]
        output += layers[depth + 1]
        found.append(np.maximum(output, 0, out=output) if depth + 2 < len(layers) else output)
    return found


def scores(layers: Layers, rows: list[list[float]]) -> list[float]:
    found: list[float] = activations(layers, np.array(rows, np.float32))[-1][:, 0].tolist()
    return found


@cache
def load(path: Path = WEIGHTS) -> Layers:
    with np.load(path) as saved:
        return [saved[name] for name in saved.files]
