"""Make `home.tar.xz` and `answers.json`. Only the eigenterm of commit 915f70e may run this: see README.md."""

import json
import os
import shutil
import tarfile
from itertools import product
from pathlib import Path

HERE = Path(__file__).parent
HOME, SOURCES = Path("/tmp/eigenterm-home"), Path("/tmp/eigenterm-sources")
os.environ["EIGENTERM_HOME"] = str(HOME)

import eigenterm  # noqa: E402

ORGANS = {"heart": "cardiac", "lung": "pulmonary", "kidney": "renal", "liver": "hepatic", "skin": "cutaneous"}
TROUBLES = ["failure", "abscess", "injury", "cancer"]
EXAMPLES = """phrase,concept_id,context
weak ticker,C1,
Bright's trouble,C9,Bright's trouble was found on the renal panel.
CA of lung and liver,C8|C16,
boil,C18,
boil,C18,
boil,C19,
"""
GOLD = """phrase,concept_id
failure of the heart,C1
renal cancers,C12
injured liver,C15
lung and skin abscess,C6|C18
"""
PHRASES = ["heart failure", "weak ticker", "Bright's trouble", "boil", "HF-2", "hepatic cancer", "sore skin"]
STORIES = [
    "AIR WAS SEEN IN THE LINE AND THE PUMP GAVE NO ALARM. THE PATIENT HAD HEART FAILURE.",
    "A LARGE AIR BUBBLE PASSED THE SENSOR, CAUSING LUNG INJURY.",
    "THE PUMP RAN DRY AND DREW AIR TOWARD THE PATIENT'S CATHETER.",
    "THE BATTERY WOULD NOT HOLD A CHARGE DURING TRANSPORT.",
    "THE REAR CASE WAS CRACKED; THERE WAS NO SKIN INJURY.",
    "THE START KEY STUCK AND A RATE COULD NOT BE ENTERED.",
    "THE SCREEN FROZE WITH ERROR 322 AFTER A SOFTWARE UPDATE.",
    "AN OVER-INFUSION OF 12.5 ML/HR LED TO RENAL FAILURE.",
]
PLACES = ["IN THE INTENSIVE CARE UNIT AT NIGHT", "AT HOME, AS A CAREGIVER TOLD THE DISTRIBUTOR"]
REPEATED = "DURING ROUTINE TESTING THE POLE CLAMP OF THE PUMP WAS FOUND LOOSE AND WAS TIGHTENED BY STAFF."


def write(name, text):
    (SOURCES / name).parent.mkdir(parents=True, exist_ok=True)
    (SOURCES / name).write_text(text)
    return SOURCES / name


def vocabulary(year):
    rows = ["id\tname\tis_preferred", "C0\tdisorder\t1"]
    for number, (organ, trouble) in enumerate(product(ORGANS, TROUBLES), 1):
        if (year, number) != (2026, 20):
            rows += [f"C{number}\t{organ} {trouble}\t1", f"C{number}\t{ORGANS[organ]} {trouble}\t0"]
    rows += ["C21\tbone cancer\t1"] * (year == 2026)
    write(f"{year}/relations.tsv", "child\tparent\n" + "".join(f"C{n}\tC0\n" for n in range(1, 20)))
    return write(f"{year}/concepts.tsv", "\n".join(rows) + "\n").parent


def fda_files():
    texts = [f"{story} IT HAPPENED {PLACES[0]}." for story in STORIES] + [REPEATED] * 3
    master = ["MDR_REPORT_KEY|REPORT_NUMBER|DATE_RECEIVED|DATE_OF_EVENT|EVENT_TYPE"]
    device = ["MDR_REPORT_KEY|DEVICE_SEQUENCE_NO|BRAND_NAME|MANUFACTURER_D_NAME|DEVICE_REPORT_PRODUCT_CODE"]
    text = ["MDR_REPORT_KEY|MDR_TEXT_KEY|TEXT_TYPE_CODE|PATIENT_SEQUENCE_NUMBER|DATE_REPORT|FOI_TEXT"]
    for key, description in enumerate(texts, 101):
        master.append(f"{key}|0000-2024-{key}|01/{key - 100:02}/2024|12/30/2023|{'IN' if key < 104 else 'M'}")
        device.append(f"{key}|1|EXAMPLE FLOW|EXAMPLE MEDICAL|FRN")
        text += [f"{key}|{key}1|D|1||{description}", f"{key}|{key}2|N|1||THE DEVICE WAS NOT RETURNED."]
    for name, lines in {"mdrfoi": master, "device": device, "foitext": text}.items():
        write(f"fda/{name}.txt", "\n".join(lines) + "\n")
    return SOURCES / "fda"


