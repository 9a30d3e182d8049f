description: How many neighbours should vote.
pipeline: reports
extends: glsa
metric: auc
grid:
  ranker.k: [1, 3, 5, 9]
