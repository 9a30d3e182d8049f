"""Train a Kneser-Ney trigram model on nine tenths of the background text, against KenLM's `lmplz`.

Each side goes from the text file to its usual output: ours is ready to query, and KenLM's is ARPA text.
Two more ratios give both the same output.
"""

import subprocess
from pathlib import Path

from benchmarks.support.kenlm import AGREEMENT, kenlm, lmplz, query, split_background
from benchmarks.support.measure import measure, require
from eigenterm.home import home
from eigenterm.reports.lm.api import score_corpus, train_corpus_model
from eigenterm.reports.lm.settings import ModelSettings

SETTINGS = ModelSettings(order=3, smoothing="kneser-ney", keep_case=True)


def run(data: Path, options: list[str]) -> dict:
    folder, build_binary = home(), kenlm("build_binary")
    training, held_out = split_background(data, folder)
    train_corpus_model([held_out], folder / "warm.arpa", SETTINGS)  # loads the compiled kernels

    ours = measure(lambda: train_corpus_model([training], folder / "model", SETTINGS), repeats=2)
    ours_arpa = measure(lambda: train_corpus_model([training], folder / "ours.arpa", SETTINGS).order)
    peer = measure(lambda: lmplz(training, folder / "peer.arpa"), repeats=2)
    command = [build_binary, folder / "peer.arpa", folder / "peer.binary"]
    binary = measure(lambda: subprocess.run(command, check=True, capture_output=True))

    perplexity = score_corpus(ours.value, [held_out])["perplexity"]
    difference = abs(perplexity / query(folder / "peer.binary", held_out) - 1)
    require(difference < AGREEMENT, f"perplexities differ by {difference:.1e}")
    reloaded = abs(perplexity / query(folder / "ours.arpa", held_out) - 1)
    require(reloaded < AGREEMENT, f"KenLM's perplexity from our ARPA file differs by {reloaded:.1e}")
    return {
        "ngrams": ours.value.sizes,
        "seconds": round(ours.seconds, 2),
        "peak_mb": ours.peak_mb,
        "peer_seconds": round(peer.seconds, 2),
        "peer_peak_mb": peer.peak_mb,
        "ratio": round(peer.seconds / ours.seconds, 2),
        "seconds_to_arpa": round(ours_arpa.seconds, 2),
        "ratio_both_to_arpa": round(peer.seconds / ours_arpa.seconds, 2),
        "ratio_both_ready_to_query": round((peer.seconds + binary.seconds) / ours.seconds, 2),
        "perplexity": round(perplexity, 4),
        "relative_difference": difference,
    }
