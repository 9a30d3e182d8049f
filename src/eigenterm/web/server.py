"""Running the workbench."""

import socket
from collections.abc import Sequence
from threading import Event, Thread

import uvicorn

from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.core.options import as_field, spell_options
from eigenterm.core.progress import say
from eigenterm.web.access import Access
from eigenterm.web.app import create_app

QUIET_SECONDS, LONGEST_WARM_UP_SECONDS = 3, 30


def run_workbench(host: str, port: int, token: str | None = None, allowed_hosts: Sequence[str] = ()) -> None:
    """Serve until interrupted. Port 0 takes any free one."""
    access = Access.for_server(host, token, allowed_hosts)
    with _listen(host, port) as listener:
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        address, app = f"http://{shown}:{listener.getsockname()[1]}", create_app(access)
        Thread(target=_announce, args=[app.state.warm, address, access, bool(token)], daemon=True).start()
        spell_options(as_field)
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        uvicorn.Server(config).run([listener])


def _announce(warm: Event, address: str, access: Access, has_own_token: bool) -> None:
    """Once the first pages will be quick. A tab that is already open is served meanwhile."""
    if not warm.wait(QUIET_SECONDS):
        say("Opening your editions and collections...")
        warm.wait(LONGEST_WARM_UP_SECONDS)
    say(f"The workbench is at {address} (Ctrl-C stops it). This address signs you in:")
    say(f"\n    {address}/sign-in?code={access.link_code}\n")
    say(f"A program sends the token in {'EIGENTERM_TOKEN' if has_own_token else home() / 'token'}.")
    if access.beyond_loopback:
        say("Its traffic is not encrypted: for patient text, reach it through SSH or an HTTPS proxy.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise UserError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host."
        ) from None
    # Connections inherit this. Without it, each small response waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
