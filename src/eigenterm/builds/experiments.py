"""Experiments: typed parameter sets, read from YAML by name or by path."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from eigenterm.core.errors import UserError
from eigenterm.core.home import conf_layers
from eigenterm.core.parameters import Parameters, overlay, validate
from eigenterm.files.json_files import valid_name
from eigenterm.files.yaml_files import read_yaml
from eigenterm.reports.settings import ReportsExperiment
from eigenterm.store.catalog import Kind
from eigenterm.terms.index.settings import HybridSettings
from eigenterm.terms.lsi.settings import LsiSettings
from eigenterm.terms.settings import SelectionSettings, SelfCheckSettings


class TermsExperiment(Parameters):
    description: str = ""
    method: Literal["hybrid", "lsi"] = "hybrid"
    select: SelectionSettings = SelectionSettings()
    hybrid: HybridSettings = HybridSettings()
    lsi: LsiSettings = LsiSettings()
    evaluation: SelfCheckSettings = SelfCheckSettings()

    @model_validator(mode="after")
    def _no_idle_section(self) -> Self:
        other = "lsi" if self.method == "hybrid" else "hybrid"
        if other in self.model_fields_set:
            raise ValueError(f"the section `{other}` needs `method: {other}`")
        return self


Experiment = TermsExperiment | ReportsExperiment

FOLDERS = {"edition": "experiments/terms", "collection": "experiments/reports"}
YAML_ENDINGS = (".yaml", ".yml")


def is_path(name_or_path: str) -> bool:
    return name_or_path.lower().endswith(YAML_ENDINGS) or Path(name_or_path).name != name_or_path


def known_experiments(kind: Kind) -> list[str]:
    return sorted({file.stem for folder in conf_layers(FOLDERS[kind]) for file in folder.glob("*.yaml")})


def named_parameters(kind: Kind, name: str) -> dict[str, Any]:
    """The shipped experiment of this name, with the user's file of the same name laid over it."""
    files = conf_layers(f"{FOLDERS[kind]}/{valid_name(name, 'an experiment')}.yaml")
    if not files:
        known = ", ".join(known_experiments(kind))
        raise UserError(f"There is no experiment named {name}. Give a YAML file, or one of: {known}.")
    return overlay(map(read_yaml, files))


def resolve(kind: Kind, name: str, parameters: Mapping[str, Any]) -> Experiment:
    """Follow `extends`, and check the result."""
    extended: list[str] = []
    while (base := parameters.get("extends")) is not None:
        if base in extended:
            raise UserError(f"The experiment {name} extends {base} in a circle.")
        extended.append(base)
        own = {key: value for key, value in parameters.items() if key != "extends"}
        parameters = overlay([named_parameters(kind, str(base)), own])
    if kind == "edition":
        return validate(TermsExperiment, parameters, f"Experiment {name}")
    return validate(ReportsExperiment, parameters, f"Experiment {name}")


def parameters_of(experiment: Experiment) -> dict[str, Any]:
    """Every parameter that can change a result, as JSON."""
    unused = {"lsi", "hybrid"} - {experiment.method} if isinstance(experiment, TermsExperiment) else set()
    return experiment.model_dump(mode="json", exclude={"description", *unused})
