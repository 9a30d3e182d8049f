"""How the index's names differ from the edition's: the user's examples and borrowed synonyms are added."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.sources.phrases import Example
from eigenterm.terms.index.concepts import Concepts
from eigenterm.terms.index.names import Names
from eigenterm.terms.results import LIST_EXAMPLE
from eigenterm.text.abbreviations import expand, long_forms
from eigenterm.text.coordination import conjuncts
from eigenterm.text.normal import phrase_key

ACRONYM = r"^[^\p{Ll}\s]{1,8}s?$"
SHORTEST_BORROWED = 4


class Lesson(NamedTuple):
    """An example as the linker reads it."""

    phrase: str  # with its abbreviations written out
    written: str
    concepts: tuple[int, ...]
    context: str

    @property
    def is_list(self) -> bool:
        return len(self.concepts) > 1 and bool(conjuncts(self.phrase))


def lessons(examples: Sequence[Example], concepts: Concepts) -> list[Lesson]:
    """The examples whose concepts are in the edition, in an order that their file's does not affect."""
    rows = {id: concepts.row(id) for id in {id for example in examples for id in example.concept_ids}}
    found = []
    for example in examples:
        known = sorted({row for id in example.concept_ids if (row := rows[id]) is not None})
        context = example.context or ""
        if known:
            written_out = expand(example.phrase, long_forms(context))
            found.append(Lesson(written_out, example.phrase, tuple(known), context))
    return sorted(found)


def example_keys(lesson: Lesson) -> dict[tuple[int, str], str]:
    """The names that a lesson gives, by concept and phrase key. The first is its phrase written out."""
    phrases = dict.fromkeys((lesson.phrase, lesson.written))
    return {(concept, phrase_key(phrase)): phrase for phrase in phrases for concept in lesson.concepts}


def example_names(taught: Sequence[Lesson]) -> tuple[pa.Table, np.ndarray]:
    """One name for each distinct phrase and concept, and how many examples gave it."""
    counts: Counter[tuple[int, str]] = Counter()
    shown: dict[tuple[int, str], str] = {}
    listed: Counter[tuple[int, str]] = Counter()
    for lesson in taught:
        names = example_keys(lesson)
        counts.update(names.keys())
        shown.update(names)
        listed.update(names.keys() if lesson.is_list else ())
    sources = [LIST_EXAMPLE if 2 * listed[key] > count else "example" for key, count in counts.items()]
    table = {
        "group": pa.array([concept for concept, _ in counts], pa.int32()),
        "name": pa.array(shown.values(), pa.string()),
        "kind": pa.repeat("example", len(counts)),
        "source": pa.array(sources, pa.string()),
        "code": pa.repeat("", len(counts)),
    }
    return pa.table(table), np.array(list(counts.values()), np.int32)


def examples_by_concept(taught: Sequence[Lesson], concepts: int) -> np.ndarray:
    """How many different phrases were given for each concept."""
    distinct = {(concept, lesson.phrase.casefold()) for lesson in taught for concept in lesson.concepts}
    return np.bincount([concept for concept, _ in distinct], minlength=concepts).astype(np.int32)


def looks_like_acronym(names: Names) -> np.ndarray:
    return pc.match_substring_regex(names.table["name"], ACRONYM).to_numpy()


def without_inflected_initials(names: pa.Table) -> pa.Table:
    """Vocabularies mistake acronyms for words: "scarring" is no severe cutaneous adverse reaction (SCAR)."""
    groups = names["group"].to_numpy()
    mistaken = pc.match_substring_regex(names["name"], r"^[A-Za-z][a-z]{2,6}(?:ing|ed)$").to_numpy().copy()
    for row in np.flatnonzero(mistaken).tolist():
        preferred = names["name"][np.searchsorted(groups, groups[row])].as_py()
        initials = "".join(word[0] for word in preferred.lower().split())
        stem = names["name"][row].as_py().lower().removesuffix("ing").removesuffix("ed")
        mistaken[row] = stem in (initials, initials + initials[-1:])
    return names.filter(~mistaken) if mistaken.any() else names


def borrowed_names(names: Names) -> pa.Table:
    """The names of each background group that is clearly one of the concepts, as names of that concept.

    The two must share a name that one of them prefers, and the group must share none with another concept.
    Acronyms neither join a group to a concept nor are borrowed. Nor is a name that the edition has borrowed.
    """
    keys = names.bag_keys()
    own = names.groups < names.concepts
    spelt_out = pc.utf8_length(names.table["name"]).to_numpy() >= SHORTEST_BORROWED
    foreign = ~own & (np.diff(names.offsets) > 0) & spelt_out & ~looks_like_acronym(names)
    foreign &= ~names.of_kind("adjective", "alike")
    shared = own & np.isin(keys, keys[foreign])
    leading = np.where(own, np.diff(names.groups, prepend=-1) != 0, names.of_kind("preferred", "listed"))
    bridging = shared & ~names.of_kind("inexact", "expression")
    theirs = pa.table({"key": keys[foreign], "group": names.groups[foreign], "theirs": leading[foreign]})
    ours = pa.table({"key": keys[bridging], "concept": names.groups[bridging], "ours": leading[bridging]})
    summaries = [("concept", "min"), ("concept", "max"), ("theirs", "any"), ("ours", "any")]
    bridges = theirs.join(ours, "key", join_type="inner").group_by("group").aggregate(summaries)
    sole = pc.field("concept_min") == pc.field("concept_max")
    bridges = bridges.filter(sole & (pc.field("theirs_any") | pc.field("ours_any")))
    concept_of = np.full(names.groups[-1] + 1, -1, np.int32)
    concept_of[bridges["group"].to_numpy()] = bridges["concept_min"].to_numpy()
    rows = np.flatnonzero(foreign & (concept_of[names.groups] >= 0) & ~np.isin(keys, keys[shared]))
    table = names.table.take(rows).set_column(0, "group", pa.array(concept_of[names.groups[rows]]))
    return table.set_column(2, "kind", pa.repeat("borrowed", len(rows)))
