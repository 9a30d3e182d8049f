"""Clinical shorthand: what "CHF", "s/p" or "fx" may stand for, and how likely each meaning is.

There are three sources. A line of `shorthand.txt` or a curator's alias settles a short form. For any other,
the meanings in `clinical_shorthand.txt` are pooled with those counted in real notes.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from eigenterm.core.home import CONF, conf_layers
from eigenterm.text.normal import STOP_WORDS, phrase_key, plain_words, words
from eigenterm.text.word_lists import listed_lines

LISTED = CONF / "words" / "clinical_shorthand.txt"
INVENTORY = CONF / "words" / "clinical_abbreviations.tsv"
LIST_WEIGHT = 0.7  # against the inventory, which comes from one hospital
NEXT_MEANING = 0.5  # each meaning on a line is taken to be half as common as the one before it
UNLISTED_MEANINGS = {2: 0.2, 3: 0.05}  # by letters: the weight left for what other hospitals mean by it
ABSENT_FROM_EDITION = 0.3  # scales the chance of a meaning that the edition has no name for
CONTEXT_BONUS = 30  # scales the chance of a meaning whose words are all in the context
CLEAR_CHANCE = 0.8  # below this, the likeliest meaning has competition
LONGEST_COLLIDING_ACRONYM = 4  # letters
MOST_PIECES = 5  # "n/v/d" has three, and "C.O.P.D." four

PIECE = re.compile(r"[^\W_]+")
SIGN = re.compile(r"\+|[-–−](?!\w)|(?<!\w)[-–−]")
CLOSING_SIGN = re.compile(r" ?\(?[-+–−]\)?\s*$")
JOINTS = frozenset("/&.- ")
IGNORED = str.maketrans("", "", ".-")
STAGED = re.compile(r"([a-z]{3,})(\d[a-d]?)")  # "CKD3b"
GRAMMAR = STOP_WORDS | {"as", "am", "be", "do", "he", "if", "it", "me", "no", "not", "so", "up", "us", "all"}
# Short forms that are also plain words.
PLAIN_WORDS = GRAMMAR | {
    "add", "aids", "ant", "art", "bad", "cap", "cis", "cord", "dip", "gas", "gist", "heme", "hit", "honk",
    "lab", "lad", "lap", "lymph", "map", "non", "pad", "pea", "peg", "pet", "pod", "post", "pots", "pre",
    "prom", "rhythm", "sat", "sob", "sub", "tab", "tee", "tips",
}  # fmt: skip


class Meaning(NamedTuple):
    text: str
    share: float  # of the short form's uses


class ShortForm(NamedTuple):
    start: int
    end: int
    meanings: tuple[Meaning, ...]  # the commonest first
    is_settled: bool  # by `shorthand.txt` or an alias


def short_key(written: str) -> str:
    """What "A-fib", "a.fib" and "AFIB" share."""
    return " ".join(written.casefold().translate(IGNORED).split()).rstrip("/")


class Shorthand:
    """Each mapping gives, by `short_key`, meanings whose shares need not yet be merged or add up to 1."""

    def __init__(
        self,
        settled: Mapping[str, Sequence[Meaning]],
        pooled: Mapping[str, Sequence[Meaning]],
        aliased: Collection[str] = (),
    ) -> None:
        self.settled, self.pooled, self._aliased = settled, pooled, aliased
        self.keys = {key for key in (*pooled, *settled) if settled.get(key, True)}
        firsts = {piece for key in self.keys for piece in PIECE.findall(key)[:1]}
        # A short form may also be a plural, or open with a lone letter, as "c.h.f." and "V-tach" do.
        self._openings = {*firsts, *(f"{piece}s" for piece in firsts), *string.ascii_lowercase}
        self._merged: dict[str, tuple[Meaning, ...]] = {}

    @classmethod
    def read(cls, settling_lists: Sequence[Path]) -> "Shorthand":
        """A later line replaces an earlier one, and a short form with no meaning is switched off."""
        return cls(_listed(settling_lists, 1), _pooled())

    def with_aliases(self, names: Mapping[str, str]) -> "Shorthand":
        """`names` gives the name of each aliased short form's concept."""
        # An alias with a sign ("Rh-") holds only for its own phrase, as keys have no signs.
        unsigned = (short for short in names if not SIGN.search(short))
        aliased = {short_key(short): [Meaning(names[short], 1)] for short in unsigned}
        return Shorthand({**self.settled, **aliased}, self.pooled, set(aliased)) if aliased else self

    def meanings(self, key: str) -> tuple[Meaning, ...]:
        if key not in self.keys:
            return ()
        if key not in self._merged:
            unlisted = 0 if key in self.settled else UNLISTED_MEANINGS.get(len(key), 0)
            self._merged[key] = _merge(self.settled.get(key) or self.pooled[key], unlisted)
        return self._merged[key]

    def find(self, text: str) -> list[ShortForm]:
        """The short forms of a phrase, in order. Of two that start together, the longer is taken."""
        if self._is_plain(text):
            return []  # most phrases end here
        pieces = [piece.span() for piece in PIECE.finditer(text)]
        found: list[ShortForm] = []
        for first, (start, stop) in enumerate(pieces):
            if (found and start < found[-1].end) or not self._may_open(text[start:stop].casefold()):
                continue
            for end in reversed(_ends(text, pieces[first : first + MOST_PIECES])):
                if form := self._form_at(text, start, end):
                    found.append(form)
                    break
        return found

    def _is_plain(self, text: str) -> bool:
        if pieces := plain_words(text.replace("-", " ")):
            return self._openings.isdisjoint(pieces)
        return not any(map(self._may_open, PIECE.findall(text.casefold())))

    def _may_open(self, piece: str) -> bool:
        return piece in self._openings or len(piece) == 1 or not piece.isalpha()  # "CKD3"

    def _form_at(self, text: str, start: int, end: int) -> ShortForm | None:
        written = text[start:end]
        key, stage = short_key(written), ""
        if key not in self.keys:
            if written.endswith("s") and written[:-1].isupper() and len(key) > 2:  # "UTIs"
                key = key[:-1]
            elif (staged := STAGED.fullmatch(key)) and staged[1] in self.settled:
                key, stage = staged.groups()
        if key not in self.keys or not _reads_as_short_form(text, start, end, key, key in self.settled):
            return None
        if key in self._aliased and CLOSING_SIGN.match(text, end):
            return None  # an alias for "Rh" says nothing of "Rh +"
        meanings = self.meanings(key)
        if written != text.strip() and key in meanings[0].text.split():
            return None  # "toxicity" is "drug toxicity" only on its own
        if stage:
            meanings = tuple(Meaning(f"{each.text} {stage}", each.share) for each in meanings)
        ends_in_slash = key == "w" and text.startswith("/", end)
        return ShortForm(start, end + ends_in_slash, meanings, key in self.settled)


