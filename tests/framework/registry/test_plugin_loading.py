import os

import pytest

from helpers import SMALL, arena, compare_json, fake_distribution, flat_pay_plugin

HOOK = "from incentive_arena import hookimpl\n@hookimpl\n"
BROKEN = {
    "raises": ("raise ImportError('no such thing')", "no such thing (raises.py, line 1)"),
    "exits": ("print('bye'); raise SystemExit(3)", "SystemExit: 3"),
    "misspells": (
        HOOK + "def arena_compensation_policy(): ...",
        "did you mean 'arena_compensation_policies'?",
    ),
    "is-empty": ("def arena_compensation_policies(): ...", "contributes nothing"),
    "hook-raises": (HOOK + "def arena_suites(): 1 / 0", "ZeroDivisionError"),
    "takes-arguments": (HOOK + "def arena_suites(config): ...", "config"),
    "returns-a-list": (HOOK + "def arena_suites(): return []", "must return a mapping"),
    "gives-a-class": (flat_pay_plugin().replace("Flat()", "Flat"), "got the class Flat"),
    "has-a-bad-name": (flat_pay_plugin("a:b"), "'a:b' is no name"),
}


def test_broken_plugins_are_named_and_all_else_works(tmp_path):
    for name, (source, _) in BROKEN.items():
        fake_distribution(tmp_path, name, source)
    env = fake_distribution(tmp_path, "sound", flat_pay_plugin(preamble="print('loading')"))
    listing = arena("list", env=env).stdout
    done = arena("compare", "flat", "--scenario", SMALL, "--format", "json", env=env)
    assert done.stdout.startswith("{")
    for name, (_, reason) in BROKEN.items():
        for text in (listing, done.stderr):
            assert any(f"{name} 1.0" in line and reason in line for line in text.splitlines())


@pytest.mark.parametrize(
    "arguments", [["--help"], ["--version"], ["compare", "--help"], ["publish", "--help"]]
)
def test_help_and_version_load_no_third_party_code(tmp_path, arguments):
    env = fake_distribution(tmp_path, "nosy", f"open({str(tmp_path / 'loaded')!r}, 'w')")
    assert arena(*arguments, env=env).stdout
    assert not (tmp_path / "loaded").exists()
    arena("list", env=env)
    assert (tmp_path / "loaded").exists()


def test_a_name_claimed_twice_must_be_qualified(tmp_path):
    fake_distribution(tmp_path / "a", "one", flat_pay_plugin(pay="1.0"))
    fake_distribution(tmp_path / "b", "two", flat_pay_plugin(pay="2.0"))
    documents = []
    for order in ("ab", "ba"):
        env = os.environ | {"PYTHONPATH": os.pathsep.join(str(tmp_path / each) for each in order)}
        error = arena("compare", "flat", env=env, expect=2).stderr
        assert "claimed by one 1.0 and two 1.0; say one/flat or two/flat" in error
        documents.append(compare_json("--scenario", SMALL, "--seeds", 1, "--no-cache", env=env))
    assert documents[0] == documents[1]
    paid = {entry["mechanism"]: entry["compensation"] for entry in documents[0]["results"]}
    assert (paid["one/flat"], paid["two/flat"]) == ([60], [120])
    assert (
        compare_json("two/flat", "--scenario", SMALL, env=env)["ranking"][0]["compensation"] == 120
    )


def test_a_plugin_cannot_silently_replace_a_built_in(tmp_path):
    env = fake_distribution(tmp_path, "impostor", flat_pay_plugin("no-compensation"))
    assert (
        "incentive-arena/no-compensation"
        in arena("compare", "no-compensation", env=env, expect=2).stderr
    )


def test_a_plugin_can_add_a_command_and_a_format(tmp_path):
    source = f"""import click
{HOOK}def arena_commands():
    return {{"greet": click.Command("greet", callback=lambda: print("hello"))}}
@hookimpl
def arena_formats():
    return {{"winner": lambda results, show: results.ranking[0].mechanism}}
"""
    env = fake_distribution(tmp_path, "extras", source)
    assert arena("greet", env=env).stdout == "hello\n"
    done = arena("compare", "no-compensation", "--scenario", SMALL, "--format", "winner", env=env)
    assert done.stdout == "no-compensation"


def test_two_plugins_cannot_share_a_helper_by_accident(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "utils.py").write_text(f"PAY = {ord(name)}")
        (tmp_path / name / f"{name}.py").write_text(
            flat_pay_plugin(name, "utils.PAY", "import utils")
        )
    done = arena(
        "compare", "a", "b", "--plugin", "a/a.py", "--plugin", "b/b.py", cwd=tmp_path, expect=2
    )
    assert "b.py was skipped: its helper utils has the name of another module" in done.stderr