def build():
    # Without the bundled background, the index is kilobytes and not tens of megabytes.
    small = "hybrid:\n  background: {vocabularies: [], word_lists: false}\n  latent: {dimensions: 8}\n"
    (HOME / "conf/experiments/terms").mkdir(parents=True)
    (HOME / "conf/experiments/terms/default.yaml").write_text(small)
    learning = {"examples": write("examples.csv", EXAMPLES), "gold": write("gold.csv", GOLD)}
    both = ["default", "lsi"]
    eigenterm.build_terms(
        vocabulary(2025), edition="clinic-2025", family="clinic", experiments=both, **learning
    )
    eigenterm.build_terms(vocabulary(2026), edition="clinic-2026", family="clinic")
    curator = eigenterm.load_curator("clinic-2026")
    curator.decide("alias", "HF-2", "C1", note="the ward's shorthand")
    curator.decide("prefer", "Hepatoma", "C16")
    curator.decide("veto", "sore skin", "C18")
    curator.decide("alias", "withdrawn", "C2")
    curator.withdraw("withdrawn")

    rows = "".join(
        f'L{n},"{story.capitalize()} {PLACES[1].capitalize()}."\n' for n, story in enumerate(STORIES)
    )
    said = {"101": "yes", "0000-2024-102": "yes", "103": "yes", "104": "no", "105": "no", "106": "no"}
    labels = write("labels.csv", "report_id,label\n" + "".join(f"{id},{it}\n" for id, it in said.items()))
    eigenterm.build_reports(fda_files(), collection="pumps", labels=labels, edition="clinic")
    table = write("local.csv", f"Case,Story\n{rows}")
    eigenterm.build_reports(table, collection="pumps", add=True, id_column="Case", text_column="Story")

    pumps = eigenterm.load_collection("pumps")
    default, air = pumps.screen(), pumps.screen("air")
    default.label("109", "no")  # with its two copies
    default.label("108", "yes")
    default.label("107", "yes")
    default.undo()
    air.start_from("air in the line")
    air.label("L0", "yes", duplicates=False)
    air.label("L3", "no", duplicates=False)
    air.label("L4", "unsure", duplicates=False)


def answers():
    pumps = eigenterm.load_collection("pumps")
    builds = product(["clinic-2025", "clinic-2026"], ["default", "lsi"])
    return {
        "status": [
            [entry.kind, entry.name, entry.experiment, entry.size, entry.current]
            for entry in eigenterm.status()
        ],
        "links": {
            f"{edition} {experiment}": {
                phrase: [result.status, result.best and result.best.concept_id]
                for phrase, result in zip(
                    PHRASES, eigenterm.load_linker(edition, experiment).link(PHRASES), strict=True
                )
            }
            for edition, experiment in builds
        },
        "labels": {question: pumps.screen(question).export() for question in pumps.questions()},
        "history": {question: pumps.screen(question).history() for question in pumps.questions()},
        "reports": eigenterm.sql("SELECT * EXCLUDE (collection) FROM reports").to_pylist(),
    }


if __name__ == "__main__":
    build()
    given = json.dumps(answers(), indent=1, default=str)
    shutil.rmtree(SOURCES)
    installation = str(Path(eigenterm.__file__).parent)
    for pointer in HOME.glob("*/*/builds/*.json"):
        pointer.write_text(pointer.read_text().replace(installation, "/opt/eigenterm"))
    (HERE / "answers.json").write_text(given + "\n")
    with tarfile.open(HERE / "home.tar.xz", "w:xz") as archive:
        anonymous = {"uid": 0, "gid": 0, "uname": "", "gname": ""}
        archive.add(HOME, "home", filter=lambda member: member.replace(**anonymous, deep=False))
    shutil.rmtree(HOME)
