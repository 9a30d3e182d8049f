"""Taking a family's mapping projects along when another edition becomes its current one."""

from dataclasses import asdict

from eigenterm.core.errors import UserError
from eigenterm.core.progress import say
from eigenterm.store.families import find_family
from eigenterm.store.mapping_store import project_records


def review_projects(family_name: str) -> dict[str, dict[str, int]]:
    """Update each project, and return its counts. One whose edition was chosen since then stays."""
    family = find_family(family_name)
    counts = {}
    for record in project_records():
        if family is None or record.family != family.name or record.current_when_chosen == family.current:
            continue
        from eigenterm.terms.mapping.project import MappingProject  # slow to import, and seldom needed

        try:
            update = MappingProject(record.id).update(family.current)
        except UserError as error:
            say(f"The mapping project {record.name} stays on {record.edition}. {error}")
        else:
            say(f"The mapping project {record.name} is now on {family.current}. Rows: {update}.")
            counts[record.name] = asdict(update)
    return counts
