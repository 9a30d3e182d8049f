"""Settings of this installation, from `conf/settings.yaml` under the home folder. None changes a result."""

from pydantic import Field

from eigenterm.core.home import conf_layers, home
from eigenterm.core.parameters import Settings
from eigenterm.files.yaml_files import overlay, read_yaml, validate


class Following(Settings):
    """What the schedules download. Nothing is followed until the user says so."""

    umls: bool = False
    maude: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # product codes by collection


class SiteSettings(Settings):
    tracking_uri: str | None = None
    scheduler: str | None = None
    dagster_port: int = Field(3000, ge=1, le=65535)
    mlflow_port: int = Field(5000, ge=1, le=65535)
    inbox_quiet_seconds: int = Field(60, ge=1)
    follow: Following = Following()

    @property
    def dagster_url(self) -> str:
        return f"http://127.0.0.1:{self.dagster_port}"

    @property
    def has_tracking_server(self) -> bool:
        return (self.tracking_uri or "").startswith("http")

    @property
    def mlflow_url(self) -> str:
        if self.tracking_uri and self.has_tracking_server:
            scheme, _, address = self.tracking_uri.partition("://")
            return f"{scheme}://{address.rpartition('@')[2].rstrip('/')}"  # links carry no password
        return f"http://127.0.0.1:{self.mlflow_port}"


def site_settings() -> SiteSettings:
    parameters = overlay(map(read_yaml, conf_layers("settings.yaml")))
    return validate(SiteSettings, parameters, str(home() / "conf" / "settings.yaml"))
