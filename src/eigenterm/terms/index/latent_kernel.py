"""The compiled step of `latent`, apart so that only training imports numba."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def descend(
    table: np.ndarray,
    squares: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    word_gradients: np.ndarray,
    rate: float,
) -> None:
    """One Adagrad step for each feature f, given the batch's words `words[offsets[f]:offsets[f + 1]]`."""
    width = table.shape[1]
    gradient = np.empty(width, np.float32)
    for feature in range(len(table)):
        if offsets[feature] == offsets[feature + 1]:
            continue
        for column in range(width):
            gradient[column] = 0
        for at in range(offsets[feature], offsets[feature + 1]):
            for column in range(width):
                gradient[column] += weights[feature] * word_gradients[words[at], column]
        square = np.float32(0)
        for column in range(width):
            square += gradient[column] * gradient[column]
        squares[feature] += square
        step = np.float32(rate / squares[feature] ** 0.5)
        for column in range(width):
            table[feature, column] -= step * gradient[column]
