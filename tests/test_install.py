"""Real installs with pip, into a new environment outside the checkout."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from helpers import ROOT, SMALL, arena, compare_json, totals
from incentive_arena import kernels

SOURCE = ("framework", "mechanisms", "plugins", "leaderboard/arena_leaderboard")
TRAIN = "source/plugins/arena-learned/train.py"


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with a copy of the source in `source`, and its wheel installed in `env`."""
    home = tmp_path_factory.mktemp("home")
    for folder in SOURCE:
        shutil.copytree(
            ROOT / folder, home / "source" / folder, ignore=shutil.ignore_patterns("__pycache__")
        )
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, home / "source")
    venv.create(home / "env", symlinks=sys.platform != "win32")
    pip(home, "wheel", "--no-deps", "./source")
    pip(home, "install", *home.glob("*.whl"), "pytest", "hatchling")
    # Compiling them in a new install has a test of its own.
    kernels.load()
    (installed,) = home.glob("env/lib/*/site-packages/incentive_arena/kernels")
    compiled = Path(kernels.__file__).with_name("__pycache__")
    shutil.copytree(compiled, installed / "__pycache__", ignore=shutil.ignore_patterns("*.pyc"))
    return home


def pip(home, *arguments):
    # Most of a library's modules are never imported, so compiling them all is a waste.
    quicker = ["--no-compile"] * (arguments[0] == "install")
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", *arguments, *quicker, cwd=home)


def there(home):
    return {"python": home / "env/bin/python", "cwd": home}


def test_the_wheel_holds_only_our_packages_and_every_command_works(home):
    installed = {path.name for path in home.glob("env/lib/*/site-packages/*")}
    assert not installed & {"framework", "plugins", "mechanisms", "leaderboard", "arena_habits.py"}
    table = run("env/bin/arena", "compare", "--scenario", SMALL, "--out", "r.json", cwd=home)
    assert "ilinucb-infogap" in table
    arena("publish", "r.json", "--to", "board", **there(home))
    assert (home / "board/index.html").exists()
    assert (
        "[dask]" in arena("compare", "--scheduler", "127.0.0.1:1", expect=2, **there(home)).stderr
    )


def test_three_commands_lead_from_nothing_to_a_ranked_row(home):
    arena("new", "my-rule", **there(home))
    pip(home, "install", "-e", "./my-rule")
    ranking = compare_json("--scenario", SMALL, **there(home))["ranking"]
    assert "my-rule" in [standing["mechanism"] for standing in ranking]
    assert "1 passed" in run(home / "env/bin/pytest", cwd=home / "my-rule")

    module = home / "my-rule/arena_my_rule.py"
    module.write_text(module.read_text().replace("2 * pick", "0 * pick"))
    assert (
        compare_json("my-rule", "--scenario", SMALL, **there(home))["ranking"][0]["compensation"]
        == 0
    )
    assert "exists already" in arena("new", "my-rule", expect=2, **there(home)).stderr


def test_a_plugin_adds_a_user_model_and_a_feature_map(home):
    pip(home, "install", "--no-build-isolation", "./source/plugins/arena-habits")
    assert "habitual  (arena-habits 1.10)" in arena("list", **there(home)).stdout
    users = "myopic", "habitual,user.inertia=0", "habitual,user.inertia=9"
    scenarios = [f"--scenario={SMALL},features=brands,user={user}" for user in users]
    myopic, flexible, stuck = totals(
        compare_json("ilinucb-nogap", *scenarios, **there(home))
    ).values()
    assert flexible == myopic
    assert min(stuck[1]) >= 8  # every switch must now be bought


def test_a_plugin_adds_a_changing_world(home):
    pip(home, "install", "--no-build-isolation", "./source/plugins/arena-fatigue")
    # Unpaid and without noise, the user keeps the first arm, whose mean halves with each pull.
    scenarios = [f"--scenario=fatigue:noise=0,wear=0.5,horizon={rounds}" for rounds in (1, 3)]
    document = compare_json("no-compensation", *scenarios, "--seeds", 2, **there(home))
    one, three = (entry["own_totals"] for entry in document["results"])
    assert three["earned"] == pytest.approx([1.75 * first for first in one["earned"]])
    assert three["top_exposure"] == [1, 1]


def test_an_outside_librarys_learner_plays_as_linucb_should(home):
    pip(home, "install", "--no-build-isolation", "./source/plugins/arena-mabwiser")
    # Without noise, Algorithm 2's alpha is the constant sqrt(lambda) = 0.5.
    mechanisms = (
        "mabwiser-linucb:alpha=0.5,regularization=0.25",
        "ilinucb-nogap:regularization=0.25",
    )
    document = compare_json(
        *mechanisms, "--scenario", f"{SMALL},noise=0", "--seeds", 4, **there(home)
    )
    theirs, ours = totals(document).values()
    assert sum(ours[1]) > 0
    assert theirs == (pytest.approx(ours[0]), pytest.approx(ours[1]))
    assert "mabwiser" in document["mechanisms"][0]["origin"]["libraries"]


def test_a_learned_rule_is_ranked_verifies_and_is_known_by_its_weights(home):
    pip(home, "install", "./source/plugins/arena-learned")
    options = "--scenario", "private-tastes:horizon=500", "--seeds", 8, "--out", "learned.json"
    arena("compare", "learned-menu", "no-compensation", *options, **there(home))
    document = json.loads((home / "learned.json").read_text())
    assert [row["mechanism"] for row in document["ranking"]] == ["learned-menu", "no-compensation"]
    assert document["mechanisms"][0]["tuning"]["trials"] > 1000
    arena("verify", "learned.json", **there(home))

    (weights,) = home.glob("env/lib/*/site-packages/arena_learned/weights.json")
    run("env/bin/python", TRAIN, "--generations", 1, "--out", weights, cwd=home)
    refusal = arena("verify", "learned.json", expect=1, **there(home))
    assert "the parameter weights" in refusal.stdout + refusal.stderr


def test_it_installs_from_a_git_url(home):
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "all"]):
        run("git", *command, cwd=home / "source")
    pip(home, "uninstall", "-y", "incentive-arena")
    pip(home, "install", "--no-build-isolation", f"git+{(home / 'source').as_uri()}")
    arguments = "ilinucb-infogap", "--scenario", SMALL, "--no-cache"
    assert compare_json(*arguments, **there(home))["ranking"][0]["score"] == pytest.approx(
        compare_json(*arguments)["ranking"][0]["score"]
    )
