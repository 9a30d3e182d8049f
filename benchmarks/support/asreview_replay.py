"""Run inside ASReview's own environment: replay screenings with its default model.

Reads a JSON job on standard input and prints each one's reads. The loop is that of
`asreview.Simulate.review`, less its table of results, which costs more than the model does.
"""

import json
import math
import sys

import numpy as np
import pandas as pd
from asreview import ActiveLearningCycle
from asreview.models.models import get_ai_config

job = json.load(sys.stdin)
labels = np.array(job["labels"], dtype=int)
cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
features = cycle.transform(pd.DataFrame({"title": "", "abstract": job["texts"]}))
wanted = math.ceil(job["recall"] * labels.sum())


def reads_from(read: list[int]) -> int:
    np.random.seed(0)
    while labels[read].sum() < wanted:
        cycle.fit(features[read], labels[read])
        pool = np.setdiff1d(np.arange(len(labels)), read)
        batch = max(1, int(job["growth"] * len(read)))
        read += pool[cycle.rank(features[pool])[:batch]].tolist()
    return int(np.searchsorted(np.cumsum(labels[read]), wanted)) + 1


print(json.dumps([reads_from(start) for start in job["starts"]]))
