"""The Dagster instance under EIGENTERM_HOME, shared by the command line, the daemon and the UI."""

from pathlib import Path

import dagster as dg
import yaml

from eigenterm.core.home import conf_layers, home_for_urls
from eigenterm.core.parameters import overlay
from eigenterm.core.privacy import switch_off_telemetry
from eigenterm.files.writing import locked, whole_file, whole_folder
from eigenterm.files.yaml_files import read_yaml


def dagster_home() -> Path:
    """The instance's folder, set up and with its settings brought up to date."""
    switch_off_telemetry()
    folder = home_for_urls() / "dagster"
    settings = yaml.safe_dump(overlay(map(read_yaml, conf_layers("dagster.yaml"))))
    with locked(folder.with_suffix(".lock")):
        if not folder.exists():
            # Databases that were killed half made never open again.
            with whole_folder(folder) as draft:
                (draft / "dagster.yaml").write_text(settings)
                with dg.DagsterInstance.from_config(str(draft)) as instance:
                    instance.get_runs(limit=1)
                    instance.all_asset_keys()
                    instance.all_instigator_state()
        if (folder / "dagster.yaml").read_text() != settings:
            with whole_file(folder / "dagster.yaml") as stream:
                stream.write(settings.encode())
    return folder


def open_instance() -> dg.DagsterInstance:
    return dg.DagsterInstance.from_config(str(dagster_home()))
