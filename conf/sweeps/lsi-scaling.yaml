description: Whether to divide coordinates by the singular values, as the paper does.
pipeline: terms
extends: lsi
grid:
  lsi.matrix.values: [real, complex]
  lsi.index.scaling: [0.0, 0.5, 1.0]
