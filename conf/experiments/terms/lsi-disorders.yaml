description: LSI of all disorders, the UMLS semantic group DISO.
extends: lsi
select:
  semantic_types: [T019, T020, T033, T037, T046, T047, T048, T049, T050, T184, T190, T191]
