"""A user's own table that turns out to hold ICD-10's codes. It is linked by a classification's rules too."""

import re
from collections.abc import Mapping

from eigenterm.sources.vocabularies.draft import Draft
from eigenterm.sources.vocabularies.icd10cm.codes import Code, CodeList
from eigenterm.sources.vocabularies.icd10cm.keys import key_of

_CODE = re.compile(r"[A-Z][0-9A][0-9AB](?:\.?[0-9A-Z]{1,4})?")
FEWEST_CODES, SHARE_OF_CODES, SHARE_UNSPECIFIED = 20, 0.9, 0.1


def add_rules_if_icd(titles: Mapping[str, str], draft: Draft) -> None:
    """Other vocabularies have ids such as D001 too, but not so many titles that say "unspecified"."""
    codes = sum(bool(_CODE.fullmatch(concept_id)) for concept_id in titles)
    unspecified = sum("unspecified" in title.lower() for title in titles.values())
    keys = {key_of(concept_id): concept_id for concept_id in titles}
    if codes < max(FEWEST_CODES, SHARE_OF_CODES * len(titles)) or unspecified < SHARE_UNSPECIFIED * codes:
        return
    if len(keys) < len(titles):
        draft.notes.append("Some ids differ only by a dot, so the rules of ICD-10 are not applied.")
        return
    parents = {key[:length] for key in keys if "-" not in key for length in range(3, len(key))}
    listed = CodeList(vocabulary=None)
    for key, concept_id in keys.items():
        listed.codes[key] = Code(
            concept_id, titles[concept_id], key not in parents and bool(_CODE.fullmatch(key))
        )
    listed.write_rules(draft)
    draft.notes.append("The ids are ICD-10 codes, so phrases are linked by a classification's rules.")
