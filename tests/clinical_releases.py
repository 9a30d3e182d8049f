"""Small releases of ICD-10-CM and of Athena, laid out as their publishers lay them out."""

ENCOUNTERS = """<sevenChrDef><extension char="A">initial encounter for closed fracture</extension>
<extension char="B">initial encounter for open fracture</extension>
<extension char="D">subsequent encounter for fracture with routine healing</extension>
<extension char="S">sequela</extension></sevenChrDef>"""


def diag(code, title, *inside):
    return f"<diag><name>{code}</name><desc>{title}</desc>{''.join(inside)}</diag>\n"


def note(tag, text):
    return f"<{tag}><note>{text}</note></{tag}>"


def sides(stem, title):
    named = {"1": "right", "2": "left", "9": "unspecified"}
    return "".join(diag(stem + digit, title.format(side)) for digit, side in named.items())


KNEES = sides("Z96.65", "Presence of {} artificial knee joint")


def tabular(year=2026, back_pain=""):
    heart_failure = diag(
        "I50",
        "Heart failure",
        note("excludes1", "neonatal cardiac failure (P29.0)"),
        diag(
            "I50.2",
            "Systolic (congestive) heart failure",
            diag("I50.20", "Unspecified systolic (congestive) heart failure"),
            diag("I50.21", "Acute systolic (congestive) heart failure"),
            diag("I50.22", "Chronic systolic (congestive) heart failure"),
            diag("I50.23", "Acute on chronic systolic (congestive) heart failure"),
        ),
        diag("I50.8", "Other heart failure"),
        diag("I50.9", "Heart failure, unspecified", note("inclusionTerm", "Congestive heart failure NOS")),
    )
    circulatory = [
        diag("I10", "Essential (primary) hypertension"),
        heart_failure,
        diag("I63", "Cerebral infarction", diag("I63.9", "Cerebral infarction, unspecified")),
    ]
    others = [
        diag("C18", "Malignant neoplasm of colon", diag("C18.9", "Malignant neoplasm of colon, unspecified")),
        diag(
            "E11",
            "Type 2 diabetes mellitus",
            diag("E11.4", "Type 2 diabetes mellitus with diabetic neuropathy"),
            diag("E11.8", "Type 2 diabetes mellitus with unspecified complications"),
            diag("E11.9", "Type 2 diabetes mellitus without complications"),
        ),
        diag(
            "J18",
            "Pneumonia, unspecified organism",
            diag("J18.8", "Other pneumonia"),
            diag("J18.9", "Pneumonia, unspecified"),
        ),
        diag("M54", "Dorsalgia", diag("M54.5", "Low back pain", back_pain)),
        diag("P23", "Congenital pneumonia", diag("P23.9", "Congenital pneumonia, unspecified")),
        diag("S02", "Fracture of skull", ENCOUNTERS, diag("S02.2", "Fracture of nasal bones")),
        diag(
            "S72",
            "Fracture of femur",
            ENCOUNTERS,
            diag(
                "S72.00",
                "Fracture of neck of femur",
                note("inclusionTerm", "Fracture of hip NOS"),
                sides("S72.00", "Fracture of neck of {} femur"),
            ),
        ),
        diag("Z12", "Screening", diag("Z12.11", "Encounter for screening for malignant neoplasm of colon")),
        diag("Z96", "Implants", diag("Z96.65", "Presence of artificial knee joint", KNEES)),
        diag("Z82", "Family history of disabilities", diag("Z82.3", "Family history of stroke")),
        diag(
            "Z85",
            "Personal history of malignant neoplasm",
            diag(
                "Z85.0",
                "Personal history of malignant neoplasm of large intestine",
                note("inclusionTerm", "Conditions classifiable to C18"),
            ),
        ),
        diag(
            "Z86",
            "Personal history of certain other diseases",
            diag(
                "Z86.7",
                "Personal history of diseases of the circulatory system",
                note("inclusionTerm", "Conditions classifiable to I00-I99"),
                diag(
                    "Z86.73",
                    "Personal history of cerebral infarction",
                    note("inclusionTerm", "Personal history of stroke without residual deficits"),
                ),
                diag("Z86.79", "Personal history of other diseases of the circulatory system"),
            ),
        ),
    ]
    return f"""<?xml version="1.0" encoding="utf-8"?><ICD10CM.tabular><version>{year}</version>
<chapter><name>9</name><desc>Diseases of the circulatory system (I00-I99)</desc>
<section id="I10-I69"><desc>Heart and vessels (I10-I69)</desc>{"".join(circulatory)}</section></chapter>
<chapter><desc>The rest</desc><section><desc>The rest</desc>{"".join(others)}</section></chapter>
</ICD10CM.tabular>"""


