"""Random sequences of what users and machines do to a home folder, against a plain model of it."""

import itertools
import os
import shutil

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

import eigenterm
from eigenterm.core.errors import UserError
from eigenterm.core.home import home
from eigenterm.sources.reports.report_table import ReportTable

IDS = st.sets(st.sampled_from("abcdefgh"), min_size=1, max_size=3)
PLACES = itertools.count()


def link_or_copy(old, new):
    """No file is changed in place but SQLite's, so a link is as good as a copy."""
    (shutil.copy if str(old).endswith((".sqlite", ".lock")) else os.link)(old, new)


class Home(RuleBasedStateMachine):
    def __init__(self, folder, patch):
        super().__init__()
        self.folder, self.patch = folder, patch
        self.name, self.deliveries, self.labels = "pumps", [], {}  # a delivery is None once taken back
        self.live_in(self.new_place())

    def new_place(self):
        return self.folder / f"place-{next(PLACES)}"

    def live_in(self, place):
        self.patch.setenv("EIGENTERM_HOME", str(place))

    def reports(self):
        return {id: text for delivery in self.deliveries for id, text in (delivery or {}).items()}

    def deliver(self, ids, **mode):
        """Always from a file of one name, which is then deleted. A known id gets a revised text."""
        texts = {id: f"pump {id}{id} leaked" + " again" * len(self.deliveries) for id in sorted(ids)}
        file = self.folder / "export.csv"
        file.write_text("id,text\n" + "".join(f"{id},{text}\n" for id, text in texts.items()))
        eigenterm.build_reports(file, collection=self.name, experiments="tf", **mode)
        file.unlink()
        return texts

    @initialize(ids=IDS)
    def build(self, ids):
        self.deliveries = [self.deliver(ids)]

    @rule(ids=IDS)
    def add(self, ids):
        self.deliveries.append(self.deliver(ids, add=True))

    @rule(ids=IDS, on_purpose=st.booleans())
    def replace(self, ids, on_purpose):
        if on_purpose or ids >= self.reports().keys():
            self.deliveries = [*[None] * len(self.deliveries), self.deliver(ids, replace=on_purpose)]
        else:
            with pytest.raises(UserError, match="would drop"):
                self.deliver(ids)

    @rule(choice=st.integers(0, 9))
    def take_back(self, choice):
        standing = [place for place, delivery in enumerate(self.deliveries) if delivery]
        if len(standing) > 1:
            place = standing[choice % len(standing)]
            eigenterm.take_back(self.name, place + 1)
            self.deliveries[place] = None

    @rule(choice=st.integers(0, 9), label=st.sampled_from(["interesting", "uninteresting"]))
    def label(self, choice, label):
        report_id = sorted(self.reports())[choice % len(self.reports())]
        eigenterm.load_collection(self.name).screen().label(report_id, label, duplicates=False)
        self.labels[report_id] = label

    @rule(ids=IDS, moment=st.integers(0, 200))
    def kill_an_add(self, ids, moment):
        """Go on from the home as it stood at some write, with no chance to tidy up."""
        with self.patch.context() as patch:
            patch.setattr(os, "fsync", lambda file: moments.append(self.copy_of_home()))
            moments = []
            texts = self.deliver(ids, add=True)
        # The last few writes store the recipe and the pointer, so they are chosen most.
        self.live_in(moments[-1 - moment // 2 % 3] if moment % 2 else moments[moment % len(moments)])
        if len(eigenterm.deliveries(self.name)) > len(self.deliveries):
            self.deliveries.append(texts)

    def copy_of_home(self):
        return shutil.copytree(
            home(), self.new_place(), copy_function=link_or_copy, ignore=shutil.ignore_patterns("scratch")
        )

    @rule()
    def clean(self):
        eigenterm.clean()

    @rule()
    def move(self):
        self.live_in(home().rename(self.new_place()))

    @rule()
    def restore(self):
        backup = self.new_place()
        shutil.copytree(home() / "collections", backup / "collections", copy_function=shutil.copy)
        if self.labels:
            shutil.copy(home() / "labels.sqlite", backup)
        self.live_in(backup)

    @rule()
    def rename(self):
        eigenterm.rename_collection(self.name, new_name := f"{self.name}x")
        self.name = new_name

    @invariant()
    def nothing_is_lost(self):
        collection = eigenterm.load_collection(self.name)
        reports = collection.build.open(ReportTable).read("report_id", "description").to_pydict()
        assert dict(zip(*reports.values(), strict=True)) == self.reports()
        assert collection.labels() == self.labels
        assert [not it.withdrawn_at for it in eigenterm.deliveries(self.name)] == list(
            map(bool, self.deliveries)
        )


def test_nothing_is_lost(tmp_path, monkeypatch, without_dagster):
    budget = settings(max_examples=5, stateful_step_count=10)
    run_state_machine_as_test(lambda: Home(tmp_path, monkeypatch), settings=budget)


def test_nothing_is_lost_by_each_step_in_turn(tmp_path, monkeypatch, without_dagster):
    """So few random sequences may leave a step out."""
    machine = Home(tmp_path, monkeypatch)
    machine.build({"a", "b"})
    for step, *arguments in [
        (machine.label, 0, "interesting"),
        (machine.kill_an_add, {"a", "c"}, 1),  # the recipe is stored, and the pointer is not
        (machine.clean,),
        (machine.move,),
        (machine.rename,),
        (machine.restore,),
        (machine.replace, {"b"}, False),
        (machine.take_back, 0),
        (machine.replace, {"b"}, True),
    ]:
        step(*arguments)
        machine.nothing_is_lost()
    assert len(machine.deliveries) == 3
