"""From evidence to a score: fixed weights, and the correction that a ranker fitted on examples adds."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.terms.linking.features import Feature

SCORING_FILE = "scoring.json"
TEMPERATURE = 0.05  # the difference in score that makes one concept e times as likely as another


@dataclass(frozen=True)
class Network:
    """One hidden layer over the evidence."""

    hidden: np.ndarray
    bias: np.ndarray
    output: np.ndarray
    direct: np.ndarray

    def correction(self, features: np.ndarray) -> np.ndarray:
        features = features.astype(np.float64)
        hidden = np.tanh(features @ self.hidden + self.bias)
        return TEMPERATURE * (hidden @ self.output + features @ self.direct)


@dataclass(frozen=True)
class Scoring:
    weights: dict[str, float]  # by the feature's name in lower case
    candidates: int
    network: Network | None = None

    @property
    def vector(self) -> np.ndarray:
        return np.array([self.weights.get(feature.name.lower(), 0) for feature in Feature], np.float32)

    def scores(self, features: np.ndarray) -> np.ndarray:
        return np.einsum("...f,f->...", features, self.vector)

    def explain(self, features: list[float]) -> dict[str, float]:
        """What each piece of evidence adds to one score."""
        shares = {name: weight * features[Feature[name.upper()]] for name, weight in self.weights.items()}
        return {name: rounded for name, share in shares.items() if (rounded := round(share, 3))}

    def save(self, folder: Path) -> None:
        network = self.network and {name: array.tolist() for name, array in vars(self.network).items()}
        (folder / SCORING_FILE).write_text(json.dumps({**vars(self), "network": network}))

    @classmethod
    def load(cls, folder: Path) -> "Scoring":
        stored = json.loads((folder / SCORING_FILE).read_text())
        arrays = {name: np.array(values) for name, values in (stored["network"] or {}).items()}
        return cls(stored["weights"], stored["candidates"], Network(**arrays) if arrays else None)


@dataclass(frozen=True)
class RankerFacts(Facts):
    ranker: bool = False  # whether one was kept
    held_out_with: float | None = None
    held_out_without: float | None = None


class NameRanker(StageFolder[RankerFacts]):
    stage = "name_ranker"
    format = 2
    facts_type = RankerFacts
    name_ranker = TableFile()  # the weights
