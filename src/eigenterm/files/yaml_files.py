"""Reading a YAML file of `name: value` lines."""

from pathlib import Path
from typing import Any

import yaml

from eigenterm.core.errors import UserError
from eigenterm.files.archives import source_file
from eigenterm.files.decoding import read_text

MAX_BYTES = 10 << 20


def read_yaml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    try:
        parameters = yaml.safe_load(read_text(source_file(path), MAX_BYTES))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else ""
        raise UserError(f"{path} is not valid YAML{where}.") from None
    except (RecursionError, ValueError, LookupError, AttributeError):
        raise UserError(f"{path} is nested too deeply, or holds an impossible value.") from None
    if not isinstance(parameters, dict | None):
        raise UserError(f"{path} must hold `name: value` lines.")
    return parameters or {}
