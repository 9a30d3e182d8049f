"""Reading and writing the ARPA format, which KenLM, SRILM and the CMU-Cambridge toolkit share."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import run_in_threads
from eigenterm.files.archives import SourceFile
from eigenterm.files.decoding import line_blocks
from eigenterm.ngrams.arpa_lines import SPARE_BYTES, arpa_lines
from eigenterm.ngrams.counts import index_of, words_of
from eigenterm.ngrams.model import NEVER, LanguageModel, Level
from eigenterm.ngrams.vocabulary import END, MARKERS, START, UNKNOWN, TokenForm, Vocabulary, marker_table
from eigenterm.numeric.count_index import pack
from eigenterm.numeric.counting import tally
from eigenterm.text.tokens import WordTable, split_lines, text_buffers

ABSENT_UNKNOWN = -100.0  # KenLM's log10 probability of <unk> in a file that has none
_FORM = re.compile(r"# eigenterm 1: form (words|lemmas|classes), case (kept|folded)")
_SECTION = re.compile(r"\\([1-9]\d?)-grams:")


class _Rows(NamedTuple):
    words: np.ndarray  # one column for each place in the n-gram
    probabilities: np.ndarray
    backoffs: np.ndarray


def write_arpa(model: LanguageModel, stream: IO[bytes]) -> None:
    form = model.vocabulary.form
    sizes = [np.count_nonzero(~np.isnan(level.probabilities)) for level in model.levels]
    stream.write(f"# eigenterm 1: form {form.form}, case {'kept' if form.keep_case else 'folded'}\n".encode())
    stream.write(("\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1))).encode())
    letters, starts = text_buffers(model.vocabulary.words)
    spellings = np.pad(letters, (0, SPARE_BYTES)), starts
    for n in range(1, model.order + 1):
        stream.write(f"\n\\{n}-grams:\n".encode())
        for text in run_in_threads(partial(_format, model, spellings, n), model.pieces(n)):
            stream.write(text.data)
    stream.write(b"\n\\end\\\n")


def read_arpa(file: SourceFile) -> LanguageModel:
    """A file that another program wrote is taken to hold white-space words with their case kept."""
    form, table = TokenForm(keep_case=True), marker_table()
    declared: dict[int, int] = {}
    found: dict[int, list[_Rows]] = defaultdict(list)
    for heading, lines in _sections(file):
        if heading == "":
            for match in filter(None, map(_FORM.fullmatch, lines.to_pylist())):
                form = TokenForm(match[1], match[2] == "kept")  # type: ignore[arg-type]
        elif heading == "\\data\\":
            counts = re.findall(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,12})", " ".join(lines.to_pylist()))
            declared |= {int(n): int(size) for n, size in counts}
        elif (section := _SECTION.fullmatch(heading)) and int(section[1]) in declared:
            found[int(section[1])].append(_parse(file, int(section[1]), lines, table))
    if not declared or list(declared) != list(range(1, len(declared) + 1)):
        raise UserError(
            f"{file.label} is not an ARPA model: it has no \\data\\ section that lists the orders."
        )
    for n, size in declared.items():
        if (rows := sum(len(piece.words) for piece in found[n])) != size or not found[n]:
            raise UserError(
                f"{file.label} is cut short or damaged: it lists {size:,} {n}-grams and has {rows:,}."
            )
    if heading != "\\end\\":
        raise UserError(f"{file.label} is cut short: it has no \\end\\ line.")
    orders = [_Rows(*map(np.concatenate, zip(*found.pop(n), strict=True))) for n in declared]
    return LanguageModel(Vocabulary(table.words(), form), _levels(file, orders, len(table)))


def _format(
    model: LanguageModel, spellings: tuple[np.ndarray, np.ndarray], n: int, rows: range
) -> np.ndarray:
    level, indexes = model.levels[n - 1], [level.pairs for level in model.levels[:n]]
    kept = level.listed(rows)
    backoffs = level.backoffs[kept] if n < model.order else np.zeros(0, np.float32)
    text = arpa_lines(words_of(indexes, kept), *spellings, level.probabilities[kept], backoffs)
    level.release()
    return text


def _sections(file: SourceFile) -> Iterator[tuple[str, pa.Array]]:
    """Batches of trimmed, non-empty lines, each with the heading that it stands under."""
    heading = ""
    for block in line_blocks(file):
        lines = pc.ascii_trim_whitespace(split_lines(block))
        lines, start = lines.filter(pc.not_equal(lines, "")), 0
        is_heading = pc.match_substring_regex(lines, r"^\\(data\\|end\\|\d+-grams:)$")
        for at in pc.indices_nonzero(is_heading).to_pylist():
            yield heading, lines[start:at]
            heading, start = lines[at].as_py(), at + 1
        yield heading, lines[start:]


def _parse(file: SourceFile, n: int, lines: pa.Array, table: WordTable) -> _Rows:
    damaged = UserError(
        f"{file.label} is cut short or damaged: a line of its {n}-grams is not in ARPA's form."
    )
    fields = pc.ascii_split_whitespace(lines)
    starts, widths = fields.offsets.to_numpy()[:-1], np.diff(fields.offsets.to_numpy())
    if ((widths <= n) | (widths > n + 2)).any():
        raise damaged
    backoffs = np.zeros(len(lines), np.float32)
    try:
        probabilities = fields.values.take(starts).cast(pa.float32()).to_numpy()
        backoffs[widths > n + 1] = fields.values.take(starts[widths > n + 1] + n + 1).cast(pa.float32())
    except pa.ArrowInvalid:
        raise damaged from None
    words = fields.values.take((starts[:, None] + np.arange(1, n + 1)).ravel())
    words = pc.if_else(pc.equal(words, "<UNK>"), pa.scalar(MARKERS[UNKNOWN], words.type), words)
    ids, offsets = table.add(words) if n == 1 else table.find(words)
    if (np.diff(offsets) != 1).any() or not (probabilities <= 0).all() or not (backoffs < np.inf).all():
        raise damaged
    if (ids < 0).any():
        raise UserError(f"{file.label} has a {n}-gram with a word that is not among its 1-grams.")
    return _Rows(ids.reshape(-1, n), np.maximum(probabilities, NEVER), np.maximum(backoffs, NEVER))


def _levels(file: SourceFile, orders: list[_Rows], size: int) -> list[Level]:
    if not np.isin([START, END], orders[0].words).all():
        raise UserError(f"{file.label} lacks <s> or </s>, so it cannot score whole texts.")
    levels = []
    places = [rows.words[:, 0].copy() for rows in orders]  # the row of each n-gram's first words, so far
    for n, own in enumerate(orders, start=1):
        if n == 1:
            index = index_of(n, np.arange(size, dtype=np.uint64))
        else:
            # Pruning can drop the context of a longer n-gram, which we still need a row for.
            pairs = [(places[m], orders[m].words[:, n - 1].copy()) for m in range(n - 1, len(orders))]
            index = index_of(n, tally(np.concatenate([pack(*pair) for pair in pairs])).keys.copy())
            places[n - 1 :] = [index.find(*pair) for pair in pairs]
        probabilities = np.full(len(index.keys), np.nan, np.float32)
        backoffs = np.zeros(len(index.keys), np.float32)
        probabilities[places[n - 1]], backoffs[places[n - 1]] = own.probabilities, own.backoffs
        if n == 1 and np.isnan(probabilities[UNKNOWN]):
            probabilities[UNKNOWN] = ABSENT_UNKNOWN
        levels.append(Level(index, probabilities, backoffs if n < len(orders) else backoffs[:0]))
    return levels
