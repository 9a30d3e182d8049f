"""What descriptions say for themselves: their vectors without standard wording, paperwork or numbers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.core.home import conf_layers
from eigenterm.numeric.ragged import owners_of
from eigenterm.reports.collection import Collection
from eigenterm.reports.folders import ReportTokens
from eigenterm.reports.settings import TokenSettings
from eigenterm.reports.themes.boilerplate import Boilerplate
from eigenterm.reports.vectors.space import Vectors
from eigenterm.reports.vectors.tokens import known_ids, read_rule, report_words, word_counts, word_rule
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.tokens import Documents, tokenise
from eigenterm.text.word_lists import listed_words

LEAST_WORDS = 2
BATCH_REPORTS = 1 << 14


class ContentReader:
    """It learns the standard wording from a sample of distinct reports, whose vectors are `sample`."""

    def __init__(self, collection: Collection, sample: np.ndarray) -> None:
        self._space = collection.features.descriptions.space
        if not self._space.word_vectors.size:
            raise UserError("Themes need word vectors, which this experiment lacks. Use `default`.")
        self._reports, tokens = collection.build.open(ReportTable), collection.build.open(ReportTokens)
        self._rule = read_rule(tokens.folder)
        self.words: pa.Array = tokens.words()["word"].combine_chunks()
        is_spelt = np.asarray(pc.match_substring_regex(self.words, r"^\pL{2,}$"))
        self._is_word = is_spelt & ~self._is_listed("words/stop_words.txt")
        self._is_paperwork = self._is_listed("words/paperwork_words.txt")
        texts = self._read(sample)
        self._boilerplate = Boilerplate(texts)
        self.sample = self._embed(texts)

    def batches(self, rows: np.ndarray) -> Iterator[Vectors]:
        """The vectors of any reports. One with no content has a latent vector of zeros."""
        for start in range(0, len(rows), BATCH_REPORTS):
            yield self._embed(self._read(rows[start : start + BATCH_REPORTS]))

    def as_written(self, word_ids: np.ndarray, rows: np.ndarray) -> list[str]:
        """Each word in the form that these reports use most: "expired" for the lemma "expire"."""
        written, texts = tokenise(self._descriptions(rows), word_rule(TokenSettings()))
        commonest_first = written.take(np.argsort(-np.bincount(texts.ids), kind="stable"))
        stems = known_ids(commonest_first, self._rule, self.words)
        forms = dict(zip(stems.ids[::-1], owners_of(stems.offsets)[::-1], strict=True))
        return [
            (commonest_first[forms[word]] if word in forms else self.words[word]).as_py() for word in word_ids
        ]

    def _descriptions(self, rows: np.ndarray) -> pa.Array:
        return self._reports.take(rows, "description")["description"].combine_chunks()

    def _is_listed(self, word_list: str) -> np.ndarray:
        listed = listed_words(conf_layers(word_list), report_words)
        return np.asarray(pc.is_in(self.words, pa.array(listed, pa.string())))

    def _read(self, rows: np.ndarray) -> Documents:
        """Numbers go first, as copies of one sentence differ in their dates and lots."""
        texts = known_ids(self._descriptions(rows), self._rule, self.words)
        return texts.keep((texts.ids >= 0) & self._is_word[texts.ids])

    def _embed(self, texts: Documents) -> Vectors:
        texts = self._boilerplate.remove(texts)
        vectors = self._space.embed(word_counts(texts.keep(~self._is_paperwork[texts.ids]), len(self.words)))
        says_enough = np.diff(vectors.words.indptr) >= LEAST_WORDS
        return replace(vectors, latent=vectors.latent * says_enough[:, None])
