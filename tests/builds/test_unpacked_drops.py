from eigenterm.builds.inbox import drops, inbox_folder
from tests.clinical_releases import ATHENA, write_files, write_icd


def test_a_release_unpacked_into_its_familys_folder_is_one_drop():
    inbox = inbox_folder("edition")
    write_files(inbox / "omop", ATHENA)
    write_icd(inbox / "icd10cm")
    write_files(inbox / "mesh", {"desc2025.xml": "", "desc2026.xml": ""})
    found = sorted(drop.path.relative_to(inbox).as_posix() for drop in drops())
    assert found == ["icd10cm", "mesh/desc2025.xml", "mesh/desc2026.xml", "omop"]
