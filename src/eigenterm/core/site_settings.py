"""Settings of this installation, from `conf/settings.yaml` under the home folder. None changes a result."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import yaml
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.core.parameters import Parameters, validate


class Following(Parameters):
    """What the schedules download. Nothing is followed until the user says so."""

    umls: bool = False
    maude: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # product codes by collection


class SiteSettings(BaseSettings):
    """A setting that the file leaves out may come from the environment, such as EIGENTERM_MLFLOW_PORT."""

    model_config = SettingsConfigDict(frozen=True, env_prefix="EIGENTERM_")

    tracking_uri: str | None = None
    scheduler: str | None = None
    dagster_port: int = Field(3000, ge=1, le=65535)
    mlflow_port: int = Field(5001 if sys.platform == "darwin" else 5000, ge=1, le=65535)  # AirPlay has 5000
    inbox_quiet_seconds: int = Field(60, ge=1)
    annotate_up_to: int = Field(20_000, ge=0)  # reports; a larger collection is annotated when first needed
    follow: Following = Following()

    @property
    def dagster_url(self) -> str:
        return f"http://127.0.0.1:{_port_given('dagster') or self.dagster_port}"

    @property
    def has_tracking_server(self) -> bool:
        return (self.tracking_uri or "").startswith("http")

    @property
    def mlflow_url(self) -> str:
        if self.tracking_uri and self.has_tracking_server:
            scheme, _, address = self.tracking_uri.partition("://")
            return f"{scheme}://{address.rpartition('@')[2].rstrip('/')}"  # links carry no password
        return f"http://127.0.0.1:{_port_given('mlflow') or self.mlflow_port}"


def ports_file() -> Path:
    """Holds the ports that `eigenterm ui` was last given as options, so that links follow them."""
    return home() / "logs" / "ports.json"


def _port_given(service: str) -> int | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return int(json.loads(ports_file().read_bytes())[service])
    return None


def site_settings() -> SiteSettings:
    path = home() / "conf" / "settings.yaml"
    try:
        given = dict((yaml.safe_load(path.read_bytes()) if path.exists() else None) or {})
    except (yaml.YAMLError, TypeError, ValueError, RecursionError):
        raise UserError(f"{path} must hold valid YAML, as `name: value` lines in UTF-8.") from None
    return validate(SiteSettings, given, str(path))
