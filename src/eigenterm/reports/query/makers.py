"""Gathering the spellings of a maker under one name, and the analyst's corrections to that.

Spellings are gathered when they share a stem: their words up to the first that is distinctive. That is
"medtronic" in MEDTRONIC PUERTO RICO OPERATIONS CO. A name of ordinary words is its own stem, less its legal
form, and joins a shorter one that begins it: BOSTON SCIENTIFIC NEUROMODULATION joins BOSTON SCIENTIFIC, and
BOSTON MEDICAL does not. Who owns whom cannot be read from a name, so that is left to corrections.
"""

import re
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from eigenterm.core.errors import UserError
from eigenterm.core.home import conf_layers
from eigenterm.files.json_files import read_json, write_json
from eigenterm.files.writing import locked
from eigenterm.reports.query.phrases import WORD, plain_words
from eigenterm.store.catalog import folder_of
from eigenterm.text.word_lists import listed_lines

MAX_NAME_CHARACTERS = 200
_NAME_END = re.compile(r"(?<=\w\w)\W*?(?:[,(]|\s\w[./]\w\b)")  # a comma, a bracket, or initials as in S.A.
_UNKNOWN = re.compile(r"(?i)\W*(?:unk|unknown\b.*|n\W?[ai])?\W*")


@dataclass(frozen=True)
class Corrections:
    by_stem: dict[str, str] = field(default_factory=dict)  # these also hold for spellings that come later
    by_spelling: dict[str, str] = field(default_factory=dict)  # in lower case


class _Gathered(NamedTuple):
    stems: tuple[str, str]  # the spelling's own, and the one that it joins
    name: str


class MakerNames:
    """A collection's corrections."""

    def __init__(self, collection: str) -> None:
        self._path: Path = folder_of("collection", collection) / "makers.json"

    def read(self) -> Corrections:
        return Corrections(**read_json(self._path)) if self._path.exists() else Corrections()

    def correct(self, filed: list[str], old: str, new: str, one_spelling: bool = False) -> None:
        """Count a maker, or else one filed spelling, under a new name. A blank one undoes corrections."""
        old, new = old.strip().lower(), " ".join(new.split())
        if len(new) > MAX_NAME_CHARACTERS:
            raise UserError(f"A maker's name may have at most {MAX_NAME_CHARACTERS} characters.")
        gathered = _gather(filed)
        with locked(self._path.with_suffix(".lock")):
            kept = self.read()
            members = [each for each in gathered if _name(each, gathered, kept).lower() == old]
            if members and not one_spelling:
                for spelling in members:
                    if spelling.lower() in kept.by_spelling:
                        kept.by_spelling[spelling.lower()] = new
                    else:
                        kept.by_stem.update(dict.fromkeys(gathered[spelling].stems, new))
            elif old in map(str.lower, gathered):
                kept.by_spelling[old] = new
            else:
                raise UserError("No report has a maker of that name. `eigenterm makers` lists them.")
            tables = {
                part: {key: name for key, name in names.items() if name}
                for part, names in asdict(kept).items()
            }
            write_json(self._path, tables)


def gather_makers(filed: list[str], corrections: Corrections) -> dict[str, str]:
    """The name under which each filed name, in lower case, is counted. UNKNOWN and the like have none."""
    gathered = _gather(filed)
    return {spelling.lower(): _name(spelling, gathered, corrections) for spelling in gathered}


def _name(spelling: str, gathered: dict[str, _Gathered], kept: Corrections) -> str:
    (own, joined), name = gathered[spelling]
    return kept.by_spelling.get(spelling.lower()) or kept.by_stem.get(own) or kept.by_stem.get(joined) or name


def _gather(spellings: list[str]) -> dict[str, _Gathered]:
    words = {
        each: found for each in spellings if not _UNKNOWN.fullmatch(each) and (found := _name_words(each))
    }
    stems = {each: _stem([word for word, _ in found]) for each, found in words.items()}
    keys = {"".join(stem) for stem in stems.values()}  # with no spaces, as C. R. BARD is CR BARD
    members = defaultdict(list)
    for spelling, stem in stems.items():
        beginnings = ("".join(stem[:length]) for length in range(2, len(stem)))
        members[next((key for key in beginnings if key in keys), "".join(stem))].append(spelling)
    gathered: dict[str, _Gathered] = {}
    for key, group in members.items():
        # The name is the words that all the spellings begin with, as the shortest writes them.
        name = shortest = min(group, key=lambda each: (len(words[each]), each))
        joined, beginning = ["".join(word for word, _ in words[each]) for each in group], ""
        for word, end in words[shortest]:
            beginning += word
            if all(each.startswith(beginning) for each in joined):
                name = shortest[:end]
        gathered |= {each: _Gathered(("".join(stems[each]), key), name) for each in group}
    return gathered


def _name_words(spelling: str) -> list[tuple[str, int]]:
    """The words before any legal form or bracket, each with where it ends."""
    found: list[tuple[str, int]] = []
    for piece in WORD.finditer(spelling):
        word = "".join(plain_words(piece[0]))
        if found and (word in _listed()["legal"] or _NAME_END.match(spelling, found[-1][1])):
            break
        if word not in ("the", "and"):
            found.append((word, piece.end()))
    return found


def _stem(words: list[str]) -> list[str]:
    from simplemma import is_known  # its dictionary is slow to load

    if words[0] in _listed()["makers"]:
        return words[:1]
    for length, word in enumerate(words, start=1):
        if len(word) > 2 and word not in _listed()["shared"] and not is_known(word, "en"):
            return words[:length]
    return words


@cache
def _listed() -> dict[str, set[str]]:
    lists = defaultdict(set)
    for line in listed_lines(conf_layers("words/maker_words.txt")):
        kind, _, words = line.text.partition(":")
        lists[kind].update(plain_words(words))
    return lists
