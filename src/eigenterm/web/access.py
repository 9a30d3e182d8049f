"""Who may use the workbench, and under which host names."""

import hashlib
import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.files.writing import locked, whole_file

TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,256}")
HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    token: str = field(repr=False)
    host_names: frozenset[str] = frozenset()
    beyond_loopback: bool = False
    # For the printed address, which a history or a log may keep. Unlike the token, it ends with the server.
    link_code: str = field(default_factory=partial(secrets.token_urlsafe, 16), repr=False)

    @classmethod
    def for_server(cls, host: str, token: str | None = None, allowed_hosts: Sequence[str] = ()) -> Self:
        """Even a loopback port is open to every account on the machine, so there is always a token."""
        token = token or stored_token()
        if not TOKEN.fullmatch(token):
            raise UserError(
                "EIGENTERM_TOKEN, or else the home folder's file `token`, must be 16 to 256 letters, digits "
                "and ._~+/=- signs."
            )
        names = {_host_name(name) for name in allowed_hosts}
        if "" in names:
            raise UserError("--allow-host takes a bare host name, such as terms.example.org.")
        if _is_loopback(host) and not names:
            return cls(token)
        names |= {host.lower(), socket.gethostname().lower()}
        return cls(token, frozenset(names), beyond_loopback=True)

    def answers_to(self, host_header: str) -> bool:
        """A foreign site can point its own name at this machine. It cannot do so with a bare address."""
        name = _host_name(host_header)
        return (
            _is_loopback(name) or name in self.host_names or (self.beyond_loopback and bool(_address(name)))
        )

    def accepts(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())

    def accepts_link(self, code: str) -> bool:
        return secrets.compare_digest(code.encode(), self.link_code.encode())

    @property
    def cookie(self) -> str:
        """Its name. All of a host's ports share cookies, and each home's workbench needs its own."""
        return f"eigenterm_{hashlib.sha256(self.token.encode()).hexdigest()[:8]}"


def stored_token() -> str:
    """The token in the home folder, made on first use."""
    path = make_home() / "token"
    if not path.exists():
        with locked(path.with_suffix(".lock")):
            if not path.exists():
                with whole_file(path) as stream:
                    stream.write(f"{secrets.token_urlsafe(24)}\n".encode())
                path.chmod(0o600)
    return path.read_text("utf-8", errors="replace").strip()


def _host_name(header: str) -> str:
    found = HOST.fullmatch(header.lower())
    return found["address"] or found["name"] if found else ""


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost"
