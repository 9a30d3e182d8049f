"""Score the held-out tenth of the background text with a loaded trigram model, against KenLM's `query`.

KenLM uses its fastest structure, the probing hash table. To leave out its start, loading and first page
faults, its time is what a second copy of the text adds. It has one thread, so `ratio` is taken on one core.
"""

import subprocess
from pathlib import Path

from benchmarks.support.commands import eigenterm
from benchmarks.support.kenlm import AGREEMENT, kenlm, lmplz, query, split_background
from benchmarks.support.measure import measure, one_core, require
from eigenterm.core.home import home
from eigenterm.ngrams.api import load_model, score_corpus, train_corpus_model
from eigenterm.ngrams.settings import ModelSettings

REPEATS = 5


def run(data: Path, options: list[str]) -> dict:
    folder = home()
    training, held_out = split_background(data, folder)
    (twice := folder / "twice.txt").write_bytes(held_out.read_bytes() * 2)
    lmplz(training, folder / "peer.arpa")
    binary = folder / "peer.binary"
    subprocess.run(
        [kenlm("build_binary"), "probing", folder / "peer.arpa", binary], check=True, capture_output=True
    )
    train_corpus_model([training], folder / "model", ModelSettings(keep_case=True))
    model = load_model(folder / "model")

    threaded = measure(lambda: score_corpus(model, [held_out]), REPEATS)
    with one_core():
        ours = measure(lambda: score_corpus(model, [held_out]), REPEATS)
        peer = measure(lambda: query(binary, held_out), REPEATS)
        peer_seconds = measure(lambda: query(binary, twice), REPEATS).seconds - peer.seconds
    cold = eigenterm("lm", "score", folder / "model", "--file", held_out, "--summary", repeats=2)

    difference = abs(ours.value["perplexity"] / peer.value - 1)
    require(difference < AGREEMENT, f"perplexities differ by {difference:.1e}")
    return {
        "words": ours.value["words"],
        "seconds": round(ours.seconds, 3),
        "peak_mb": ours.peak_mb,
        "peer_seconds": round(peer_seconds, 3),
        "ratio": round(peer_seconds / ours.seconds, 2),
        "seconds_all_cores": round(threaded.seconds, 3),
        "ratio_all_cores": round(peer_seconds / threaded.seconds, 2),
        "whole_command_seconds": round(cold.seconds, 2),
        "peer_whole_command_seconds": round(peer.seconds, 2),
        "relative_difference": difference,
    }
