import contextlib
import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys

import psutil
import pytest
from click.testing import CliRunner

from helpers import (
    PLUGINS,
    ROOT,
    SMALL,
    arena,
    compare_json,
    fake_distribution,
    flat_pay_plugin,
    wait_until,
)
from incentive_arena import ArenaWarning, compare
from incentive_arena.api.experiment import Experiment
from incentive_arena.cli import main
from incentive_arena.registry.imports import imported_names
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry
from incentive_arena.store.database import Store
from incentive_arena.workers import pool


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


def stored_runs():
    return sum(count for _, _, count in Store().contents())


def started(log):
    """The runs begun since the last call."""
    count = len(log.read_text().splitlines())
    log.write_text("")
    return count


def logged(log, *more, seeds=4):
    return (
        "--plugin",
        PLUGINS / "logged.py",
        "--scenario",
        SMALL,
        "--seeds",
        seeds,
        f"logged:log={log}",
        *more,
    )


def test_a_plugin_is_replayed_once_and_the_rest_comes_from_the_store(log):
    first = compare_json(*logged(log, "--jobs", 1))
    assert started(log) == 4 + 1  # one run is played again, to see that it repeats
    again = arena("compare", *logged(log), "--format", "json")
    assert (json.loads(again.stdout), started(log)) == (first, 1)
    assert again.stderr == "note: 4 of 4 runs came from the store\n"


def test_only_what_is_new_is_computed(monkeypatch):
    played = []

    run_job = pool.run_job
    monkeypatch.setattr(pool, "run_job", lambda job: played.extend(job.seeds) or run_job(job))
    for mechanisms, options, expected in [
        (["bonus-menu"], {}, 4),
        (["bonus-menu"], {"price": 3}, 0),
        (["bonus-menu"], {"seeds": 7}, 3),
        (["bonus-menu", "bonus-menu:width=0.2"], {}, 4),
        (["bonus-menu:width=0.20", "bonus-menu"], {"first_seed": 1, "seeds": 2}, 0),
        (["bonus-menu"], {"horizon": 60}, 0),
        (["bonus-menu"], {"horizon": 61}, 4),
        (["bonus-menu"], {"budget": 1}, 4),
        (["bonus-menu"], {"cache": False}, 4),
    ]:
        played.clear()
        assert not compare(
            mechanisms, scenarios=SMALL, **{"seeds": 4, "jobs": 1} | options
        ).failures
        assert len(played) == expected, (mechanisms, options)


def test_the_store_can_be_inspected_and_cleared(own_store):
    shutil.copy(ROOT / "tests/released/runs.sqlite", own_store)
    assert "12 runs" in CliRunner().invoke(main, ["store"]).stdout
    CliRunner().invoke(main, ["store", "clear"])
    assert ": 0 runs" in CliRunner().invoke(main, ["store"]).stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_command_resumes_and_leaves_no_worker(log, how):
    slow = [f"logged:log={log},seconds=0.3,pay={pay}" for pay in (1, 2, 3)]
    arguments = logged(log, *slow, "--jobs", 1, seeds=2)
    process = psutil.Popen(
        [sys.executable, "-m", "incentive_arena", "compare", *map(str, arguments)]
    )
    wait_until(lambda: stored_runs() >= 4 and len(log.read_text().splitlines()) >= 5)
    children = process.children(recursive=True)
    process.send_signal(how)
    assert process.wait(20) != 0
    assert children
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 10)

    started(log)
    resumed = compare_json(*arguments)
    # Each of four matches has one replay, and one or two of them had both runs left to play.
    assert started(log) in (4 + 2, 4 + 4)
    assert resumed == compare_json(*arguments, "--no-cache")


def test_two_commands_share_a_store(log):
    command = [sys.executable, "-m", "incentive_arena", "compare", "--format", "json"]
    command += map(str, logged(log, "no-compensation", "ilinucb-nogap", "--jobs", 1, seeds=100))
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in "ab"]
    first, second = (process.communicate() for process in both)
    assert first[0] == second[0]
    assert b"warning" not in first[1] + second[1]
    assert len(json.loads(first[0])["ranking"]) == 3
    assert stored_runs() == 300


def test_a_damaged_store_costs_no_result(own_store, capsys):
    def entries():
        return compare("bonus-menu", scenarios=SMALL, seeds=4, jobs=1).entries

    expected = entries()
    with contextlib.closing(sqlite3.connect(own_store / "runs.sqlite")) as database, database:
        database.execute("UPDATE runs SET record = zeroblob(length(record)) WHERE seed = 2")
    assert entries() == expected
    assert "3 of 4 runs came from the store" in capsys.readouterr().err

    (own_store / "runs.sqlite").write_bytes(b"not a database" * 100)
    with pytest.warns(ArenaWarning, match="`arena store clear` resets it") as caught:
        assert entries() == expected
    assert len(caught) == 1


