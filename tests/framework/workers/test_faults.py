"""A policy that goes wrong fails alone."""

import json
import os
import subprocess
import sys

import pytest

from helpers import PLUGINS, SMALL, arena, compare_json, totals

REASONS = {
    "raises": "ZeroDivisionError: division by zero (faulty.py, line",
    "exits": "SystemExit",
    "returns-none": "invalid offer: offer() returned None",
    "hangs": "timed out",
    "dies": "its process died",
    "segfaults": "its process died",
    "names-a-path": "FileNotFoundError: [Errno 2] No such file or directory: 'missing.txt'",
}
SOUND = ("ilinucb-infogap", "prints", "writes-to-descriptor")
OPTIONS = (
    "--plugin",
    PLUGINS / "faulty.py",
    "--scenario",
    SMALL,
    "--first-seed",
    5,
    "--seeds",
    40,
    "--no-cache",
)


@pytest.fixture(scope="module")
def document():
    options = *OPTIONS, "--timeout", 2, "--format", "json"
    done = arena("compare", *REASONS, *SOUND, *options, expect=1, process=True)
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", REASONS)
def test_its_row_says_why_and_where(document, name):
    (entry,) = [entry for entry in document["results"] if entry["mechanism"] == name]
    assert (entry["status"], entry["scenario"], entry["regret"]) == ("failed", SMALL, [])
    assert entry["error"].startswith(f"seed 5, round 3: {REASONS[name]}")


def test_the_others_are_kept_and_ranked_as_if_alone(document):
    alone = compare_json(*SOUND, *OPTIONS)
    assert totals(alone).items() <= totals(document).items()
    assert document["ranking"] == alone["ranking"]


def test_the_table_shows_the_failure():
    table = arena("compare", "raises", "no-compensation", *OPTIONS, expect=1).stdout
    assert "ZeroDivisionError" in table
    assert "no-compensation" in table


def test_a_run_that_is_slow_but_moving_times_out_too(tmp_path):
    slow = (PLUGINS / "faulty.py").read_text().replace("round.t == 3", "time.sleep(0.1)")
    (tmp_path / "slow.py").write_text(slow)
    options = "--plugin", tmp_path / "slow.py", "--scenario", SMALL, "--seeds", 1, "--timeout", 1
    assert "timed out" in arena("compare", "hangs", *options, expect=1).stderr


def test_a_closed_pipe_does_not_cost_the_results_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = "compare", "raises", "no-compensation", *OPTIONS, "--out", tmp_path / "r.json"
    command = [sys.executable, "-m", "incentive_arena", *map(str, arguments)]
    subprocess.run(command, stdout=writer, stderr=writer)
    os.close(writer)
    assert len(json.loads((tmp_path / "r.json").read_text())["results"]) == 2
