description: The 1991 paper's real matrix of canonical words by concepts.
method: lsi
lsi:
  matrix: {values: real}
  decomposition: {rank: 500}
  index: {scaling: 1.0}
