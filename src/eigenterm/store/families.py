"""Families: one vocabulary over time, with one current edition."""

from dataclasses import asdict, dataclass
from pathlib import Path

from eigenterm.core.home import home
from eigenterm.files.json_files import read_json, valid_name, write_json

# The demo has families of its own, so that its editions never answer in place of the user's.
DEMO_FAMILY, DEMO_ICD_FAMILY = DEMO_FAMILIES = ("demo", "demo-icd10cm")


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
    return Family(**read_json(file)) if file.exists() else None


def families() -> list[Family]:
    """Every family, in the order that the user started them, the demo's last."""
    found = [Family(**read_json(file)) for file in (home() / "families").glob("*.json")]
    places = {name: place for place, name in enumerate(DEMO_FAMILIES, start=1)}
    return sorted(found, key=lambda family: (places.get(family.name, 0), family.created_at))


def default_family() -> Family | None:
    return next(iter(families()), None)
