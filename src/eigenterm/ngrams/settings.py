"""Parameters of the language models."""

from typing import Literal

from pydantic import Field

from eigenterm.core.parameters import Parameters

Form = Literal["words", "lemmas", "classes"]
Smoothing = Literal["kneser-ney", "witten-bell", "absolute", "good-turing"]

MAX_ORDER = 5


class ModelSettings(Parameters):
    """One model."""

    order: int = Field(default=3, ge=1, le=MAX_ORDER, description="The longest n-gram.")
    smoothing: Smoothing = "kneser-ney"
    form: Form = Field(default="words", description="White-space words, lemmas, or words with classes.")
    keep_case: bool = Field(default=False, description="Tell PUMP from pump. FDA's case depends on the year.")


class LmSettings(ModelSettings):
    """The models of a collection's interesting, uninteresting and unlabelled reports."""

    mix_unlabelled: bool = Field(default=False, description="Rank with the unlabelled model mixed into both.")
    max_unlabelled: int = Field(
        default=20_000, ge=1, description="Model a seeded sample of this many reports."
    )
    splits: int = Field(
        default=10, ge=1, le=1000, description="How many 75/25 splits the evaluation averages."
    )
    seed: int = Field(default=0, ge=0)
