description: Complex LSI of the paper's semantic type, Disease or Syndrome.
extends: lsi-complex
select:
  semantic_types: [T047]
