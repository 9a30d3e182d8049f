"""In each sentence, [brackets] hold a denied condition and {braces} an affirmed one."""

import re

import pytest

from eigenterm.text.negation import CUE, _cues, negated

SENTENCES = [
    "No evidence of [infection].",
    "pt denies [pain]",
    "Denies [fever], [chills], [nausea], [vomiting], [diarrhea], [chest pain], or [shortness of breath].",
    "No [fever], [chills], [cough].",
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
]


def unmarked(sentence):
    spans, expected = [], []
    for count, mark in enumerate(re.finditer(r"\[.*?\]|\{.*?\}", sentence)):
        spans.append((mark.start() - 2 * count, mark.end() - 2 * count - 2))
        expected.append(mark[0].startswith("["))
    return re.sub(r"[][{}]", "", sentence), spans, expected


@pytest.mark.parametrize("sentence", SENTENCES)
def test_what_is_denied(sentence):
    text, spans, expected = unmarked(sentence)
    assert negated(text, spans) == expected
    if "\n" not in text:
        assert negated(text.upper(), spans) == expected


def test_the_quick_search_finds_the_cues_of_a_full_search():
    text = " ".join(unmarked(sentence)[0] for sentence in SENTENCES)
    assert [cue.span() for cue in _cues(text)] == [cue.span() for cue in CUE.finditer(text)]
