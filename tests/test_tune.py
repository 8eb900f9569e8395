"""The tuner, on policies whose expected cost is known exactly."""

import re
from pathlib import Path

import pytest

from arena_mechanisms import arena_compensation_policies
from helpers import ROOT, arena, compare_json
from incentive_arena import InputError, RunError, compare, tune
from incentive_arena.protocol.limits import SCORING_SEEDS
from incentive_arena.protocol.parameters import parameter_fields
from incentive_arena.registry.specs import parse_spec
from incentive_arena.workers.runner import Runner

PLUGIN = Path(__file__).parent / "plugins" / "known_costs.py"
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
    assert re.match(r"score \S+ \(95%.* on 8 fresh seeds", score)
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


def test_each_tuned_preset_is_what_its_documented_command_prints():
    page = (ROOT / "docs" / "tuning.md").read_text(encoding="utf-8")
    printed = dict(re.findall(r"^\| `(\S+-tuned)` \| `arena tune \S+` \| `(\S+)` \|", page, re.M))
    presets = {k: v for k, v in arena_compensation_policies().items() if k.endswith("-tuned")}
    assert printed.keys() == presets.keys()
    for name, policy in presets.items():
        searched = [k for k, f in parameter_fields(policy).items() if f.metadata.get("search")]
        assert {key: getattr(policy, key) for key in searched} == values(printed[name])
