description: The Chicago report's GLSA. Eigenvectors of a PMI matrix, summed by tf, and a vote of neighbours.
method: glsa
tokens: {lemmas: false, stop_words: drop, numbers: drop}
cooccurrence: {corpus: background, window: 8, min_count: 2}
association: {measure: pmi, positive: false}
word_vectors: {dimensions: 300, eigenvalue_power: 0}
report_vectors: {weighting: tf, centre: false, narratives: false}
ranker: {k: 3}
