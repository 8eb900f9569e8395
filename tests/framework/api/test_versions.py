"""Suites and mechanisms that have moved on since results were saved."""

import json

import attrs
import pytest

from arena_leaderboard import merge
from arena_leaderboard.rerun import commands
from arena_worlds.synthetic import standard
from helpers import ROOT, SMALL, flat_pay_plugin
from incentive_arena import (
    ArenaWarning,
    InputError,
    Results,
    Row,
    Suite,
    Tuning,
    compare,
    load_rows,
    save_rows,
    verify,
)
from incentive_arena.registry.kinds import MECHANISM, SUITE
from incentive_arena.registry.registry import Registry
from incentive_arena.support import mechanism_version

HILLS = """
import attrs
import numpy as np
from incentive_arena import Scenario, Suite, World, hookimpl, parameter
from arena_worlds.users import Myopic

@attrs.frozen
class Hills(Scenario):
    user: Myopic = Myopic()
    horizon: int = 20
    draw: int = 0
    number: int = 0
    {field}

    def world(self, rng):
        means = rng.random(3 + self.number + getattr(self, "version", 1))
        return World(np.eye(len(means)), np.eye(len(means)), means)

def suite(version, more="", **others):
    specs = [f"hills:draw={{{{draw}}}},number={{n}}{{more}}" for n in range(1 + version)]
    return Suite(specs, version=version, seeds=4, draw=0, floor=0.01 * version, **others)

@hookimpl
def arena_scenarios():
    return {{"hills": Hills()}}

@hookimpl
def arena_suites():
    return {{"hills": {suite}}}
"""
FIRST = HILLS.format(field="", suite="suite(1)")
SECOND = HILLS.format(
    field='version: int = parameter(2, "", formerly=1)',
    suite='suite(2, earlier=(suite(1, ",version=1"),))',
)


def plugin(folder, source):
    (folder / "plugin.py").write_text(source)
    return folder / "plugin.py"


def flat(version):
    source = flat_pay_plugin(pay=f"0.1 * {version}")
    return source.replace("    def offer", f"    version = {version}\n\n    def offer")


def test_an_earlier_suite_plays_verifies_and_merges_as_it_was(tmp_path, monkeypatch):
    old = compare("no-compensation", suite="hills", plugins=plugin(tmp_path, FIRST), jobs=1)
    old.save(tmp_path / "old.json")
    registry = Registry.load(plugin(tmp_path, SECOND))
    monkeypatch.setattr(Registry, "load", lambda *_, **__: registry)  # as if it were installed

    again = compare("no-compensation", suite="hills:version=1", jobs=1)
    assert again.setup == old.setup
    assert [e.regret for e in again.entries] == [e.regret for e in old.entries]
    assert verify(tmp_path / "old.json", fresh=True, jobs=1).differences == ()
    assert merge({"old": old}).ranking == old.ranking
    assert merge({"old": old, "again": again}).ranking == again.ranking

    new = compare("no-compensation", suite="hills", jobs=1)
    assert (new.setup.suite, new.setup.suite_version, len(new.scenarios)) == ("hills", 2, 3)
    with pytest.raises(InputError, match="suite version"):
        merge({"old": old, "new": new})
    with pytest.raises(InputError, match="not those of the suite"):
        merge({"forged": attrs.evolve(new, setup=old.setup)})
    with pytest.raises(InputError, match="hills: it has no version 3, only 1 and 2"):
        compare("no-compensation", suite="hills:version=3")


def test_an_earlier_suite_needs_a_lower_version():
    with pytest.raises(InputError, match="below 2"):
        Suite(["paper"], version=2, earlier=[Suite(["paper"], version=2)])


def test_the_command_of_an_old_board_names_its_suites_version(monkeypatch):
    first = Registry.load().resolve(SUITE, "quick:version=1").instance
    monkeypatch.setitem(standard.SUITES, "quick", Suite(["paper"], version=9, earlier=[first]))
    old = compare("no-compensation", suite="quick:version=1", seeds=1, horizon=5, jobs=1)
    assert "--suite quick:version=1 " in commands(old)["no-compensation"]


def test_rows_of_two_versions_stay_apart_and_the_others_still_verify(tmp_path):
    options = {"scenarios": SMALL, "seeds": 4, "jobs": 1}
    old = compare(["flat", "no-compensation"], plugins=plugin(tmp_path, flat(1)), **options)
    old.save(tmp_path / "old.json")
    new = compare(["flat", "no-compensation"], plugins=plugin(tmp_path, flat(2)), **options)
    board = merge({"old": Results.load(tmp_path / "old.json"), "new": new})
    assert {m.name: m.version for m in board.mechanisms} == {
        "flat": 2,
        "flat (version 1)": 1,
        "no-compensation": 1,
    }
    assert merge({"board": board, "old": old}) == board

    found = verify(tmp_path / "old.json", plugins=tmp_path / "plugin.py", fresh=True, jobs=1)
    assert found.differences == (
        "mechanism flat cannot be verified: it was made by version 1 of the mechanism, and this "
        "is version 2; plugin.py as it was then can replay it",
    )
    assert found.rerun == (("no-compensation", SMALL),)
    assert "score of no-compensation" in found.remarks[-1]


def test_verify_names_the_release_that_made_a_row(monkeypatch):
    path = ROOT / "tests" / "released" / "standard.json"
    for info in Results.load(path).mechanisms:
        rule = Registry.load().resolve(MECHANISM, info.spec).instance
        monkeypatch.setattr(type(rule), "version", 7)
    (said,) = verify(path, sample=1, jobs=1).differences
    assert said.endswith("this is version 7; incentive-arena 0.1.0 can replay it")


def test_a_released_plugins_own_use_of_the_name_is_no_version(tmp_path):
    for line in ("version: int = 5", 'version = "1.2"', "version = property(lambda self: 4)"):
        source = flat_pay_plugin().replace("    def offer", f"    {line}\n\n    def offer")
        rule = Registry.load(plugin(tmp_path, source)).resolve(MECHANISM, "flat").instance
        assert mechanism_version(rule) == 1

    results = compare("flat", scenarios=SMALL, seeds=1, plugins=plugin(tmp_path, flat(3)), jobs=1)
    document = json.loads(results.to_json()) | {"format_version": 2}
    assert document["mechanisms"][0].pop("version") == 3
    (tmp_path / "old.json").write_text(json.dumps(document))
    assert verify(tmp_path / "old.json", plugins=tmp_path / "plugin.py", jobs=1).differences == ()


def test_a_row_tuned_for_another_version_says_so(tmp_path):
    row = {"mechanism": "flat", "tuning": {"trials": 9, "on": "paper"}}
    (tmp_path / "rows.json").write_text(json.dumps({"format_version": 1, "rows": [row]}))
    save_rows(tmp_path / "rows.json", load_rows(tmp_path / "rows.json"))
    options = {"scenarios": SMALL, "seeds": 1, "plugins": plugin(tmp_path, flat(2)), "jobs": 1}
    with pytest.warns(ArenaWarning, match="tuned for version 1"):
        results = compare(load_rows(tmp_path / "rows.json"), **options)
    assert results.mechanisms[0].tuning == Tuning(9, "paper (before a change to version 2)")
    current = compare(Row("flat", tuning=Tuning(9, "paper"), version=2), **options)
    assert current.mechanisms[0].tuning == Tuning(9, "paper")
