"""Learn what medical words mean from a thesaurus and from text.

`__init__.pyi` lists the public names. Each is imported when first used, so a look-up never waits for Dagster.
"""

import lazy_loader

from eigenterm.core.home import place_compiled_code

place_compiled_code()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