INDEX = """<ICD10CM.index><version>2026</version><title>INDEX</title><letter><title>A</title>
<mainTerm><title>Apoplexy</title><see>Stroke</see></mainTerm>
<mainTerm><title>Diabetes, diabetic<nemod>(sugar)</nemod></title><code>E11.9</code></mainTerm>
<mainTerm><title>Failure, failed</title>
  <term level="1"><title>heart<nemod>(senile)</nemod> NEC</title><code>I50.9</code>
    <term level="2"><title>systolic</title><code>I50.2-</code></term></term></mainTerm>
<mainTerm><title>Gout</title><code>M10.9</code></mainTerm>
<mainTerm><title>Hypertension</title><code>I10</code></mainTerm>
<mainTerm><title>Stroke</title><code>I63.9</code></mainTerm>
</letter></ICD10CM.index>"""
NEOPLASMS = """<ICD10CM.index><indexHeading><head col="1">Neoplasm</head>
<head col="2">Malignant Primary</head>
<head col="5">Benign</head></indexHeading><letter>
<mainTerm><title>Neoplasm, neoplastic</title>
<term level="1"><title>bowel</title><cell col="2">C18.-</cell><cell col="5">-</cell></term>
</mainTerm></letter></ICD10CM.index>"""


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder


def write_icd(folder, year=2026, back_pain=""):
    files = {"tabular.xml": tabular(year, back_pain), "index.xml": INDEX, "neoplasm.xml": NEOPLASMS}
    return write_files(folder, files)


def tabbed(*rows):
    return "".join(row.replace("|", "\t") + "\n" for row in rows)


ATHENA = {
    "CONCEPT.csv": tabbed(
        "concept_id|concept_name|domain_id|vocabulary_id|concept_class_id|standard_concept|concept_code"
        "|invalid_reason",
        "1|Disorder of lung|Condition|SNOMED|Disorder|S|1001|",
        "2|Asthma|Condition|SNOMED|Disorder|S|1002|",
        "3|Asthma|Meas Value|LOINC|Answer|S|LA3-1|",
        '4|"Barking cough|Condition|SNOMED|Disorder|S|1004|',
        "5|Wheezy bronchitis|Condition|ICD10CM|Code||J45.909|",
        "6|Asthma with cough|Condition|ICD10CM|Code||J45.991|",
        "7|Chest trouble|Condition|SNOMED|Disorder||1007|U",
        "8|Vapours|Condition|SNOMED|Disorder|S|1008|D",
        "9|Respiratory drugs|Drug|ATC|ATC 1st|C|R|",
        "ten|Not a concept|Drug|ATC|ATC 1st|S|T|",
        "11|Too few fields",
    ),
    "CONCEPT_RELATIONSHIP.csv": tabbed(
        "concept_id_1|concept_id_2|relationship_id|invalid_reason",
        "2|2|Maps to|", "2|1|Is a|", "1|2|Subsumes|", "1|4|Subsumes|", "5|2|Maps to|", "2|5|Mapped from|",
        "5|4|Maps to|D", "6|2|Maps to|", "6|4|Maps to|", "7|1|Concept replaced by|", "9|99|Maps to|",
    ),
    "CONCEPT_SYNONYM.csv": tabbed(
        "concept_id|concept_synonym_name|language_concept_id",
        "2|Bronchial asthma|4180186", "2|Asma|4182511", "5|Wheezing disease|4180186", "8|Hysterics|4180186",
    ),
    "VOCABULARY.csv": tabbed("vocabulary_id|vocabulary_version", "SNOMED|2024-02-01", "None|v5.0 30-AUG-24"),
}  # fmt: skip