def _ends(text: str, pieces: list[tuple[int, int]]) -> list[int]:
    """Where a short form that opens with the first piece may end: one character joins its pieces."""
    ends = [pieces[0][1]]
    for start, end in pieces[1:]:
        if start != ends[-1] + 1 or text[ends[-1]] not in JOINTS:
            break
        ends.append(end)
    return ends


def _reads_as_short_form(text: str, start: int, end: int, key: str, is_settled: bool) -> bool:
    written = text[start:end]
    if text[start - 1 : start] in ("'", "’"):
        return False
    if len(key) == 1:  # "L hip" and "w/ pain", but not "L-dopa", "L 4" or a letter that ends a name
        return bool(re.match(r"(?:\.? |/ ?)[^\W\d]{2}", text[end : end + 4]))
    if key in PLAIN_WORDS:
        if written == text.strip():
            return True
        # Capitals set a word off only among lower case. "SOB ON EXERTION" needs a list that vouches for SOB.
        return (
            written.isupper() and key != "nos" and (not text.isupper() or (is_settled and key not in GRAMMAR))
        )
    # The hyphen is ignored in "A-fib", but "B-P" is not a blood pressure.
    return "-" not in written or len(key) > 3


def _listed(files: Iterable[Path], weight: float) -> dict[str, list[Meaning]]:
    found = {}
    for line in listed_lines(files):
        if entries := line.entries:
            shares = [NEXT_MEANING**place for place in range(len(entries) - 1)]
            scaled = (weight * share / sum(shares) for share in shares)
            found[short_key(entries[0])] = list(map(Meaning, entries[1:], scaled))
    return found


