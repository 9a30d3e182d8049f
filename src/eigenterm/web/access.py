"""Who may use the workbench, and under which host names."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from eigenterm.core.errors import UserError

COOKIE = "eigenterm_token"
TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{16,256}")
HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    host_names: frozenset[str] = frozenset()
    beyond_loopback: bool = False

    @classmethod
    def for_server(cls, host: str, token: str | None = None, allowed_hosts: Sequence[str] = ()) -> Self:
        """A server that other machines can reach, directly or through a proxy, always gets a token."""
        if token and not TOKEN.fullmatch(token):
            raise UserError("EIGENTERM_TOKEN must be 16 to 256 letters, digits and ._~+/=- signs.")
        names = {_host_name(name) for name in allowed_hosts}
        if "" in names:
            raise UserError("--allow-host takes a bare host name, such as terms.example.org.")
        if _is_loopback(host) and not names:
            return cls(token or None)
        names |= {host.lower(), socket.gethostname().lower()}
        return cls(token or secrets.token_urlsafe(24), frozenset(names), beyond_loopback=True)

    def answers_to(self, host_header: str) -> bool:
        """A foreign site can point its own name at this machine. It cannot do so with a bare address."""
        name = _host_name(host_header)
        return (
            _is_loopback(name) or name in self.host_names or (self.beyond_loopback and bool(_address(name)))
        )

    def accepts(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(), self.token.encode())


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
