"""The parameters of the default linker, one group for each stage."""

from typing import Literal

from pydantic import Field

from eigenterm.core.parameters import Parameters


class BackgroundSettings(Parameters):
    """Knowledge from outside the edition. It never adds a concept."""

    vocabularies: tuple[Literal["mondo", "mesh"], ...] = ("mondo", "mesh")
    word_lists: bool = True  # the everyday and clinical terms, and WordNet's adjectives


class PairSettings(Parameters):
    per_word: int = Field(12, ge=0, le=64)
    weakest: float = Field(0.1, gt=0, le=1)


class LatentSettings(Parameters):
    dimensions: int | None = Field(None, ge=8, le=1024)  # by default 256, or 128 for a small edition
    batch: int = Field(512, ge=2, le=8192)
    epochs: float = Field(3, ge=0)
    most_steps: int = Field(3000, ge=0)
    learning_rate: float = Field(0.6, gt=0)
    temperature: float = Field(0.1, ge=0.02)
    most_names: int = Field(1_500_000, ge=100)  # a larger edition is sampled by concept
    seed: int = 0


class IndexSettings(Parameters):
    borrow_synonyms: bool = True  # from the background, for a concept that shares a name with it


class EvidenceWeights(Parameters):
    """What each piece of evidence adds to a score. docs/methods/linker.md defines them."""

    exact: float = 0.2
    as_written: float = 0.05
    spelling: float = 0.13
    latent: float = 0.45
    phrase_covered: float = 0.03
    name_covered: float = 0.14
    contradiction: float = -0.08
    extra_detail: float = -0.05
    lost_detail: float = -0.06
    acronym: float = -0.22
    preferred: float = 0.01
    secondary: float = -0.06
    example: float = 0.15
    concept_covered: float = 0.15
    children: float = 0.015
    descendants: float = 0.02
    concept_examples: float = 0.04
    context: float = 0.05
    unstated: float = -0.055
    words_missed: float = -0.04
    longer: float = -0.06


class ScoringSettings(Parameters):
    candidates: int = Field(24, ge=1, le=1000)  # names that are retrieved and scored
    weights: EvidenceWeights = EvidenceWeights()
    fit_ranker: bool = True  # on the examples; it is kept only if it wins under cross-validation
    seed: int = 0


class EncoderSettings(Parameters):
    model: str = Field(min_length=1)  # a name on the Hugging Face hub, or a folder
    file: str = "model.onnx"  # within it; tokenizer.json must be at its top
    revision: str = "main"
    pooling: Literal["mean", "cls"] = "mean"
    weight: float = Field(1.3, ge=0)  # of the cosine, times what the best score falls short of 1
    candidates: int = Field(16, ge=2, le=200)  # concepts that it reorders


class HybridSettings(Parameters):
    background: BackgroundSettings = BackgroundSettings()
    pairs: PairSettings = PairSettings()
    latent: LatentSettings = LatentSettings()
    index: IndexSettings = IndexSettings()
    scoring: ScoringSettings = ScoringSettings()
    encoder: EncoderSettings | None = None
