"""The experiment `encoder`, on a model that is only a table of word vectors."""

import json
import shutil
import sqlite3

import numpy as np
import pytest

import eigenterm
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.terms.index.settings import EncoderSettings
from eigenterm.terms.linking.encoder import NameEncoder, fetch_encoder, model_folder
from tests.terms.linking.editions import NO_BACKGROUND, first, write_table

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")

VECTORS = {
    "[UNK]": [0, 0, 0.1],
    "renal": [1, 0, 0],
    "loin": [1, 0, 0],
    "lung": [0, 1, 0],
    "abscess": [0, 0, 1],
}


@pytest.fixture
def model(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    make, types = onnx.helper, onnx.TensorProto
    graph = make.make_graph(
        [make.make_node("Gather", ["table", "input_ids"], ["states"])],
        "words",
        [make.make_tensor_value_info("input_ids", types.INT64, [1, "tokens"])],
        [make.make_tensor_value_info("states", types.FLOAT, [1, "tokens", 3])],
        [onnx.numpy_helper.from_array(np.array(list(VECTORS.values()), np.float32), "table")],
    )
    onnx.save(
        make.make_model(graph, opset_imports=[make.make_opsetid("", 17)], ir_version=8), folder / "model.onnx"
    )
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {
            "type": "WordLevel",
            "vocab": {word: n for n, word in enumerate(VECTORS)},
            "unk_token": "[UNK]",
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.mark.usefixtures("without_dagster")
def test_the_encoder_reorders_only_what_is_not_matched(model, tmp_path):
    source = write_table(tmp_path / "source", {"A": ["Lung abscess"], "B": ["Renal abscess formation"]})
    files = {"plain": {}, "encoded": {"encoder": {"model": str(model)}}}
    for name, more in files.items():
        (tmp_path / f"{name}.yaml").write_text(json.dumps({"hybrid": {**NO_BACKGROUND, **more}}))
    eigenterm.build_terms(
        source, edition="tiny", experiments=[str(tmp_path / f"{name}.yaml") for name in files]
    )
    shutil.rmtree(model)
    plain, encoded = (eigenterm.load_linker("tiny", name) for name in files)

    assert first(plain, "loin abscess") == ("uncertain", "A")
    (result,) = encoded.link("loin abscess", explain=True)
    assert (result.status, result.best.concept_id) == ("uncertain", "B")
    assert [match.explanation["encoder_cosine"] for match in result.matches] == pytest.approx(
        [1, 0.5], abs=0.01
    )
    assert encoded.link("lung abscess", explain=True) == plain.link("lung abscess", explain=True)
    (cache,) = (home() / "encoder_cache").iterdir()
    assert sqlite3.connect(cache).execute("SELECT count(*) FROM vectors").fetchone() == (2,)  # no phrase


@pytest.mark.parametrize(("pooling", "vector"), [("mean", [0.5**0.5, 0, 0.5**0.5]), ("cls", [1, 0, 0])])
def test_pooling_and_a_cached_vector(model, tmp_path, monkeypatch, pooling, vector):
    fetch_encoder(tmp_path, EncoderSettings(model="words", pooling=pooling), model)
    assert NameEncoder(tmp_path).name_vectors(["Renal abscess"])[0] == pytest.approx(vector, abs=1e-3)
    (tmp_path / "model.onnx").unlink()
    assert NameEncoder(tmp_path).name_vectors(["renal abscess"])[0] == pytest.approx(vector, abs=1e-3)


def test_a_bad_model_is_named(model, tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        model_folder(EncoderSettings(model=str(tmp_path / "absent")))
    with pytest.raises(UserError, match=r"has no other\.onnx"):
        fetch_encoder(tmp_path, EncoderSettings(model="words", file="other.onnx"), model)
    (model / "model.onnx").write_text("not a model")
    with pytest.raises(UserError, match="is not a text encoder"):
        fetch_encoder(tmp_path, EncoderSettings(model="words"), model)