def pool(inventory: Iterable[Sequence[str]]) -> dict[str, list[Meaning]]:
    """The model-written list, with the inventory's rows of short form, meaning and share."""
    pooled = defaultdict(list, _listed([LISTED], LIST_WEIGHT))
    for short, meaning, share, *_ in inventory:
        pooled[short_key(short)].append(Meaning(meaning, float(share) * (1 - LIST_WEIGHT)))
    return dict(pooled)


def inventory_rows() -> list[list[str]]:
    return [line.split("\t") for line in INVENTORY.read_text(encoding="utf-8").splitlines()[1:]]


@lru_cache(maxsize=1)
def _pooled() -> dict[str, list[Meaning]]:
    return pool(inventory_rows())


def _merge(meanings: Sequence[Meaning], unlisted: float) -> tuple[Meaning, ...]:
    """One entry for each wording, the commonest first, with shares that leave room for unlisted meanings."""
    total = sum(each.share for each in meanings) + unlisted
    merged: dict[str, Meaning] = {}
    for text, share in meanings:
        earlier = merged.get(key := phrase_key(text), Meaning(text, 0))
        merged[key] = Meaning(earlier.text, earlier.share + share / total)
    return tuple(sorted(merged.values(), key=lambda each: -each.share))


def settling_lists() -> list[Path]:
    """The shipped `shorthand.txt`, then the user's."""
    return conf_layers("words/shorthand.txt")


def current_shorthand() -> Shorthand:
    """The shorthand under the user's list as it is now."""
    return _read_once(tuple((file, file.stat().st_mtime_ns) for file in settling_lists()))


@lru_cache(maxsize=1)
def _read_once(versions: tuple[tuple[Path, int], ...]) -> Shorthand:
    return Shorthand.read([file for file, _ in versions])


def support(meaning: str, context: Collection[str]) -> float:
    """The factor by which a context, given as words in normal form, raises a meaning's chance."""
    own = words(meaning) if context else []
    present = sum(word in context for word in own) / max(len(own), 1)
    return 1 + CONTEXT_BONUS * present**8  # steep: meanings often share all but one word


def chances(meanings: Sequence[Meaning], in_edition: Sequence[bool], context: Collection[str]) -> list[float]:
    """Each meaning's chance here: its share, weighed by the edition and the context. They add up to 1."""
    weights = [
        each.share * support(each.text, context) * (1 if is_named else ABSENT_FROM_EDITION)
        for each, is_named in zip(meanings, in_edition, strict=True)
    ]
    return [weight / sum(weights) for weight in weights]


def acronym_needs_support(acronym: str, preferred_name: str) -> bool:
    """Whether an edition's acronym is too weak a match on its own, as "MVA" is for mevalonic aciduria.

    A long one ("CADASIL") seldom means anything else, nor does one that is the concept's usual name.
    """
    letters = sum(map(str.isalpha, acronym.removesuffix("s")))
    return letters <= LONGEST_COLLIDING_ACRONYM and phrase_key(acronym) != phrase_key(preferred_name)


def abbreviates(word: str, names: Sequence[str]) -> bool:
    """Whether a short word in lower case, which one of a concept's names spells, is really an acronym.

    Case does not always tell: Mondo has "cold" for a chronic obstructive lung disease, and "Oa".
    """
    if word in _pooled() and word not in PLAIN_WORDS:
        return True
    if any(name.lower() == word and name not in (word, word.upper(), word.title()) for name in names):
        return True  # "SSc"
    initials = (Counter(piece[0] for piece in PIECE.findall(name.lower())) for name in names)
    return len(word) > 1 and any(Counter(word) <= each for each in initials)
