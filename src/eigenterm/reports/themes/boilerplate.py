"""Standard wording: long runs of words that many different descriptions share."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from eigenterm.numeric.ragged import owners_of
from eigenterm.text.tokens import Documents

RUN_WORDS = 7  # without stop words. "It was reported that the patient died of sepsis" is news each time.
LEAST_TEXTS = 5
LEAST_SHARE = 0.002  # in a large subset, a few texts share a run by chance
_HASH_WEIGHTS = np.random.default_rng(0).integers(1 << 63, size=RUN_WORDS, dtype=np.uint64)


class Boilerplate:
    """Learned from distinct descriptions, given as word ids."""

    def __init__(self, texts: Documents) -> None:
        starts, runs = _runs(texts)
        owners = owners_of(texts.offsets)[starts]
        order = np.argsort(runs, kind="stable")
        runs, owners = runs[order], owners[order]
        is_repeat = np.append(False, (runs[1:] == runs[:-1]) & (owners[1:] == owners[:-1]))[: len(runs)]
        distinct, holders = np.unique(runs[~is_repeat], return_counts=True)
        self._standard = distinct[holders >= max(LEAST_TEXTS, LEAST_SHARE * (len(texts.offsets) - 1))]

    def remove(self, texts: Documents) -> Documents:
        starts, runs = _runs(texts)
        kept = np.ones(len(texts.ids), bool)
        kept[starts[np.isin(runs, self._standard), None] + np.arange(RUN_WORDS)] = False
        return texts.keep(kept)


def _runs(texts: Documents) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of words that lies within one text starts, and its hash."""
    if len(texts.ids) < RUN_WORDS:
        return np.empty(0, np.int64), np.empty(0, np.uint64)
    owners = sliding_window_view(owners_of(texts.offsets), RUN_WORDS)
    starts = np.flatnonzero(owners[:, 0] == owners[:, -1])
    hashes = sliding_window_view(texts.ids.astype(np.uint64), RUN_WORDS) @ _HASH_WEIGHTS
    return starts, hashes[starts]
