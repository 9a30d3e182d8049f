"""Each stage's output on a fixed input is pinned to its reader's `format`.

An old output is computed again only when that number changes, so a change of output must raise it. Then run
`python -m tests.project.test_formats` to rewrite the pins. It takes `--force` for a change of the input here.
"""

import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import eigenterm
from eigenterm.files.stage_folder import MANIFEST, READERS
from eigenterm.resources.store import STAGES
from tests.quick_builds import skip_dagster

PINS = Path(__file__).with_name("formats.json")
# What a solver computes differs between machines, so only the layout of these is pinned.
LAYOUT_ONLY = {"latent_space", "name_ranker", "term_evaluation", "report_evaluation", "lm_evaluation"}
UNPINNED = {"name_encoder"}  # it needs a download

NAMES = [
    "Diarrhoea|loose stools",
    "Ménière's disease|vertigo, aural",
    "Type II diabetes mellitus|T2DM|non-insulin-dependent diabetes",
    "Tumours of the kidneys|renal neoplasm, NOS",
    "Heart failure|cardiac failure",
    "β-thalassaemia",
    "Bleeding|haemorrhages",
]
STORIES = [
    "The pump didn't alarm, and the patient's bleeding worsened",
    "NO diarrhoea was seen after 2.5 mL of heparin (lot A1234)",
    "Batteries swelled; the naïve user had a history of heart failure",
    "Air-in-line sensors were failing on 03/04/2021",
]


def build_everything(folder, patch):
    skip_dagster(patch)
    patch.setenv("EIGENTERM_ANNOTATE_UP_TO", "100")

    def write(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    def vocabulary(name, concepts):
        rows = (
            f"C{id}\t{it}\t{int(not at)}\n"
            for id, names in concepts
            for at, it in enumerate(names.split("|"))
        )
        return write(name, "id\tname\tis_preferred\n" + "".join(rows))

    small = write(
        "small.yaml", "hybrid: {background: {vocabularies: [], word_lists: false}, latent: {dimensions: 8}}"
    )
    examples = write("examples.csv", "phrase,concept_id\nweak ticker,C4\nthe runs,C0\n")
    eigenterm.build_terms(vocabulary("old.tsv", enumerate(NAMES[:-1])), family="f", experiments="lsi")
    builds = eigenterm.build_terms(
        vocabulary("new.tsv", enumerate(NAMES)), family="f", experiments=[small, "lsi"], examples=examples
    )
    rows = (
        f'{n},"{STORIES[n % 4]} in ward {"ABCD"[n // 4] * 3}.",2024-0{1 + n // 4}-15\n' for n in range(16)
    )
    builds += eigenterm.build_reports(
        write("reports.csv", "id,text,date_received\n" + "".join(rows)),
        collection="c",
        experiments=["default", "ngram"],
        labels=write("labels.csv", "report_id,label\n" + "".join(f"{n},{n % 2}\n" for n in range(12))),
    )
    return builds


def described(file, with_values):
    """A file's layout, and what it holds other than real numbers and vectors."""
    with_values = with_values and "vectors" not in file.name
    if file.suffix == ".npy":
        array = np.load(file)
        is_exact = with_values and array.dtype.kind in "biu" and file.stem != "text_keys"
        return str(array.dtype), array.ndim, array.tolist() if is_exact else None
    if file.suffix in (".parquet", ".arrow"):
        table = pq.read_table(file) if file.suffix == ".parquet" else read_arrow(file)
        exact = [
            it.name for it in table.schema if not any(real in str(it.type) for real in ("float", "double"))
        ]
        layout = [(it.name, str(it.type)) for it in table.schema]
        return layout, sorted(map(repr, table.select(exact).to_pylist())) if with_values else None
    return None


def read_arrow(file):
    content = file.read_bytes()
    return (pa.ipc.open_file if content.startswith(b"ARROW1") else pa.ipc.open_stream)(content).read_all()


def present_pins(folder, patch):
    pins = {}
    for output in (output for build in build_everything(folder, patch) for output in build.outputs()):
        files = sorted(file for file in output.folder.rglob("*.*") if file.name != MANIFEST)
        with_values = output.stage not in LAYOUT_ONLY
        content = [
            (file.relative_to(output.folder).as_posix(), described(file, with_values)) for file in files
        ]
        digest = hashlib.sha256(repr([content, sorted(output.facts)]).encode()).hexdigest()[:16]
        pins.setdefault(output.stage, {"format": READERS[output.stage].format, "output": digest})
    return dict(sorted(pins.items()))


def changed_unannounced(present):
    pinned = json.loads(PINS.read_text())
    return [
        stage
        for stage, pin in present.items()
        if stage in pinned and pin != pinned[stage] and pin["format"] <= pinned[stage]["format"]
    ]


def test_an_output_changes_only_with_its_format(tmp_path, monkeypatch):
    present = present_pins(tmp_path, monkeypatch)
    assert changed_unannounced(present) == [], "Raise the `format` of these stages' readers."
    assert present == json.loads(PINS.read_text()), "Run `python -m tests.project.test_formats`."
    assert {stage.name for stage in STAGES.values()} & READERS.keys() == present.keys() | UNPINNED


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["EIGENTERM_HOME"] = f"{scratch}/home"
        present = present_pins(Path(scratch), pytest.MonkeyPatch())
    if "--force" not in sys.argv and (stages := changed_unannounced(present)):
        sys.exit(f"First raise the `format` of {', '.join(stages)}.")
    PINS.write_text(json.dumps(present, indent=1) + "\n")
