"""Kernels that know nothing of medicine: the eigensolver, top-k search and counting."""
