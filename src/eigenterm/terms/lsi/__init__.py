"""Latent semantic indexing of a thesaurus, as Chute, Yang and Evans (1991) describe it."""
