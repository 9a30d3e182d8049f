"""The parameters of a reports experiment, one section for each stage."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from eigenterm.core.parameters import Parameters
from eigenterm.ngrams.settings import LmSettings

Method = Literal["linear", "glsa", "tf", "ngram"]
Measure = Literal["pmi", "pmi_ratio", "chi_squared", "log_likelihood"]


class TokenSettings(Parameters):
    """How a narrative becomes words. A word is a run of letters and digits, without case or accents."""

    lemmas: bool = Field(default=False, description="Reduce each word to its dictionary form.")
    stop_words: Literal["keep", "drop"] = "keep"
    numbers: Literal["keep", "drop"] = Field(
        default="keep", description="What to do with words of digits alone."
    )


class CooccurrenceSettings(Parameters):
    """Which pairs of words to count, and where."""

    corpus: Literal["reports", "background", "both"] = "reports"
    window: int = Field(8, ge=1, le=50, description="Words at most this far apart make a pair.")
    max_words: int = Field(20_000, ge=1, description="Keep this many of the reports' most frequent words.")
    min_count: int = Field(2, ge=1, description="Leave out words that the reports use less often.")
    narratives: bool = Field(False, description="Count manufacturers' narratives as well as descriptions.")


class AssociationSettings(Parameters):
    """How co-occurrence counts become the similarity of two words."""

    measure: Measure = Field("pmi", description="`pmi_ratio` is PMI without its logarithm.")
    positive: bool = Field(True, description="Drop pairs that meet less often than chance.")


class WordVectorSettings(Parameters):
    dimensions: int = Field(100, ge=1, le=2000, description="How many eigenvectors to keep.")
    eigenvalue_power: float = Field(1.0, ge=0, le=2, description="0 leaves the eigenvectors unscaled.")
    seed: int = Field(0, ge=0)


class ReportVectorSettings(Parameters):
    weighting: Literal["tf", "tfidf"] = Field("tfidf", description="`tfidf` is (1 + log tf) x idf.")
    centre: bool = Field(True, description="Subtract the collection's mean from the latent vectors.")
    narratives: bool = Field(
        True, description="Let `linear` read manufacturers' narratives as a second view."
    )


class RankerSettings(Parameters):
    """How labels become scores. `k` serves `glsa` and `tf`; the others serve `linear`."""

    k: int = Field(3, ge=1, le=99, description="How many neighbours vote.")
    pair_share: float = Field(0.4, ge=0, lt=1, description="The part of a similarity from word pairs.")
    latent_share: float = Field(0.5, ge=0, le=1, description="Of the rest; shared words give what is left.")
    penalty: float = Field(0.1, gt=0, description="The ridge penalty, times the root of the label count.")
    unlabelled_weight: float = Field(0.4, ge=0, description="Of the average report as a negative, likewise.")
    sharpening: float = Field(1.5, ge=0, description="Weight of the score from cubed word weights.")


class GroupSettings(Parameters):
    """Which reports are near-duplicates."""

    similarity: float = Field(0.9, ge=0.5, le=1, description="The least Jaccard overlap of word pairs.")


class EvaluationSettings(Parameters):
    sizes: tuple[Annotated[int, Field(ge=2)], ...] = Field(
        (4, 10, 20, 40, 60, 80, 160), min_length=1, description="Numbers of labels to train on."
    )
    splits: int = Field(20, ge=1, le=1000, description="Random splits at each size.")
    seed: int = Field(0, ge=0)


class ReportsExperiment(Parameters):
    description: str = ""
    method: Method = "linear"
    tokens: TokenSettings = TokenSettings(lemmas=True, stop_words="drop", numbers="drop")
    cooccurrence: CooccurrenceSettings | None = CooccurrenceSettings(window=10, min_count=3)
    association: AssociationSettings = AssociationSettings()
    word_vectors: WordVectorSettings = WordVectorSettings()
    report_vectors: ReportVectorSettings = ReportVectorSettings()
    ranker: RankerSettings = RankerSettings()
    groups: GroupSettings = GroupSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    language_model: LmSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_sections(cls, given: Any) -> Any:
        """A section that names one parameter keeps this class's defaults for the others."""
        if not isinstance(given, dict):
            return given
        filled = dict(given)
        for name in ("tokens", "cooccurrence"):
            if isinstance(given.get(name), dict):
                filled[name] = cls.model_fields[name].default.model_dump() | given[name]
        if given.get("method") in ("tf", "ngram"):
            filled["cooccurrence"] = None
        if given.get("method") == "ngram" and given.get("language_model") is None:
            filled["language_model"] = LmSettings()
        return filled

    @model_validator(mode="after")
    def _glsa_has_counts(self) -> Self:
        if self.method == "glsa" and self.cooccurrence is None:
            raise ValueError("`method: glsa` needs the section `cooccurrence`")
        return self
