"""Sharded counting gives one answer: in memory or on disk, resumed or not, on threads or on a cluster."""

import os
import signal
import threading
from functools import partial

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.support.corpus import generate
from eigenterm.core.errors import UserError
from eigenterm.core.parallel import open_executor
from eigenterm.ngrams import corpus as corpus_module
from eigenterm.ngrams.api import load_model, train_corpus_model, train_model
from eigenterm.ngrams.settings import ModelSettings
from eigenterm.numeric.count_index import PairIndex, pack
from eigenterm.numeric.counting import merge, tally
from eigenterm.reports.settings import CooccurrenceSettings, TokenSettings
from eigenterm.reports.vectors import cooccurrence
from eigenterm.reports.vectors import tokens as report_tokens
from eigenterm.reports.vectors.cooccurrence import count_cooccurrence
from eigenterm.reports.vectors.tokens import tokenise_reports

BOTH = CooccurrenceSettings(corpus="both", window=3)
FILES = 12
numbers = st.integers(0, 6) | st.integers(0, 2**31 - 1)


@given(st.lists(st.lists(st.integers(0, 9) | st.integers(0, 2**64 - 1)), min_size=1, max_size=5))
def test_merged_runs_count_like_numpy(shards):
    arrays = [np.array(shard, np.uint64) for shard in shards]
    expected = np.unique(np.concatenate(arrays), return_counts=True)
    assert [x.tolist() for x in merge([tally(array) for array in arrays])] == [x.tolist() for x in expected]


@given(st.sets(st.tuples(numbers, numbers)), st.lists(st.tuples(numbers | st.just(-1), numbers)))
def test_the_index_finds_like_a_dictionary(stored, asked):
    def columns(pairs):
        return np.array(pairs, np.int32).reshape(-1, 2).T.copy()

    rows = {pair: row for row, pair in enumerate(sorted(stored))}
    asked = [*asked, *rows] * 9
    index = PairIndex.build(pack(*columns(list(rows))))
    assert index.find(*columns(asked)).tolist() == [rows.get(pair, -1) for pair in asked]


@pytest.fixture
def corpus(folder, small_shards):
    """Each file becomes a shard."""
    files = folder("corpus")
    for number in range(FILES):
        (files / f"{number:02}.txt").write_bytes(b"".join(generate(1500, number, 20)) + b"\n<s> Stray </s>\n")
    return files


def lines_of(corpus):
    return [line for file in sorted(corpus.iterdir()) for line in file.read_text().splitlines()]


def entries(model):
    tables = [model.entries(n, rows) for n in range(1, model.order + 1) for rows in model.pieces(n)]
    return {row.pop("ngram"): row for table in tables for row in table.to_pylist()}


class Interruption:
    """Stands in for a shard's work, counts its runs, and fails from a given one on."""

    def __init__(self, monkeypatch, module, name, after):
        self.work, self.after, self.runs, self.lock = getattr(module, name), after, 0, threading.Lock()
        monkeypatch.setattr(module, name, self)

    def __call__(self, *arguments):
        with self.lock:  # else the failure may overtake a run, which then loses its folder
            if self.runs == self.after:
                raise KeyboardInterrupt
            self.runs += 1
            return self.work(*arguments)


@pytest.mark.parametrize("order", [1, 3, 5])
def test_a_corpus_in_shards_gives_the_model_of_one_in_memory(corpus, tmp_path, order):
    train_corpus_model([corpus], tmp_path / "model", settings := ModelSettings(order=order))
    assert entries(load_model(tmp_path / "model")) == entries(train_model(lines_of(corpus), settings))


@pytest.mark.parametrize("edited", [False, True])
def test_training_resumes_unless_the_corpus_changed(corpus, tmp_path, monkeypatch, edited):
    counter = Interruption(monkeypatch, corpus_module, "_count_shard", after=FILES + 5)
    with pytest.raises(KeyboardInterrupt):
        train_corpus_model([corpus], tmp_path / "model")
    assert not (tmp_path / "model").exists()
    if edited:
        (corpus / "00.txt").write_text("air in line")
    counter.after, counter.runs = None, 0
    model = train_corpus_model([corpus], tmp_path / "model")
    assert counter.runs == (2 * FILES if edited else FILES - 5)
    assert entries(model) == entries(train_model(lines_of(corpus)))
    assert not (tmp_path / "model.resume").exists()


