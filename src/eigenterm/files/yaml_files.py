"""Reading YAML files into typed settings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from eigenterm.core.errors import UserError
from eigenterm.files.archives import source_file
from eigenterm.files.decoding import encoding_of, text_lines

Model = TypeVar("Model", bound=BaseModel)

MAX_BYTES = 10 << 20


def read_yaml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise UserError(f"{path} does not exist.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a settings file.")
    file = source_file(path)
    try:
        parameters = yaml.safe_load("".join(text_lines(file, encoding_of(file))))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f", line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else ""
        raise UserError(f"{path} is not valid YAML{where}.") from None
    if not isinstance(parameters, dict | None):
        raise UserError(f"{path} must hold `name: value` lines.")
    return parameters or {}


def overlay(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Later layers win, section by section. A list is replaced whole."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both_sections = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = overlay([merged[key], value]) if both_sections else value
    return merged


def dotted(parameters: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested sections as one level: `{"a": {"b": 1}}` gives `{"a.b": 1}`."""
    flat: dict[str, Any] = {}
    for key, value in parameters.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def nested(key: str, value: Any) -> dict[str, Any]:
    """The inverse of `dotted`, for one key."""
    first, _, rest = key.partition(".")
    return {first: nested(rest, value) if rest else value}


def validate(model: type[Model], parameters: Mapping[str, Any], origin: str) -> Model:
    try:
        return model.model_validate(parameters)
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            reason = "no such parameter" if error["type"] == "extra_forbidden" else error["msg"]
            place = ".".join(map(str, error["loc"]))
            problems.append(f"{place}: {reason}" if place else reason)
        raise UserError(f"{origin}: {'; '.join(problems).replace('Value error, ', '')}.") from None
