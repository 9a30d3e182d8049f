"""Train a Kneser-Ney trigram model on nine tenths of the background text, against KenLM's `lmplz`.

Both sides use every core. For `ratio` both write ARPA text; for `ratio_ready_to_query`, a binary model.
"""

import subprocess
from pathlib import Path
from typing import get_args

from benchmarks.support.kenlm import AGREEMENT, kenlm, lmplz, query_words, split_background
from benchmarks.support.measure import measure, require
from eigenterm.core.home import home
from eigenterm.ngrams.api import score_corpus, train_corpus_model
from eigenterm.ngrams.settings import ModelSettings, Smoothing

SETTINGS = ModelSettings(order=3, smoothing="kneser-ney", keep_case=True)


def run(data: Path, options: list[str]) -> dict:
    folder, build_binary = home(), kenlm("build_binary")
    training, held_out = split_background(data, folder)
    through_arpa = _largest_arpa_difference(held_out, folder)  # which also loads the compiled kernels

    ours_arpa = measure(
        lambda: train_corpus_model([training], folder / "ours.arpa", SETTINGS).order, repeats=2
    )
    ours = measure(lambda: train_corpus_model([training], folder / "model", SETTINGS))
    peer = measure(lambda: lmplz(training, folder / "peer.arpa"), repeats=2)
    command = [build_binary, folder / "peer.arpa", folder / "peer.binary"]
    binary = measure(lambda: subprocess.run(command, check=True, capture_output=True))

    perplexity = score_corpus(ours.value, [held_out])["perplexity"]
    difference = abs(perplexity / query_words(folder / "peer.binary", held_out) - 1)
    require(difference < AGREEMENT, f"perplexities differ by {difference:.1e}")
    reloaded = abs(perplexity / query_words(folder / "ours.arpa", held_out) - 1)
    require(reloaded < AGREEMENT, f"KenLM's perplexity from our ARPA file differs by {reloaded:.1e}")
    return {
        "ngrams": ours.value.sizes,
        "seconds": round(ours_arpa.seconds, 2),
        "peak_mb": ours_arpa.peak_mb,
        "peer_seconds": round(peer.seconds, 2),
        "peer_peak_mb": peer.peak_mb,
        "ratio": round(peer.seconds / ours_arpa.seconds, 2),
        "seconds_ready_to_query": round(ours.seconds, 2),
        "peer_seconds_ready_to_query": round(peer.seconds + binary.seconds, 2),
        "ratio_ready_to_query": round((peer.seconds + binary.seconds) / ours.seconds, 2),
        "perplexity": round(perplexity, 4),
        "relative_difference": difference,
        "largest_arpa_difference": max(reloaded, through_arpa),
    }


def _largest_arpa_difference(text: Path, folder: Path) -> float:
    """Have KenLM load our ARPA file of each smoothing, and score what we score."""
    lines = text.read_bytes().splitlines(keepends=True)
    (training := folder / "few.txt").write_bytes(b"".join(lines[-120:-20]))
    (held_out := folder / "fewer.txt").write_bytes(b"".join(lines[-20:]))
    differences = []
    for smoothing, order in zip(get_args(Smoothing), (5, 4, 2, 3), strict=True):
        settings = ModelSettings(order=order, smoothing=smoothing, keep_case=True)
        model = train_corpus_model([training], arpa := folder / "few.arpa", settings)
        differences.append(
            abs(score_corpus(model, [held_out])["perplexity"] / query_words(arpa, held_out) - 1)
        )
        require(differences[-1] < AGREEMENT, f"KenLM scores our {smoothing} model differently")
    return max(differences)
