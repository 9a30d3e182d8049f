"""Ranking reports by how much better the interesting model predicts them than the uninteresting one."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from eigenterm.core.parallel import run_in_threads
from eigenterm.ngrams.mixture import best_weight, fit_model, held_out_advantages, mix
from eigenterm.ngrams.model import as_array
from eigenterm.ngrams.settings import LmSettings
from eigenterm.ngrams.vocabulary import END, TokenForm, Vocabulary
from eigenterm.reports.language_models.splits import sample
from eigenterm.text.tokens import Documents

BATCH_REPORTS = 4096


class LikelihoodRatio:
    """Built once for a collection, then asked for scores under any labels."""

    def __init__(self, descriptions: pa.Array | pa.ChunkedArray, settings: LmSettings) -> None:
        texts = as_array(descriptions)
        self.settings = settings
        self._vocabulary, self._sentences = Vocabulary.from_texts(texts, TokenForm.of(settings))
        self._groups = texts.fill_null("").dictionary_encode().indices.to_numpy()  # equal for equal texts
        # The reports to rank are the unlabelled text. Each is judged by a model of the half that lacks it.
        self._halves = []
        if settings.mix_unlabelled:
            rows = sample(np.arange(len(texts)), settings.max_unlabelled, settings.seed)
            for half in (0, 1):
                others = self._sentences.take(rows[self._groups[rows] % 2 != half])
                self._halves.append(fit_model(self._vocabulary, others, settings))

    def score(
        self,
        labelled_rows: Sequence[int] | np.ndarray,
        is_interesting: Sequence[bool] | np.ndarray,
        rows: Sequence[int] | np.ndarray | None = None,
    ) -> np.ndarray:
        """For each row, or for all: the mean log10 likelihood ratio per word. It is 0 without evidence."""
        labelled, interesting = np.asarray(labelled_rows, np.int64), np.asarray(is_interesting, bool)
        classes = [labelled[interesting], labelled[~interesting]]
        models = [fit_model(self._vocabulary, self._sentences.take(own), self.settings) for own in classes]
        # With a weight for each class, the ratio would mostly tell how unusual a report is.
        weight = best_weight(np.concatenate(list(map(self._advantages, classes)))) if self._halves else 1.0
        seen = words_seen(self._vocabulary, self._sentences.take(labelled))

        def score_batch(batch: np.ndarray) -> np.ndarray:
            sentences = self._sentences.take(batch)
            logs = [model.log_probabilities(sentences.ids)[0] for model in models]
            if self._halves:
                unlabelled = self._unlabelled_logs(batch, sentences)
                logs = [mix(own, unlabelled, weight) for own in logs]
            return mean_log_ratio(sentences, logs[0] - logs[1], seen)

        wanted = np.arange(len(self._groups)) if rows is None else np.asarray(rows, np.int64)
        return np.concatenate(
            list(run_in_threads(score_batch, np.array_split(wanted, len(wanted) // BATCH_REPORTS + 1)))
        )

    def _advantages(self, rows: np.ndarray) -> np.ndarray:
        sentences = self._sentences.take(rows)
        unlabelled = self._unlabelled_logs(rows, sentences)
        return held_out_advantages(self._vocabulary, sentences, self._groups[rows], unlabelled, self.settings)

    def _unlabelled_logs(self, rows: np.ndarray, sentences: Documents) -> np.ndarray:
        halves = np.repeat(self._groups[rows] % 2, np.diff(sentences.offsets))
        logs = np.empty(len(sentences.ids), np.float32)
        for half, model in enumerate(self._halves):
            logs[halves == half] = model.log_probabilities(sentences.ids[halves == half])[0]
        return logs


def words_seen(vocabulary: Vocabulary, sentences: Documents) -> np.ndarray:
    return np.bincount(sentences.ids, minlength=len(vocabulary)) > 0


def mean_log_ratio(sentences: Documents, ratios: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Average over each sentence. Neither </s> nor a word that neither model has seen is evidence.

    Otherwise the class with less text, which gives both a larger share, would win them all.
    """
    evidence = seen[sentences.ids] & (sentences.ids > END)
    return sentences.sums(np.where(evidence, ratios, 0)) / np.maximum(np.diff(sentences.offsets) - 2, 1)
