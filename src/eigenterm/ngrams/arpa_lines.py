"""The lines of an ARPA file, written in one compiled pass.

Formatting and joining them with Arrow took longer than estimating the model.
"""

import numpy as np
from numba import njit, uint64

SPARE_BYTES = 16  # must follow the last word's letters, as words are copied 16 bytes at a time
_TAB, _SPACE, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t \n-.0"
_POWERS_OF_TEN = 10.0 ** np.arange(23)  # all that a double holds exactly
_LARGEST = 1e12  # far past any log10 figure, and small enough for its digits to fit 64 bits
_NUMBER_BYTES = len(_POWERS_OF_TEN) + 3  # with a sign, a point and a separator


@njit(cache=True, nogil=True)
def arpa_lines(
    words: np.ndarray,
    letters: np.ndarray,
    starts: np.ndarray,
    probabilities: np.ndarray,
    backoffs: np.ndarray,
) -> np.ndarray:
    """A line for each column of `words`. Word w is `letters[starts[w]:starts[w + 1]]`."""
    order, count = words.shape
    size = count * (order + 2 * _NUMBER_BYTES)
    for word in words.ravel():
        size += starts[word + 1] - starts[word]
    text, at, one = np.empty(size + SPARE_BYTES, np.uint8), uint64(0), uint64(1)
    source, target = _eight_at_each(letters), _eight_at_each(text)
    for row in range(count):
        at = _write_number(text, at, probabilities[row])
        for place in range(order):
            text[at] = _SPACE if place else _TAB
            at += one
            word = uint64(words[place, row])
            first, length = uint64(starts[word]), uint64(starts[word + one] - starts[word])
            # Most words take one turn, so the branch is predictable. The excess is overwritten later.
            done = uint64(0)
            while done < length:
                target[at + done] = source[first + done]
                target[at + done + uint64(8)] = source[first + done + uint64(8)]
                done += uint64(16)
            at += length
        if len(backoffs):
            text[at] = _TAB
            at = _write_number(text, at + one, backoffs[row])
        text[at] = _NEWLINE
        at += one
    return text[:at]


@njit(inline="always")
def _eight_at_each(letters: np.ndarray) -> np.ndarray:
    """A view whose item i is the eight bytes from `letters[i]` on."""
    return np.lib.stride_tricks.as_strided(letters[:8].view(np.uint64), (len(letters) - 7,), (1,))


@njit(inline="always", error_model="numpy")
def _write_number(text: np.ndarray, at: int, value: float) -> int:
    """Write six decimals, or as many as it takes to read back the same float32. Return where they end."""
    one, ten = uint64(1), uint64(10)
    size, decimals = min(abs(np.float64(value)), _LARGEST), 6
    while decimals < len(_POWERS_OF_TEN) - 1 and size < _LARGEST:
        if np.float32(np.rint(size * _POWERS_OF_TEN[decimals]) / _POWERS_OF_TEN[decimals]) == size:
            break
        decimals += 1
    digits = uint64(np.rint(size * _POWERS_OF_TEN[decimals]))
    whole_digits = 1
    while size >= _POWERS_OF_TEN[whole_digits]:
        whole_digits += 1
    text[at] = _MINUS
    first = at + uint64(value < 0)
    point = first + uint64(whole_digits)
    place = end = point + uint64(decimals + 1)
    while place > first:
        place -= one
        if place == point:
            text[place] = _POINT
        else:
            text[place], digits = uint64(_ZERO) + digits % ten, digits // ten
    while text[end - one] == _ZERO:
        end -= one
    return point if end == point + one else end
