description: How many eigenvectors to keep.
pipeline: reports
extends: glsa
metric: auc
grid:
  word_vectors.dimensions: [25, 50, 100, 200, 300]
