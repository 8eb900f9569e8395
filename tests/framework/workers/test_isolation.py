"""Workers start warm, and still nothing that an earlier call left behind reaches a result."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from helpers import (
    PLUGINS,
    ROOT,
    SMALL,
    fake_distribution,
    flat_pay_plugin,
    own_imports,
    wait_until,
)
from incentive_arena import compare, kernels
from incentive_arena.registry import stamps
from incentive_arena.workers import dispatch, pool, processes

OPTIONS = {"scenarios": SMALL, "seeds": 2, "horizon": 4, "jobs": 1}
forking = pytest.mark.skipif(not processes.FORKS, reason="only Linux has templates")


@pytest.fixture(autouse=True)
def trusting_stamps(monkeypatch):
    """Files that a test has just written are remembered, as older ones would be."""
    monkeypatch.setattr(stamps, "_TICK_NANOSECONDS", 0)
    with own_imports():
        yield


@pytest.fixture
def paid(tmp_path):
    """Plays a plugin file that pays an expression, and gives the pay for a round or the error."""

    def paid(pay, preamble="", **options):
        (tmp_path / "rule.py").write_text(flat_pay_plugin(pay=f"({pay})", preamble=preamble))
        (entry,) = compare("flat", plugins=tmp_path / "rule.py", **OPTIONS | options).entries
        return entry.error or entry.compensation[0] / 4

    return paid


@forking
def test_each_call_gets_new_workers_from_the_same_template(paid, tmp_path):
    log = tmp_path / "log"
    for _ in range(2):
        pay = f"print(os.getpid(), os.getppid(), file=open({str(log)!r}, 'a')) or 1"
        paid(pay, "import os", cache=False)
    workers, templates = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert (len(set(workers)), len(set(templates))) == (4, 2)  # replays have their own
    wait_until(lambda: not any(psutil.pid_exists(int(pid)) for pid in workers))


def test_what_a_plugin_did_to_its_worker_is_gone_in_the_next_call(paid):
    before = compare("bonus-menu", cache=False, **OPTIONS).entries
    spoil = "setattr(Offer, 'left', 5) or setattr(kernels, 'pull_arm', None) or 1"
    paid(spoil, "from incentive_arena import kernels")
    assert paid("getattr(Offer, 'left', 1)") == 1
    assert compare("bonus-menu", cache=False, **OPTIONS).entries == before


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("os.abort()", "its process died"),
        ("time.sleep(99)", "timed out"),
        ("os._exit(0) if os.fork() else time.sleep(99)", "its process died"),
    ],
)
def test_the_call_after_a_crash_or_a_hang_is_sound(paid, fault, reason):
    assert reason in paid(fault, "import os, time", timeout=0.3 if "timed" in reason else None)
    assert paid(2) == 2


@pytest.mark.parametrize("pay", ["np.random.random()", "random.random()", "hash('a') % 10**6"])
def test_what_differs_between_processes_is_still_found_unrepeatable(paid, pay):
    preamble = f"import random, numpy as np\nPAY = {pay}"
    assert "not repeatable" in paid("PAY", preamble)


def test_workers_have_the_callers_present_surroundings(paid, tmp_path, monkeypatch):
    pay = (
        "float(os.environ.get('PAY', 0)) + float(open('pay').read()) + len(sys.argv) * 1000"
        " + importlib.import_module('far').PAY + (tempfile.gettempdir() == os.getcwd()) / 2"
    )
    for n in (1, 2):
        (folder := tmp_path / str(n)).mkdir()
        (folder / "pay").write_text(str(10 * n))
        (folder / "far.py").write_text(f"PAY = {100 * n}")
        monkeypatch.setenv("PAY", str(n))
        monkeypatch.setenv("TMPDIR", str(folder))
        monkeypatch.setattr(sys, "argv", ["study.py"] * n)
        monkeypatch.chdir(folder)
        monkeypatch.syspath_prepend(folder)
        assert paid(pay, "import importlib, os, sys, tempfile", cache=False) == 1111 * n + 0.5
    monkeypatch.delenv("PAY")
    assert paid(pay, "import importlib, os, sys, tempfile", cache=False) == 2220.5


@forking
def test_what_is_read_only_at_the_start_needs_a_new_template(tmp_path, monkeypatch):
    seen = [processes.conditions()]
    monkeypatch.setenv("PAY", "1")
    monkeypatch.syspath_prepend(tmp_path)
    assert processes.conditions() == seen[0]
    for change in (
        lambda: monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path)),
        lambda: fake_distribution(tmp_path, "library", ""),
    ):
        change()
        assert processes.conditions() not in seen
        seen.append(processes.conditions())


def test_an_edit_that_keeps_the_size_and_the_date_is_seen(paid, tmp_path):
    helper = tmp_path / "rates.py"
    for amount in (1, 2):
        helper.write_text(f"PAY = {amount}")
        os.utime(helper, (10**9, 10**9))
        assert paid("rates.PAY", "import rates") == amount


def test_a_file_changed_within_a_tick_of_the_clock_is_read_again(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    same, readings = stamps.stamps_under(tmp_path), iter(range(9))
    for tick, expected in [(60 * 10**9, [0, 1]), (0, [2, 2])]:
        monkeypatch.setattr(stamps, "_TICK_NANOSECONDS", tick)
        known = stamps.Remembered()
        assert [known.get("key", same, readings.__next__) for _ in "ab"] == expected


def test_a_plugin_installed_between_calls_is_found(paid, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    assert paid(1) == 1
    fake_distribution(tmp_path, "newcomer", flat_pay_plugin("newcomer", 3))
    assert compare("newcomer", **OPTIONS).entries[0].compensation == (12, 12)


def test_quick_runs_get_one_worker_unless_more_are_asked_for(monkeypatch):
    batches, run_job = [], pool.run_job
    monkeypatch.setattr(pool, "run_job", lambda job: batches.append(job.seeds) or run_job(job))
    monkeypatch.setattr(dispatch, "_paces", {})
    monkeypatch.setattr(dispatch, "_QUICK_SECONDS", 100)
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    options = [OPTIONS | {"jobs": jobs, "cache": False} for jobs in (None, None, 2)]
    first, *others = (compare("bonus-menu", **each).entries for each in options)
    assert list(map(len, batches)) == [1, 1, 2, 1, 1]
    assert others == [first, first]


def test_threads_may_compare_at_once(tmp_path):
    def entries(width):
        return compare(f"bonus-menu:width={width}", cache=False, **OPTIONS).entries

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(entries, range(1, 9))) == list(map(entries, range(1, 9)))


@forking
def test_a_killed_template_is_replaced(paid):
    assert paid(1) == 1
    processes._current[False].process.kill()
    assert paid(2) == 2


def test_without_fork_workers_are_new_interpreters(monkeypatch):
    options = OPTIONS | {"plugins": PLUGINS / "faulty.py", "cache": False}
    forked = compare(["dies", "bonus-menu"], **options).entries
    monkeypatch.setattr(processes, "FORKS", False)
    monkeypatch.setattr(processes, "_template", None)
    assert compare(["dies", "bonus-menu"], **options).entries == forked
    assert [entry.status for entry in forked] == ["failed", "ok"]


SCRIPT = f"""
import os, pathlib, sys, psutil
from incentive_arena import compare

