"""bonus-menu-tuned: its rule against a plain replay, and what each part of it is there for."""

import math

import attrs
import numpy as np
import pytest

from arena_mechanisms import arena_compensation_policies
from incentive_arena import compare, trace

FLAGSHIP = arena_compensation_policies()["bonus-menu-tuned"]
SMALL = "paper:arms=12,system_dim=8,user_dim=3"


def replayed_payments(run, noise, first_favourite, p=FLAGSHIP):
    """The rule as docs/mechanisms.md states it, with a fresh inverse each round."""
    features, horizon = run.system_features, len(run.arm)
    unit, level, spent, subsidy, habit = noise, 0.15, 0.0, 0.0, np.ones(len(features))
    for t, (arm, reward, offered) in enumerate(
        zip(run.arm, run.reward, run.available, strict=True)
    ):
        pulled = features[run.arm[:t]]
        inverse = np.linalg.inv(p.regularization * np.eye(features.shape[1]) + pulled.T @ pulled)
        means = features @ inverse @ pulled.T @ run.reward[:t]
        widths = np.sqrt(np.diag(features @ inverse @ features.T))
        low, high = means - 1.3 * unit * widths, means + 1.3 * unit * widths
        favourite = np.argmax(habit * offered) if t else first_favourite
        leader = np.argmax(np.where(offered, low, -np.inf))
        assert t == 0 or habit[favourite] > 1, "a tie, which this replay cannot break"

        ceiling = (p.appetite / (2 + spent / unit)) ** 2 * (horizon - t) ** 0.5 * (t + 10) ** 0.25
        level = min(level, ceiling)
        edge = widths[arm] - widths[favourite] + (means[arm] - means[favourite]) / p.optimism / unit
        payment = unit * (level * min(max(edge, 0), p.cap) + subsidy * (arm == leader))
        yield payment, subsidy

        best_known = means[np.argmax(low)]
        if arm != favourite:
            spent = max(spent + best_known - reward + 0.16 * payment, 0)
        level = max(level * p.rise if arm == favourite else level / p.fall, 0.001)
        habit[arm] += math.exp(0.18 * (t + 1))
        if arm == leader:
            subsidy = max(subsidy - 0.002, 0)
        elif subsidy + 0.3 < (low[leader] - high[arm]) / unit:
            subsidy += 0.008
        unit = max(noise, abs(best_known) / 5)


@pytest.mark.parametrize(
    ("scenario", "noise", "seed", "steers"),
    [
        (SMALL, 0.1, 0, False),
        (f"{SMALL},offered=11,noise=0.01", 0.01, 0, False),
        (f"{SMALL},user=biased,user.taste=0.3", 0.1, 0, True),
    ],
)
def test_pays_what_the_documented_rule_says(scenario, noise, seed, steers):
    run = trace(FLAGSHIP, scenario, seed=seed, horizon=600)
    tie_winner = trace("no-compensation", scenario.split(",user=")[0], seed=seed, horizon=1).arm[0]
    payments, subsidies = zip(*replayed_payments(run, noise, tie_winner), strict=True)
    assert run.payment == pytest.approx(payments, abs=1e-9)
    assert np.count_nonzero(run.payment) > 5
    assert max(subsidies) > 0.1 or not steers


@pytest.mark.parametrize("scenario", [SMALL, f"{SMALL},features=indices,rewards=clicks"])
def test_rounding_changes_no_choice(scenario):
    nudged = attrs.evolve(FLAGSHIP, regularization=FLAGSHIP.regularization * (1 + 1e-13))
    for seed in range(3):
        first, second = (trace(p, scenario, seed=seed, horizon=400) for p in (FLAGSHIP, nudged))
        assert first.arm.tolist() == second.arm.tolist()


def mean_costs(mechanisms, scenario, horizon, seeds=32):
    options = {"horizon": horizon, "seeds": seeds, "first_seed": 2_000_000, "jobs": 1}
    entries = compare(mechanisms, scenarios=scenario, **options).entries
    costs = {e.mechanism: np.mean(e.regret) + np.mean(e.compensation) for e in entries}
    return [costs[mechanism] for mechanism in mechanisms]


def test_costs_a_third_of_the_tuned_algorithm_1_in_the_papers_scenario():
    ours, theirs = mean_costs(["bonus-menu-tuned", "ilinucb-infogap-tuned"], "paper", 10_000)
    assert ours < theirs / 3


def test_steering_pays_off_with_a_biased_user():
    mechanisms = ["bonus-menu-tuned", "bonus-menu-tuned:steer=false"]
    steered, left = mean_costs(mechanisms, f"{SMALL},user=biased,user.taste=0.15", 3000, seeds=64)
    assert steered < 0.9 * left


def test_explores_where_there_is_no_noise():
    ours, unpaid = mean_costs(["bonus-menu-tuned", "no-compensation"], f"{SMALL},noise=0", 2000)
    assert ours < unpaid / 3
