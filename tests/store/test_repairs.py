"""Stages are a cache of the records: whatever becomes of them, the next command answers."""

import json
import shutil

import pytest

import eigenterm
from eigenterm.core.errors import UserError
from eigenterm.reports.folders import ReportTokens
from eigenterm.sources.reports.report_table import ReportTable
from eigenterm.sources.vocabularies.thesaurus import Thesaurus
from eigenterm.store import catalog, fingerprints
from eigenterm.store.catalog import open_collection, open_edition
from tests.support import CONCEPTS, write_vocabulary

pytestmark = pytest.mark.usefixtures("without_dagster")


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_a_collection_answers_after_any_damage_but_to_its_records(tmp_path, home, capsys, monkeypatch):
    (source := tmp_path / "a.csv").write_text("id,text\n1,air in line\n2,battery flat\n3,air alarm failed\n")
    (labels := tmp_path / "labels.csv").write_text("report_id,label\n1,yes\n2,no\n")
    eigenterm.build_reports(source, collection="c", experiments="tf", labels=labels)
    source.unlink()
    labels.unlink()
    ranking = eigenterm.load_collection("c").rank()
    pointer = catalog.pointer("collection", "c", "tf")

    for damage, why in [
        (lambda: shutil.rmtree(home / "stages"), "is missing"),
        (lambda: open_collection("c").open(ReportTable).reports.write_bytes(b"PAR1"), "reports is damaged"),
        (lambda: flip_a_byte(open_collection("c").open(ReportTokens).report_words), "tokens is damaged"),
        (lambda: pointer.write_text("{"), "has not computed"),
        (lambda: edit_json(pointer, lambda it: it["settings"]["ranker"].update(renamed=1)), "its settings"),
        (
            lambda: edit_json(pointer, lambda it: it["formats"].pop("reports")),
            "new form of reports",
        ),
        (lambda: monkeypatch.setattr(ReportTable, "format", ReportTable.format + 1), "new form"),
    ]:
        damage()
        assert [entry.problem for entry in eigenterm.status()] == [None]
        assert eigenterm.load_collection("c").rank() == ranking
        assert why in capsys.readouterr().err

    (pointer.parent.parent / "recipe.json").write_text("")
    eigenterm.clean()
    shutil.rmtree(home / "stages")
    assert eigenterm.sql("FROM reports").num_rows == 3

    flip_a_byte(next(home.glob("collections/c/deliveries/*/entries-0.parquet")))
    with pytest.raises(UserError, match=r"missing or damaged.*Restore"):
        eigenterm.build_reports(collection="c")


def test_an_edition_outlives_its_sources_and_is_never_asked_under_new_rules(
    tmp_path, home, monkeypatch, capsys
):
    (gold := tmp_path / "gold.csv").write_text("phrase,concept_id\nheart failure,C1\n")
    eigenterm.build_terms(write_vocabulary(tmp_path / "organs"), experiments="lsi", gold=gold)
    shutil.rmtree(tmp_path / "organs")
    gold.unlink()
    shutil.rmtree(home / "stages")
    monkeypatch.setenv("EIGENTERM_HOME", str(moved := home.rename(tmp_path / "moved")))
    assert open_edition().open(Thesaurus).facts.concepts == len(CONCEPTS)
    assert eigenterm.sql("SELECT trial FROM term_evaluation")[0].to_pylist() == ["gold"]
    assert not home.exists()

    (moved / "conf" / "words").mkdir(parents=True)
    (moved / "conf" / "words" / "distinguishing_words.txt").write_text("pump")
    assert eigenterm.status()[0].stale is None
    (moved / "conf" / "words" / "nouns.txt").write_text("")
    assert "words" in eigenterm.status()[0].stale

    for manifest in moved.glob("stages/canonical_words/*/manifest.json"):
        rules = json.loads(manifest.read_text())["text_rules"]
        assert rules and all(version == fingerprints.module_version(name) for name, version in rules.items())
        edit_json(manifest, lambda it: it["text_rules"].update(dict.fromkeys(it["text_rules"], "older")))
    assert eigenterm.load_linker().link(["heart failure"])[0].best.concept_id == "C1"
    assert "rules for words have changed" in capsys.readouterr().err
