"""`eigenterm ui`."""

from typing import Annotated

import typer


def ui(
    dagster_port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 3000.")] = None,
    mlflow_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 5000; on macOS, 5001.")
    ] = None,
) -> None:
    """Start Dagster's UI and daemon, which watches the inbox, and MLflow's UI. Ctrl-C stops them."""
    from eigenterm.pipelines.services import run_services

    run_services(dagster_port, mlflow_port)
