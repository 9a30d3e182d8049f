"""The columns of the evidence for a candidate. `settings.EvidenceWeights` weights some of them by name."""

from enum import IntEnum


class Feature(IntEnum):
    # Of the concept's best name
    EXACT, AS_WRITTEN, SPELLING, LATENT, PHRASE_COVERED, NAME_COVERED = range(6)
    CONTRADICTION, EXTRA_DETAIL, LOST_DETAIL, ACRONYM, PREFERRED, SECONDARY, EXAMPLE = range(6, 13)
    # Of the concept
    CONCEPT_COVERED, CHILDREN, DESCENDANTS, CONCEPT_EXAMPLES, CONTEXT = range(13, 18)
    # For the status and a fitted ranker only
    WEAKEST_WORD, STRONGEST_WORD, IS_EXAMPLE, SYNONYMS = range(18, 22)
    # What the name or the concept says that the phrase does not, and the other way round
    UNSTATED, LONGER, WORDS_MISSED = range(22, 25)
