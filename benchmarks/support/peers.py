"""Peers live in environments of their own under `.peers/`, apart from the product's dependencies."""

import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).resolve().parents[2] / ".peers"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment that holds the requirements, installed on first use."""
    folder = PEERS / name
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    if not installed.exists() or installed.read_text().split() != list(requirements):
        print(f"Installing the peer {name} in {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements], check=True)
        installed.write_text("\n".join(requirements))
    return python
