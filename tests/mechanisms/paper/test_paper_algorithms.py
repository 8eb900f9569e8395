"""The paper's three algorithms, against its equations and lemmas."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import play, ridge_solution
from incentive_arena import Ridge, compare, trace

seeds = st.integers(0, 2**32 - 1)


def alpha(t, dim, noise=0.1, regularization=0.1, delta=0.01):
    return noise * np.sqrt(dim * np.log((1 + t / regularization) / delta)) + np.sqrt(regularization)


def is_best(scores, arm, available):
    return available[arm] and scores[arm] >= scores[available].max() - 1e-9


@pytest.mark.parametrize(
    "scenario", ["paper", "paper-indices", "paper:arms=50,system_dim=8,offered=7"]
)
@pytest.mark.parametrize("mechanism", ["no-compensation", "ilinucb-infogap", "ilinucb-nogap"])
def test_a_textbook_version_agrees_with_every_round(mechanism, scenario):
    run = trace(mechanism, scenario, seed=3, horizon=400)
    v, x = run.system_features, run.user_features
    for t, (arm, payment) in enumerate(zip(run.arm, run.payment, strict=True)):
        available = run.available[t]
        r_v, width_v = ridge_solution(v, run.arm[:t], run.reward[:t], 0.1)
        r_x, width_x = ridge_solution(x, run.arm[:t], run.reward[:t], 0.1)
        if mechanism == "ilinucb-infogap":
            bound = alpha(t, v.shape[1]) * width_v
            assert is_best(r_v + 2 * bound, arm, available)
            expected = 4 * bound[arm]
        elif mechanism == "ilinucb-nogap":
            assert is_best(r_x + alpha(t, x.shape[1]) * width_x, arm, available)
            expected = r_x[available].max() - r_x[arm]
        else:
            expected = 0
        assert payment == pytest.approx(expected, abs=1e-9)
        assert is_best(r_x + payment * (np.arange(len(x)) == arm), arm, available)
        assert run.regret[t] == run.means[available].max() - run.means[arm]
        least = r_x[available].max() - r_x[arm]
        assert run.overpayment[t] == pytest.approx(payment - least, abs=1e-9)


def test_the_parameters_enter_as_in_the_equations():
    run = trace(
        "ilinucb-infogap:regularization=2,delta=0.3,width=0.7", "paper:noise=0.2", horizon=9
    )
    _, widths = ridge_solution(run.system_features, run.arm[:8], run.reward[:8], 2)
    assert run.payment[8] == pytest.approx(
        4 * 0.7 * alpha(8, 100, 0.2, 2, 0.3) * widths[run.arm[8]]
    )


@given(seeds, st.integers(3, 30), st.sampled_from(["random-projection", "indices"]))
def test_lemma_2_the_system_is_never_surer_than_the_user(seed, dim, features):
    scenario = (
        f"paper:arms=20,system_dim={dim},user_dim=3,features={features},features.rescale=true"
    )
    run = trace("ilinucb-infogap", scenario, seed=seed, horizon=80)
    system, user = Ridge(run.system_features), Ridge(run.user_features)
    for arm, reward in zip(run.arm, run.reward, strict=True):
        assert (system.widths >= user.widths - 1e-12).all()
        system.update(arm, reward)
        user.update(arm, reward)


@given(seeds, st.integers(5, 40))
def test_lemma_3_algorithm_1_is_never_refused(seed, dim):
    scenario = f"paper:arms=30,system_dim={dim},features.rescale=true,horizon=300"
    runs = play("ilinucb-infogap", scenario, range(seed, seed + 4))
    assert (runs.payment > 0).all()


@given(seeds, st.sampled_from([0, 5]))
def test_algorithm_2_is_never_refused_and_never_overpays(seed, offered):
    scenario = f"paper:arms=30,system_dim=10,offered={offered},horizon=300"
    runs = play("ilinucb-nogap", scenario, range(seed, seed + 4))
    assert runs.payment.any()
    assert not runs.refused.any()
    assert not runs.overpayment.any()


# Seeds, then mean and standard deviation of regret and of compensation, from a simulation that was
# written apart from this one.
REFERENCE = {
    ("no-compensation", "paper"): (128, 694, 686, 0, 0),
    ("ilinucb-infogap", "paper"): (40, 2159, 334, 31738, 158),
    ("ilinucb-infogap", "paper-indices"): (40, 2176, 337, 34642, 42),
    ("ilinucb-nogap", "paper"): (40, 62, 15, 59, 16),
    ("ilinucb-infogap:width=0.05", "paper"): (128, 94, 20, 518, 82),
    ("ilinucb-infogap:width=0.01", "paper"): (128, 55, 97, 27, 14),
    ("ilinucb-nogap:width=0.3", "paper"): (128, 10, 8, 7, 5),
}


@pytest.mark.parametrize(("mechanism", "scenario"), REFERENCE)
def test_mean_totals_agree_with_an_independent_simulation(mechanism, scenario):
    count, *moments = REFERENCE[mechanism, scenario]
    (entry,) = compare(mechanism, scenarios=scenario, seeds=64, jobs=1).entries
    for ours, mean, sd in [(entry.regret, *moments[:2]), (entry.compensation, *moments[2:])]:
        error = np.sqrt(sd**2 / count + np.var(ours, ddof=1) / 64)
        assert abs(np.mean(ours) - mean) <= 3 * error
