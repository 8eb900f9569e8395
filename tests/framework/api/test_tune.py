"""The tuner, on policies whose expected cost is known exactly."""

import re

import attrs
import pytest
from click.testing import CliRunner

from arena_worlds.wild import Wild
from helpers import PLUGINS, arena, compare_json
from incentive_arena import (
    CompensationPolicy,
    InputError,
    Offer,
    RunError,
    Search,
    Tuning,
    compare,
    load_rows,
    parameter,
    tune,
)
from incentive_arena.cli import main
from incentive_arena.protocol.limits import SCORING_SEEDS
from incentive_arena.registry.specs import parse_spec
from incentive_arena.results import unranked
from incentive_arena.workers.runner import Runner

PLUGIN = PLUGINS / "known_costs.py"
OPTIONS = {"scenarios": "paper:arms=30,system_dim=2,user_dim=2", "horizon": 1, "jobs": 1}


def tuned(mechanism, **options):
    return tune(mechanism, **OPTIONS | {"plugins": PLUGIN, "seeds": 2, "cache": False} | options)


def values(spec):
    return {key: float(value) for key, value in parse_spec(spec)[1].items()}


def test_finds_a_known_optimum_on_linear_logarithmic_and_whole_ranges():
    found = values(tuned("bowl").mechanism)
    assert found["linear"] == pytest.approx(-3, abs=0.5)
    assert 0.01 / 1.6 < found["logarithmic"] < 0.01 * 1.6
    assert found["whole"] in (6, 7, 8)


def test_is_not_fooled_by_lucky_seeds():
    # The expected cost rises with the risk, yet the best of a plain grid is a lucky risky one.
    grid = [f"gamble:risk={i / 59:.3f}" for i in range(60)]
    entries = compare(grid, plugins=PLUGIN, seeds=16, cache=False, **OPTIONS).entries
    assert values(min(entries, key=lambda e: sum(e.compensation)).mechanism)["risk"] > 0.8

    found = tuned("gamble", seeds=16)
    assert values(found.mechanism)["risk"] < 0.5


def test_every_stage_plays_new_seeds_that_cannot_be_scored(monkeypatch):
    stages, run = [], Runner.run

    def watched(self, matches):
        stages.append([seed for match in matches for seed in match.seeds])
        return run(self, matches)

    monkeypatch.setattr(Runner, "run", watched)
    found = tuned("bowl", trials=40)
    *choosing, report = stages
    assert min(map(min, stages)) >= SCORING_SEEDS
    assert sum(len(set(stage)) for stage in stages) == len(set().union(*stages))
    assert list(found.results.setup.seeds) == report
    assert 0.8 * 40 * 2 <= found.runs == sum(map(len, choosing)) <= 40 * 2
    with pytest.raises(InputError, match="first seed"):
        compare("no-compensation", first_seed=min(map(min, stages)), seeds=1, **OPTIONS)


def test_the_command_prints_what_compare_takes_and_finds_it_again():
    common = ["--plugin", PLUGIN, "--scenario", OPTIONS["scenarios"], "--horizon", 1, "--seeds", 2]
    spec, score = arena("tune", "bowl:whole=3", "--trials", 24, *common).stdout.splitlines()
    assert values(spec)["whole"] == 3
    assert re.match(r"score \S+ \(95%.* on 8 fresh seeds, after a budget of 24 trials", score)
    assert spec == tuned("bowl:whole=3", trials=24).mechanism
    assert compare_json(spec, *common)["ranking"][0]["mechanism"] == spec


def test_drops_settings_that_fail_and_notes_a_winner_at_the_edge():
    lines = []
    assert values(tuned("brittle", trials=40, log=lines.append).mechanism)["pay"] < 1.05
    assert "failed" in lines[0]
    assert "pay ended at the edge" in lines[-1]
    with pytest.raises(RunError, match="too generous"):
        tuned("brittle:limit=0", trials=24)


@pytest.mark.parametrize(
    ("mechanism", "trials", "message"),
    [
        ("no-compensation", 24, "no parameter left to tune"),
        ("gamble:risk=1", 24, "no parameter left to tune"),
        ("gamble", 23, "trials must be a whole number from 24"),
    ],
)
def test_refuses_a_search_that_cannot_work(mechanism, trials, message):
    with pytest.raises(InputError, match=message):
        tuned(mechanism, trials=trials)


@pytest.mark.parametrize(
    "where",
    [
        {"suite": "wild:draw=0"},
        {"suite": "wild:seeds=2, draw = 00"},
        {"suite": "incentive-arena/wild:draw=0.0"},
        {"scenarios": "wild"},
        {"scenarios": ["paper", "other=wild:number=3,horizon=50,delay=1"]},
        {"scenarios": Wild(number=7)},
        'include = ["wild:number=2"]',
        '[scenarios.mine]\nbase = "wild"\nnumber = 5',
    ],
    ids=str,
)
def test_refuses_the_boards_draw_however_it_is_spelt(where, tmp_path, monkeypatch):
    if isinstance(where, str):
        (tmp_path / "mine.toml").write_text(where)
        where = {"suite": tmp_path / "mine.toml"}
    monkeypatch.setattr(Runner, "run", lambda *_: pytest.fail("it played"))
    with pytest.raises(InputError, match="scores a board"):
        tune("bonus-menu", **where)


