"""The kinds of change, in the order in which they are listed."""

from enum import StrEnum

MEANINGS = {
    "removed": "Gone, with no single successor. Mappings to these need a new code.",
    "merged": "Folded into another concept. A merge that the new edition states is safe to follow.",
    "reidentified": "The same concept under a new id.",
    "renamed": "The same id, with a new preferred name.",
    "moved": "The same id, with other parents.",
    "added": "New concepts. One may fit a phrase better than its present code does.",
}
Change = StrEnum("Change", list(MEANINGS))  # type: ignore[misc]
