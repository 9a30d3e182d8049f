"""Addresses of MLflow's pages. They hold ids, which only MLflow knows."""

from eigenterm.core.errors import UserError
from eigenterm.core.site_settings import site_settings
from eigenterm.files.json_files import valid_name
from eigenterm.resources.tracker import Plot, open_client, plot_tag

# Without this, MLflow shows its pages for generative models, which list no runs.
WITH_RUNS = "?workflowType=machine_learning"
NO_PLOT = {
    "sweep": "No sweep of {name} has finished. Run one with `eigenterm sweep`.",
    "editions": "Build another edition of {name}, with the same experiment and gold phrases.",
}


def runs_url(evaluation: str) -> str:
    """Every run of an evaluation, beside charts of their metrics. MLflow's table would show no metric."""
    page = f"experiments/{_experiment_id(evaluation)}/runs"
    return f"{site_settings().mlflow_url}/#/{page}{WITH_RUNS}&compareRunsMode=CHART"


def plot_url(evaluation: str, plot: Plot, name: str) -> str:
    """The newest plot of this kind, of an edition, collection or family."""
    ((tag, value),) = plot_tag(plot, valid_name(name, "what is plotted")).items()
    experiment_id, client = _experiment_id(evaluation), open_client()
    for run in client.search_runs([experiment_id], f"tags.`{tag}` = '{value}'", max_results=1):
        page = f"experiments/{experiment_id}/runs/{run.info.run_id}/artifacts/{plot}.png"
        return f"{site_settings().mlflow_url}/#/{page}{WITH_RUNS}"
    raise UserError(NO_PLOT[plot].format(name=name))


def _experiment_id(evaluation: str) -> str:
    client = open_client()
    from mlflow import MlflowException

    try:
        found = client.get_experiment_by_name(evaluation)
    except MlflowException:
        raise UserError(f"MLflow does not answer at {site_settings().mlflow_url}.") from None
    if found is None:
        raise UserError(f"MLflow has no run of {evaluation} yet. A build logs one when it can evaluate.")
    return found.experiment_id
