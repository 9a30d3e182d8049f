"""Dagster definitions, jobs, schedules and sensors, and the one path that launches a build."""
