"""The `name_encoder` stage: a pretrained text encoder on ONNX Runtime, kept with the edition.

Only the candidates of phrases that are not matched are ever encoded, so a build encodes nothing. A name's
vector is cached when it is first needed, and every edition that uses the same model shares it.
"""

import hashlib
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from eigenterm.core.errors import UserError
from eigenterm.core.home import make_home
from eigenterm.core.privacy import switch_off_telemetry
from eigenterm.files.stage_folder import Facts, StageFolder, TableFile
from eigenterm.terms.index.settings import EncoderSettings

MODEL, TOKENIZER = "model.onnx", "tokenizer.json"
MOST_TOKENS = 64
CACHE_VERSION = 1
LOCK_SECONDS = 60


def _library(name: str) -> Any:
    switch_off_telemetry()
    try:
        return import_module(name)
    except ImportError:
        raise UserError("An encoder needs the extra `encoder`: pip install 'eigenterm[encoder]'.") from None


class TextEncoder:
    def __init__(self, folder: Path, pooling: str) -> None:
        runtime = _library("onnxruntime")
        runtime.disable_telemetry_events()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # a name is too short to share out
        self._session = runtime.InferenceSession(str(folder / MODEL), options, ["CPUExecutionProvider"])
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenizer = _library("tokenizers").Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        self._pooling = pooling

    def encode(self, text: str) -> np.ndarray:
        """A unit vector. Texts go singly: in a quantised model, a batch changes each text's vector."""
        tokens = self._tokenizer.encode(text, padding=None).ids
        ids = np.array([tokens[:-1][: MOST_TOKENS - 1] + tokens[-1:] or [0]], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = np.atleast_2d(self._session.run(None, {name: given[name] for name in self._inputs})[0][0])
        vector = states[0] if self._pooling == "cls" else states.mean(axis=0)
        return (vector / max(np.linalg.norm(vector), 1e-12)).astype(np.float16)


class NameEncoder(StageFolder[Facts]):
    stage = "name_encoder"
    facts_type = Facts
    name_encoder = TableFile()  # one row: the settings, and the model's size and hash

    @cached_property
    def description(self) -> dict[str, Any]:
        return pq.ParquetFile(self.name_encoder).read().to_pylist()[0]

    @cached_property
    def _encoder(self) -> TextEncoder:
        return TextEncoder(self.folder, self.description["pooling"])

    def phrase_vectors(self, phrases: Sequence[str]) -> np.ndarray:
        """These may be patient text, and are never stored."""
        return np.array([self._encoder.encode(phrase.lower()) for phrase in phrases], np.float32)

    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        keys = {name: hashlib.blake2b(name.lower().encode(), digest_size=16).digest() for name in names}
        with closing(self._open_cache()) as cache:
            vectors, new = {}, []
            for name, key in keys.items():
                if row := cache.execute("SELECT vector FROM vectors WHERE name = ?", (key,)).fetchone():
                    vectors[name] = np.frombuffer(row[0], np.float16)
                else:
                    vectors[name] = self._encoder.encode(name.lower())
                    new.append((key, vectors[name].tobytes()))
            with cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new)
        return np.array([vectors[name] for name in names], np.float32)

    def _open_cache(self) -> sqlite3.Connection:
        folder = make_home() / "encoder_cache"
        folder.mkdir(exist_ok=True)
        file = folder / f"{self.description['hash']}-{CACHE_VERSION}.sqlite"
        cache = sqlite3.connect(file, timeout=LOCK_SECONDS)
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (name BLOB PRIMARY KEY, vector BLOB NOT NULL)")
        return cache


def model_folder(settings: EncoderSettings) -> Path | None:
    """The folder that `model` names, or None for a model on the hub."""
    folder = Path(settings.model).expanduser()
    if settings.model.startswith(("/", "~", ".")) and not folder.is_dir():
        raise UserError(f"The encoder's folder {folder} does not exist.")
    return folder if folder.is_dir() else None


def fetch_encoder(out: Path, settings: EncoderSettings, folder: Path | None) -> Facts:
    """Copy the model into the stage, so that linking needs neither the network nor the folder."""
    _library("onnxruntime")
    digest = hashlib.sha256(settings.pooling.encode())
    for source, name in ((settings.file, MODEL), (TOKENIZER, TOKENIZER)):
        shutil.copyfile(_local(folder, source) if folder else _downloaded(settings, source), out / name)
        with (out / name).open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    try:
        dimensions = len(TextEncoder(out, settings.pooling).encode("heart attack"))
    except UserError:
        raise
    except Exception as error:  # ONNX Runtime's and the tokenizer's errors have no common base
        raise UserError(f"{settings.model} is not a text encoder in ONNX form: {error}") from error
    row = {**settings.model_dump(), "dimensions": dimensions, "hash": digest.hexdigest()[:16]}
    pq.write_table(pa.Table.from_pylist([row]), NameEncoder(out).name_encoder)
    return Facts(notes=[f"Encoder {settings.model}, with {dimensions} dimensions."])


def _local(folder: Path, name: str) -> Path:
    if not (folder / name).is_file():
        raise UserError(f"The encoder's folder {folder} has no {name}.")
    return folder / name


def _downloaded(settings: EncoderSettings, name: str) -> Path:
    hub = _library("huggingface_hub")
    try:
        return Path(hub.hf_hub_download(settings.model, name, revision=settings.revision))
    except Exception as error:  # the hub's errors, and those of its HTTP client
        raise UserError(
            f"Could not download {name} of the encoder {settings.model} ({type(error).__name__}). "
            "Check the name and the network, or name a folder that holds the model."
        ) from error
