"""No command loses a file: neither one that it reads, nor one that it was asked to write."""

import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from arena_leaderboard import publish
from boards import board
from helpers import SMALL, flat_pay_plugin
from incentive_arena import InputError, Results, options
from incentive_arena.cli import main
from incentive_arena.support import write_atomically

RUN = f"--scenario {SMALL} --seeds 2 --jobs 1"
READER = """
import attrs
from pathlib import Path
from incentive_arena import CompensationPolicy, Offer, hookimpl

@attrs.define
class Reader(CompensationPolicy):
    file: Path | None = None

    def offer(self, round):
        return Offer.none()

@hookimpl
def arena_compensation_policies():
    return {"reader": Reader()}
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments, expect=0):
    done = CliRunner().invoke(main, arguments.split())
    assert done.exit_code == expect, done.output
    return done


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "arguments",
    [
        "compare --plugin reader.py --out reader.py",
        "compare --suite suite.toml --out sub/../suite.toml",
        "compare --scenario ratings:file=ratings.csv --out ratings.csv",
        "compare --plugin reader.py reader:file=ratings.csv --suite quick --out link.json",
        "compare --out x.svg --plot x.svg",
        "compare --out to-new.json --plot new.svg",
        "compare --out table.csv",
        "compare --out config.json",
        "compare --plugin reader.py reader:file=old.json --suite quick --out hard.json",
        "trace no-compensation --scenario ratings:file=ratings.csv --out ratings.csv",
        "trace no-compensation --out run.txt",
        "trace --plugin reader.py reader:file=old.csv --out sub/../old.csv",
    ],
)
def test_a_destination_that_would_lose_something_is_refused_before_any_run(arguments, own_store):
    Path("sub").mkdir()
    Path("reader.py").write_text(READER)
    Path("suite.toml").write_text('include = ["paper"]')
    Path("ratings.csv").write_text("user,item,rating\n1,2,3\n")
    Path("old.csv").write_text("t,offered_arm,offered_amount\n")
    board().save("old.json")
    Path("config.json").write_text('{"scale": 2}')
    Path("link.json").symlink_to("ratings.csv")
    Path("to-new.json").symlink_to("new.svg")
    Path("hard.json").hardlink_to("old.json")
    before = contents()
    done = run(arguments, expect=2)
    assert done.stderr.startswith("error: cannot write")
    assert done.stderr.count("\n") == 1
    assert contents() == before
    assert not list(own_store.iterdir())


def test_a_rerun_replaces_its_own_output_unless_every_run_failed():
    Path("out.json").touch(0o600)
    Path("bad.py").write_text(flat_pay_plugin(pay="1 / 0"))
    board().save("out.json")
    run(f"compare no-compensation {RUN} --out out.json")
    assert Results.load("out.json").mechanisms[0].name == "no-compensation"
    assert Path("out.json").stat().st_mode & 0o777 == 0o600

    Path("out.svg").write_text("<svg/>")
    before = contents()
    done = run(f"compare flat --plugin bad.py {RUN} --out out.json --plot out.svg", expect=1)
    assert "out.json is as it was" in done.stderr
    assert contents() == before


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_mode(mode):
    Path("file").touch()
    Path("file").chmod(mode)
    write_atomically(Path("file"), "new")
    assert (Path("file").read_text(), Path("file").stat().st_mode & 0o777) == ("new", mode)


def test_a_closed_pipe_costs_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    arguments = f"-m incentive_arena compare no-compensation {RUN} --out a.json --plot a.svg"
    subprocess.run([sys.executable, *arguments.split()], stdout=writer, stderr=writer)
    os.close(writer)
    assert Results.load("a.json").ranking
    assert "no-compensation" in Path("a.svg").read_text()


def test_a_file_that_cannot_be_written_costs_no_other(capsys):
    files = dict.fromkeys([Path("gone/a"), Path("b")], lambda path: write_atomically(path, "x"))
    with pytest.raises(InputError, match="gone"):
        options.deliver(lambda: click.echo("table"), files)
    assert (capsys.readouterr().out, Path("b").read_text()) == ("table\n", "x")


@pytest.mark.parametrize(
    "arguments",
    [
        "compare --budget 1 --budget 5",
        "compare --out=a.json --out b.json",
        "trace no-compensation --scenario paper --scenario clicks",
        "publish a.json --to a --to b",
        "bounds --seeds 1 --seeds 2",
    ],
)
def test_an_option_with_one_value_is_not_given_twice(arguments):
    assert f"{arguments.split()[-2]} takes one value" in run(arguments, expect=2).stderr


@pytest.mark.parametrize(("flags", "cache"), [([], True), (["--no-cache"], False)])
def test_the_store_is_on_unless_turned_off(flags, cache):
    command = click.command()(options.no_cache(lambda cache: cache))
    assert command.main(flags, standalone_mode=False) is cache


def test_trace_shows_where_a_plugin_raised():
    helper = "def pay():\n    return {}['price']"
    Path("bad.py").write_text(flat_pay_plugin(pay="pay()", preamble=helper))
    done = run("trace flat --plugin bad.py --out run.npz", expect=1)
    for expected in ["Traceback", "in offer", "in pay", "return {}['price']", "KeyError: 'price'"]:
        assert expected in done.stderr
    assert done.stderr.splitlines()[-1].startswith("error: ")
    assert "Traceback" not in run("trace flot --out run.npz", expect=2).stderr


def test_output_is_utf8_whatever_the_locale():
    Path("name.py").write_text(flat_pay_plugin(name="激励"), encoding="utf-8")
    command = [sys.executable, "-m", "incentive_arena", "list", "--plugin", "name.py"]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert (
        "激励".encode() in subprocess.run(command, env=env, capture_output=True, check=True).stdout
    )


def test_a_board_outlives_crlf_line_endings_and_failed_results():
    publish(board(), "site")
    for path in Path("site").rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    publish("site/leaderboard.json", "site", price=2)
    with pytest.raises(InputError, match="as it was"):
        publish(board({"bad": (1, 1)}, scenarios=("north",), failing=["bad"]), "site")
    assert Results.load("site/leaderboard.json").setup.price == 2
