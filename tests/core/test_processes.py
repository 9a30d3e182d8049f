import os
import subprocess
import sys

import psutil
import pytest

from eigenterm.core import processes

# It has no main guard, and goes on until a helper has taken an item.
SCRIPT = """
import itertools, os, time
from eigenterm.core import processes

def work(number):
    time.sleep(0.01)
    return number, os.getpid()

print("started")
processes.thread_count = lambda: 2
helpers = []
numbers = itertools.takewhile(lambda _: len(helpers) < 5, itertools.count())
for place, (number, pid) in enumerate(processes.run_on_cores(work, numbers, lambda: work)):
    assert number == place
    if pid != os.getpid():
        helpers.append(pid)
print(*set(helpers))
"""


def test_a_helper_shares_the_work_of_a_plain_script_and_ends_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)
    started, helper = done.stdout.split()
    assert (started, done.stderr) == ("started", "")
    assert not psutil.pid_exists(int(helper))


def test_a_few_items_start_no_process(monkeypatch):
    monkeypatch.setattr(processes, "_Helper", lambda *_: pytest.fail("a helper was started"))
    assert list(processes.run_on_cores(abs, [-1, -2], lambda: abs)) == [1, 2]


def test_the_work_is_done_though_no_helper_can_open_it(monkeypatch):
    monkeypatch.setattr(processes, "thread_count", lambda: 2)
    assert list(processes.run_on_cores(abs, range(0, -50, -1), lambda: os._exit(1))) == list(range(50))
