"""A real Dask scheduler and two workers, on loopback."""

import json
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client

from helpers import (
    PLUGINS,
    SMALL,
    arena,
    compare_json,
    fake_distribution,
    flat_pay_plugin,
    wait_until,
)
from incentive_arena import ArenaWarning, InputError, Results, compare
from incentive_arena.workers import backends, notices


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    env = fake_distribution(folder / "site", "shared-rule", flat_pay_plugin("shared", "1.0"))
    processes = []

    def start(*arguments):
        common = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", "dask", *arguments, *common, "--scheduler-file", "at.json"]
        processes.append(psutil.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        start("worker", "--nthreads", "1", "--no-nanny")
        start("worker", "--nthreads", "1")
        with Client(scheduler_file=folder / "at.json", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield SimpleNamespace(
            option=("--scheduler", address), scheduler=processes[0], victim=processes[1]
        )
    finally:
        for process in reversed(processes):
            if process.poll() is None:
                family = [process, *process.children(recursive=True)]
                process.terminate()  # so that Dask gives back its semaphores
                for straggler in psutil.wait_procs(family, timeout=5)[1]:
                    straggler.kill()


def test_plugin_files_helpers_and_data_reach_the_workers(cluster, tmp_path):
    # The plugin pays a different amount if it finds itself or its data in the caller's folder.
    source = (PLUGINS / "logged.py").read_text().replace("import attrs", "import attrs, helper")
    at_home = f"({str(tmp_path)!r} in __file__ + helper.__file__ + str(self.file))"
    (tmp_path / "rule.py").write_text(
        source.replace("round.available", f"round.available * (helper.X + {at_home})")
    )
    (tmp_path / "helper.py").write_text("X = 3")
    (tmp_path / "pay.txt").write_text("2")
    arguments = (
        "pay-from-file:file=pay.txt",
        "--plugin",
        "rule.py",
        "--scenario",
        SMALL,
        "--no-cache",
    )
    for where, pay in [(cluster.option, 2 * 3), ((), 2 * 4)]:
        assert (
            compare_json(*arguments, *where, cwd=tmp_path)["ranking"][0]["compensation"] == 60 * pay
        )


def test_a_missing_or_different_plugin_is_a_clear_error(cluster, tmp_path):
    fake_distribution(tmp_path, "shared-rule", flat_pay_plugin("shared", "2.0"))
    env = fake_distribution(tmp_path, "local-rule", flat_pay_plugin("local"))
    errors = arena(
        "compare", "shared", "local", "--scenario", SMALL, *cluster.option, env=env, expect=1
    ).stderr
    assert "shared_rule is different on the worker" in errors
    assert "local_rule is missing on the worker" in errors


def test_a_crash_or_a_hang_fails_alone_and_a_stall_is_named(cluster, monkeypatch):
    monkeypatch.setattr(notices, "_STALL_SECONDS", 1)
    monkeypatch.setattr(backends, "_ASKING_SECONDS", 0.2)
    options = {"scenarios": SMALL, "seeds": 1, "timeout": 3, "scheduler": cluster.option[1]}
    with pytest.warns(ArenaWarning, match="hangs in .*, round 3, has made no progress"):
        results = compare(
            ["dies", "hangs", "no-compensation"], plugins=PLUGINS / "faulty.py", **options
        )
    dies, hangs, sound = (entry.error for entry in results.entries)
    assert dies.startswith("seed 0, round 3: its process died")
    assert hangs.startswith("seed 0, round 3: timed out")
    assert sound is None


def started(*arguments, **options):
    command = [sys.executable, "-m", "incentive_arena", "compare", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def hanging(log):
    """Arguments for one run that writes its process's id to `log`, and then hangs."""
    log.touch()
    policy = f"logged:log={log},seconds=1000"
    return policy, "--plugin", PLUGINS / "logged.py", "--scenario", SMALL, "--seeds", 1


def test_a_hung_run_ends_when_its_command_is_terminated(cluster, tmp_path):
    with started(*hanging(log := tmp_path / "log"), *cluster.option) as process:
        wait_until(log.read_text)
        player = psutil.Process(int(log.read_text().split()[0]))
        process.terminate()
    wait_until(lambda: not player.is_running(), 30)


def test_a_scheduler_without_the_package_is_named(cluster, monkeypatch):
    ask = Client.run_on_scheduler
    monkeypatch.setattr(
        Client, "run_on_scheduler", lambda self, f, name: ask(self, f, f"no_{name}")
    )
    with pytest.raises(InputError, match="incentive-arena is missing on the scheduler"):
        compare("no-compensation", scenarios=SMALL, scheduler=cluster.option[1])


def test_losing_a_worker_midway_changes_no_result(cluster, tmp_path):
    log = tmp_path / "log"
    log.touch()
    mechanisms = [f"logged:log={log},seconds=0.1,pay={pay}" for pay in range(4)]
    arguments = [
        *mechanisms,
        "ilinucb-infogap",
        "--plugin",
        PLUGINS / "logged.py",
        "--scenario",
        SMALL,
        "--seeds",
        5,
    ]
    process = started(*arguments, *cluster.option, "--format", "json")

    def victim_is_playing():
        players = {int(line.split()[0]) for line in log.read_text().splitlines()}
        return players & {child.pid for child in cluster.victim.children(recursive=True)}

    wait_until(victim_is_playing)
    cluster.victim.kill()
    document = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 0
    assert (
        len(log.read_text().splitlines()) > 20 + 4
    )  # besides the replays, the lost batch was played again
    assert document == compare_json(*arguments, "--no-cache")


def test_losing_the_scheduler_loses_no_finished_result(cluster, tmp_path):
    """It ends the cluster, so it comes last."""
    compare("no-compensation", scenarios=SMALL, seeds=1)
    arguments = *hanging(log := tmp_path / "log"), "no-compensation", "--out", tmp_path / "r.json"
    with started(*arguments, *cluster.option, stderr=subprocess.PIPE) as process:
        wait_until(log.read_text)
        cluster.scheduler.kill()
        table, errors = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "no-compensation" in table
    assert "Traceback" not in errors
    lost, kept = Results.load(tmp_path / "r.json").entries
    assert "the connection to the scheduler was lost" in lost.error
    assert kept.status == "ok"
