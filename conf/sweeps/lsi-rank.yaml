description: How many dimensions LSI should keep.
pipeline: terms
extends: lsi
grid:
  lsi.decomposition.rank: [50, 100, 250, 500, 1000]
