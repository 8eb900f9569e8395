"""The audit, against enumeration of every history, and where it must not be fooled."""

import json
import runpy

import attrs
import numpy as np
import pytest

from arena_mechanisms import FullDisclosure, Thompson
from arena_worlds.advice import SCENARIOS
from arena_worlds.users import Informed
from helpers import PLUGINS, ROOT, arena
from incentive_arena import (
    CheckFailed,
    CompensationPolicy,
    InputError,
    Offer,
    RunError,
    Scenario,
    World,
    audit,
    check,
)
from incentive_arena.engine.evidence import Evidence, gather
from incentive_arena.results.gains import judged

B = runpy.run_path(str(ROOT / "benchmarks" / "advice.py"))
STRANGER = runpy.run_path(str(PLUGINS / "advisers.py"))
here, Mixed = B["audited_here"], B["Mixed"]


def both_arms(values):
    return values[:, [0, 1], [1, 0]]


@pytest.mark.parametrize(("policy", "rule"), [(FullDisclosure, "greedy"), (Thompson, "thompson")])
def test_gains_are_those_of_exact_enumeration(policy, rule):
    chances, truth = B["enumerated"](B[rule], 7)
    record, gains = here(policy(), range(1500), horizon=7)
    assert both_arms(gains.gain) == pytest.approx(truth, abs=0.02, nan_ok=True)
    assert both_arms(gains.runs) / 1500 == pytest.approx(chances, abs=0.04)
    assert not ((truth < both_arms(gains.low)) | (truth > both_arms(gains.high))).any()
    assert record.passed is (rule == "greedy")


def test_a_fixed_rate_passes_up_to_the_derived_one_and_fails_beyond_it():
    assert B["safe_rate"](3) == pytest.approx(1 / 36)  # by hand, in the manual
    rate = B["safe_rate"](10)
    assert np.nanmin(B["enumerated"](B["mixed"](rate, 10), 14)[1]) == pytest.approx(0, abs=1e-12)
    assert here(Mixed(rate, 10), range(2000), horizon=12)[0].passed
    beyond = here(Mixed(3 * rate, 10), range(2000), horizon=12)[0]
    assert (beyond.passed, beyond.worst.recommended) == (False, 1)
    assert beyond.worst.round >= 10


def test_rules_on_the_boundary_seldom_fail():
    assert max(B["false_failures"]([(10, 20)]).values()) <= 0.05


@pytest.mark.parametrize("runs", [3, 30, 300, 3000])
@pytest.mark.parametrize("chance", [0.5, 0.05, 0.002])
def test_a_gain_of_zero_that_rests_on_rare_large_wins_seldom_fails(runs, chance):
    """Most samples show only small losses, which fools any test that trusts their variance."""
    loss, verdicts = -chance / (1 - chance), []
    for wins in np.random.default_rng(0).binomial(runs, chance, 100):
        sums = np.zeros((3, 1, 2, 2))
        sums[:, 0, 1, 0] = [wins + (runs - wins) * loss**power for power in range(3)]
        verdicts.append(judged(Evidence(runs, sums, 0.0, 1.0, runs), None, 0)[0].passed)
    assert verdicts.count(False) <= 5


def test_posterior_means_cut_the_noise_and_keep_the_gain():
    class Unknown(type(SCENARIOS["recommendations"])):
        def posterior_means(self, pulls, rewards):
            return None

    terms = {"horizon": 12, "delay": 2, "rated": 0.7, "user": SCENARIOS["recommendations"].user}
    plain, cut = (
        judged(gather(Mixed(0.3), kind(**terms), range(1000), [0, 0], 1.0), None, 0)[1]
        for kind in (Unknown, Unknown.__base__)
    )
    assert cut.gain[:, 0, 1] == pytest.approx(plain.gain[:, 0, 1], abs=0.03)
    assert ((cut.high - cut.low) < 0.8 * (plain.high - plain.low))[:4, 0, 1].all()


def test_advice_that_knows_more_than_the_rewards_is_judged_on_the_true_means():
    class Oracle(CompensationPolicy):
        batched = sees_user = True

        def offer(self, round):
            return Offer.recommend(round.best(round.user_estimates))

    record, gains = here(Oracle(), range(600), horizon=2, user=Informed())
    assert record.passed is not False
    assert gains.gain[0, 1, 0] > 0.1  # the posterior means would say -0.2


