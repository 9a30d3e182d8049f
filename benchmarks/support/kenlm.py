"""KenLM's programs, built from its source package on first use, and the text that both sides are given."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.support.corpus import background_lines
from benchmarks.support.peers import PEERS, peer_python

VERSION = "0.3.0"
PROGRAMS = {
    "lmplz": "lm/builder/lmplz_main.cc",
    "query": "lm/query_main.cc",
    "build_binary": "lm/build_binary_main.cc",
}
FOLDERS = ("util", "util/double-conversion", "util/stream", "lm", "lm/common", "lm/builder")
COMPILE = ("g++", "-std=c++11", "-O3", "-march=native", "-DNDEBUG", "-DKENLM_MAX_ORDER=6", "-w", "-I.")
LIBRARIES = ("-lboost_program_options", "-lboost_thread", "-lboost_system", "-lpthread")
NEEDS = "g++ and the headers of Boost's program_options, thread and system"
AGREEMENT = 1e-5


def kenlm(program: str) -> Path:
    folder = PEERS / f"kenlm-{VERSION}"
    if not folder.exists():
        _build(folder)
    return folder / program


def lmplz(text: Path, arpa: Path, order: int = 3) -> None:
    options = ["--order", str(order), "--memory", "2G", "--temp_prefix", f"{text.parent}/"]
    subprocess.run(
        [kenlm("lmplz"), *options, "--text", text, "--arpa", arpa], check=True, capture_output=True
    )


def query(model: Path, text: Path) -> float:
    """The text's perplexity, unknown words included, as KenLM prints it."""
    return float(re.findall(rb"including OOVs:\s*(\S+)", _query(model, text, "summary"))[0])


def query_words(model: Path, text: Path) -> float:
    """The same from KenLM's score for each word. Its own total drifts on long lines, being a 32-bit sum."""
    logs = re.findall(rb"=\d+ \d (\S+)\t", _query(model, text, "word"))
    return 10 ** -statistics.fmean(map(float, logs))


def _query(model: Path, text: Path, detail: str) -> bytes:
    with text.open("rb") as stream:
        return subprocess.run(
            [kenlm("query"), "-v", detail, model], stdin=stream, check=True, capture_output=True
        ).stdout


def split_background(data: Path, folder: Path) -> tuple[Path, Path]:
    """Nine lines in ten to train on, and the tenth held out.

    Unicode's spaces become plain ones, as KenLM would take them for letters.
    """
    lines = [" ".join(re.sub("[\0-\x1f\u200b\ufeff]", " ", line).split()) for line in background_lines(data)]
    lines = [
        re.sub(r"(?<!\S)<(/?s|unk)>(?!\S)", r"\1", line) if "<" in line else line for line in lines if line
    ]
    training, held_out = folder / "training.txt", folder / "held-out.txt"
    held_out.write_text("".join(f"{line}\n" for line in lines[::10]), "utf-8")
    del lines[::10]
    training.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return training, held_out


def _build(folder: Path) -> None:
    if not shutil.which("g++"):
        raise SystemExit(f"Building KenLM needs {NEEDS}.")
    print(f"Building KenLM in {folder}; it needs {NEEDS}, and takes a few minutes", file=sys.stderr)
    pip = [peer_python("kenlm-source", "pip"), "-m", "pip", "download", "--quiet", "--no-deps"]
    with tempfile.TemporaryDirectory(dir=PEERS) as scratch:
        subprocess.run([*pip, "--no-binary", "kenlm", "--dest", scratch, f"kenlm=={VERSION}"], check=True)
        with tarfile.open(Path(scratch, f"kenlm-{VERSION}.tar.gz")) as archive:
            archive.extractall(scratch, filter="data")
        source, built = Path(scratch, f"kenlm-{VERSION}"), Path(scratch, "built")
        built.mkdir()
        files = [file for name in FOLDERS for file in (source / name).glob("*.cc")]
        library = [file for file in files if not file.stem.endswith(("_test", "_main"))]

        def compile_with(*arguments: object) -> None:
            subprocess.run([*COMPILE, *map(str, arguments)], cwd=source, check=True)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda file: compile_with("-c", file, "-o", f"{file}.o"), library))
            objects = [f"{file}.o" for file in library]
            list(
                pool.map(
                    lambda name: compile_with(PROGRAMS[name], *objects, *LIBRARIES, "-o", built / name),
                    PROGRAMS,
                )
            )
        built.rename(folder)
