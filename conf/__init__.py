"""Shipped experiments, sweeps, word lists and vocabularies. Data only."""
