import pytest

import eigenterm
from eigenterm.builds.cleaning import forget
from eigenterm.builds.recipes import TermsRecipe
from eigenterm.core.errors import UserError
from eigenterm.store.catalog import open_edition
from eigenterm.store.outputs import stages_root
from eigenterm.terms.diff.edition_diff import EditionDiff
from tests.support import CONCEPTS, write_vocabulary

pytestmark = pytest.mark.usefixtures("without_dagster")


def problem(edition):
    return next(entry.problem for entry in eigenterm.status() if entry.name == edition)


@pytest.fixture
def add_edition(tmp_path):
    def add(name, concepts=CONCEPTS, **options):
        eigenterm.build_terms(write_vocabulary(tmp_path / name, concepts), family="organs", **options)

    return add


def test_a_new_edition_inherits_its_recipe_and_takes_over_unless_it_is_worse(add_edition, tmp_path):
    gold = tmp_path / "gold.csv"
    gold.write_text("phrase,concept_id\nheart failure,C1\nlung abscess,C6\nskin injury,C19\n")
    add_edition("one", experiments="lsi", gold=gold)

    # A gold concept under a new id is no loss of accuracy.
    renumbered = {"X1" if key == "C1" else key: name for key, name in CONCEPTS.items()}
    add_edition("two", renumbered)
    assert open_edition().name == "two"
    assert len(list(stages_root().glob("term_evaluation/*/"))) == 2  # the baseline was the first's own
    assert (TermsRecipe.find("two").gold.read_text(), TermsRecipe.find("two").experiments) == (
        gold.read_text(),
        ("lsi",),
    )

    add_edition("muddled", {**renumbered, "C6": CONCEPTS["C19"], "C19": CONCEPTS["C6"]})
    add_edition("cut", dict(list(renumbered.items())[:8]))
    assert open_edition().name == "two"
    assert "accuracy on the gold phrases is 0.0%, against 66.7%" in problem("muddled")
    assert "8 concepts, against 20" in problem("cut")
    assert eigenterm.load_linker("cut").link(["lung abscess"])[0].best.concept_id == "C6"


def test_a_trial_or_a_rebuild_does_not_undo_a_choice(add_edition):
    add_edition("one", experiments="lsi")
    add_edition("two", experiments="lsi-complex")
    assert open_edition().name == "one"
    assert "trial" in problem("two")

    eigenterm.promote("two")
    assert (open_edition().name, problem("two")) == ("two", None)
    eigenterm.promote("one")
    eigenterm.build_terms(edition="two", experiments="lsi")
    assert open_edition().name == "one"

    with pytest.raises(UserError, match="Promote another one first"):
        forget("edition", "one")
    forget("edition", "two")
    assert [entry.name for entry in eigenterm.status()] == ["one"]


def test_release_dates_outrank_build_order_and_families_stay_apart(tmp_path):
    for year in (2026, 2025):
        header = f"format-version: 1.2\ndata-version: hp/releases/{year}-01-15\nontology: hp\n"
        terms = "".join(f"\n[Term]\nid: HP:{key}\nname: {name}\n" for key, name in CONCEPTS.items())
        (tmp_path / f"{year}.obo").write_text(header + terms)
        eigenterm.build_terms(tmp_path / f"{year}.obo", edition=str(year), experiments="lsi")
    eigenterm.build_terms(write_vocabulary(tmp_path / "other"), experiments="lsi")

    assert open_edition().name == "2026"
    assert "older than 2026" in problem("2025")
    assert {entry.name for entry in eigenterm.status() if entry.current} == {"2026", "other"}


def test_changed_files_are_a_new_edition_and_a_rejected_one_is_not_compared_with(tmp_path):
    def build(year, concepts, **options):
        source = write_vocabulary(tmp_path / year, concepts) / "concepts.tsv"
        return eigenterm.build_terms(source, **options)[0]

    build("2025", CONCEPTS, experiments="lsi")
    broken = build("2026", {"C1": "heart failure"})
    assert (open_edition().name, open_edition().size) == ("concepts", len(CONCEPTS))
    assert "1 concepts, against 20" in problem(broken.name)

    good = build("2025", {**CONCEPTS, "C99": "bone injury"}, edition="concepts")
    assert open_edition().name == good.name != "concepts"
    assert good.open(EditionDiff).facts.previous_edition == "concepts"
    assert eigenterm.promote("concepts").current == "concepts"
