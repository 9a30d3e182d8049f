"""A process that gets ready on another core, while this one builds, and then answers calls.

It is not one of `core.processes`, as those outlive a parent that is killed: this one ends with its input.
"""

import json
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from eigenterm.core.collector import collect_rarely


class HelperError(Exception):
    """Its message is the name of the type of the helper's error, as the error's own might quote anything."""


class Helper:
    """Functions are sent by name, and their arguments and results as lines of JSON."""

    def __init__(self, prepare: Callable[[], None]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self._send(prepare)

    def call(self, function: Callable, *arguments: Any) -> Any:
        self._send(function, *arguments)
        assert self._process.stdout
        result, failure = json.loads(self._process.stdout.readline())
        if failure:
            raise HelperError(failure)
        return result

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()

    def _send(self, function: Callable, *arguments: Any) -> None:
        request = [f"{function.__module__}:{function.__name__}", arguments]
        print(json.dumps(request), file=self._process.stdin, flush=True)


def _answer(request: str) -> tuple[Any, str | None]:
    try:
        name, arguments = json.loads(request)
        return pkgutil.resolve_name(name)(*arguments), None
    except Exception as error:
        return None, type(error).__name__


def _serve() -> None:
    collect_rarely()
    replies, sys.stdout = sys.stdout, sys.stderr
    _answer(sys.stdin.readline())  # if the preparation fails, a call will meet the same fault and tell of it
    for request in sys.stdin:
        print(json.dumps(_answer(request)), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
