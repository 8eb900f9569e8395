"""The advice track: who plays, who is ranked, and what a file must prove."""

import json

import pytest

from arena_leaderboard import publish
from helpers import PLUGINS, SMALL
from incentive_arena import InputError, Results, compare, sweep, verify

SHORT = "recommendations:horizon=6,audited=600"
ADVICE = {"full-disclosure", "hidden-exploration", "warm-thompson", "thompson"}


@pytest.fixture(scope="module")
def board():
    rules = ["full-disclosure", "thompson", "wang-huang-thompson", "no-compensation"]
    return compare(rules, scenarios=[SHORT], seeds=8, cache=False, jobs=1)


def test_a_rule_that_fails_the_audit_has_no_rank_and_the_board_says_why(board, tmp_path):
    assert {info.track for info in board.mechanisms} == {"advice"}
    assert {row.mechanism for row in board.ranking} == {"full-disclosure", "no-compensation"}
    assert {why.status for why in board.unranked.values()} == {"audit-failed"}
    assert all(row.worst_scenario.rival not in board.unranked for row in board.ranking)
    assert not any(sum(entry.compensation) for entry in board.entries)
    publish(board, tmp_path)
    for text in (repr(board), (tmp_path / "index.html").read_text(encoding="utf-8")):
        assert "in round 0, arm 1 gains -0.2 over arm 0" in " ".join(text.split())
        assert "inconclusive" in text


def test_with_no_names_advice_rules_and_plugins_play_and_a_thin_audit_gives_no_rank():
    thin = "recommendations:horizon=3,audited=10"
    found = compare(scenarios=[thin], seeds=2, plugins=[PLUGINS / "advisers.py"], jobs=1)
    assert {info.name for info in found.mechanisms} == {*ADVICE, "leader", "underdog", "disclose"}
    assert not found.ranking
    assert {why.status for why in found.unranked.values()} == {"audit-inconclusive"}


def test_with_no_names_advice_rules_stay_out_of_games_with_money():
    found = compare(scenarios=["recommendations-paid:horizon=2"], seeds=1, jobs=1)
    assert not ADVICE & {info.name for info in found.mechanisms}
    assert not any(entry.audit for entry in found.entries)


def test_scenarios_with_and_without_money_do_not_mix():
    with pytest.raises(InputError, match="has money and recommendations has none"):
        compare("no-compensation", scenarios=["recommendations", SMALL])


def test_a_sweep_says_where_the_audit_failed():
    found = sweep("thompson", {"scenario.lead": [0.2]}, scenarios=[SHORT], seeds=2, jobs=1)
    assert [row["status"] for row in found.to_records()] == ["audit-failed"]


def test_verify_plays_the_audit_again(tmp_path):
    file = tmp_path / "results.json"
    results = compare("thompson", scenarios=[SHORT], seeds=2, jobs=1)
    results.save(file)
    assert Results.load(file).entries == results.entries
    assert verify(file, jobs=1).differences == ()

    def forge(audit):
        document = json.loads(results.to_json())
        document["results"][0]["audit"] = audit and document["results"][0]["audit"] | audit
        file.write_text(json.dumps(document))
        return file

    with pytest.raises(InputError, match="needs an audit"):
        Results.load(forge(None))
    with pytest.raises(InputError, match="not what its audit's numbers give"):
        Results.load(forge({"passed": True}))
    found = verify(forge({"passed": True, "worst": None, "detectable_loss": 0.0}), jobs=1)
    assert any("passed in the audit of thompson" in each for each in found.differences)
