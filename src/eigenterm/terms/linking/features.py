"""The columns of the evidence for a candidate. The weighted ones are the fields of `settings.Weights`."""

# Weighted, of the concept's best name
EXACT, AS_WRITTEN, SPELLING, LATENT, PHRASE_COVERED, NAME_COVERED = range(6)
CONTRADICTION, EXTRA_DETAIL, LOST_DETAIL, ACRONYM, PREFERRED, SECONDARY, EXAMPLE = range(6, 13)
# Weighted, of the concept
CONCEPT_COVERED, CHILDREN, DESCENDANTS, CONCEPT_EXAMPLES, CONTEXT = range(13, 18)
# For the status and a fitted ranker only
WEAKEST_WORD, STRONGEST_WORD, IS_EXAMPLE, SYNONYMS = range(18, 22)
COUNT = 22
