"""The boards in the repository are true, complete, equally tuned, and what the docs quote."""

import random
import re
import runpy

import click
import pytest

from arena_mechanisms import arena_compensation_policies
from helpers import ROOT
from incentive_arena import Results, load_rows, save_rows, verify
from incentive_arena.protocol.parameters import parameter_fields
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry
from incentive_arena.registry.specs import parse_spec

BUILD = runpy.run_path(str(ROOT / "leaderboard" / "build.py"))
FILES = BUILD["FILES"]
TUNED = load_rows(ROOT / "leaderboard" / "tuned.json")
POLICIES = arena_compensation_policies()


@pytest.fixture(scope="module")
def boards():
    return {suite: Results.load(file) for suite, file in FILES.items()}


def searches(policy):
    fields = parameter_fields(policy).items()
    return {key: f.metadata["search"] for key, f in fields if f.metadata.get("search")}


@pytest.mark.parametrize("suite", FILES)
def test_a_sample_of_each_verifies(suite, monkeypatch):
    monkeypatch.setattr("incentive_arena.api.verify.CHANCE", random.Random(0))
    found = verify(FILES[suite], sample=2)
    assert (found.differences, len(found.rerun)) == ((), 2), found.rerun


@pytest.mark.parametrize("suite", FILES)
def test_each_holds_the_built_ins_and_the_tuned_settings_on_the_usual_terms(suite, boards):
    board, registry = boards[suite], Registry.load(third_party=False)
    setup = board.setup
    assert (setup.suite, setup.seeds) == (suite, tuple(range(BUILD["SEEDS"][suite])))
    assert (setup.horizon, setup.budget, setup.price) == (None, None, 1)
    played = {each.name: (each.spec, each.parameters, each.tuning) for each in board.mechanisms}
    for row in BUILD["rows"](suite):
        found = registry.resolve(MECHANISM, row.mechanism)
        expected = row.mechanism, registry.parameters(found.instance), row.tuning or found.tuning
        assert played[row.label or row.mechanism] == expected
    assert not board.failures


def test_no_board_is_played_under_the_number_of_another_release(monkeypatch):
    require = BUILD["require_this_release"]
    monkeypatch.setitem(require.__globals__, "version", lambda _: "0.0.1")
    with pytest.raises(click.ClickException, match=r"would name 0\.0\.1"):
        require()


def test_the_tracked_boards_stay_small():
    assert sum(file.stat().st_size for file in FILES["wild"].parent.iterdir()) < 12e6


def test_every_rule_with_parameters_had_the_same_budget_and_lies_inside_its_ranges():
    def rule(row):
        return type(POLICIES[parse_spec(row.mechanism)[0]])

    playing = [POLICIES[row.mechanism] for row in BUILD["rows"]("field") if not row.label]
    playing += [policy for policy in POLICIES.values() if policy.advises]
    assert {rule(row) for row in TUNED} == {type(each) for each in playing if searches(each)}
    budgets = {(row.label.endswith("@persuasion"), row.tuning.trials) for row in TUNED}
    assert budgets == {(False, 120), (True, 32)}
    efforts = {(row.label.split("@")[1], row.tuning.on.partition(", ")[2]) for row in TUNED}
    assert len(efforts) == len(FILES)
    for row in TUNED:
        name, values = parse_spec(row.mechanism)
        assert values.keys() == searches(POLICIES[name]).keys()
        for key, search in searches(POLICIES[name]).items():
            assert search.low < float(values[key]) < search.high, row.label


def test_of_the_advice_rules_only_plain_thompson_sampling_has_no_rank(boards):
    statuses = {name: why.status for name, why in boards["persuasion"].unranked.items()}
    assert statuses == {"thompson": "audit-failed"}


def test_the_tuning_script_runs_a_search_and_replaces_that_row_alone(tmp_path):
    main = runpy.run_path(str(ROOT / "leaderboard" / "tune.py"))["main"]
    file, tune = tmp_path / "tuned.json", main.__globals__["tune"]
    save_rows(file, TUNED)
    main.__globals__.update(
        FILE=file, TRIALS=24, tune=lambda *a, **k: tune(*a, **k, horizon=3, jobs=1)
    )
    main("field", "chen-frazier-kempe")
    (changed,) = set(load_rows(file)) - set(TUNED)
    assert (changed.label, changed.tuning.trials) == ("chen-frazier-kempe@field", 24)
    assert len(load_rows(file)) == len(TUNED)


def test_the_released_presets_have_the_values_that_the_docs_list():
    page = (ROOT / "docs" / "tuning.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\S+-tuned)` \| `(\S+=\S+)` \|", page, re.M))
    assert listed.keys() == {name for name in POLICIES if name.endswith("-tuned")}
    for name, text in listed.items():
        values = {key: float(value) for key, value in parse_spec(f"{name}:{text}")[1].items()}
        assert {key: getattr(POLICIES[name], key) for key in searches(POLICIES[name])} == values


def test_the_readme_quotes_a_boards_rows(boards):
    rows = [line.split("|") for line in (ROOT / "README.md").read_text().splitlines()]
    quoted = {row[3].strip(" `"): float(row[4]) for row in rows if len(row) == 7 and "`" in row[3]}
    assert len(quoted) >= 4
    scores = [{each.mechanism: each.score for each in board.ranking} for board in boards.values()]
    assert any(
        quoted == pytest.approx({name: board.get(name, 0) for name in quoted}, rel=5e-3)
        for board in scores
    )
