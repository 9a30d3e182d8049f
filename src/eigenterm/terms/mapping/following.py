"""Taking a family's mapping projects along when another edition becomes its current one."""

from dataclasses import asdict

from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.store import curation
from eigenterm.store.families import DEMO_FAMILY_OF, Family, find_family
from eigenterm.store.mapping_records import ProjectRecord
from eigenterm.store.mapping_store import project_records
from eigenterm.store.recipe_files import read_recipe


def review_projects(family_name: str) -> dict[str, dict[str, int]]:
    """Update each project, and return its counts. One whose edition was chosen since then stays."""
    family = find_family(family_name)
    counts = {}
    for record in project_records():
        if family is None or not _follows(record, family):
            continue
        if record.family != family.name:
            # The family's own corrections come last, so that they overrule those made on the demo.
            curation.record(family.name, curation.decisions(record.family) + curation.decisions(family.name))
        from eigenterm.terms.mapping.project import MappingProject  # slow to import, and seldom needed

        try:
            update = MappingProject(record.id).update(family.current)
        except UserError as error:
            say(f"The mapping project {record.name} stays on {record.edition}. {error}")
        else:
            say(f"The mapping project {record.name} is now on {family.current}. Rows: {update}.")
            counts[record.name] = asdict(update)
    return counts


def _follows(record: ProjectRecord, family: Family) -> bool:
    """Work begun on the demo goes on with the user's own release of that vocabulary, unless that is older."""
    if record.family == family.name:
        return record.current_when_chosen != family.current
    if record.family != DEMO_FAMILY_OF.get(family.name):
        return False
    own, demo = (_release_date(edition) for edition in (family.current, record.edition))
    return not (own and demo and own < demo)


def _release_date(edition: str) -> str | None:
    return (read_recipe("edition", edition) or {}).get("released")
