description: How far apart two words may be and still count as a pair.
pipeline: reports
extends: glsa
metric: auc
grid:
  cooccurrence.window: [2, 4, 8, 16, 32]
