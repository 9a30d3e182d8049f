"""MinHash, and grouping around leaders, over texts given as word ids."""

import numba
import numpy as np

BANDS, HASHES_PER_BAND = 6, 4
LEADERS_PER_BUCKET = 8  # bounds the comparisons for one report, however much boilerplate it shares


@numba.njit(cache=True, nogil=True, inline="always")
def mix(first: np.uint64, second: np.uint64) -> np.uint64:
    value = (first ^ (first >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9) + second + np.uint64(1)
    value = (value ^ (value >> np.uint64(31))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(32))


@numba.njit(cache=True, nogil=True)
def sketch(
    ids: np.ndarray, offsets: np.ndarray, scopes: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each text's sorted, distinct word pairs with their offsets, its signature, and its key in each band.

    The signature covers what must be equal within a group: the kind, and the `scopes[word]` words that start
    at each word.
    """
    count = len(offsets) - 1
    pairs, starts = np.empty(offsets[-1] - offsets[0], np.uint32), np.zeros(count + 1, np.int64)
    signatures, keys = np.empty(count, np.uint64), np.empty((count, BANDS), np.uint64)
    factors = np.array([mix(np.uint64(7), np.uint64(n)) for n in range(BANDS * HASHES_PER_BAND)])
    factors = factors.astype(np.uint32) | np.uint32(1)
    least = np.empty(len(factors), np.uint32)
    for text in range(count):
        words = ids[offsets[text] : offsets[text + 1]]
        own = pairs[starts[text] : starts[text] + len(words)]
        signature, previous, scope = np.uint64(kinds[text]), np.uint64(0), 0
        least[:] = 0xFFFFFFFF
        for place, word in enumerate(words):
            own[place] = pair = np.uint32(mix(previous, np.uint64(word)))
            for n in range(len(factors)):
                least[n] = min(least[n], np.uint32(pair * factors[n]))
            previous = np.uint64(word + 1)
            scope = max(scopes[word], scope - 1)
            if scope > 0:
                signature = mix(signature, previous)
        own.sort()
        size = 0
        for pair in own:
            if size == 0 or pair != own[size - 1]:
                own[size] = pair
                size += 1
        starts[text + 1], signatures[text] = starts[text] + size, signature
        for band in range(BANDS):
            key = mix(signature, np.uint64(band))
            for n in range(band * HASHES_PER_BAND, (band + 1) * HASHES_PER_BAND):
                key = mix(key, np.uint64(least[n]))
            keys[text, band] = key
    return pairs[: starts[-1]], starts, signatures, keys


@numba.njit(cache=True, nogil=True)
def _jaccard(first: np.ndarray, second: np.ndarray) -> float:
    i = j = shared = 0
    while i < len(first) and j < len(second):
        a, b = first[i], second[j]
        shared += a == b
        i += a <= b
        j += b <= a
    return shared / (len(first) + len(second) - shared)


@numba.njit(cache=True, nogil=True)
def follow_leaders(
    pairs: np.ndarray, starts: np.ndarray, signatures: np.ndarray, buckets: np.ndarray, similarity: float
) -> np.ndarray:
    """For each text, the earlier leader that it resembles, or itself. Likeness never forms chains."""
    count = len(signatures)
    leaders = np.arange(count).astype(np.int32)
    newest = np.full(buckets.size, -1, np.int32)
    older = np.empty(buckets.shape, np.int32)
    for text in range(count):
        own = pairs[starts[text] : starts[text + 1]]
        if not len(own):
            continue
        for band in range(buckets.shape[1]):
            other, tried = newest[buckets[text, band]], 0
            while other >= 0 and tried < LEADERS_PER_BUCKET and leaders[text] == text:
                theirs = pairs[starts[other] : starts[other + 1]]
                if signatures[other] == signatures[text] and _jaccard(own, theirs) >= similarity:
                    leaders[text] = other
                other, tried = older[other, band], tried + 1
        if leaders[text] == text:
            for band in range(buckets.shape[1]):
                older[text, band] = newest[buckets[text, band]]
                newest[buckets[text, band]] = text
        else:
            newest[buckets[text, 0]] = leaders[text]  # the first band holds whole texts: copies follow too
    return leaders


@numba.njit(cache=True, nogil=True)
def hash_texts(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for text in range(len(hashes)):
        for value in values[offsets[text] : offsets[text + 1]]:
            hashes[text] = mix(hashes[text], np.uint64(value))
    return hashes.view(np.int64)
