"""NLM's SPECIALIST lexicon: inflections (LRAGR), spelling variants (LRSPL) and nominalisations (LRNOM)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from eigenterm.core.errors import UserError
from eigenterm.files.accounting import Ledger
from eigenterm.files.archives import walk
from eigenterm.sources.vocabularies.rrf import read_rrf

_COLUMNS = {
    "LRAGR": "EUI FORM CATEGORY AGREEMENT UNINFLECTED BASE",
    "LRSPL": "EUI FORM BASE",
    "LRNOM": "EUI BASE CATEGORY FORM_EUI FORM FORM_CATEGORY",
}


@dataclass(frozen=True)
class Lexicon:
    """Sorted (form, base) pairs, in the lexicon's letter case. A form can have several bases."""

    inflections: list[tuple[str, str]]  # emboli: embolus; a base is listed as its own form too
    spellings: list[tuple[str, str]]  # tumour: tumor
    nominalisations: list[tuple[str, str]]  # occlude: occlusion


def read_lexicon(paths: Sequence[Path], ledger: Ledger | None = None) -> Lexicon:
    """From the files, or from a folder or archive that holds any of them."""
    ledger = ledger or Ledger()
    pairs: dict[str, set[tuple[str, str]]] = {name: set() for name in _COLUMNS}
    for file in walk(paths):
        for name, columns in _COLUMNS.items():
            if file.name.upper().removesuffix(".TXT").endswith(name):
                for records in read_rrf([file], columns, "FORM BASE", ledger):
                    records.require("FORM", "BASE")
                    records.origin.keep(ledger, len(records.table))
                    pairs[name].update(
                        zip(records["FORM"].to_pylist(), records["BASE"].to_pylist(), strict=True)
                    )
    if not any(pairs.values()):
        raise UserError(f"Found no LRAGR, LRSPL or LRNOM file in {', '.join(map(str, paths))}.")
    return Lexicon(*map(sorted, pairs.values()))
