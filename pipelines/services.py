"""Running Dagster's UI and daemon and MLflow's UI together, on loopback, against EIGENTERM_HOME."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from eigenterm.builds.inbox import inbox_folder
from eigenterm.core import progress
from eigenterm.core.errors import UserError
from eigenterm.core.home import home, make_home
from eigenterm.core.site_settings import ports_file, site_settings
from eigenterm.files.json_files import write_json
from eigenterm.pipelines.instance import dagster_home
from eigenterm.resources.tracker import open_client, tracking_folder, tracking_uri
from eigenterm.store.catalog import KINDS

LOOPBACK = "127.0.0.1"
STOP_SECONDS = 15
# The `dagster-daemon` command, whose module is private and whose script may not be on PATH.
DAGSTER_DAEMON = (
    "from importlib.metadata import entry_points;"
    "entry_points(group='console_scripts')['dagster-daemon'].load()()"
)
WORKSPACE = """load_from:
  - python_module:
      module_name: eigenterm.pipelines.definitions
      attribute: definitions
      location_name: eigenterm
"""


@dataclass(frozen=True)
class Service:
    name: str
    arguments: list[str]  # to Python
    port: int | None = None

    @property
    def log(self) -> Path:
        return home() / "logs" / f"{self.name}.log"


def run_services(dagster_port: int | None = None, mlflow_port: int | None = None) -> None:
    """Run until interrupted, or until one of them stops."""
    _on_stop_signals(_interrupt_once)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(make_home() / "ui.lock", blocking=False))
        except Timeout:
            raise UserError(f"`eigenterm ui` is already running for {home()}.") from None
        services = _services(dagster_port, mlflow_port)
        for service in services:
            if service.port and _answers(service.port):
                raise UserError(f"Port {service.port} is in use. Choose another with --{service.name}-port.")
        write_json(ports_file(), {"dagster": dagster_port, "mlflow": mlflow_port})
        progress.say(f"Starting. Logs are in {home() / 'logs'}.")
        running: dict[str, subprocess.Popen] = {}
        stack.callback(_stop, running)
        with suppress(KeyboardInterrupt):
            for service in services:
                running[service.name] = _start(service)
            _watch(services, running)


def _interrupt_once(*_: object) -> None:
    _on_stop_signals(signal.SIG_IGN)  # a second signal may be waiting already
    raise KeyboardInterrupt


def _on_stop_signals(handler: Any) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, handler)
    # A closed terminal stops them too, unless nohup says otherwise.
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handler)


def _services(dagster_port: int | None, mlflow_port: int | None) -> list[Service]:
    site = site_settings()
    dagster_port, mlflow_port = dagster_port or site.dagster_port, mlflow_port or site.mlflow_port
    workspace = dagster_home() / "workspace.yaml"
    workspace.write_text(WORKSPACE)
    location = ["--workspace", str(workspace)]
    services = [
        Service("daemon", ["-c", DAGSTER_DAEMON, "run", *location]),
        Service("dagster", ["-m", "dagster_webserver", *location, *_address(dagster_port)], dagster_port),
    ]
    if site.has_tracking_server:
        return services
    open_client()
    store = [
        "--backend-store-uri",
        tracking_uri(),
        "--default-artifact-root",
        str(tracking_folder() / "artifacts"),
    ]
    server = [
        "-m",
        "mlflow",
        "server",
        *store,
        "--no-serve-artifacts",
        "--workers",
        "1",
        *_address(mlflow_port),
    ]
    return [*services, Service("mlflow", server, mlflow_port)]


def _address(port: int) -> list[str]:
    return ["--host", LOOPBACK, "--port", str(port)]


def _start(service: Service) -> subprocess.Popen:
    environment = {
        **os.environ,
        "EIGENTERM_HOME": str(home()),
        "DAGSTER_HOME": str(dagster_home()),
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # idle processes, for features we do not use
    }
    service.log.parent.mkdir(exist_ok=True)
    with service.log.open("ab") as log:
        return subprocess.Popen(
            [sys.executable, *service.arguments],
            env=environment,
            cwd=service.log.parent,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # Ctrl-C comes to us alone, and we stop them in order
        )


def _watch(services: list[Service], running: dict[str, subprocess.Popen]) -> None:
    starting = [service for service in services if service.port]
    while True:
        for service in services:
            if running[service.name].poll() is not None:
                raise UserError(f"The {service.name} process stopped. See {service.log}.")
            if service in starting and service.port and _answers(service.port):
                starting.remove(service)
                progress.say(f"{service.name:8} http://{LOOPBACK}:{service.port}")
                if not starting:
                    progress.say(
                        f"inbox    {' and '.join(str(inbox_folder(kind)) for kind in KINDS)}\nCtrl-C stops."
                    )
        time.sleep(0.5)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _stop(running: dict[str, subprocess.Popen]) -> None:
    """Ask each service to stop, then end whatever they leave behind, such as code servers and runs."""
    _on_stop_signals(signal.SIG_IGN)  # a second Ctrl-C must not leave half of them running
    descendants = psutil.Process().children(recursive=True)
    for process in running.values():
        process.terminate()
    psutil.wait_procs(psutil.Process().children(), timeout=STOP_SECONDS)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for leftover in descendants:
            with suppress(psutil.NoSuchProcess):
                end(leftover)
        _, descendants = psutil.wait_procs(descendants, timeout=STOP_SECONDS / 3)
