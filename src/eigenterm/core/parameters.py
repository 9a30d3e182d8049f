"""The base of every typed group of parameters, and merging and checking the values that users give."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from eigenterm.core.errors import UserError

Model = TypeVar("Model", bound=BaseModel)


class Parameters(BaseModel):
    """Immutable, and strict about names, so that a misspelt parameter is an error and not a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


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
        return model(**{str(name): value for name, value in parameters.items()})
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            reason = "no such parameter" if error["type"] == "extra_forbidden" else error["msg"]
            place = ".".join(map(str, error["loc"]))
            problems.append(f"{place}: {reason}" if place else reason)
        raise UserError(f"{origin}: {'; '.join(problems).replace('Value error, ', '')}.") from None
