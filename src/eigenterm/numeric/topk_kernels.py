"""The compiled loops of `topk`, apart so that a single look-up does not import numba.

Indices in hot loops are unsigned, which spares numba's test for negative ones.
"""

import numpy as np
from numba import njit, uint64

GROUP = 128  # scores tested against the k-th best at once
SPARSE = 6  # with fewer postings than one for this many rows, going over them again beats reading every sum
LEAST_SCORE = np.finfo(np.float32).smallest_subnormal

# The steps allocate nothing, so they need not count references to their arrays.
step = njit(cache=True, nogil=True, forceinline=True, _nrt=False)


@njit(cache=True, nogil=True)
def invert(
    offsets: np.ndarray, features: np.ndarray, n_features: int, shard_size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort of the postings by feature, then row."""
    feature_runs = np.zeros(n_features + 1, np.int64)
    next_posting = np.zeros(n_features + 1, np.int64)
    last_shard = np.full(n_features, -1, np.int32)
    for row in range(len(offsets) - 1):
        shard = row // shard_size
        for feature in features[offsets[row] : offsets[row + 1]]:
            next_posting[feature + 1] += 1
            feature_runs[feature + 1] += last_shard[feature] != shard
            last_shard[feature] = shard
    for feature in range(n_features):
        feature_runs[feature + 1] += feature_runs[feature]
        next_posting[feature + 1] += next_posting[feature]

    next_run = feature_runs.copy()
    run_shards = np.empty(feature_runs[-1], np.int32)
    run_starts = np.full(feature_runs[-1] + 1, len(features), np.int64)
    postings = np.empty(len(features), np.uint16)
    last_shard[:] = -1
    for row in range(len(offsets) - 1):
        shard, place = divmod(row, shard_size)
        for feature in features[offsets[row] : offsets[row + 1]]:
            if last_shard[feature] != shard:
                last_shard[feature] = shard
                run_shards[next_run[feature]] = shard
                run_starts[next_run[feature]] = next_posting[feature]
                next_run[feature] += 1
            postings[next_posting[feature]] = place
            next_posting[feature] += 1
    return feature_runs, run_shards, run_starts, postings


@njit(cache=True, nogil=True)
def search_shards(
    feature_runs: np.ndarray,
    run_shards: np.ndarray,
    run_starts: np.ndarray,
    postings: np.ndarray,
    row_weights: np.ndarray,
    shard_size: int,
    offsets: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Shards outside and queries inside, so that all the queries share a shard's postings in cache."""
    first = offsets[0]
    next_run = feature_runs[features[first : offsets[-1]]]
    last_run = feature_runs[features[first : offsets[-1]] + 1]
    sums = np.zeros(shard_size, np.float32)
    added = np.zeros(len(next_run), np.int64)  # the runs of one query in one shard
    for shard in range(len(row_weights) // shard_size):
        base = shard * shard_size
        shard_weights = row_weights[base : base + shard_size]
        for query in range(len(offsets) - 1):
            runs = touched = 0
            for term in range(offsets[query] - first, offsets[query + 1] - first):
                run = next_run[term]
                if run < last_run[term] and run_shards[run] == shard:
                    next_run[term] += 1
                    added[runs] = run
                    runs, touched = runs + 1, touched + run_starts[run + 1] - run_starts[run]
                    weight = weights[first + term]
                    for posting in range(uint64(run_starts[run]), uint64(run_starts[run + 1])):
                        sums[postings[posting]] += weight
            if touched * SPARSE > shard_size:
                _collect_all(sums, shard_weights, base, rows[query], scores[query])
                continue
            for run in added[:runs]:
                places = postings[run_starts[run] : run_starts[run + 1]]
                _collect(places, sums, shard_weights, base, rows[query], scores[query])


@step
def _collect(
    places: np.ndarray, sums: np.ndarray, weights: np.ndarray, base: int, rows: np.ndarray, scores: np.ndarray
) -> None:
    """Move the sums at some places of a shard into the best rows, and leave zeros."""
    floor = max(scores[-1], LEAST_SCORE)
    for place in places:
        score = sums[place] * weights[place]
        sums[place] = 0
        if score >= floor:
            floor = max(_insert(rows, scores, base + place, score), LEAST_SCORE)


@step
def _collect_all(
    sums: np.ndarray, weights: np.ndarray, base: int, rows: np.ndarray, scores: np.ndarray
) -> None:
    """`_collect` for a whole shard, with vector instructions."""
    for group in range(0, len(sums), GROUP):
        floor = scores[-1]
        better = False
        for offset in range(GROUP):
            better |= sums[uint64(group + offset)] * weights[uint64(group + offset)] > floor
        if better:
            for place in range(group, group + GROUP):
                score = sums[uint64(place)] * weights[uint64(place)]
                if score > floor:
                    floor = _insert(rows, scores, base + place, score)
        for offset in range(GROUP):
            sums[uint64(group + offset)] = 0


@step
def _insert(rows: np.ndarray, scores: np.ndarray, row: int, score: float) -> float:
    """Put a row in its place, if it is among the best, and return the last of their scores."""
    last = place = len(rows) - 1
    if score == scores[last] and row > rows[last]:
        return scores[last]
    while place and (scores[place - 1] < score or (scores[place - 1] == score and rows[place - 1] > row)):
        rows[place], scores[place] = rows[place - 1], scores[place - 1]
        place -= 1
    rows[place], scores[place] = row, score
    return scores[last]
