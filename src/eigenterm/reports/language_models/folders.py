"""The readers of the language models' stages."""

from dataclasses import dataclass

import pyarrow as pa

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile

TEXT, SINGLE, DOUBLE = pa.string(), pa.float32(), pa.float64()
_NGRAM = [("label", TEXT), ("n", pa.int8()), ("ngram", TEXT)]
COUNT = pa.schema([*_NGRAM, ("count", pa.int64())])
PROBABILITY = pa.schema([*_NGRAM, ("log10_probability", SINGLE), ("log10_backoff", SINGLE)])
FIGURES = (
    "matching",  # perplexity under the class's own model: the geometric mean over the splits
    "mismatched",
    "prefer_matching",  # the share of held-out reports whose ratio favours their class
    "weight",  # of the class's own model, when it is `mixed` with the unlabelled one
)
PERPLEXITY = pa.schema({"form": TEXT, "mixed": pa.bool_(), "held_out": TEXT} | dict.fromkeys(FIGURES, DOUBLE))


@dataclass(frozen=True)
class NgramFacts(Facts):
    vocabulary: int
    interesting_reports: int
    uninteresting_reports: int
    unlabelled_reports: int


class ReportNgrams(StageFolder[NgramFacts]):
    """Each label that has text also has a folder of its counts and sentences."""

    stage, facts_type = "ngram_counts", NgramFacts
    ngram_counts = TableFile(COUNT)


@dataclass(frozen=True)
class ModelFacts(Facts):
    models: list[str]  # labels, each with its model's folder
    interesting_weight: float | None = None  # in its mixture with the unlabelled model, if it has one
    uninteresting_weight: float | None = None


class LabelModels(StageFolder[ModelFacts]):
    stage, facts_type = "language_models", ModelFacts
    language_models = TableFile(PROBABILITY)


@dataclass(frozen=True)
class PerplexityFacts(Facts):
    labelled: int
    splits: int


class Perplexities(StageFolder[PerplexityFacts]):
    stage, facts_type = "lm_evaluation", PerplexityFacts
    lm_evaluation = TableFile(PERPLEXITY)