def test_shards_that_a_power_cut_damaged_are_counted_again(corpus, tmp_path, monkeypatch):
    counter = Interruption(monkeypatch, corpus_module, "_count_shard", after=FILES)
    with pytest.raises(KeyboardInterrupt):
        train_corpus_model([corpus], tmp_path / "model")
    (work,) = (tmp_path / "model.resume").glob("job-*")
    for file in (work / "1" / "000000.ids.npy", work / "2" / "000001.counts.npy"):
        file.write_bytes(file.read_bytes()[:-100] + bytes(100))
    (work / "2" / "000002.keys.npy").unlink()
    (work / "2" / "000003.done").write_bytes(b"")
    counter.after, counter.runs = None, 0
    model = train_corpus_model([corpus], tmp_path / "model")
    assert counter.runs == 3 + FILES
    assert entries(model) == entries(train_model(lines_of(corpus)))


@pytest.fixture
def reports(reports_stage, corpus, monkeypatch):
    monkeypatch.setattr(report_tokens, "BATCH_BYTES", 5000)
    return reports_stage(lines_of(corpus)[:300])


def tables(*folders):
    return {file.name: pq.read_table(file) for folder in folders for file in folder.glob("*.parquet")}


def test_pair_counting_resumes(corpus, reports, folder, executor, monkeypatch):
    tokenise_reports(tokens := folder("tokens"), reports, TokenSettings(), executor=executor)
    count_cooccurrence(whole := folder("whole"), tokens, [corpus], BOTH, executor=executor)
    counter = Interruption(monkeypatch, cooccurrence, "_count_background", after=5)
    with pytest.raises(KeyboardInterrupt), open_executor() as threads:
        count_cooccurrence(resumed := folder("resumed"), tokens, [corpus], BOTH, executor=threads)
    counter.after, counter.runs = None, 0
    count_cooccurrence(resumed, tokens, [corpus], BOTH, executor=executor)
    assert counter.runs == FILES - 5 and tables(resumed) == tables(whole)


class Saboteur:
    """An executor whose third task kills the worker process that it runs in, once, after doing its work."""

    def __init__(self, executor, mark):
        self.executor, self.mark, self.tasks = executor, str(mark), 0

    def submit(self, function, item):
        self.tasks += 1
        mark = self.mark

        def work_then_die(item):
            result = function(item)
            if not os.path.exists(mark):  # noqa: PTH110
                os.mkdir(mark)  # noqa: PTH102
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return self.executor.submit(work_then_die if self.tasks == 3 else function, item)


@pytest.mark.slow
def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(
    corpus, reports, folder, executor, tmp_path
):
    distributed = pytest.importorskip("distributed")

    def count(name, executor):
        tokenise_reports(tokens := folder(f"{name}-tokens"), reports, TokenSettings(), executor=executor(1))
        count_cooccurrence(pairs := folder(f"{name}-pairs"), tokens, [corpus], BOTH, executor=executor(2))
        return tables(tokens, pairs)

    local = partial(
        distributed.LocalCluster, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    )
    with local(n_workers=2, threads_per_worker=1, local_directory=tmp_path, silence_logs=50) as cluster:
        with open_executor(cluster.scheduler_address) as workers:
            found = count("cluster", lambda stage: Saboteur(workers, tmp_path / f"killed-{stage}"))
        model = train_corpus_model([corpus], tmp_path / "model", scheduler=cluster.scheduler_address)
    assert len(list(tmp_path.glob("killed-*"))) == 2
    assert len(found) == 4 and found == count("threads", lambda stage: executor)
    assert entries(model) == entries(train_model(lines_of(corpus)))


def test_a_scheduler_address_that_makes_no_sense_is_named():
    pytest.importorskip("distributed")
    with (
        pytest.raises(UserError, match="No Dask scheduler answers at nonsense://"),
        open_executor("nonsense://"),
    ):
        pass
