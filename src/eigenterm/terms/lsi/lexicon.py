"""Reading the word lists of `conf/words/` into one lexicon."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.core.home import conf_layers
from eigenterm.sources.specialist import read_lexicon
from eigenterm.terms.lsi.canonical import spellings
from eigenterm.text.word_lists import adjectives_and_nouns, listed_lines, listed_words

SPECIALIST, PERTAINYMS, STOP_WORDS = "specialist", "wordnet_pertainyms.tsv", "stop_words.txt"
EDITED = (STOP_WORDS, "nouns.txt", "near_synonyms.txt")


def word_lists() -> list[Path]:
    """The lists, each overruling those before it: SPECIALIST, WordNet, the shipped lists, the user's."""
    published = [path for name in (SPECIALIST, PERTAINYMS) for path in conf_layers(f"words/{name}")]
    edited = [folder / name for folder in conf_layers("words") for name in EDITED]
    return published + [path for path in edited if path.exists()]


def misnamed_lists() -> list[str]:
    """What the user keeps among the word lists under a name that nothing reads."""
    shipped, *own = ({path.name for path in folder.glob("[!.]*")} for folder in conf_layers("words"))
    return sorted(set().union(*own) - shipped - {SPECIALIST})


def read_word_lists(paths: Sequence[Path]) -> dict[str, str]:
    """Each listed word's next step: other words, itself to stay, or nothing for a stop word."""
    lexicon: dict[str, str] = {}
    for path in paths:
        if path.name == SPECIALIST:
            lexicon |= _specialist(path)
        elif path.name == PERTAINYMS:
            lexicon |= _pertainyms(path)
        elif path.name == STOP_WORDS:
            lexicon |= dict.fromkeys(listed_words([path], spellings), "")
        else:
            steps = _groups(path)
            # A noun before a colon is final, unless a list sends it further.
            lexicon = {noun: noun for nouns in steps.values() for noun in nouns.split()} | lexicon | steps
    return lexicon


def _groups(path: Path) -> dict[str, str]:
    steps: dict[str, str] = {}
    for line in listed_lines([path]):
        head, colon, members = line.text.partition(":")
        if not colon or not spellings(head) or ":" in members:
            raise UserError(f"{line.place}: write a word, one colon, then the words that reduce to it.")
        # Commas suggest phrases, and a phrase's words would each be replaced on their own.
        entries = members.split(",") if "," in members else members.split()
        if any(len(spellings(entry)) > 1 for entry in entries):
            raise UserError(f"{line.place}: only single words, without hyphens, can follow the colon.")
        nouns = spellings(head)
        steps |= dict.fromkeys(spellings(members), " ".join(nouns)) or {noun: noun for noun in nouns}
    return steps


def _pertainyms(path: Path) -> dict[str, str]:
    """Only adjectives with one plain noun: WordNet does not say which of several is the medical one."""
    nouns = defaultdict(list)
    for adjective, noun in adjectives_and_nouns([path]):
        nouns[adjective].append(noun)
    return {word: found[0] for word, found in nouns.items() if len(found) == 1 and _plain(word, found[0])}


def _specialist(path: Path) -> dict[str, str]:
    lexicon = read_lexicon([path])
    bases = {form for form, base in lexicon.inflections if form == base}
    inflections = [(form, base) for form, base in lexicon.inflections if form not in bases]
    # Of several bases the last in order wins, which prefers "diagnosis" to "diagnose".
    pairs = [*lexicon.nominalisations, *inflections, *lexicon.spellings]
    return {form: base for form, base in pairs if form != base and _plain(form, base)}


def _plain(*words: str) -> bool:
    """Single words in lower case: acronyms and phrases are left alone."""
    return all(spellings(word) == [word] for word in words)
