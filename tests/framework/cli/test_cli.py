import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

from helpers import PLUGINS, SMALL, arena, compare_json, totals
from incentive_arena.cli import main


def test_the_example_plugin_plays_the_same_batched_or_not(tmp_path):
    plain, batched = PLUGINS / "pay_the_width.py", tmp_path / "batched.py"
    batched.write_text(plain.read_text().replace("    scale:", "    batched = True\n    scale:"))
    first, second = (
        compare_json("pay-the-width", "--plugin", file, "--suite", "quick", "--horizon", 200)
        for file in (plain, batched)
    )
    assert totals(first) == totals(second)
    assert min(first["results"][0]["compensation"]) > 0


def test_the_json_document_and_the_out_file_are_the_same(tmp_path):
    typed, out = "ilinucb-infogap:width=0.50", tmp_path / "results.json"
    done = arena(
        "compare",
        typed,
        "--scenario",
        SMALL,
        "--seeds",
        8,
        "--first-seed",
        5,
        "--format",
        "json",
        "--out",
        out,
    )
    assert (done.stdout, done.stderr) == (out.read_text(), "")
    document = json.loads(done.stdout)
    (entry,), (standing,) = document["results"], document["ranking"]
    assert document["format_version"] == 3
    assert [entry[key] for key in ("mechanism", "scenario", "track", "status")] == [
        typed,
        SMALL,
        "gap",
        "ok",
    ]
    assert entry["seeds"] == list(range(5, 13))
    assert (standing["mechanism"], standing["rank"]) == (typed, 1)
    assert standing["low"] < standing["score"] < standing["high"]

    arena("trace", typed, "--scenario", SMALL, "--seed", 6, "--out", tmp_path / "run.npz")
    run = np.load(tmp_path / "run.npz")
    assert (run["system_features"].shape, run["user_features"].shape) == ((12, 7), (12, 3))
    assert (run["means"].max() - run["means"][run["arm"]]).sum() == pytest.approx(
        entry["regret"][1]
    )
    assert run["payment"].sum() == pytest.approx(entry["compensation"][1])
    assert run["reward"].shape == (60,)


def test_the_spending_cap_holds_for_every_mechanism():
    document = compare_json("--scenario", SMALL, "--seeds", 3, "--budget", 0.4)
    paid = [amount for entry in document["results"] for amount in entry["compensation"]]
    assert 0.39 < max(paid) <= document["setup"]["budget"] == 0.4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare ilinucb-infogab", "did you mean 'ilinucb-infogap'?"),
        ("compare pay-the-width", "needs --plugin FILE"),
        ("compare --scenario papre", "did you mean 'paper'?"),
        ("compare --scenario field", "'field' is a suite, not a scenario"),
        ("compare rule.py", "load a file with --plugin"),
        ("compare --scenario paper:user.arms=3", "paper: user: unknown parameter 'arms'"),
        ("compare --suite standart", "did you mean 'standard'?"),
        ("compare --scenario paper:user=logitt", "did you mean 'logit'?"),
        ("compare --scenario paper:user=logit,user.temp=1", "did you mean 'temperature'?"),
        ("compare --scenario paper:rewards=click", "did you mean 'clicks'?"),
        ("compare --format jsn", "did you mean 'json'?"),
        ("compare --show refusal", "did you mean 'refusals'?"),
        ("compare ilinucb-nogap:widht=1", "unknown parameter 'widht'; did you mean 'width'?"),
        ("compare ilinucb-nogap:width", "expected key=value"),
        ("compare ilinucb-nogap:width=1,width=2", "width is given twice"),
        ("compare ilinucb-nogap:width=wide", "width must be a finite number, got 'wide'"),
        ("compare ilinucb-nogap:width=nan", "width must be a finite number"),
        ("compare ilinucb-nogap:regularization=0", "regularization must be above 0"),
        ("compare ilinucb-nogap:delta=1", "delta must be above 0 and below 1"),
        ("compare --scenario paper:user_dim=101", "user_dim must be at most system_dim"),
        ("compare --scenario paper:arms=2.5", "arms must be a whole number"),
        ("compare --scenario paper:offered=101", "offered must be 0, or 2 to 100"),
        ("compare --scenario paper:noise=-1", "noise must be at least 0"),
        ("compare --scenario paper --suite quick", "not both"),
        ("compare --seeds 0", "seeds must be a whole number from 1 to 100,000"),
        ("compare --seeds 100001", "seeds must be a whole number from 1 to 100,000"),
        ("compare --seeds many", "'many' is not a valid integer"),
        ("compare --first-seed -1", "first seed"),
        ("compare --first-seed 4294967295", "first seed"),
        ("compare --horizon 0", "horizon must be"),
        ("compare --horizon 1000000001", "1,000,000,000"),
        ("compare --scenario paper:arms=1e7", "at most 1,000,000"),
        ("compare --scenario paper:arms=1e6,system_dim=1e5", "about 2,400.0 GB of memory"),
        ("compare --price -1", "price must be"),
        ("compare --price nan", "price must be"),
        ("compare --budget -1", "budget must be"),
        ("compare --jobs 0", "jobs must be"),
        ("compare --timeout 0", "timeout must be"),
        ("compare --plugin missing.py", "cannot read missing.py"),
        ("compare --out no/such/folder.json", "there is no folder"),
        ("compare --plot figure.gif", ".png, .svg or .pdf"),
        ("trace no-compensation --seed -1 --out run.npz", "seed"),
        ("new 9lives", "no name for a plugin"),
        ("new no-compensation", "is taken"),
        ("verify missing.json", "cannot read missing.json"),
    ],
)
def test_bad_input_gets_one_line_before_anything_runs(arguments, message, own_store, monkeypatch):
    monkeypatch.chdir(own_store)
    done = CliRunner().invoke(main, arguments.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert done.stderr.count("\n") == 1
    assert not list(own_store.iterdir())


def test_list_shows_parameters_help_and_origin():
    listing = arena("list", "--plugin", PLUGINS / "pay_the_width.py").stdout
    for expected in [
        "ilinucb-nogap  (incentive-arena ",
        "no-gap track",
        "The ridge penalty lambda.",
        "pay-the-width  (pay_the_width.py, gap track)",
        "scale=0.5",
        "temperature=0.01",
        "version 1, 32 seeds: paper paper-indices",
    ]:
        assert expected in listing


def test_a_terminal_gets_a_progress_bar():
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "incentive_arena",
        "compare",
        "no-compensation",
        "--scenario",
        SMALL,
    ]
    subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=terminal, check=True)
    subprocess.run(command, stderr=terminal, stdout=subprocess.DEVNULL, check=True)
    os.close(terminal)
    assert b"rounds/s" in os.read(screen, 10_000)
    os.close(screen)
