"""Dagster assets and their checks. Wiring only: the logic lives in the library."""
