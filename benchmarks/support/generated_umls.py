"""A made-up UMLS edition of any size, for measuring time and memory. It says nothing about accuracy.

    python -m benchmarks.support.generated_umls FOLDER CONCEPTS

Each concept has about 5 names (60% English) and 18 relations, so 3,400,000 concepts make a full edition.
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK = 20_000
SLOTS = 6
FAN_OUT = 6
COMMON = """of disease syndrome acute chronic left right protein gene injury with infection disorder neoplasm
malignant cell fracture type artery lung heart kidney liver skin bone congenital deficiency pain primary
failure tablet oral structure lower upper nerve muscle blood carcinoma ulcer""".split()  # noqa: SIM905
SYLLABLES = [consonant + vowel for consonant in "bcdfghlmnprstvxz" for vowel in "aeio"]
ENDINGS = ["n", "l", "sis", "tis", "ma", "r", "x", "nase"]
LANGUAGES = ["ENG", "SPA", "FRE", "POR", "GER"]
FOREIGN_ENDINGS = ["", "ón", "ée", "ão", "ung"]
SOURCES = [
    ("MSH", "MH"),
    ("SNOMEDCT_US", "PT"),
    ("NCI", "PT"),
    ("MDR", "LLT"),
    ("NCBI", "SCN"),
    ("MSH", "ET"),
]
TYPES = [
    ("T047", "Disease or Syndrome", 0.035),
    ("T191", "Neoplastic Process", 0.015),
    ("T033", "Finding", 0.1),
    ("T061", "Therapeutic or Preventive Procedure", 0.1),
    ("T121", "Pharmacologic Substance", 0.25),
    ("T204", "Eukaryote", 0.5),
]
# A relation, its inverse, and how many pairs of rows it has for each concept.
LINKS = [("PAR", "CHD", 2.0), ("RB", "RN", 0.6), ("RO", "RO", 3.6), ("SY", "SY", 2.0), ("AQ", "QB", 0.6)]


def write_edition(folder: Path, concepts: int, seed: int = 0, name: str = "2026AA") -> dict[str, int]:
    """Write the RRF files into `folder`, and return how many lines each large one has."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "MRDOC.RRF").write_text(f"RELEASE|umls.release.name|release_info|{name}|\n")
    ranks = (f"{len(SOURCES) - n:04}|{source}|{tty}|N|\n" for n, (source, tty) in enumerate(SOURCES))
    (folder / "MRRANK.RRF").write_text("".join(ranks))
    makers = {"MRCONSO": _names, "MRREL": _relations, "MRSTY": _types}
    lines = dict.fromkeys(makers, 0)
    with ExitStack() as stack:
        files = {file: stack.enter_context((folder / f"{file}.RRF").open("wb")) for file in makers}
        for start in range(0, concepts, CHUNK):
            chunk = np.arange(start, min(start + CHUNK, concepts))
            for file, make in makers.items():
                random = np.random.default_rng([seed, start, len(file), ord(file[2])])
                lines[file] += _write(files[file], make(chunk, concepts, random, seed))
    return lines


def _write(file: IO[bytes], fields: list[Any]) -> int:
    lines = pc.binary_join_element_wise(*fields, "\n", "|")
    _, offsets, text = lines.buffers()
    file.write(text[: np.frombuffer(offsets, np.int32)[len(lines)]])
    return len(lines)


def _ids(prefix: str, numbers: np.ndarray, digits: int = 7) -> pa.Array:
    return pc.binary_join_element_wise(
        prefix, pc.ascii_lpad(pa.array(numbers).cast("string"), digits, "0"), ""
    )


def uniform_hash(keys: np.ndarray, seed: int) -> np.ndarray:
    """A hash in (0, 1], so that any chunk can work out the words of a parent in another."""
    mixed = (keys.astype(np.uint64) + np.uint64(seed << 40) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed >> np.uint64(11)) + np.uint64(1)) / 2**53


def zipf_ranks(uniform: np.ndarray) -> np.ndarray:
    """Word ranks with P(r) falling as (r + 30)^-1.3: about 1.5 million distinct words in a full edition."""
    return (np.minimum(30 * uniform ** (-1 / 0.3), 2.0**50).astype(np.int64) - 30) % len(SYLLABLES) ** 5


