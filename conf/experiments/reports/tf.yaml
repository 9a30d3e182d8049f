description: The Chicago report's baseline. Bags of words weighted by tf, and a vote of neighbours.
method: tf
tokens: {lemmas: false, stop_words: drop, numbers: drop}
report_vectors: {weighting: tf, centre: false, narratives: false}
ranker: {k: 3}
