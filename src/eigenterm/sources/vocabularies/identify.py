"""Which edition some files are, found without reading their large tables."""

import datetime
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eigenterm.files.archives import SourceFile, walk
from eigenterm.sources.vocabularies.obo import obo_files, stanzas
from eigenterm.sources.vocabularies.rrf import rrf_files

_UMLS_EDITION = re.compile(r"(?<![0-9A-Z])(?:UMLS)?((?:19|20)\d\dA[A-D])(?![0-9A-Z])", re.IGNORECASE)
_USUAL_MONTH = {"AA": 5, "AB": 11, "AC": 12, "AD": 12}
_METADATA_BYTES = 16 << 20


class Identity(NamedTuple):
    edition: str | None = None
    family: str | None = None
    released: datetime.date | None = None


def identify(sources: Sequence[Path]) -> Identity:
    """What the files say of themselves. Tables say nothing, and MedGen names no edition."""
    files = list(walk(sources, nested=False))
    rrf = rrf_files(files)
    packed = [file for file in files if file.suffix == ".nlm"]
    if "MRCONSO" in rrf or packed:
        return _umls(files, rrf.get("MRDOC", []), [*rrf.get("MRCONSO", []), *packed], sources)
    if "MGCONSO" in rrf:
        return Identity(family="medgen")
    ontologies = obo_files(files)
    return _obo(ontologies[0]) if ontologies else Identity()


def _umls(
    files: list[SourceFile],
    documentation: list[SourceFile],
    tables: list[SourceFile],
    sources: Sequence[Path],
) -> Identity:
    # MRDOC.RRF says `RELEASE|umls.release.name|release_info|2016AA|`; release.dat `umls.release.name=2016AA`.
    stated = [*documentation, *(file for file in files if file.name.lower() == "release.dat")]
    text = "\n".join(file.head(_METADATA_BYTES).decode(errors="replace") for file in stated)
    facts = dict(reversed(re.findall(r"umls\.release\.(name|date)(?:=|\|\w*\|)([\w.-]+)", text)))
    # Failing those, the nearest name that holds one: `2016AA/META`, `umls-2016AA-mrconso.zip`.
    paths = [*(file.label for file in tables), *("/".join(path.resolve().parts[-2:]) for path in sources)]
    named = [found[-1].upper() for path in paths if (found := _UMLS_EDITION.findall(path))]
    edition = facts.get("name") or next(iter(named), None)
    released = _date(facts.get("date", ""))
    if released is None and edition and _UMLS_EDITION.fullmatch(edition):
        released = datetime.date(int(edition[-6:-2]), _USUAL_MONTH[edition[-2:].upper()], 1)
    return Identity(edition, "umls", released)


def _obo(file: SourceFile) -> Identity:
    header = next(stanzas(file))
    # Seen as `mondo`, `mondo/mondo-base`, `hp.obo` and whole addresses.
    ontology = re.sub(r"^https?://.*/", "", header.value("ontology")) or file.name
    family = _name(re.split(r"[/.]", ontology)[0].lower())
    version = header.value("data-version")
    released = _date(version)
    label = released.isoformat() if released else _name(version)
    if released is None:
        with suppress(ValueError):
            released = datetime.datetime.strptime(header.value("date")[:10], "%d:%m:%Y").date()
    return Identity("-".join(filter(None, (family, label))) or None, family or None, released)


def _name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._]+", "-", text)[:30].strip("-._")


def _date(text: str) -> datetime.date | None:
    if found := re.search(r"\d{4}-?\d\d-?\d\d", text):
        with suppress(ValueError):
            return datetime.date.fromisoformat(found[0])
    return None