def made_up_words(ranks: np.ndarray) -> pa.Array:
    distinct, where = np.unique(ranks, return_inverse=True)
    base, parts = len(SYLLABLES), []
    for place in range(5):
        absent = (distinct < base**place) & (place > 1)
        parts.append(pc.take([*SYLLABLES, ""], np.where(absent, base, distinct // base**place % base)))
    made = pc.binary_join_element_wise(*parts, pc.take(ENDINGS, distinct % 61 % len(ENDINGS)), "")
    return pc.if_else(distinct < len(COMMON), pc.take(COMMON, distinct % len(COMMON)), made).take(where)


def _names(chunk: np.ndarray, concepts: int, random: np.random.Generator, seed: int) -> list[Any]:
    concept = np.repeat(chunk, random.geometric(0.2, len(chunk)))
    count = len(concept)
    first = np.diff(concept, prepend=-1) != 0
    # A concept's first word is its parent's second, and a synonym swaps some words or the order of two.
    keys = concept[:, None] * 8 + np.arange(SLOTS)
    keys[:, 0] = concept // FAN_OUT * 8 + 1
    ranks = zipf_ranks(uniform_hash(keys, seed))
    swapped = (random.random(ranks.shape) < 0.2) & ~first[:, None]
    ranks[swapped] = zipf_ranks(1 - random.random(swapped.sum()))
    turned = (random.random(count) < 0.3) & ~first
    ranks[turned, :2] = ranks[turned, 1::-1]
    length = 2 + (uniform_hash(concept * 8 + 7, seed) * (SLOTS - 1)).astype(int).clip(max=SLOTS - 2)
    words = made_up_words(ranks[np.arange(SLOTS) < length[:, None]])
    text = pc.binary_join(pa.ListArray.from_arrays(np.r_[0, length.cumsum()].astype(np.int32), words), " ")
    language = np.where(first | (random.random(count) < 0.5), 0, random.integers(1, len(LANGUAGES), count))
    text = pc.binary_join_element_wise(text, pc.take(FOREIGN_ENDINGS, language), "")
    text = pc.if_else(first | (random.random(count) < 0.4), pc.ascii_capitalize(text), text)
    source = random.integers(len(SOURCES), size=count)
    atom, code = _ids("", random.integers(10**8, size=count), 8), _ids("D", concept * 8 + source, 8)
    numbered = {letter: pc.binary_join_element_wise(letter, atom, "") for letter in "LSA"}
    return [
        *(_ids("C", concept), pc.take(LANGUAGES, language), pc.if_else(first, "P", "S"), numbered["L"], "PF"),
        *(numbered["S"], "Y", numbered["A"], "", code, code),
        *(pc.take([pair[part] for pair in SOURCES], source) for part in (0, 1)),
        *(code, text, "0", pc.if_else(~first & (random.random(count) < 0.08), "O", "N"), "256"),
    ]


def _relations(chunk: np.ndarray, concepts: int, random: np.random.Generator, seed: int) -> list[Any]:
    shares = np.array([share for *_, share in LINKS])
    concept = np.repeat(chunk, random.poisson(shares.sum(), len(chunk)))
    link = random.choice(len(LINKS), len(concept), p=shares / shares.sum())
    # Sources mostly agree on the parent; a parent's number is lower, so there are no cycles.
    parent = concept // FAN_OUT - (random.random(len(concept)) < 0.25) * random.integers(1, 9, len(concept))
    anywhere = (
        uniform_hash(concept * 8 + random.integers(3, size=len(concept)), seed + 1) * (concepts - 1)
    ).astype(int)
    other = np.select([link < 2, link == 3], [parent.clip(0), concept], anywhere)
    first, second = np.r_[concept, other], np.r_[other, concept]
    relation = pc.take([pair[side] for side in (0, 1) for pair in LINKS], np.r_[link, link + len(LINKS)])
    source = pc.take([name for name, _ in SOURCES], random.integers(len(SOURCES), size=len(first)))
    atom, row = (_ids(letter, random.integers(10**8, size=len(first)), 8) for letter in "AR")
    return [
        *(_ids("C", first), atom, "SCUI", relation, _ids("C", second), atom, "SCUI", "has_attribute"),
        *(row, "", source, source, "", "", "N", ""),
    ]


def _types(chunk: np.ndarray, concepts: int, random: np.random.Generator, seed: int) -> list[Any]:
    kind = random.choice(len(TYPES), len(chunk), p=[share for *_, share in TYPES])
    type_id, type_name = (pc.take([row[part] for row in TYPES], kind) for part in (0, 1))
    return [_ids("C", chunk), type_id, "B2.2.1.2.1", type_name, _ids("AT", chunk, 8), "256"]


if __name__ == "__main__":
    print(write_edition(Path(sys.argv[1]), int(sys.argv[2])))
