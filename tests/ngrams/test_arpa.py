import gzip
import json
from typing import get_args

import numpy as np
import pytest

from eigenterm.core.errors import UserError
from eigenterm.ngrams.api import load_model, save_model, train_model
from eigenterm.ngrams.arpa_lines import SPARE_BYTES, arpa_lines
from eigenterm.ngrams.settings import ModelSettings, Smoothing

# As the CMU-Cambridge toolkit writes it, and pruned: "in line" is the context of a trigram but no bigram.
PRUNED = """This file is in the \\data\\ format

\\data\\
ngram 1=6
ngram 2=2
ngram 3=1

\\1-grams:
-2.0 <UNK>
-99 <s>\t-0.5
-1.0 </s>
-0.7 air\t-0.25
-0.8 in\t-0.125
-0.9 line

\\2-grams:
-0.3 <s> air\t-0.0625
-0.4 air in

\\3-grams:
-0.1 in line </s>

\\end\\
"""


def logs(model, text):
    return (model.surprise(text)["bits"].to_numpy() * -0.30102999566).tolist()


@pytest.mark.parametrize(
    "saved", [str.encode, lambda text: gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig"))]
)
def test_back_off_follows_the_format(tmp_path, saved):
    (tmp_path / "model").write_bytes(saved(PRUNED))
    model = load_model(tmp_path / "model")
    assert logs(model, "air in line") == pytest.approx([-0.3, -0.0625 - 0.4, -0.125 - 0.9, -0.1])
    assert logs(model, "AIR") == pytest.approx([-0.5 - 2.0, -1.0])
    save_model(model, tmp_path / "again.arpa")
    assert "ngram 2=2" in (tmp_path / "again.arpa").read_text()
    assert logs(load_model(tmp_path / "again.arpa"), "air in line") == logs(model, "air in line")


def test_a_file_without_unk_gives_unknown_words_minus_100(tmp_path):
    (tmp_path / "model").write_text(PRUNED.replace("-2.0 <UNK>\n", "").replace("1=6", "1=5"))
    assert logs(load_model(tmp_path / "model"), "zzz")[0] == pytest.approx(-100.5)


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz", "folder"])
@pytest.mark.parametrize("smoothing, order", list(zip(get_args(Smoothing), (1, 2, 3, 5), strict=True)))
def test_a_saved_model_gives_the_same_scores(tmp_path, name, smoothing, order):
    texts = ["Air in line", "\\end\\ 12", "Ménière 5", "air 7"]
    model = train_model(texts, ModelSettings(order=order, smoothing=smoothing, form="classes"))
    for _ in range(2):
        save_model(model, tmp_path / name)
    assert load_model(tmp_path / name).surprise([*texts, "AIR 9 zzz"]) == model.surprise(
        [*texts, "AIR 9 zzz"]
    )
    assert {path.name for path in tmp_path.iterdir()} == {name}


def test_every_figure_reads_back_as_the_same_float32():
    edges = [0, -99, -100, 0.5, 10, -9.9999995, -0.99999994, 99.99999]
    drawn = -(10 ** np.random.default_rng(0).uniform(-13, 11, 20_000))
    figures = np.append(edges, drawn).astype(np.float32)
    words, letters = (
        np.zeros((2, len(figures)), np.int32),
        np.frombuffer("é".encode() + bytes(SPARE_BYTES), np.uint8),
    )
    lines = arpa_lines(words, letters, np.array([0, 2]), figures, -figures).tobytes().decode().splitlines()
    assert lines[:4] == ["0\té é\t0", "-99\té é\t99", "-100\té é\t100", "0.5\té é\t-0.5"]
    assert np.array_equal(np.array([line.split("\t")[0] for line in lines], np.float32), figures)


def test_an_order_without_ngrams_survives(tmp_path):
    save_model(model := train_model("stop", ModelSettings(order=5)), tmp_path / "model.arpa")
    assert load_model(tmp_path / "model.arpa").sizes == model.sizes == [4, 2, 1, 0, 0]


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "not an ARPA model"),
        ("report_id,label\n1,yes\n", "not an ARPA model"),
        ("\\data\\\nngram 0=1\n\\0-grams:\n", "not an ARPA model"),
        (PRUNED[: PRUNED.index("-0.4 air")], "lists 2 2-grams and has 1"),
        (PRUNED.replace("\\end\\", ""), "no .end. line"),
        (PRUNED.replace("-0.4 air in", "-0.4 air"), "not in ARPA's form"),
        (PRUNED.replace("-0.4", "often"), "not in ARPA's form"),
        (PRUNED.replace("-0.4", "nan"), "not in ARPA's form"),
        (PRUNED.replace("air in\n", "air out\n"), "not among its 1-grams"),
        (PRUNED.replace("</s>", "end"), "lacks <s> or </s>"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, text, cause):
    (tmp_path / "model").write_text(text)
    with pytest.raises(UserError, match=cause):
        load_model(tmp_path / "model")


def test_saving_never_replaces_other_files(tmp_path):
    model = train_model("air in line")
    save_model(model, tmp_path / "model")
    (notes := tmp_path / "model" / "notes.txt").write_text("mine")
    for place in (tmp_path / "model", notes, tmp_path):
        with pytest.raises(UserError, match="something other than a model"):
            save_model(model, place)
    assert notes.read_text() == "mine"


def test_a_folder_of_another_version_or_with_a_file_cut_short_is_refused(tmp_path):
    save_model(train_model("air in line"), folder := tmp_path / "model")
    (folder / "2.keys.npy").write_bytes((folder / "2.keys.npy").read_bytes()[:-8])
    with pytest.raises(UserError, match="not a whole model"):
        load_model(folder)
    (folder / "model.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(UserError, match="format 99"):
        load_model(folder)
