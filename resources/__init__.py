"""Dagster resources: the stage store, the experiment tracker and compute."""
