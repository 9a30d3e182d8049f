import csv
import random

import pytest
from typer.testing import CliRunner

import eigenterm
from eigenterm.cli.main import app
from eigenterm.reports.search.results import search

TOPICS = {
    "fire": "smoke flame scorch battery spark melt charger ember",
    "leak": "drip puddle tubing seal fluid crack gasket spill",
    "screen": "display blank pixel flicker keypad frozen backlight touch",
}
DISCLAIMER = "This does not constitute an admission that the product caused or contributed to harm."


@pytest.fixture
def pumps(tmp_path, without_dagster):
    chance, texts = random.Random(0), {}
    for topic, words in TOPICS.items():
        for number in range(20):
            texts[f"{topic}{number}"] = (
                " ".join(chance.sample(words.split(), 5)) + f". {DISCLAIMER * (number % 2)}"
            )
    texts |= {f"screen-copy{number}": texts["screen0"] for number in range(50)} | {"legal": DISCLAIMER}
    path = tmp_path / "pumps.tsv"
    path.write_text("id\ttext\n" + "".join(f"{key}\t{text}\n" for key, text in texts.items()))
    eigenterm.build_reports(path, collection="pumps")


def test_topics_are_found_though_half_the_reports_share_a_disclaimer(pumps, tmp_path):
    themes = eigenterm.find_themes(search("pumps"), 3)
    by_topic = {theme.typical_ids[0].rstrip("0123456789").removesuffix("-copy"): theme for theme in themes}
    assert {topic: theme.reports for topic, theme in by_topic.items()} == {
        "fire": 20,
        "leak": 20,
        "screen": 70,
    }
    for topic, theme in by_topic.items():
        assert all(report_id.startswith(topic) for report_id in theme.report_ids)
        assert theme.size <= 20
        assert sorted(theme.words) == sorted(TOPICS[topic].split())

    options = ["--collection", "pumps", "--count", "3", "--output", str(tmp_path / "themes.csv")]
    assert CliRunner().invoke(app, ["themes", *options]).exit_code == 0
    with (tmp_path / "themes.csv").open(encoding="utf-8-sig") as file:
        written = {row["report_id"]: row["theme"] for row in csv.DictReader(file)}
    assert (written["fire3"], written["legal"]) == (str(by_topic["fire"].theme), "")

    for query in "id:fire1", "zebra":
        with pytest.raises(eigenterm.UserError, match="at least 10 different descriptions"):
            eigenterm.find_themes(search("pumps", query))
