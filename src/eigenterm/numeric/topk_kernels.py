"""The compiled loops of `topk` and `pruned_topk`.

Indices in hot loops are unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numba import njit, uint32, uint64

GROUP = 128  # scores tested against the k-th best at once
SPARSE = 6  # with fewer postings than one for this many rows, going over them again beats reading every sum
LEAST_SCORE = np.finfo(np.float32).smallest_subnormal
SKETCH = 8  # bytes
BUCKETS, EMPTY, MORE = 254, 254, 255  # a sketch's bytes: a feature's hash, padding, or "too many to list"
BLOCK = 256  # postings between two tests of whether the rest can be left
ROUNDING = np.float32(1.0001)  # how far a score may exceed its bound

# The steps allocate nothing, so they need not count references to their arrays.
step = njit(cache=True, nogil=True, error_model="numpy", forceinline=True, _nrt=False)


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
            floor = max(insert_best(rows, scores, base + place, score), LEAST_SCORE)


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
                    floor = insert_best(rows, scores, base + place, score)
        for offset in range(GROUP):
            sums[uint64(group + offset)] = 0


class PrunedArrays(NamedTuple):
    """Features are known by rank, the commonest first, and rows by their place, the shortest vector first."""

    ranks: np.ndarray  # of the caller's features
    numbers: np.ndarray  # the caller's, for each row
    idf: np.ndarray
    posting_offsets: np.ndarray
    postings: np.ndarray
    sketches: np.ndarray  # for each posting, the buckets of its row's commoner features
    row_weights: np.ndarray  # 1 / |row|
    offsets: np.ndarray
    features: np.ndarray


@step
def fill_sketches(
    offsets: np.ndarray, features: np.ndarray, next_posting: np.ndarray, sketches: np.ndarray
) -> None:
    """Each row's features are sorted, so those before one are the commoner."""
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            posting = next_posting[features[at]]
            next_posting[features[at]] += 1
            for back in range(min(at - offsets[row], SKETCH)):
                sketches[posting, back] = features[at - 1 - back] % BUCKETS
            if at - offsets[row] > SKETCH:
                sketches[posting, 0] = MORE


@step
def search_pruned(
    index: PrunedArrays,
    allowed: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Each query's features are distinct, the rarest first. An empty `allowed` allows every row.

    The last two are zeros to work in. `weights` takes each feature's value times its idf, and `bounds` the
    sum of those in each bucket.
    """
    bounds[MORE] = np.inf
    for query in range(len(offsets) - 1):
        left = 0.0  # the squared length of the values not yet taken
        floor = LEAST_SCORE  # that the k-th best is known to reach
        for term in range(offsets[query], offsets[query + 1]):
            feature = uint32(features[term])
            weights[feature] = values[term] * index.idf[feature]
            bounds[feature % BUCKETS] += weights[feature]
            left += values[term] ** 2
            kth = index.posting_offsets[feature] + rows.shape[1] - 1
            if kth < index.posting_offsets[feature + 1] and values[term] > floor and not len(allowed):
                floor = max(floor, weights[feature] * index.row_weights[index.postings[kth]] / ROUNDING)
        for term in range(offsets[query], offsets[query + 1]):
            if left**0.5 * ROUNDING < floor:
                break
            feature = uint32(features[term])
            left = max(left - values[term] ** 2, 0)
            bounds[feature % BUCKETS] -= weights[feature]
            best = rows[query], scores[query]
            floor = _score_holders(index, allowed, feature, left**0.5, floor, weights, bounds, *best)
            weights[feature] = -np.inf  # so that its holders are not found again
        for feature in features[offsets[query] : offsets[query + 1]]:
            weights[feature], bounds[feature % BUCKETS] = 0, 0


@step
def _score_holders(
    index: PrunedArrays,
    allowed: np.ndarray,
    feature: int,
    left: float,
    floor: float,
    weights: np.ndarray,
    bounds: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
) -> float:
    """Score a feature's holders, to which later features add at most `left`. Returns the new floor."""
    stop = index.posting_offsets[feature + 1]
    for start in range(index.posting_offsets[feature], stop, BLOCK):
        heaviest = index.row_weights[index.postings[start]] * ROUNDING
        if weights[feature] * heaviest + left * ROUNDING < floor:
            break
        for posting in range(uint64(start), uint64(min(start + BLOCK, stop))):
            bound = weights[feature]
            for entry in range(SKETCH):
                bound += bounds[index.sketches[posting, entry]]
            if bound * heaviest < floor:
                continue
            row = uint32(index.postings[posting])
            heaviest = index.row_weights[row] * ROUNDING
            if bound * heaviest >= floor and (not len(allowed) or allowed[index.numbers[row]]):
                score = np.float32(0)
                for at in range(uint64(index.offsets[row]), uint64(index.offsets[row + 1])):
                    score += weights[uint32(index.features[at])]
                if score * index.row_weights[row] >= floor:
                    floor = max(insert_best(rows, scores, row, score * index.row_weights[row]), floor)
    return floor


@step
def insert_best(rows: np.ndarray, scores: np.ndarray, row: int, score: float) -> float:
    """Put a row in its place, if it is among the best, and return the last of their scores."""
    last = place = len(rows) - 1
    if score == scores[last] and row > rows[last]:
        return scores[last]
    while place and (scores[place - 1] < score or (scores[place - 1] == score and rows[place - 1] > row)):
        rows[place], scores[place] = rows[place - 1], scores[place - 1]
        place -= 1
    rows[place], scores[place] = row, score
    return scores[last]
