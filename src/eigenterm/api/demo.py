"""The demo's editions and collection: the bundled Mondo and ICD-10-CM, and generated pump reports."""

import tempfile
from pathlib import Path

from eigenterm.api.building import build_reports, build_terms
from eigenterm.api.demo_reports import write_demo_reports
from eigenterm.builds.recipes import ReportsRecipe, TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.core.home import CONF, make_home
from eigenterm.store.families import DEMO_FAMILY, DEMO_ICD_FAMILY

EDITION, ICD_EDITION = "mondo", "icd10cm"
COLLECTION = "demo"
RISING_REPORTS = 12


def build_demo() -> None:
    folder = make_home() / "demo"
    edition, collection = TermsRecipe.find(EDITION), ReportsRecipe.find(COLLECTION)
    if edition and edition.family != DEMO_FAMILY:
        raise _name_taken(f"edition {EDITION}")
    if collection and collection.deliveries[0].sources[0].origin.parts[-2:] != ("demo", "reports"):
        raise _name_taken(f"collection {COLLECTION}")
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            write_demo_reports(draft := Path(scratch) / "demo", rising=RISING_REPORTS)
            draft.rename(folder)
    build_terms(CONF / "vocabularies" / "mondo", edition=EDITION, family=DEMO_FAMILY)
    own_icd = TermsRecipe.find(ICD_EDITION)
    if own_icd is None or own_icd.family == DEMO_ICD_FAMILY:  # the user's own will do as well
        build_terms(CONF / "vocabularies" / "icd10cm", edition=ICD_EDITION, family=DEMO_ICD_FAMILY)
    build_reports(folder / "reports", collection=COLLECTION, labels=folder / "labels.csv", add=True)


def _name_taken(what: str) -> UserError:
    return UserError(
        f"The demo would replace your own {what}. Run it with EIGENTERM_HOME set to another folder."
    )
