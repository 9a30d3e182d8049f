description: The 1991 paper's complex matrix, which adds the words of each concept's relatives.
extends: lsi
lsi:
  matrix: {values: complex, relative_weight: 0.5, direction_weight: 1.0}
