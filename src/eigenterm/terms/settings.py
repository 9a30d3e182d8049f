"""The parameters of the terms stages that every method shares."""

from pydantic import Field

from eigenterm.core.parameters import Parameters


class SelectionSettings(Parameters):
    """Which names and concepts an experiment uses. An empty list keeps everything."""

    languages: tuple[str, ...] = ("ENG",)
    sources: tuple[str, ...] = ()
    semantic_types: tuple[str, ...] = ()  # ids such as T047, or names
    keep_suppressed: bool = False
    concept_ids: tuple[str, ...] = ()
    # Alone, a seeded sample of the concepts. With `concept_ids`, those are filled up to this many.
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0


class SelfCheckSettings(Parameters):
    self_check_names: int = Field(default=200, ge=1)
    seed: int = 0
