description: The paper's Midi-Input (Figure 4), for the bundled MeSH.
extends: lsi
# The paper does not list its 101 concepts. These are the 12 that Figure 4 shows, filled up by a seeded sample.
select:
  sample: 101
  seed: 0
  concept_ids:
    [D000006, D000740, D000789, D001991, D002544, D002546, D003074, D003877, D006327, D008175, D009203, D029424]
lsi:
  decomposition: {rank: 50}
