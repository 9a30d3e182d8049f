"""Other linkers. Each gives the concept of every phrase, or "" where it has none.

The caller gives them our reading of each phrase and our index's names, so that only the search differs.
"""

import hashlib
import inspect
import json
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.support.peers import PEERS, peer_python
from benchmarks.support.quickumls_runs import PeerRun, run_quickumls
from eigenterm.text.normal import phrase_key

Names = Sequence[tuple[str, str, bool]]
Peer = Callable[[Names, list[str]], list[str]]


def _concept_by_name(names: Names) -> dict[str, str]:
    """Each name in lower case. Of concepts that share one, the first in the file has it."""
    return {name.lower(): concept for concept, name, _ in reversed(names)}


def trigrams(names: Names, phrases: list[str]) -> list[str]:
    """The nearest name by tf-idf of character 3-grams, which is scispaCy's method, over our normal forms."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    concepts = _concept_by_name(names)
    vectoriser = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 3), preprocessor=phrase_key, dtype=np.float32
    )
    columns = vectoriser.fit_transform(concepts).T.tocsr()
    ids = list(concepts.values())
    batches = (vectoriser.transform(phrases[start : start + 256]) for start in range(0, len(phrases), 256))
    return [ids[row] for batch in batches for row in (batch @ columns).toarray().argmax(axis=1)]


def minilm(names: Names, phrases: list[str]) -> list[str]:
    python = peer_python("minilm", "onnxruntime", "tokenizers>=1,<2", "huggingface_hub", "numpy")
    concepts = _concept_by_name(names)
    job = json.dumps({"names": list(concepts), "phrases": phrases})
    script = Path(__file__).with_name("minilm_peer.py")
    done = subprocess.run([python, "-P", script], input=job, text=True, check=True, stdout=subprocess.PIPE)
    ids = list(concepts.values())
    return [ids[row] for row in json.loads(done.stdout)]


def quickumls_concepts(run: PeerRun) -> list[str]:
    """The best concept of each phrase's longest span."""
    return [max(spans, key=lambda span: span[1] - span[0])[2][0] if spans else "" for spans in run.spans]


def quickumls(names: Names, phrases: list[str]) -> list[str]:
    """No name is marked as preferred: QuickUMLS would rank any such above an exact synonym."""
    plain = [(concept, name, False) for concept, name, _ in names]
    return quickumls_concepts(run_quickumls(plain, phrases, ignore_syntax=True)[0])


def answers(peer: Peer, names: Names, phrases: list[str]) -> list[str]:
    """A peer's answers. They are kept under `.peers/`, as encoding a dictionary takes minutes."""
    distinct = sorted(set(phrases))
    key = hashlib.sha256(json.dumps([inspect.getsource(peer), names, distinct]).encode()).hexdigest()[:16]
    kept = PEERS / "link-answers" / f"{peer.__name__}-{key}.json"
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(dict(zip(distinct, peer(names, distinct), strict=True))))
    found = json.loads(kept.read_text())
    return [found[phrase] for phrase in phrases]
