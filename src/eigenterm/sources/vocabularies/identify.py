"""Which edition some files are, found without reading their large tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from eigenterm.core.home import CONF
from eigenterm.files.archives import walk
from eigenterm.sources.vocabularies.formats import format_of
from eigenterm.sources.vocabularies.identity import Identity

__all__ = ["Identity", "identify"]


def identify(sources: Sequence[Path]) -> Identity:
    """What the files say of themselves. Tables say nothing, and MedGen names no edition."""
    # The folder that a source lies in may be all that names its release: 2026AB/META.
    files = [
        replace(file, label=f"{source.resolve().parent.name}/{file.label}")
        for source in sources
        for file in walk([source], nested=False)
    ]
    found = format_of(files).identify(files)
    is_shipped = sources[0].resolve().parent == (CONF / "vocabularies").resolve()
    return found._replace(edition=sources[0].name) if is_shipped else found
