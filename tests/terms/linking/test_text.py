import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenterm.terms.index.spelling import slips
from eigenterm.text.abbreviations import definitions, expand, long_forms
from eigenterm.text.normal import phrase_key, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Haemorrhages", "hemorrhage"),
        ("tumours of the oesophagus", "tumor esophagus"),
        ("diarrhoea", "diarrhea"),
        ("stenoses", "stenosis"),
        ("emboli", "embolus"),
        ("abscesses", "abscess"),
        ("headaches", "headache"),
        ("calories", "calorie"),
        ("causes", "cause"),
        ("lenses", "lens"),
        ("vertebrae", "vertebra"),
        ("Sjo\u0308gren’s", "SJÖGREN"),
        ("β-thalassaemia", "beta thalassemia"),
        ("type IIb", "Type 2B"),
        ("2nd degree", "second degree"),
        ("a headache", "headache"),
        ("HER2+", "her-2 positive"),
    ],
)
def test_forms_of_one_phrase_share_a_key(one, other):
    assert phrase_key(one) == phrase_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hepatitis A", "hepatitis"),
        ("vitamin A deficiency", "vitamin deficiency"),
        ("I cell disease", "cell disease"),
        ("X chromosome", "10 chromosome"),
        ("1.5 mg", "15 mg"),
        ("HER2+", "HER2-"),
        ("ileum", "ilium"),
        ("with aura", "without aura"),
        ("pH < 7", "pH > 7"),
    ],
)
def test_different_phrases_keep_different_keys(one, other):
    assert phrase_key(one) != phrase_key(other)


@given(st.text())
def test_any_text_gives_only_real_words(text):
    assert all(words(text))


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("We saw Wilson disease (WD) twice.", {"WD": "Wilson disease"}),
        ("in WD (Wilson disease)", {"WD": "Wilson disease"}),
        ("Classic myotonic dystrophy (DM; n = 4)", {"DM": "myotonic dystrophy"}),
        ("urinary tract infections (UTIs)", {"UTI": "urinary tract infections"}),
        ("with adrenoleukodystrophy (ALD)", {"ALD": "adrenoleukodystrophy"}),
        ("heart failure (HF) and chronic HF (CHF)", {"HF": "heart failure", "CHF": "chronic heart failure"}),
        ("pain (severe) in 1990 (12) (p < 0.05)", {}),
    ],
)
def test_definitions(text, forms):
    assert long_forms(text) == forms
    for short, long, short_start, long_start in definitions(text):
        assert text.startswith(short, short_start) and text.startswith(long, long_start)


def test_expansion_leaves_ordinary_words_and_repeats_nothing():
    forms = {"AS": "Angelman syndrome"}
    assert expand("severe AS", forms) == "severe Angelman syndrome"
    assert expand("AS syndrome", forms) == expand("as", forms) == "Angelman syndrome"
    assert expand("as bad as ever", forms) == "as bad as ever"


@pytest.mark.parametrize(
    ("typed", "word", "count"),
    [("hedache", "headache", 1), ("astmha", "asthma", 1), ("chron", "crohn", 2), ("chron", "chronic", 3)],
)
def test_slips(typed, word, count):
    assert slips(typed, word) == count


@given(st.lists(st.sampled_from([*"aAiIvbes ,-", "ii", "type ", "IV", "the", "cell", "Fevers"])).map("".join))
def test_plain_text_gives_the_words_that_the_tokeniser_gives(text):
    assert words(text) == words(f"{text}!")  # the mark is no word, and rules out the short cut
