"""QuickUMLS, run in its own environment on the `job.json` in a folder. It prints its answers as JSON.

It gets a blank spaCy tokenizer and spaCy's stop list in place of the model and the list that it would
download. Building and opening its index are not timed.
"""

import json
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import nltk
import spacy
from quickumls import QuickUMLS
from quickumls.install import parse_and_encode_ngrams
from spacy.lang.en.stop_words import STOP_WORDS
from unidecode import unidecode

DISEASE = "T047"  # a type that it accepts by default


def install(folder: Path, names: list[list]) -> None:
    rows = {
        (unidecode(name).lower().strip(), concept): preferred for concept, name, preferred in reversed(names)
    }
    entries = ((name, concept, [DISEASE], int(preferred)) for (name, concept), preferred in rows.items())
    parse_and_encode_ngrams(
        entries, str(folder / "umls-simstring.db"), str(folder / "cui-semtypes.db"), "unqlite"
    )
    for flag, value in (("lowercase", ""), ("normalize-unicode", ""), ("database_backend", "unqlite")):
        (folder / f"{flag}.flag").write_text(value)


def main(folder: Path) -> None:
    job = json.loads((folder / "job.json").read_text())
    nltk.corpus.stopwords = SimpleNamespace(words=lambda *language: STOP_WORDS)
    spacy.load = lambda name: spacy.blank("en")
    install(folder, job["names"])
    runs = []
    for threshold in job["thresholds"]:
        matcher = QuickUMLS(str(folder), threshold=threshold)
        start = time.perf_counter()
        found = [matcher.match(text, ignore_syntax=job["ignore_syntax"]) for text in job["texts"]]
        seconds = time.perf_counter() - start
        spans = [
            [[span[0]["start"], span[0]["end"], [each["cui"] for each in span]] for span in text]
            for text in found
        ]
        runs.append({"threshold": threshold, "seconds": seconds, "spans": spans})
        del matcher
    print(json.dumps(runs))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
