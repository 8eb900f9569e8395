"""Nothing hangs in silence, and nothing floods the terminal."""

import signal
import subprocess
import sys
import warnings
from types import SimpleNamespace

import pytest

from helpers import PLUGINS, SMALL, compare_json, flat_pay_plugin, totals, wait_until
from incentive_arena import ArenaWarning, compare
from incentive_arena.workers import notices, pool
from incentive_arena.workers.status import LOADING, STARTING

THREAD_AND_POOL = """
import multiprocessing, threading, time
threading.Thread(target=time.sleep, args=[1000], daemon=False).start()

def double(x):
    return 2 * x

def pay(round):
    if round.t:
        return 0
    with multiprocessing.Pool(1) as one, multiprocessing.get_context("spawn").Pool(1) as other:
        return sum(one.map(double, [1]) + other.map(double, [2]))
"""


def test_a_plugin_may_start_a_thread_and_use_a_pool(tmp_path):
    (tmp_path / "rule.py").write_text(flat_pay_plugin(pay="pay(round)", preamble=THREAD_AND_POOL))
    options = "--scenario", SMALL, "--seeds", 1, "--timeout", 60
    document = compare_json("flat", "--plugin", tmp_path / "rule.py", *options, process=True)
    assert totals(document)["flat", SMALL][1] == [6]


def test_a_stalled_run_is_named_once(monkeypatch):
    monkeypatch.setattr(notices, "_STALL_SECONDS", 1)
    with pytest.warns(ArenaWarning) as caught:
        compare("hangs", plugins=PLUGINS / "faulty.py", scenarios=SMALL, seeds=1, timeout=2)
    (warning,) = caught
    assert str(warning.message).startswith(f"hangs in {SMALL}, seed 0, round 3, has made no prog")


def test_ctrl_c_names_the_run_and_shows_what_it_printed(tmp_path):
    stuck = "(print('last words') or open('stuck', 'w') and time.sleep(1000))"
    (tmp_path / "rule.py").write_text(flat_pay_plugin(pay=stuck, preamble="import time"))
    command = [sys.executable, "-m", "incentive_arena", "compare", "flat", "--plugin", "rule.py"]
    command += ["--scenario", SMALL, "--seeds", "1"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        wait_until((tmp_path / "stuck").exists)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert f"stopped: flat in {SMALL}, seed 0, round 0" in errors
    assert "  last words\n" in errors


def test_printing_goes_to_standard_error_without_a_flood(tmp_path, capfd):
    chatty = "(print('\\x1b[2Jround', round.t) or 1)"
    (tmp_path / "rule.py").write_text(flat_pay_plugin(pay=chatty))
    options = {"scenarios": [SMALL, f"{SMALL},noise=1"], "seeds": 40, "jobs": 1}
    assert not compare("flat", plugins=tmp_path / "rule.py", **options).failures
    out, err = capfd.readouterr()
    assert out == ""
    assert err.splitlines()[1:] == 20 * [r"  \x1b[2Jround 0"] + ["  ..."]


def test_warming_up_and_loading_are_not_held_against_a_run(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(pool, "time", SimpleNamespace(monotonic=lambda: now[0]))
    clock = pool._Clock(SimpleNamespace(timeout=1, timed_runs=1))
    for seconds, round, late in [
        (500, STARTING, False),
        (1, LOADING, False),
        (50, LOADING, False),
        (0.1, 0, False),
        (0.8, 1, False),
        (0.2, 2, True),
    ]:
        now[0] += seconds
        assert clock.has_run_out([round, -1]) == late


def test_a_slow_start_is_not_blamed_on_a_mechanism(monkeypatch, capsys):
    now = [0.0]
    monkeypatch.setattr(pool, "time", SimpleNamespace(monotonic=lambda: now[0]))
    clock, told = pool._Clock(SimpleNamespace(timeout=None)), notices.Notices()
    now[0] = 500
    # The second has begun to play since the clock last looked. A warning would be an error.
    with warnings.catch_warnings(action="error"):
        for name, round in [("a", STARTING), ("b", STARTING), ("b", 0)]:
            still = clock.still_seconds([round, -1])
            told.stalls([pool.Activity((name, "paper"), round, "seed 0", 0, still, b"")])
    (note,) = capsys.readouterr().err.splitlines()
    assert note.startswith("note: the workers are still starting")
