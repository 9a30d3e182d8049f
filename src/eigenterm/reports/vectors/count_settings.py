"""Parameters for tokenising reports and counting their words."""

from typing import Literal

from pydantic import Field

from eigenterm.core.parameters import Settings


class TokenSettings(Settings):
    """How a narrative becomes words. A word is a run of letters and digits, without case or accents."""

    lemmas: bool = Field(default=False, description="Reduce each word to its dictionary form.")
    stop_words: Literal["keep", "drop"] = "keep"
    numbers: Literal["keep", "drop"] = Field(
        default="keep", description="What to do with words of digits alone."
    )


class CooccurrenceSettings(Settings):
    """Which pairs of words to count, and where."""

    corpus: Literal["reports", "background", "both"] = "reports"
    window: int = Field(default=8, ge=1, le=50, description="Words at most this far apart make a pair.")
    max_words: int = Field(
        default=20_000, ge=1, description="Keep this many of the reports' most frequent words."
    )
    min_count: int = Field(default=2, ge=1, description="Leave out words that the reports use less often.")
    narratives: bool = Field(
        default=False, description="Count manufacturers' narratives as well as descriptions."
    )
