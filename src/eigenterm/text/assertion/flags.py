"""What a text asserts about a finding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

FLAGS = ("negated", "possible", "historical", "hypothetical", "other_person")
NOT_THE_PATIENTS = ("negated", "hypothetical", "other_person")  # filters and counts leave these out
FIELDS = (*FLAGS, "cues")


@dataclass(slots=True, kw_only=True)
class Assertion:
    """With no flag set, the patient has the finding now. Link results and mentions inherit these fields."""

    negated: bool = False
    possible: bool = False
    historical: bool = False
    hypothetical: bool = False
    other_person: bool = False
    cues: tuple[str, ...] = ()  # the words that set the flags, as written

    @property
    def flags(self) -> list[str]:
        return [flag for flag in FLAGS if getattr(self, flag)]

    @property
    def is_patients(self) -> bool:
        """Whether the patient has, had or may have the finding."""
        return not any(getattr(self, flag) for flag in NOT_THE_PATIENTS)

    def add_cue(self, cue: str, flags: Iterable[str]) -> None:
        for flag in flags:
            setattr(self, flag, True)
        if cue not in self.cues:
            self.cues += (cue,)

    def add_assertion(self, other: "Assertion") -> None:
        for cue in other.cues:
            self.add_cue(cue, other.flags)

    def assertion_fields(self) -> dict[str, Any]:
        return {flag: getattr(self, flag) for flag in FLAGS} | {"cues": list(self.cues)}

    def assertion_in_words(self) -> str:
        """Such as "negated, historical (no; history of)". Empty for a plain finding."""
        flags = ", ".join(self.flags).replace("_", " ")
        return f"{flags} ({'; '.join(self.cues)})" if flags else ""


def shared_fields(parts: Sequence[Assertion]) -> dict[str, Any]:
    """The assertion of a whole list: the flags that all its parts have, and then their cues."""
    flags = {flag: all(getattr(part, flag) for part in parts) for flag in FLAGS}
    cues = dict.fromkeys(cue for part in parts for cue in part.cues) if any(flags.values()) else ()
    return {**flags, "cues": tuple(cues)}
