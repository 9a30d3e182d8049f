"""The default linker: lexical evidence joined with word pairs and a latent space learned from the edition.

Stages, in order: `names`, `pairs` and `latent`, `index`, `ranker`. A query goes through `queries`,
`candidates` with its kernel `evidence`, `search` and `status`.
"""
