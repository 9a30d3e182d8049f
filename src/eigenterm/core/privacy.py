"""Switching off what our dependencies would send home."""

import os

TELEMETRY_OFF = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}


def switch_off_telemetry() -> None:
    """Call before importing MLflow or starting Dagster. Child processes inherit it."""
    os.environ.update(TELEMETRY_OFF)
