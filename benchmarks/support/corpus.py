"""Text for the counting benchmarks: the real background, and a seeded corpus of any size.

Generated words follow Zipf's law with a steeper, endless tail, so distinct words keep growing.
Most words are drawn from a stock of favourites that belongs to the one or two words before, so that pairs and
triples repeat, too. Run `python -m benchmarks.support.corpus FILE WORDS` to write one.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit, uint64

from eigenterm.core.parallel import run_in_threads
from eigenterm.sources.corpora import read_corpus

BLOCK_WORDS = 1_000_000
HEAD_RANKS, HEAD_SHARE, TAIL_POWER = 10_000, 0.89, 0.62  # the share past rank r falls as r ** -TAIL_POWER
AFTER_TWO, AFTER_ONE = 0.3, 0.45  # the shares of words that depend on two words before, and on one
LONGEST_WORD = 12


def background_lines(data: Path) -> list[str]:
    blocks = read_corpus(sorted((data / "background").glob("*.txt*")))
    return [line for block in blocks for line in block.decode().split("\n") if line.strip()]


def generate(words: int, seed: int = 0, line_words: int = 400) -> Iterator[bytes]:
    """Blocks of whole lines. Every seed writes the same language."""

    def block(first: int) -> bytes:
        return _block(
            seed << 32 | first // BLOCK_WORDS, min(BLOCK_WORDS, words - first), line_words
        ).tobytes()

    return run_in_threads(block, range(0, words, BLOCK_WORDS))


def write_corpus(path: Path, words: int, seed: int = 0) -> Path:
    with path.open("wb") as stream:
        stream.writelines(generate(words, seed))
    return path


@njit(cache=True)
def _scramble(state: int) -> int:
    state = (uint64(state) + uint64(1)) * uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> uint64(32)) * uint64(0xD6E8FEB86659FD93)
    return state ^ state >> uint64(32)


@njit(cache=True)
def _uniform(state: int) -> float:
    return (state >> uint64(11)) / 2.0**53


@njit(cache=True, nogil=True, fastmath=True)
def _block(seed: int, words: int, line_words: int) -> np.ndarray:
    text, written = np.empty(words * (LONGEST_WORD + 1), np.uint8), 0
    counter, before, last = _scramble(uint64(seed)), uint64(0), uint64(0)
    for position in range(words):
        counter += uint64(3)
        kind, draw = _uniform(_scramble(counter)), _scramble(counter + uint64(1))
        if kind < AFTER_TWO + AFTER_ONE:
            context = _scramble(last) + (_scramble(_scramble(before)) if kind < AFTER_TWO else uint64(0))
            draw = _scramble(context + uint64(1 / (_uniform(draw) ** 2 + 1e-12)))
        share = _uniform(draw)
        if share < HEAD_SHARE:
            rank = 2 * np.exp(share / HEAD_SHARE * np.log(HEAD_RANKS / 2))
        else:
            rank = min(HEAD_RANKS * ((1 - HEAD_SHARE) / (1 - share)) ** (1 / TAIL_POWER), 1e11)
        before, last = last, uint64(rank)
        # Two letters of padding for all but the commonest words bring their length near that of English.
        spelling = last * uint64(676) + _scramble(last) % uint64(676) if last > 26 else last * uint64(27)
        while spelling:
            text[written], spelling = 97 + spelling % uint64(26), spelling // uint64(26)
            written += 1
        ends_line = position == words - 1 or _uniform(_scramble(counter + uint64(2))) * line_words < 1
        text[written] = 10 if ends_line else 32
        written += 1
    return text[:written]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a seeded corpus.")
    parser.add_argument("file", type=Path)
    parser.add_argument("words", type=float, help="such as 1e9")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    write_corpus(arguments.file, int(arguments.words), arguments.seed)
