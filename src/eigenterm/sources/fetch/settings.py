"""Where downloads come from, and how patiently they are asked for."""

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings

from eigenterm.core.errors import UserError

PREFIX = "EIGENTERM_FETCH_"


class FetchSettings(BaseSettings, env_prefix=PREFIX, env_ignore_empty=True, frozen=True, allow_inf_nan=False):
    """Each is an environment variable: `openfda_url` is EIGENTERM_FETCH_OPENFDA_URL."""

    uts_url: str = "https://uts-ws.nlm.nih.gov"
    medgen_url: str = "https://ftp.ncbi.nlm.nih.gov/pub/medgen"
    openfda_url: str = "https://api.fda.gov/device/event.json"
    fda_files_url: str = "https://www.accessdata.fda.gov/MAUDE/ftparea"
    attempts: int = Field(default=6, ge=1)
    backoff_seconds: float = Field(default=2, ge=0)  # the first wait after a failure; each later one doubles
    timeout_seconds: float = Field(default=120, gt=0)
    request_seconds: float = Field(default=0.25, ge=0)  # between requests: openFDA allows 240 a minute
    fda_file_seconds: float = Field(default=20, ge=0)  # between FDA's files, as openFDA's own loader waits


def fetch_settings() -> FetchSettings:
    try:
        return FetchSettings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{PREFIX}{str(fault['loc'][0]).upper()} is wrong: {fault['msg']}.") from None
