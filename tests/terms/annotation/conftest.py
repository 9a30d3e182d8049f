import shutil

import pytest

import eigenterm
from tests.quick_builds import building_in, train_quickly

# id: its names, the preferred one first
CONCEPTS = {
    "BLEED": ["Hemorrhage", "Bleeding"],
    "BRAIN-BLEED": ["Cerebral hemorrhage"],
    "SAH": ["Subarachnoid hemorrhage"],
    "MI": ["Myocardial infarction", "Heart attack"],
    "AIDS": ["Acquired immunodeficiency syndrome", "AIDS"],
    "ALL": ["Acute lymphoblastic leukemia", "ALL"],
    "WAS": ["Wiskott-Aldrich syndrome", "WAS"],
    "SCLEROSIS": ["Multiple sclerosis", "MS"],
    "MITRAL": ["Mitral stenosis", "MS"],
    "AORTIC": ["Aortic stenosis"],
    "SCAR": ["Severe cutaneous adverse reaction", "scar"],
    "ASTHMA": ["Asthma"],
    "MODERATE": ["Moderate persistent asthma"],
    "BREAST": ["Breast cancer"],
    "OVARY": ["Ovarian cancer"],
    "LUNG": ["Lung cancer", "lung"],
    "LIP": ["Cleft lip"],
    "PALATE": ["Cleft palate"],
    "COLD": ["Common cold", "Cold"],
    "MENIERE": ["Ménière's disease"],
    "WILSON": ["Wilson disease"],
    "LIVER": ["Liver disease"],
    "HEART": ["Heart failure"],
    "KIDNEY": ["Kidney abscess"],
    "LOW": ["Hypotension"],
    "FIBRILLATION": ["Atrial fibrillation"],
    "CLOT": ["Thromboembolism"],
    "FRACTURE": ["Fracture"],
    "INFECTION": ["Infection"],
    "PAIN": ["Pain"],
    "FEVER": ["Pyrexia", "CALOR"],
    "DUANE": ["Duane retraction syndrome", "Drs"],
    "VAGUE": ["Intermittent"],
    "AAA": ["Abdominal aortic aneurysm"],
    "STONE": ["Calculus of the kidney"],
    "ANXIETY": ["Anxiety"],
    "DEPRESSION": ["Depression"],
    "MIXED": ["Anxiety depression"],
    "HEPATITIS": ["Hepatitis"],
    "HEPATITIS-A": ["Hepatitis A"],
    "DISEASE": ["Disease"],
    "HIP": ["Hip fracture"],
    "ACUTE-HEART": ["Acute heart failure"],
    "PVD": ["Peripheral vascular disease"],
    "PCP": ["Pneumocystis pneumonia", "PCP"],
    "MVA": ["Mevalonic aciduria", "MVA"],
    "SWELLING": ["Hereditary angioedema", "Angioedema"],
    "GRADE": ["Tumor grade 4", "Grade 4"],
}
PARENTS = [("BRAIN-BLEED", "BLEED"), ("SAH", "BRAIN-BLEED"), ("MODERATE", "ASTHMA"), ("BLEED", "DISEASE")]
PARENTS += [("PAIN", "FEVER"), ("FEVER", "PAIN")]  # real hierarchies have cycles


@pytest.fixture(scope="session")
def built_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("annotation")
    source = folder / "vocabulary"
    source.mkdir()
    rows = [
        f"{id}\t{name}\t{int(not at)}\n" for id, names in CONCEPTS.items() for at, name in enumerate(names)
    ]
    (source / "concepts.tsv").write_text("id\tname\tis_preferred\n" + "".join(rows), encoding="utf-8")
    (source / "relations.tsv").write_text("child\tparent\n" + "".join(f"{a}\t{b}\n" for a, b in PARENTS))
    types = "id\ttype_id\ttype_name\nPAIN\tT184\tSign or Symptom\nVAGUE\tT079\tTemporal Concept\n"
    (source / "semantic_types.tsv").write_text(types)
    train_quickly(folder / "home")
    with building_in(folder / "home"):
        eigenterm.build_terms(source, edition="small", family="mine")
    return folder / "home"


@pytest.fixture
def edition(built_home, home):
    """A home of the test's own, with the edition `small` of the family `mine`."""
    shutil.copytree(built_home, home)
    return home


@pytest.fixture(scope="session")
def annotator(built_home):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EIGENTERM_HOME", str(built_home))
        return eigenterm.load_annotator()