def test_a_full_disk_costs_no_result(tmp_path):
    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    arguments = "compare", "no-compensation", "--scenario", SMALL, "--format", "json", "--jobs", 1
    (tmp_path / "old.json").write_text("precious")
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    done = arena(*arguments, "--out", tmp_path / "old.json", preexec_fn=fill, env=env, expect=2)
    assert "cannot be used" in done.stderr
    assert "store clear" not in done.stderr
    assert "cannot write" in done.stderr
    assert done.stdout == arena(*arguments).stdout
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


def key(mechanism, *plugins):
    registry = Registry.load(plugins)
    experiment = Experiment.of(registry, scenarios=SMALL)
    (match,) = experiment.matches([registry.resolve(MECHANISM, mechanism)])
    assert match.key
    return match.key


@pytest.mark.parametrize("installed", [False, True])
def test_an_edited_helper_is_a_new_key(tmp_path, monkeypatch, installed):
    helper = f"helper_{installed}"
    source = flat_pay_plugin(preamble=f"def pay():\n    from {helper} import PAY")
    (tmp_path / "plugin.py").write_text(source)
    if installed:
        fake_distribution(tmp_path, "editable", source)
        monkeypatch.syspath_prepend(tmp_path)
    keys = []
    for amount in (1, 2, 1):
        (tmp_path / f"{helper}.py").write_text(f"PAY = {amount}")
        keys.append(key("flat") if installed else key("flat", tmp_path / "plugin.py"))
    assert keys[0] == keys[2] != keys[1]


def test_a_data_file_counts_by_its_content(tmp_path):
    keys = []
    for name, amount in [("a.txt", 1), ("a.txt", 2), ("b, c.txt", 2)]:
        (tmp_path / name).write_text(str(amount))
        keys.append(key(f"pay-from-file:file={tmp_path / name}", PLUGINS / "logged.py"))
    assert keys[0] != keys[1] == keys[2]


def test_a_new_version_of_a_requirement_is_a_new_key(tmp_path, monkeypatch):
    fake_distribution(tmp_path, "needy", flat_pay_plugin())
    with (tmp_path / "needy-1.0.dist-info/METADATA").open("a") as metadata:
        metadata.write("Requires-Dist: library\n")
    (about := tmp_path / "library-1.dist-info").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    keys = []
    for version in (1, 1, 2):
        (about / "METADATA").write_text(f"Name: library\nVersion: {version}\n")
        keys.append(key("flat"))
    assert keys[0] == keys[1] != keys[2]


def test_workers_have_one_blas_thread_and_change_no_result(log):
    arguments = logged(
        log, "ilinucb-infogap", "--scenario", "paper:horizon=300", "--no-cache", seeds=9
    )
    env = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    one = compare_json(*arguments, "--jobs", 1, env=env)
    assert len(set(log.read_text().splitlines())) == 2  # the second is for the replay
    started(log)
    assert compare_json(*arguments, "--jobs", 3, env=env) == one
    workers = [line.split() for line in set(log.read_text().splitlines())]
    assert len(workers) > 2
    assert {threads for _, threads in workers} == {"1"}


def test_a_data_file_edited_during_a_run_is_not_stored(tmp_path):
    source = (PLUGINS / "logged.py").read_text()
    (tmp_path / "rule.py").write_text(
        source.replace("float(self.file.read_text())", "self.file.write_text('7')")
    )
    (tmp_path / "pay.txt").write_text("1")
    done = arena(
        "compare",
        "pay-from-file:file=pay.txt",
        "--plugin",
        "rule.py",
        "--scenario",
        SMALL,
        cwd=tmp_path,
        expect=1,
    )
    assert "pay.txt was edited while the command ran" in done.stderr
    assert stored_runs() == 0


def test_a_worker_stuck_in_compiled_code_ends_with_its_command(tmp_path):
    marker = tmp_path / "stuck"
    stuck = f"subprocess.Popen(['sleep', '99']) and open({str(marker)!r}, 'w') and 9**9**9"
    (tmp_path / "rule.py").write_text(
        flat_pay_plugin(pay=f"({stuck})", preamble="import subprocess")
    )
    arguments = [
        "compare",
        "flat",
        "--plugin",
        tmp_path / "rule.py",
        "--scenario",
        SMALL,
        "--seeds",
        "1",
    ]
    process = psutil.Popen([sys.executable, "-m", "incentive_arena", *arguments])
    wait_until(marker.exists)
    children = process.children(recursive=True)
    assert "sleep" in [child.name() for child in children]
    process.kill()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 10)


@pytest.mark.parametrize(
    "source",
    [
        "import a\ndef f(): pass\nclass C:\n    def g(self):\n        import b\ndef h(): pass\n",
        "import a, b\n@f\n@g\ndef h(): pass\n",
        "import a, b\ntext = '''\ndef f():\n'''\n",
        "from a import (\n    x,\n)\nif x: from b.c import*\ndef f(): 'import c'\n",
        "import a\r\ndef f():\r\n\timport\\\r\n b\r\nclass C: pass\r\n",
    ],
)
def test_every_import_of_a_file_is_found(source, tmp_path):
    (tmp_path / "module.py").write_bytes(source.encode())
    assert imported_names(tmp_path / "module.py") == {"a", "b"}
