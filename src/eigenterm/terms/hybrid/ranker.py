"""The `name_ranker` stage: the weights of the evidence, and a ranker if the user's examples earn one."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.terms.hybrid.scoring import Scoring
from eigenterm.terms.hybrid.settings import ScoringSettings


def fit_ranker(
    out: Path,
    concept_catalog: Path,
    latent_space: Path,
    name_index: Path,
    examples: Path | None,
    settings: ScoringSettings,
) -> dict[str, Any]:
    weights = settings.weights.model_dump()
    pq.write_table(
        pa.table({"evidence": list(weights), "weight": list(weights.values())}), out / "name_ranker.parquet"
    )
    Scoring(weights, settings.candidates).save(out)
    return {}
