"""Reports whose text tells of the patient's death, but that were filed as something else."""

import re

import numpy as np
import pyarrow.compute as pc

from eigenterm.reports.brief.evidence import LITERATURE
from eigenterm.reports.brief.folder import Death
from eigenterm.reports.brief.passages import passage
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.text.assertion.english import RELATIVE
from eigenterm.text.assertion.scopes import assertions, plain

WORDS = "died|expired|passed away|deceased|dead|death|demise|fatal outcome|succumbed|did not survive"
DEATH_WORD = re.compile(rf"\b(?:{WORDS})\b", re.IGNORECASE)
PERSON = (
    "patients?|pts?|he|she|user|customer|consumer|client|resident|subject|recipient|plaintiff|decedent|man"
    f"|woman|male|female|child|baby|infant|newborn|fetus|individual|person|who|{RELATIVE}"
)
THING = (
    "batter(?:y|ies)|device|pump|unit|system|machine|meter|monitor|sensor|transmitter|receiver|controller"
    "|screen|motor|generator|ipg|ins|stimulator|phone|remote|charger|pod|product|strips?|lot|insulin|reagent"
    "|kit|it|implant|stent|catheter|pads?|electrodes?|warranty|timer|session|tissue|cells?|tooth|skin|nerve"
    "|iud|insects?|doctor|surgeon|physician"
)
# Devices die and expire too, so the nearest subject must be a person.
SUBJECT = re.compile(rf"\b(?:(?P<person>{PERSON})(?!'s)|(?P<thing>{THING}))\b|[.;]\s")
# In "she was taken off the pump and died" the pump is no subject.
OBJECT = re.compile(rf"\b(?:off|on|from|with|of|to|using|wearing) (?:\w+ ){{0,2}}(?:{THING})(?= and\b|,)")
# The words before a death that did not happen, or was not a person's.
NO_DEATH = re.compile(
    r"\b(?:almost|nearly|near|close to|(?:could|would|might|should)(?: \w+)? have|(?:scared|worried) to"
    r"|(?:fear\w*|afraid|brink|screen|threat) of|like|life (?:or|and)|cell|tissue|skin|bone|muscle|non"
    r"|(?:almost|nearly) \w+ed(?: \w+)? and"
    r"|(?:wish|thought|feel|felt|malfunction were)\w*(?: \w+){1,5}|likely to(?: \w+){1,5})[ -]\Z"
)
# The words after it, as in "dead battery" and the regulation's "death or serious injury".
NO_DEATH_AFTER = re.compile(
    rf" (?:{THING}|\w+ insects?|volume|air|space|error|donor|alarm|or serious|and/or serious)\b"
)
# A maker's narrative quotes risks, so there a noun counts only in words that take the death as fact.
AS_FACT = re.compile(r"\b(?:(?:patient|pt|customer|user|resident)(?:'s)?|his|her|(?:cause|date|time) of) \Z")
# A death among the things that may happen, as in a consent form or a lawsuit.
LISTED = re.compile(
    r"\b(?:includ\w+|and/or|potential|possib\w+|risks?|discuss\w+|regarding \w+,|fear|can|will|may|i)"
    r"\b[^.]*\Z"
)
FOUND = re.compile(r"\b(?:pronounced|declared|found|brain|is|was)(?: \w+){0,3}[ -]\Z")
# A writer who tells of their own care is alive, so a death in the story is someone else's...
WRITER_IS_PATIENT = re.compile(
    rf"\bmy (?:\w+ )?(?:implants|surgery|symptoms|{THING})\b"
    r"|\bi (?:\w+ ){1,5}(?:implant|explant|surgery|diagnosed|cancer)"
)
# ...unless that person was treated too.
OTHER_IS_PATIENT = re.compile(
    rf"\b(?:his|her|(?:{RELATIVE})'s) (?:\w+ )?(?:implants|surgery|cpap|{THING})\b"
    rf"|\b(?:he|she|{RELATIVE}) (?:\w+ ){{0,2}}(?:used|using|wore|wearing|implanted|underwent)\b"
    r"|\b(?:patient|pt) (?:\w+ )?(?:died|expired|passed)"
)
LOOK_BEHIND = 150


def unfiled_deaths(reports: ReportTable, rows: np.ndarray) -> list[Death]:
    table = reports.take(rows, "report_id", "event_type", "description", "manufacturer_narrative")
    both = pc.binary_join_element_wise(*table.columns[2:], " ", null_handling="replace")
    may_tell = pc.and_not(
        pc.match_substring_regex(both, WORDS, ignore_case=True),
        pc.match_substring_regex(table["description"].fill_null(""), LITERATURE),
    )
    deaths = []
    for report in table.filter(pc.and_(may_tell, pc.not_equal(table["event_type"], "Death"))).to_pylist():
        for field in ("description", "manufacturer_narrative"):
            if place := death_in(text := report[field] or "", quotes_risks=field != "description"):
                deaths.append(Death(report["report_id"], report["event_type"], passage(text, *place)))
                break
    return deaths


def death_in(text: str, quotes_risks: bool = False) -> tuple[int, int] | None:
    """Where the text first says that the patient died."""
    places, lower = [word.span() for word in DEATH_WORD.finditer(text)], plain(text)
    if places and WRITER_IS_PATIENT.search(lower) and not OTHER_IS_PATIENT.search(lower):
        return None
    for (start, end), said in zip(places, assertions(text, places, in_reports=True), strict=True):
        word, before = lower[start:end], lower[max(0, start - LOOK_BEHIND) : start]
        if not said.is_patients or NO_DEATH.search(before) or NO_DEATH_AFTER.match(lower, end):
            continue
        if word in ("death", "demise", "fatal outcome"):
            is_death = bool(AS_FACT.search(before)) or not (
                quotes_risks or said.flags or LISTED.search(before)
            )
        else:
            subject = [None, *SUBJECT.finditer(OBJECT.sub("", before))][-1]
            is_person, is_thing = bool(subject and subject["person"]), bool(subject and subject["thing"])
            if word in ("expired", "dead"):
                is_death = is_person and (word == "expired" or bool(FOUND.search(before)))
            else:
                is_death = not is_thing and (is_person or word != "died" or before.endswith(" and "))
        if is_death:
            return start, end
    return None
