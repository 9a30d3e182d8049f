"""The lines of an ARPA file, written in one compiled pass.

Formatting and joining them with Arrow took longer than estimating the model.
"""

import numpy as np
from numba import njit, uint64

SPARE_BYTES = 16  # must follow the last word's letters, as words are copied 16 bytes at a time
_TAB, _SPACE, _NEWLINE, _MINUS, _POINT, _ZERO = b"\t \n-.0"
_POWERS_OF_TEN = 10.0 ** np.arange(23)  # all that a double holds exactly
_LARGEST = 1e12  # far past any log10 figure
_FEWEST_DECIMALS, _USUAL_DECIMALS, _MOST_DECIMALS = 6, 9, len(_POWERS_OF_TEN) - 1
_NUMBER_BYTES = _MOST_DECIMALS + 4  # with a sign, a zero, a point and a separator
_FOUR_DIGITS = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + _ZERO).astype(np.uint8).view("<u4")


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
        size += starts[uint64(word + 1)] - starts[uint64(word)]
    text, at, one = np.empty(size + SPARE_BYTES, np.uint8), uint64(0), uint64(1)
    source, target = _eight_at_each(letters), _eight_at_each(text)
    probability_decimals, backoff_decimals = _decimals(probabilities), _decimals(backoffs)
    for row in range(count):
        at = _write_number(text, target, at, probabilities[row], probability_decimals[row])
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
            at = _write_number(text, target, at + one, backoffs[row], backoff_decimals[row])
        text[at] = _NEWLINE
        at += one
    return text[:at]


@njit(inline="always")
def _eight_at_each(letters: np.ndarray) -> np.ndarray:
    """A view whose item i is the eight bytes from `letters[i]` on."""
    return np.lib.stride_tricks.as_strided(letters[:8].view(np.uint64), (len(letters) - 7,), (1,))


@njit(cache=True, error_model="numpy")
def _decimals(values: np.ndarray) -> np.ndarray:
    """For each value six, or as many as it takes to read back the same float32."""
    needed = np.empty(len(values), np.int64)
    for i in range(len(values)):  # with no branch, so that several values are tried at once
        needed[i] = _FEWEST_DECIMALS
        for decimals in range(_FEWEST_DECIMALS, _USUAL_DECIMALS):
            needed[i] += not _reads_back(values[i], decimals)
    for i in range(len(values)):
        while _USUAL_DECIMALS <= needed[i] < _MOST_DECIMALS and not _reads_back(values[i], needed[i]):
            needed[i] += 1
    return needed


@njit(inline="always", error_model="numpy")
def _reads_back(value: float, decimals: int) -> bool:
    scale = _POWERS_OF_TEN[decimals]
    return np.float32(np.rint(np.float64(value) * scale) / scale) == value


@njit(inline="always", error_model="numpy")
def _write_number(text: np.ndarray, eights: np.ndarray, at: int, value: float, decimals: int) -> int:
    """Write it with no trailing zeros, and return where it ends. `eights` is `_eight_at_each(text)`."""
    one, ten, myriad = uint64(1), uint64(10), uint64(10_000)
    size = min(abs(np.float64(value)), _LARGEST)
    whole, fraction = uint64(size), np.rint((size - np.floor(size)) * _POWERS_OF_TEN[decimals])
    text[at] = _MINUS
    first = at + uint64(value < 0)
    point = first + one
    while size >= _POWERS_OF_TEN[point - first]:
        point += one
    at = point
    while at > first:
        at -= one
        text[at], whole = uint64(_ZERO) + whole % ten, whole // ten
    text[point] = _POINT
    at = point + one
    while decimals > 8:
        decimals -= 1
        digit = np.floor(fraction / _POWERS_OF_TEN[decimals])
        text[at], fraction = _ZERO + int(digit), fraction - digit * _POWERS_OF_TEN[decimals]
        at += one
    last = uint64(fraction * _POWERS_OF_TEN[8 - decimals])
    eights[at] = uint64(_FOUR_DIGITS[last // myriad, 0]) | uint64(_FOUR_DIGITS[last % myriad, 0]) << uint64(
        32
    )
    end = at + uint64(decimals)
    while text[end - one] == _ZERO:
        end -= one
    return point if end == point + one else end
