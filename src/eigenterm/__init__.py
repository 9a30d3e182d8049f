"""Learn what medical words mean from a thesaurus and from text.

Each verb is imported when first used, so that a look-up never pays for Dagster.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenterm.building import build_reports as build_reports
    from eigenterm.building import build_terms as build_terms
    from eigenterm.errors import UserError as UserError
    from eigenterm.store.cleaning import clean as clean
    from eigenterm.store.query import sql as sql
    from eigenterm.store.status import status as status
    from eigenterm.sweeps import sweep as sweep
    from eigenterm.terms.editions import promote as promote
    from eigenterm.terms.linker import load_linker as load_linker

_MODULES = {
    "UserError": "errors",
    "build_reports": "building",
    "build_terms": "building",
    "clean": "store.cleaning",
    "load_linker": "terms.linker",
    "promote": "terms.editions",
    "sql": "store.query",
    "status": "store.status",
    "sweep": "sweeps",
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'eigenterm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"eigenterm.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
