description: LSI of the paper's semantic type, Disease or Syndrome.
extends: lsi
select:
  semantic_types: [T047]
