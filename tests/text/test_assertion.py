"""In each text, [brackets] hold a finding that has the flag under test and {braces} one that lacks it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenterm.text.assertion.phrases import without_cues
from eigenterm.text.assertion.scopes import assertions

NEGATED = [
    "No evidence of [infection].",
    "pt denies [pain]",
    "Denies [fever], [chills], [nausea], [vomiting], [diarrhea], [chest pain], or [shortness of breath].",
    "No [fever], [chills], [cough].",
    "Denies [smoking], {HTN} on lisinopril",
    "No [diabetes], {asthma} treated with inhalers",
    "No [fever], [rash] on arms",
    "She has a {cough}, no [fever], [chills] or [sweats].",
    "{Fatigue}, no [appetite], {hair loss}, {rash}",
    "No [fever] but {headache}.",
    "No [fever]. {Headache} since Monday.",
    "No [fever].The {rash} spread.",
    "No [fever]\n{Headache} for three days",
    "There was no evidence of acute\n[pneumonia].",
    "No [fever], {cough} is present.",
    "No alarm was heard and {bleeding} occurred.",
    "No [bleeding] or [infection] was seen.",
    "No [deep vein thrombosis] ([DVT]) or [embolism].",
    "Left knee (no [swelling]), {hip pain}.",
    "[Pneumonia] was ruled out.",
    "{Pneumonia} cannot be ruled out.",
    "{Pneumonia} couldn't be excluded.",
    "[Infection] has not been observed.",
    "Cultures were negative for [sepsis].",
    "[Fever]: no\n{Cough}: yes",
    "He has been [seizure]-free for a year.",
    "A non-[diabetic] woman with {asthma}.",
    "Gram-negative {sepsis}.",
    "{Migraine without aura} and {nausea}.",
    "{Cough} with or without {fever}.",
    "No change in {pain}.",
    "Morphine did not relieve {pain}.",
    "The pump did not alarm and {hypoglycemia} followed.",
    "It didn't result in [injury].",
    "PT DIDN¿T HAVE [PNEUMONIA].",
    "The cause of {death} was not reported.",
    "The valve did not cause the patient's {death}.",
    "He cannot walk without {pain}.",
    "He walks without [pain].",
    "Pt {denies} [pain], where a vocabulary names the cue too.",
    "Lot no. 12 caused {burns}.",
    "She doesn't take [aspirin] but takes {heparin}.",
    "I don’t feel [tired].",
    "I haven't been [throwing up].",
    "It didn't help the {pain}.",
    "He isn't sure about {pain}.",
    "I can't stand the {pain}.",
    "[Bleeding] wasn't seen and {fever} followed.",
    "[Warfarin] was not administered, and {aspirin} was started.",
    "[Liver biopsy]: not done.",
    "[Surgery] was not required for {bleeding}.",
    "{Pain} medication was not given.",
    "Treatment for the {infection} was not needed.",
    "The {diabetic} was not given [insulin].",
    "No [diabetes]\n{COPD}\n{GERD}\n{hypothyroidism}",
    "NO [PNEUMOTHORAX]\r\n{PNEUMONIA}",
    "The patient denies any recent\n[fever], [chills] or\n[cough]. {Rash} on the arm.",
    "ROS: (-) [fever], [chills], (+) {cough}",
    "(-) [fever] (-) [chills] (+) {cough}",
    "[Hepatitis B] (-) {hepatitis C} (+)",
    "ER (-) {breast cancer}",
    "+{cough} -[fever]",
    "-{fever}\n-{cough}",
    "-ve for [fever]",
    "[Fever] - denies\n{Cough} - reports",
    "[Fever]? No. {Cough}? Yes.",
    "[Fever]: No {Cough}: Yes",
    "{Asthma} - no [wheezing]",
    "Denies:\n- [fever]\n- [chills]\n{Cough} for a week",
    "Negative for:\n[fever]\n[chills]\nPositive for:\n{cough}",
    "The film does not demonstrate any evidence of [infiltrate].",
    "No [fever], known {asthma}.",
    "No medication for {epilepsy}.",
    "No [injury] from a {fall}.",
    "no [asthma], {diabetes} well controlled, {gout}",
    "Negative for [vegetations] and showed mild {mitral regurgitation}.",
    "No [effusion], mild {cardiomegaly}.",
    "[Fever], [chills] and [cough] were denied.",
    "The [pneumonia] was ruled out.",
    "No [change in vision] or [diplopia].",
    "The {bleeding} resolved.",
    "No family history of [breast cancer].",
    "Rule out {sepsis}.",
    "Neg: [fever], [chills]. Pos: {cough}.",
    "No [fever] and a mild {cough}.",
    "{Diabetes} without complications, {hypertension}, and {gout}.",
    "{Cough} without [fever], [chills] or [sweats].",
]
POSSIBLE = [
    "{Chest pain}, rule out [myocardial infarction].",
    "{Chest pain} ?[MI]",
    "[Pneumonia]? Has {asthma}.",
    "Possible [pneumonia], {COPD}, {gout}",
    "[Pneumonia] vs. [atelectasis]",
    "[Pneumonia] cannot be ruled out.",
    "{Cough}, likely due to [reflux].",
    "Ddx: [asthma], [reflux]\nPlan: treat {cough}",
    "It is unknown if the pump caused the {death}.",
    "{Fever}? No.",
    "No concern for {sepsis}.",
    "Doubt [pneumonia]. No doubt {asthma}.",
]
HISTORICAL = [
    "A man with a history of [stroke], [gout] and [asthma] who presents with {cough}.",
    "h/o [MI], now with {chest pain}",
    "Two day history of {fever}.",
    "History of present illness: {cough}.",
    "PMH:\n1. [Asthma]\n2. [Gout]: quiet\n3. [COPD]\nAssessment:\n{Pneumonia}",
    "PAST MEDICAL HISTORY\n[Asthma]\n[Gout]\n\n{Pneumonia}",
    "PMH: [asthma]. [Gout]. Presents with {cough}.",
    "[Stroke] 3 years ago, {cough} for a week.",
    "A 60 year old {diabetic} had {pain} prior to {dialysis}.",
    "Old [fracture] and acute {pneumonia}.",
    "{Cough} in the past week.",
    "h/o [gout] here with {cellulitis}",
    "PMH: [asthma]\nA/P\n1. {Pneumonia}",
    "PMH:\n[asthma]\nBrief hospital course\n{Pneumonia}",
]
HYPOTHETICAL = [
    "Return if you develop [fever], [chills] or [chest pain]. Continue drugs for {asthma}.",
    "Call the on-call nurse for any [bleeding].",
    "Return precautions:\n- [fever]\n- [vomiting]\nShe has {asthma}.",
    "Heparin for [DVT] prophylaxis because of {cancer}.",
    "The risks of surgery include [bleeding] and [infection].",
    "A leak could lead to [hypoglycemia].",
    "Should [fever] develop, go to the ER.",
    "Call if the {pain} returns.",
    "It is not known if {bleeding} occurred.",
]
OTHER_PERSON = [
    "Mother had [breast cancer].",
    "Her father died of a [stroke], and she has {asthma}.",
    "Family history of [colon cancer], presents with {bleeding}.",
    "Family history:\nMother: [diabetes]\n[Gout]\nSocial history: {smoking}",
    "FH: [diabetes]. Patient has {asthma}.",
    "[Diabetes] in his maternal aunt.",
    "{Asthma}, [diabetes] (father)",
    "Family Hx: noncontributory. {Asthma} since spring.",
    "Mother reports {fever} since Monday.",
    "Brought by his wife with {chest pain}.",
    "The customer's father died of {hypoglycemia}.",
    "My mother had [breast cancer].",
    "Her sister's [asthma] is bad, as is her own {gout}.",
    "Mother's report of {fever}.",
    "FAMILY HISTORY\n[Stroke]\nASSESSMENT AND PLAN\n{Pneumonia}",
    "Family history:\n[asthma]\nACTIVE PROBLEMS\n{gout}",
    "The caller stated that her son had a {seizure}.",
    "The patient said that her sister had a [seizure].",
]
TEXTS = {
    "negated": NEGATED,
    "possible": POSSIBLE,
    "historical": HISTORICAL,
    "hypothetical": HYPOTHETICAL,
    "other_person": OTHER_PERSON,
}


def unmarked(sentence):
    spans, expected = [], []
    for count, mark in enumerate(re.finditer(r"\[.*?\]|\{.*?\}", sentence)):
        spans.append((mark.start() - 2 * count, mark.end() - 2 * count - 2))
        expected.append(mark[0].startswith("["))
    return re.sub(r"[][{}]", "", sentence), spans, expected


@pytest.mark.parametrize(("flag", "marked"), [(flag, text) for flag in TEXTS for text in TEXTS[flag]])
def test_what_a_cue_marks(flag, marked):
    text, spans, expected = unmarked(marked)
    assert [getattr(each, flag) for each in assertions(text, spans)] == expected
    if "\n" not in text:
        assert [getattr(each, flag) for each in assertions(text.upper(), spans)] == expected


def test_cues_are_given_as_written():
    text, spans, _ = unmarked("İt shows No evidence\nof [edema]; no Hx of [gout]")
    found = [(each.flags, each.cues) for each in assertions(text, spans)]
    assert found == [(["negated"], ("No evidence of",)), (["negated", "historical"], ("no", "Hx of"))]


@pytest.mark.parametrize(
    ("phrase", "finding", "flags"),
    [
        ("hepatitis B (-)", "hepatitis B", "negated"),
        ("(-) pneumonia", "pneumonia", "negated"),
        ("COVID-19 -", "COVID-19", "negated"),
        ("asthma - no", "asthma", "negated"),
        ("patient does not have any pain", "pain", "negated"),
        ("pneumonia was ruled out", "pneumonia", "negated"),
        ("COVID-19 not detected", "COVID-19", "negated"),
        ("diabetes type 2 ruled out", "diabetes type 2", "negated"),
        ("diabetes type 2, 10 years ago", "diabetes type 2", "historical"),
        ("asthma (no)", "asthma", "negated"),
        ("pneumonia [ruled out]", "pneumonia", "negated"),
        ("?pneumonia", "pneumonia", "possible"),
        ("pneumonia?", "pneumonia", "possible"),
        ("sepsis (suspected)", "sepsis", "possible"),
        ("R/O MI", "MI", "possible"),
        ("history of a stroke", "stroke", "historical"),
        ("S/P FALL", "FALL", "historical"),
        ("no h/o asthma", "asthma", "negated historical"),
        ("Mother had breast cancer", "breast cancer", "other_person"),
        ("FHx: gout", "gout", "historical other_person"),
        ("Return if you develop fever", "fever", "hypothetical"),
        ("at risk of falls", "falls", "hypothetical"),
        ("migraine without aura", "migraine without aura", ""),
        ("non-Hodgkin lymphoma", "non-Hodgkin lymphoma", ""),
        ("graft versus host disease", "graft versus host disease", ""),
        ("HER2-", "HER2-", ""),
        ("- asthma", "- asthma", ""),
        ("no", "no", ""),
    ],
)
def test_a_phrase_loses_its_cues(phrase, finding, flags):
    left, assertion = without_cues(phrase)
    assert (left, assertion.flags) == (finding, flags.split())


PIECES = [
    "no",
    "if",
    "PMH",
    ":",
    "\n",
    "\r\n",
    " ",
    " ",
    "(-)",
    "?",
    "-",
    ",",
    "pain",
    "mother had",
    "İ",
    "ß",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_cues_come_from_the_text(text):
    found = assertions(text, [word.span() for word in re.finditer("pain", text)])
    for assertion in (*found, without_cues(text)[1]):
        assert bool(assertion.flags) == bool(assertion.cues)
        assert all(cue in " ".join(text.split()) for cue in assertion.cues)