def regret():
    return compare("no-compensation", **{OPTIONS}).entries[0].regret

first = regret()
if os.fork() == 0:
    os.environ["ARENA_CACHE_DIR"] += "/child"
    sys.exit(regret() != first)
assert os.wait()[1] == 0

ledger = pathlib.Path(sys.modules["incentive_arena"].__file__).parent / "engine" / "ledger.py"
ledger.write_text(ledger.read_text() + "\\ndef tally(*_): raise SystemError('edited')")
print(compare("no-compensation", **{OPTIONS}).entries[0].error)
print(*(child.pid for child in psutil.Process().children(recursive=True)))
"""


@forking
def test_a_script_may_fork_and_edit_the_host_and_leaves_nothing_behind(tmp_path):
    kernels.load()  # so that the copy holds them compiled
    shutil.copytree(ROOT / "framework" / "incentive_arena", tmp_path / "incentive_arena")
    (scratch := tmp_path / "temporary").mkdir()
    env = os.environ | {"TMPDIR": str(scratch)}
    command = [sys.executable, "-W", "error::ResourceWarning", "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    error, children = done.stdout.splitlines()
    assert "SystemError: edited" in error
    assert children
    assert not any(psutil.pid_exists(int(pid)) for pid in children.split())
    assert not list(scratch.iterdir())
