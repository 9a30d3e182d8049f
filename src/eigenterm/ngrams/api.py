"""Training, saving and loading a language model: the verbs behind `eigenterm lm`."""

import gzip
import hashlib
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import pyarrow as pa

from eigenterm.core.errors import UserError
from eigenterm.core.parallel import open_executor
from eigenterm.files.archives import files_under, source_file
from eigenterm.files.writing import locked, require_folder, whole_file, whole_folder
from eigenterm.ngrams.arpa import read_arpa, write_arpa
from eigenterm.ngrams.corpus import train_in_shards
from eigenterm.ngrams.counts import NgramCounts, count_ngrams
from eigenterm.ngrams.model import MANIFEST, LanguageModel, Scorer, Texts, as_array, summarise
from eigenterm.ngrams.settings import ModelSettings
from eigenterm.ngrams.smoothing import estimate
from eigenterm.ngrams.vocabulary import TokenForm, Vocabulary
from eigenterm.sources.corpora import read_corpus
from eigenterm.text.tokens import split_lines

Location = str | PathLike[str]
DEFAULTS = ModelSettings()


def train_model(texts: Texts, settings: ModelSettings = DEFAULTS) -> LanguageModel:
    """A model of texts that fit in memory. Each text is one sentence."""
    return estimate(count_texts(texts, settings), settings.smoothing)


def count_texts(texts: Texts, settings: ModelSettings = DEFAULTS) -> NgramCounts:
    vocabulary, sentences = Vocabulary.from_texts(as_array(texts), TokenForm.of(settings))
    if not len(sentences.ids):
        raise UserError("There are no words to train on.")
    return count_ngrams(vocabulary, sentences, settings.order)


def train_corpus_model(
    corpus: Sequence[Location],
    out: Location,
    settings: ModelSettings = DEFAULTS,
    scheduler: str | None = None,
) -> LanguageModel:
    """A model of files of any size, saved at `out` as by `save_model`. Run it again to resume."""
    paths, out = [Path(path) for path in corpus], check_destination(out)
    if any(out.resolve().is_relative_to(path.resolve()) for path in paths):
        raise UserError(f"Cannot write {out}: it would become part of its own corpus.")
    with open_executor(scheduler) as executor, _workshop(out, _job(paths, settings)) as work:
        folder = work / "model" if _is_arpa(out) else out
        with _scratch(folder) if _is_arpa(out) else whole_folder(folder) as draft:
            train_in_shards(draft, work, corpus_lines(paths), settings, executor)
            check_destination(out)
        model = LanguageModel.load(folder)  # only now, as Windows renames no folder of mapped files
        if _is_arpa(out):
            save_model(model, out)
    return model


def score_corpus(model: Scorer, corpus: Sequence[Location]) -> dict:
    """`texts`, `words`, `unknown`, `log10_probability` and `perplexity` of files of any size."""
    return summarise(model.score_batches(corpus_lines([Path(path) for path in corpus])))


def save_model(model: LanguageModel, out: Location) -> None:
    """Write an ARPA file if the name ends in .arpa or .arpa.gz, and else a folder that loads at once."""
    out = check_destination(out)
    if not _is_arpa(out):
        with _workshop(out, "save"), whole_folder(out) as draft:
            model.save(draft)
        return
    with whole_file(out) as stream:
        if out.suffix.lower() != ".gz":
            write_arpa(model, stream)
        else:
            with gzip.GzipFile("", "wb", 1, stream, mtime=0) as packed:
                write_arpa(model, packed)  # type: ignore[arg-type]


def load_model(path: Location) -> LanguageModel:
    """A model's folder, or an ARPA file, which may be compressed."""
    path = Path(path)
    return LanguageModel.load(path) if path.is_dir() else read_arpa(source_file(path))


def load_counts(path: Location) -> NgramCounts:
    """The counts in the folder of a model that was trained on a corpus."""
    if not (Path(path) / "1.counts.npy").exists():
        raise UserError(f"{path} holds no counts: only the folder of a model trained on a corpus does.")
    LanguageModel.load(Path(path))  # which checks the format's version
    return NgramCounts.load(Path(path))


def corpus_lines(paths: Sequence[Path]) -> Iterator[pa.Array]:
    return map(split_lines, read_corpus(paths))


def check_destination(out: Location) -> Path:
    """Refuse, before any work, a place where a model cannot go or would replace something else."""
    out = Path(out).absolute()
    require_folder(out)
    if _is_arpa(out):
        taken = out.is_dir()
    else:
        taken = out.is_file() or (out.exists() and any(out.iterdir()) and not _is_only_a_model(out))
    if taken:
        raise UserError(f"Cannot write {out}: it holds something other than a model. Choose another name.")
    return out.resolve() if out.is_dir() else out


def _is_arpa(path: Path) -> bool:
    return path.name.lower().endswith((".arpa", ".arpa.gz"))


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    """An empty folder that no later run reads, so that nothing need wait for it to reach the disk."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    yield folder


def _is_only_a_model(folder: Path) -> bool:
    ours = {MANIFEST, "form.json", "words.arrow", *(file.name for file in folder.glob("[1-9]*.*.npy"))}
    return (folder / "words.arrow").exists() and all(file.name in ours for file in folder.iterdir())


def _job(paths: Sequence[Path], settings: ModelSettings) -> str:
    """What finished shards depend on. Sizes and times stand for contents, which would take a pass to hash."""
    stamps = []
    for path in paths:
        if str(path) != "-" and not path.exists():
            raise UserError(f"The corpus {path} does not exist.")
        if not path.is_file() and not path.is_dir():
            return uuid.uuid4().hex  # a pipe may give other text next time
        for file in files_under(path):
            status = file.stat()
            stamps.append((file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    job = (stamps, settings.form, settings.keep_case, version("eigenterm"))
    return hashlib.sha256(repr(job).encode()).hexdigest()[:20]


@contextmanager
def _workshop(out: Path, job: str) -> Iterator[Path]:
    """Lock `out`, and yield a folder for shards, which an interruption leaves for the same job."""

    def refuse() -> None:
        raise UserError(f"Another command is writing {out}.")

    root = out.with_name(f"{out.name}.resume")
    root.mkdir(exist_ok=True, mode=0o700)
    with locked(root / "lock", refuse):
        work = root / f"job-{job}"
        for stale in set(root.glob("job-*")) - {work}:
            shutil.rmtree(stale, ignore_errors=True)
        work.mkdir(exist_ok=True)
        try:
            yield work
        except UserError:
            shutil.rmtree(root, ignore_errors=True)  # the input must change, so its shards are of no use
            raise
        shutil.rmtree(root, ignore_errors=True)
