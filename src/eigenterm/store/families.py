"""Families: one vocabulary over time, with one current edition."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from eigenterm.core.home import home
from eigenterm.files.json_files import Damaged, read_json, valid_name, write_json

# The demo has families of its own, so that its editions never answer in place of the user's.
DEMO_FAMILY, DEMO_ICD_FAMILY = DEMO_FAMILIES = ("demo", "demo-icd10cm")
DEMO_FAMILY_OF = {"mondo": DEMO_FAMILY, "icd10cm": DEMO_ICD_FAMILY}  # by the user's of the same vocabulary


@dataclass(frozen=True)
class Family:
    name: str
    current: str
    created_at: str
    # Editions that a user moved back from, or past. Rebuilding one does not undo that choice.
    passed_over: list[str]

    def save(self) -> None:
        write_json(family_file(self.name), asdict(self))


def family_file(name: str) -> Path:
    return home() / "families" / f"{valid_name(name, 'a family')}.json"


def find_family(name: str) -> Family | None:
    file = family_file(name)
    try:
        return Family(**read_json(file)) if file.exists() else None
    except Damaged:
        raise Damaged(f"{file} is damaged. Delete it, and run `eigenterm promote EDITION`.") from None


def families(skip_damaged: bool = True) -> list[Family]:
    """Every family, in the order that the user started them, the demo's last."""
    found: list[Family] = []
    for file in (home() / "families").glob("*.json"):
        with suppress(*[Damaged] if skip_damaged else []):
            found += filter(None, [find_family(file.stem)])
    places = {name: place for place, name in enumerate(DEMO_FAMILIES, start=1)}
    return sorted(found, key=lambda family: (places.get(family.name, 0), family.created_at))


def default_family() -> Family | None:
    return next(iter(families(skip_damaged=False)), None)  # no other family may answer in its place
