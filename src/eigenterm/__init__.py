"""Learn what medical words mean from a thesaurus and from text.

`__init__.pyi` lists the public names. Each is imported when first used, so a look-up never waits for Dagster.
"""

import importlib

import lazy_loader

from eigenterm.core.home import place_compiled_code
from eigenterm.store.repairs import repair_with

place_compiled_code()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# The store lies below the pipelines, so it is handed the function that computes a lost stage again.
repair_with(lambda *build: importlib.import_module("eigenterm.pipelines.repairing").repair(*build))
