"""Invented editions."""

import random

NO_BACKGROUND = {"background": {"vocabularies": [], "word_lists": False}}
NAMES = {
    "C01": ["Myocardial Infarction", "Heart attack", "MI"],
    "C02": ["Kidney Failure", "Renal failure", "Failure, Kidney"],
    "C03": ["Kidney Neoplasms", "Renal neoplasm"],
    "C04": ["Kidney Calculi", "Renal calculus"],
    "C05": ["Kidney abscess"],
    "C06": ["Lung abscess"],
    "C07": ["Acquired Immunodeficiency Syndrome", "AIDS"],
    "C08": ["Hearing loss"],
    "C09": ["Crohn Disease"],
    "C10": ["Disease"],
    "C11": ["Chronic Disease"],
    "C12": ["Asthma"],
    "C13": ["Moderate persistent asthma"],
    "C14": ["Common cold", "cold"],
    "C15": ["Low temperature", "cold"],
    "C16": ["Stroke"],
    "C17": ["Herpes zoster"],
    "C18": ["Meniere Disease"],
    "C19": ["Headache"],
    "C20": ["Pneumonia"],
    "C21": ["Diabetes mellitus type 2"],
    "C22": ["Fracture of left femur"],
    "C23": ["Breast cancer"],
    "C24": ["Ovarian cancer"],
    "C25": ["Breast"],
    "C26": ["Nausea and vomiting"],
    "C27": ["Nausea"],
    "C28": ["Vomiting"],
    "C29": ["Multiple sclerosis", "MS"],
    "C30": ["Mitral stenosis", "MS"],
    "C31": ["Rituximab"],
    "C32": ["Left to right shunt"],
    "C33": ["Portal hypertension"],
    "C34": ["Absence of tibia"],
    "C35": ["Migraine without aura"],
    "C36": ["Overweight"],
    "C37": ["Liver toxicity"],
    "C38": ["Neurotoxicity"],
    "C39": ["Dyspnea"],
}
TYPES = {"C15": "T070|Natural Phenomenon or Process", "C25": "T023|Body Part", "C31": "T121|Drug"}
PARENTS = {"C13": "C12", "C09": "C10", "C11": "C10"}


def write_umls(folder, names=NAMES, shuffle=None, merged=()):
    folder.mkdir(parents=True, exist_ok=True)
    atoms, types = [], []
    for concept, own in names.items():
        code = "D020521" if concept == "C16" else f"D{concept[1:]}"
        for place, name in enumerate(own):
            status, kind = ("S", "ET") if place else ("P", "MH")
            ids = f"L{concept}{place}|PF|S{concept}{place}|Y|A{concept}{place}"
            atoms.append(f"{concept}|ENG|{status}|{ids}||||MSH|{kind}|{code}|{name}|0|N||\n")
        type_id, type_name = TYPES.get(concept, "T047|Disease or Syndrome").split("|")
        types.append(f"{concept}|{type_id}|B2|{type_name}|AT{concept}||\n")
    if shuffle is not None:
        random.Random(shuffle).shuffle(atoms)
    links = [f"{child}||CUI|PAR|{parent}||CUI||R1||MSH|MSH|||N||\n" for child, parent in PARENTS.items()]
    (folder / "MRCONSO.RRF").write_text("".join(atoms))
    (folder / "MRSTY.RRF").write_text("".join(types))
    (folder / "MRREL.RRF").write_text("".join(links))
    if merged:
        (folder / "MRCUI.RRF").write_text("".join(f"{old}|2026AA|SY|||{new}|Y|\n" for old, new in merged))
    return folder


def write_table(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    rows = (
        f"{id}\t{name}\t{int(not place)}\n" for id, own in names.items() for place, name in enumerate(own)
    )
    (folder / "concepts.tsv").write_text("id\tname\tis_preferred\n" + "".join(rows), encoding="utf-8")
    return folder


def first(linker, phrase, context=None, **options):
    """The status and the best concept."""
    (result,) = linker.link([phrase], [context], **options)
    return result.status, result.best and result.best.concept_id


def ranking(result):
    return result.status, [(match.concept_id, match.score) for match in result.matches]
