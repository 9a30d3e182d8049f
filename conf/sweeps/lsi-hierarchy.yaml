description: How much a relative's words and their direction should weigh in the complex matrix.
pipeline: terms
extends: lsi-complex
grid:
  lsi.matrix.relative_weight: [0.1, 0.25, 0.5]
  lsi.matrix.direction_weight: [0.25, 0.5, 1.0]
