import sqlite3
from contextlib import closing

import pytest

from eigenterm.core.errors import UserError
from eigenterm.files.export import write_file
from eigenterm.store import curation
from eigenterm.store.catalog import Build
from eigenterm.store.curation import COLUMNS
from eigenterm.store.query import sql
from eigenterm.terms.curation import Curator
from eigenterm.terms.linking.linker import Linker
from tests.terms.linking.editions import NAMES, first, write_umls


@pytest.fixture
def curator(edition):
    return Curator(edition)


def test_an_alias_applies_at_once_and_to_every_reading(edition, linker, curator):
    assert first(linker, "NSTEMI-2")[0] != "matched"
    curator.decide("alias", "NSTEMI-2", "C01")
    assert first(linker, "nstemi 2") == ("matched", "C01")
    denied, listed = linker.link(["no NSTEMI-2", "NSTEMI-2 and stroke"])
    assert (denied.best.concept_id, denied.negated) == ("C01", True)
    assert [part.best.concept_id for part in listed.parts] == ["C01", "C16"]
    assert first(Linker(edition, curated=False), "NSTEMI-2")[0] != "matched"


def test_an_alias_does_not_hide_a_negation(linker, curator):
    curator.decide("alias", "no headache", "C19")
    curator.decide("alias", "no breath", "C39")
    assert [result.negated for result in linker.link(["no headache", "no breath"])] == [True, False]


def test_a_preferred_name_overrides_the_edition(linker, curator):
    curator.decide("prefer", "Zoster", "C17")
    assert linker.link("herpes zoster")[0].best.name == linker.concept("C17").name == "Zoster"
    assert first(linker, "zoster") == ("matched", "C17")


def test_a_veto_settles_an_ambiguity_until_it_is_withdrawn(linker, curator):
    curator.decide("veto", "cold", "C14")
    assert "C14" not in [match.concept_id for match in linker.link("Cold")[0].matches]
    assert first(linker, "no cold") == ("matched", "C15")
    curator.withdraw("cold")
    assert first(linker, "cold") == ("ambiguous", "C14")


def test_a_later_decision_replaces_an_earlier_one(linker, curator):
    curator.decide("alias", "the big one", "C01")
    curator.decide("alias", "Big One", "C16")
    assert first(linker, "big one") == ("matched", "C16")
    curator.decide("veto", "big one", "C16")
    assert [(row["action"], row["concept_id"]) for row in curator.rows()] == [("veto", "C16")]


def test_decisions_follow_the_family_through_merges_and_removals(curator, build_edition, tmp_path):
    curator.decide("alias", "NSTEMI-2", "C01")
    curator.decide("alias", "brain attack", "C16")
    curator.decide("alias", "wheezies", "C12")
    names = {("C99" if id == "C01" else id): own for id, own in NAMES.items() if id != "C16"}
    newer = build_edition(write_umls(tmp_path, names, merged=[("C01", "C99")]), name="2026AB")
    assert first(Linker(newer), "NSTEMI-2") == ("matched", "C99")
    assert [row["state"] for row in Curator(newer).rows()] == ["moved", "orphaned", "active"]
    stranger = Build("other", "default", newer.folders(), family="other")
    assert first(Linker(stranger), "NSTEMI-2")[0] != "matched"


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_a_table_of_decisions_goes_out_and_comes_back(edition, curator, tmp_path, ending):
    curator.decide("alias", '=MI, "old"', "C01", "from the ward")
    curator.decide("prefer", "Zóster", "C17")
    curator.decide("veto", "cold", "C15")
    write_file(file := tmp_path / f"decisions.{ending}", COLUMNS, curator.rows())
    other = Curator(Build("other", "default", edition.folders(), family="other"))
    assert other.import_table(file) == other.import_table(file) == (3, 0, 0, 0, 0)
    assert other.rows() == curator.rows()


def test_a_bad_row_stops_the_whole_import(curator, tmp_path):
    (file := tmp_path / "decisions.csv").write_text("action,phrase,concept_id\nalias,a1,C01\nforbid,b1,C02\n")
    with pytest.raises(UserError, match="Line 3"):
        curator.import_table(file)
    assert curator.rows() == []


@pytest.mark.parametrize(
    ("phrase", "concept", "message"), [("flu", "C77", "no concept C77"), ("?!", "C01", "no word")]
)
def test_a_bad_decision_is_refused(curator, phrase, concept, message):
    with pytest.raises(UserError, match=message):
        curator.decide("alias", phrase, concept)


def test_an_alias_leaves_another_acronym_and_another_sign_alone(linker, curator):
    for phrase, concept_id in [("PCOS", "C01"), ("PCO", "C16"), ("HER2- tumour", "C23"), ("Rh-", "C19")]:
        assert curator.decide("alias", phrase, concept_id).replaced == []
    results = linker.link(["pcos", "pco", "her2 negative tumor", "HER2 + tumour", "Rh +", "Rh"])
    aliased = [
        result.best.concept_id if result.best and result.best.source == "curator" else None
        for result in results
    ]
    assert aliased == ["C01", "C16", "C23", None, None, None]
    assert curator.withdraw("PCO") == 1


def test_taking_a_decision_back_restores_the_one_that_it_replaced(linker, curator):
    curator.decide("alias", "the big one", "C01")
    mistake = curator.decide("alias", "the big one", "C16")
    assert [old.concept_id for old in mistake.replaced] == ["C01"]
    assert first(linker, "big one") == ("matched", "C16")
    curation.take_back("umls", mistake.id)
    assert curation.take_back("umls", mistake.id) == (None, [])  # as a double click would
    assert first(linker, "big one") == ("matched", "C01")


def test_only_what_usagi_approved_for_one_concept_becomes_an_alias(curator, tmp_path):
    (file := tmp_path / "usagi.csv").write_text(
        "sourceCode,sourceName,mappingStatus,conceptId\n1,ami,APPROVED,C01\n2,AMI,APPROVED,C01\n"
        "3,cva,UNCHECKED,C16\n4,sob,FLAGGED,C39\n5,n+v,APPROVED,C27\n5,n+v,APPROVED,C28\n6,n/a,APPROVED,0\n"
    )
    assert curator.import_table(file) == (1, 0, 3, 2, 1)
    assert [row["concept_id"] for row in curator.rows()] == ["C01"]


def test_the_first_version_of_the_database_is_migrated(home, linker, curator):
    home.mkdir()
    with closing(sqlite3.connect(home / "curation.sqlite")) as database:
        database.executescript(f"""{curation.MIGRATIONS[0]}; PRAGMA user_version = 1;
            INSERT INTO decisions VALUES (1, 'umls', 'alias', 'CVA', 'C01', '', '2026-01-01', '2026-01-02'),
                (2, 'umls', 'alias', 'CVA', 'C16', 'why', '2026-01-02', NULL)""")
    assert first(linker, "cva") == ("matched", "C16")
    assert curator.decide("alias", "CVA", "C19").replaced == [("alias", "CVA", "C16", "why", "2026-01-02")]
    assert sql("SELECT id FROM phrase_decisions")["id"].to_pylist() == [1, 2, 3]
