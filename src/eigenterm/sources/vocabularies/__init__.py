"""Thesauri as their makers publish them (UMLS, MedGen, OBO) and as users tabulate them."""
