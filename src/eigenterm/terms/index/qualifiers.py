"""Concepts that say more than a text does: "mitral regurgitation" need not be the congenital kind.

Vocabularies list such loose synonyms as exact. The test is on the concept's preferred name: it has a
qualifier that narrows it, and the text has no word of the same sense.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from eigenterm.numeric.ragged import reduce_rows, take_rows
from eigenterm.terms.index.lookup import NameIndex
from eigenterm.terms.index.markers import NUMBER
from eigenterm.text.normal import words

# For each qualifier: the words that state it in a name, then further words that imply it in a text.
QUALIFIERS = {
    "congenital or inherited": (
        "congenital hereditary familial inherited autosomal recessive dominant linked",
        "genetic inborn birth born heritable mutation gene developmental family",
    ),
    "in pregnancy": (
        "pregnancy gestational puerperal puerperium postpartum obstetric childbirth maternal",
        "pregnant antepartum peripartum intrapartum labor delivery trimester gravidarum postnatal mother "
        "abortion miscarriage preeclampsia eclampsia placenta placental prenatal antenatal fetal fetus",
    ),
    "in the young": (
        "neonatal newborn perinatal infantile infancy juvenile childhood pediatric",
        "neonate neonatorum infant baby child young prematurity birth fetal fetus early adolescent",
    ),
    "a susceptibility": ("susceptibility predisposition thrombophilia", "risk prone hypercoagulable"),
    "malignant": (
        "malignant cancer carcinoma metastatic metastasis grading",
        "malignancy tumor neoplasm adenocarcinoma sarcoma melanoma lymphoma leukemia myeloma mass cancerous",
    ),
    "a relative's": ("family", "mother father parent brother sister sibling familial"),
}  # fmt: skip
NUMBERED = "a numbered subtype"
LABELS = (*QUALIFIERS, NUMBERED)
NUMBERED_BIT = 1 << LABELS.index(NUMBERED)
DISTINCTIVE_USES = 12  # a word in no more names than this, such as an eponym, points to its concept by itself


def _bits(lists: Iterable[str]) -> dict[str, int]:
    """For each word, a mask of the lists that hold it."""
    bits: dict[str, int] = {}
    for bit, listed in enumerate(lists):
        for word in words(listed):
            bits[word] = bits.get(word, 0) | 1 << bit
    return bits


STATING = _bits(stating for stating, _ in QUALIFIERS.values())
IMPLYING = _bits(f"{stating} {implying}" for stating, implying in QUALIFIERS.values())


class Qualifiers:
    """A set of qualifiers is a mask, with one bit for each of `LABELS`."""

    def __init__(self, index: NameIndex) -> None:
        self._index = index
        # By concept, filled in as they are asked for.
        self._masks = np.zeros(len(index.preferred_names), np.uint8)
        self._is_known = np.zeros(len(self._masks), bool)

    def unstated(self, text: str, concept: int, context: str = "") -> str:
        """What a concept says that a text which names it does not, such as "in pregnancy"; or nothing.

        `context` holds further words that may state it, such as those just before a mention.
        """
        own = words(text)
        implied = np.bitwise_or.reduce(implied_by_word([*own, *words(context)]))
        mask = int(self.of_concepts(np.array([concept]))[0] & ~implied)
        if not mask or self._is_distinctive(own, concept):
            return ""
        return next(label for bit, label in enumerate(LABELS) if mask >> bit & 1)

    def of_concepts(self, concepts: np.ndarray) -> np.ndarray:
        """The qualifiers of each concept's preferred name."""
        if missing := np.unique(concepts[~self._is_known[concepts]]).tolist():
            names = self._index.names
            offsets, places = take_rows(names.offsets, self._index.preferred_names[missing])
            self._masks[missing] = reduce_rows(np.bitwise_or, offsets, self._by_word[names.words[places]])
            self._is_known[missing] = True
        return self._masks[concepts]

    @cached_property
    def _by_word(self) -> np.ndarray:
        masks = np.where(self._index.words.markers == NUMBER, NUMBERED_BIT, 0).astype(np.uint8)
        rows = self._index.word_rows(list(STATING))
        masks[rows[rows >= 0]] = np.array(list(STATING.values()))[rows >= 0]
        return masks

    def _is_distinctive(self, own: list[str], concept: int) -> bool:
        """As "von Recklinghausen disease" is of neurofibromatosis type 1."""
        names, preferred = self._index.names, self._index.preferred_names[concept]
        rows = self._index.word_rows(own)
        further = rows[~np.isin(rows, names.words[names.offsets[preferred] : names.offsets[preferred + 1]])]
        uses = self._index.uses(further)
        return bool(((uses > 0) & (uses <= DISTINCTIVE_USES)).any())


def implied_by_word(own: Iterable[str]) -> np.ndarray:
    """The qualifiers that each of some words in normal form states or implies."""
    return np.array([NUMBERED_BIT if word[0].isdigit() else IMPLYING.get(word, 0) for word in own], np.uint8)