def test_a_strangers_scenario_without_money_is_audited_on_its_true_means():
    class Normal(Scenario):
        allows_pay = False

        def world(self, rng):
            means = rng.normal([110.0, 100.0], 3.0)
            return World(np.eye(2), np.eye(2), means, public={"prior": np.ones((2, 2))})

    scenario = Normal(user=SCENARIOS["recommendations"].user, horizon=2)
    found = audit(B["Coin"](), scenario, seeds=400, jobs=1)
    assert (found.passed, found.worst.gain) == (False, pytest.approx(-10, abs=1))


def test_batches_and_stretches_do_not_matter():
    scenario = attrs.evolve(SCENARIOS["recommendations"], horizon=530)
    whole, *parts = (
        gather(Thompson(), scenario, seeds, [0, 0], 1.0) for seeds in ([0, 1, 2], [0], [1, 2])
    )
    assert (parts[0] + parts[1]).sums == pytest.approx(whole.sums)
    assert parts[0].sums.nbytes == whole.sums.nbytes
    steps = abs(np.diff(abs(parts[0].sums[1].sum(axis=(1, 2)))))
    assert steps[500:].max() < 0.1  # the posterior is carried into the second stretch


def test_an_arm_that_is_not_on_offer_is_no_alternative():
    record, gains = here(FullDisclosure(), range(1000), horizon=3, arms=3, lead=0.6, offered=2)
    assert record.passed
    assert (gains.runs[0, 1, 0], gains.gain[0, 1, 2]) == (0, pytest.approx(0.3))


def test_walking_away_is_an_alternative_and_can_be_advised():
    class Insist(Mixed):
        handles = ("walk-aways",)

    record = here(Insist(), range(500), horizon=2, outside=0.75)[0]
    assert (record.passed, record.worst.instead, record.walking_away) == (False, 2, 2)
    assert "arm 0 gains -0.15 over walking away" in record.weakest
    record, gains = here(FullDisclosure(), range(800), horizon=4, outside=0.55)
    assert record.passed
    assert gains.gain[1, 2, 0] == pytest.approx(0.55 - 3 / 6)


def test_selective_disclosure_is_audited_on_what_people_then_do():
    disclose, terms = STRANGER["Disclose"], {"horizon": 2, "user": STRANGER["Reader"]()}
    assert here(disclose(), range(500), **terms)[0].passed
    slanted = here(disclose(slanted=True), range(500), **terms)[0]
    assert (slanted.passed, slanted.worst.gain) == (False, pytest.approx(-0.2))


def test_messages_that_nobody_reads_change_nothing():
    plain, chatty = (
        here(STRANGER[name](), range(40), horizon=8)[0] for name in ("Leader", "Chatty")
    )
    assert plain == chatty


def test_the_command_reports_a_failure_and_draws_it(tmp_path):
    options = ["--seeds", 600, "--horizon", 5, "--format", "json", "--plot", tmp_path / "a.svg"]
    found = json.loads(arena("audit", "thompson", *options, expect=1).stdout)
    worst = found["worst"]
    assert found["passed"] is False
    assert [worst[key] for key in ("round", "recommended", "instead", "gain")] == [0, 1, 0, -0.2]
    assert worst["low"] < -0.2 < worst["high"] < 0
    assert "Advised arm 1" in (tmp_path / "a.svg").read_text()


def test_a_failure_is_explained_without_the_terms_of_a_pass():
    text = repr(audit("thompson", seeds=600, horizon=5, jobs=1))
    assert "people do better to ignore that advice" in text
    assert "pass" not in text


def test_a_check_says_how_to_reach_the_prior():
    with pytest.raises(CheckFailed, match="fix: set `advises = True`"):
        check("leader", plugins=[PLUGINS / "advisers.py"])


def test_too_few_seeds_never_read_as_a_pass():
    found = audit("thompson", seeds=20, horizon=5)
    assert (found.passed, bool(found), json.loads(found.to_json())["passed"]) == (None, False, None)
    assert found.detectable_loss > found.tolerance
    text = arena(
        "audit", "leader", "--plugin", PLUGINS / "advisers.py", "--seeds", 20, "--horizon", 5
    )
    assert "inconclusive" in text.stdout
    assert "passed" not in text.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "paper"}, "paper has money"),
        ({"seeds": 0}, "seeds must be"),
        ({"scenario": "recommendations:arms=5000"}, "an audit of every round .* GB"),
        ({"mechanism": "launch-bonus"}, "not applicable"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        audit(**{"mechanism": "thompson"} | arguments)


def test_a_run_that_fails_is_named():
    class Broken(CompensationPolicy):
        def offer(self, round):
            return Offer.recommend(2 * (round.t == 3))

    with pytest.raises(RunError, match=r"seed 0, round 3: .*arm 2 is outside"):
        audit(Broken(), seeds=4, horizon=5, jobs=1)