@pytest.mark.parametrize(
    ("suite", "draws", "terms"),
    [("wild", {1, 2, 3}, "design draws of wild"), ("wild:draw=7", {7}, "wild:draw=7")],
)
def test_a_generated_suite_is_dealt_from_its_design_draws(suite, draws, terms, monkeypatch):
    played, run = [], Runner.run

    def watched(self, matches):
        played.append([s.named.instance for s in {match.scenario for match in matches}])
        return run(self, matches)

    monkeypatch.setattr(Runner, "run", watched)
    found = tuned("bowl:whole=7,logarithmic=0.01", suite=suite, scenarios=(), seeds=1, trials=24)
    assert {scenario.draw for hand in played for scenario in hand} == draws
    assert [len(hand) for hand in played] == [10] * (len(played) - 1) + [40]
    assert 0.7 * 24 * 10 <= found.runs <= 24 * 10
    assert found.tuning == Tuning(
        24, f"{terms} version 2, seeds 1, horizon 1, 10 scenarios a trial"
    )
    assert values(found.mechanism)["linear"] == pytest.approx(-3, abs=1)


def test_tunes_an_instance_that_no_plugin_registers_and_keeps_what_it_sets():
    @attrs.define
    class Valley(CompensationPolicy):
        free: float = parameter(0.0, "", search=Search(0, 10))
        chosen: int = parameter(0, "", search=Search(0, 10))

        def offer(self, round):
            return Offer.menu([1000 * (1 + abs(self.free - 4) + self.chosen)] * 30)

    found = tuned(Valley(chosen=3), trials=40)
    assert (found.mechanism.chosen, found.mechanism.free) == (3, pytest.approx(4, abs=0.5))
    assert compare(found.row, seeds=1, cache=False, **OPTIONS).mechanisms[0].tuning.trials == 40


def test_the_registered_values_and_a_preset_of_the_class_enter_the_final():
    lines = []
    found = tuned("needle", trials=24, log=lines.append)
    assert (found.mechanism, found.runs <= 24 * 2) == ("needle:place=12.345,extra=0.0", True)
    assert "nothing better than the values of needle-found" in lines[-3]
    # Only the searched values come from a preset, and they stand however the search was begun.
    assert tuned("needle:extra=1", trials=24).mechanism == "needle:extra=1,place=12.345"
    assert values(tuned("needle-found", trials=24).mechanism) == values(found.mechanism)


def command(*arguments, expect=0):
    common = ["--plugin", PLUGIN, "--horizon", 1, "--seeds", 2, "--jobs", 1, "--trials", 24]
    done = CliRunner().invoke(main, ["tune", *map(str, [*common, *arguments])])
    assert done.exit_code == expect, done.output
    return done


def test_one_command_tunes_several_alike_and_a_failure_costs_only_its_own_row(tmp_path):
    chosen, file = ["A=bowl", "brittle:limit=0", "gamble"], tmp_path / "rows.json"
    done = command(*chosen, "--scenario", OPTIONS["scenarios"], "--out", file, expect=1)
    assert "too generous" in done.stderr
    bowl, gamble = load_rows(file)
    assert done.stdout.splitlines()[::2] == [f"A={bowl.mechanism}", gamble.mechanism]
    assert (bowl.label, gamble.label, bowl.tuning) == ("A", None, gamble.tuning)
    assert [found.row for found in tuned({"A": "bowl"}, trials=24)] == [bowl]


@pytest.mark.parametrize(
    ("mechanisms", "message"),
    [
        ([], "at least one"),
        (["A=bowl", "A=gamble"], "two mechanisms are labelled 'A'"),
        (["bowl", "no-compensation"], "no parameter left"),
        (["bowl", "chen-frazier-kempe"], "not applicable"),
    ],
)
def test_all_mechanisms_are_checked_before_any_plays(mechanisms, message, monkeypatch):
    monkeypatch.setattr(Runner, "run", lambda *_: pytest.fail("it played"))
    with pytest.raises(InputError, match=message):
        tuned(mechanisms)


def test_minimises_a_scenario_s_own_total():
    # The score falls with the arm's number, but the total `distance` is least at arm 12.
    options = ["one-arm", "--scenario", "ladder", "--objective"]
    done = command(*options, "distance")
    spec, outcome = done.stdout.splitlines()
    assert values(spec)["arm"] == pytest.approx(12, abs=3)
    assert outcome.startswith(f"distance {abs(values(spec)['arm'] - 12) - 5:g} ")
    assert "no total 'distanse' of its own; it counts distance" in (
        command(*options, "distanse", expect=2).stderr
    )
    assert values(tuned("one-arm", scenarios="ladder", trials=24).mechanism)["arm"] > 24


def test_a_setting_without_a_rank_loses_to_any_that_has_one(monkeypatch):
    least = 1

    def demanding(info, *_):
        if values(info.name)["linear"] < least:
            yield unranked.Unranked("audit-failed", ("It is too low.",))

    monkeypatch.setattr(unranked, "CAUSES", (*unranked.CAUSES, demanding))
    free = "bowl:whole=7,logarithmic=0.01"  # cheapest at -3
    assert 1 <= values(tuned(free, trials=40).mechanism)["linear"] < 2
    least = 6
    with pytest.raises(RunError, match="no setting of bowl earned a rank"):
        tuned(free, trials=24)


def test_plays_only_where_the_mechanism_is_applicable():
    found = tuned("chen-frazier-kempe", scenarios=["paper", "crowd"], horizon=5, trials=24)
    assert [scenario.name for scenario in found.results.scenarios] == ["crowd"]
    with pytest.raises(InputError, match="not applicable in any scenario"):
        tuned("chen-frazier-kempe")
