"""trial-auction and trial-nogap: the belief against a direct solve, and what each part is for."""

import math

import attrs
import numpy as np
import pytest

from arena_mechanisms.trials.belief import Belief
from arena_mechanisms.trials.fay_herriot import design_matrix, fay_herriot
from arena_mechanisms.trials.trial_auction import TrialAuction
from arena_mechanisms.trials.trial_nogap import TrialNoGap
from arena_worlds.users import Informed, Myopic, SampleMean
from helpers import round_at
from incentive_arena import Campaign, Outcome, Rng, Scenario, Setting, World, compare, trace

BOTH = ["trial-auction", "trial-nogap"]


@attrs.frozen(kw_only=True)
class Shop(Scenario):
    """Six arms of which the last is best, in any unit."""

    unit: float = 1.0
    user_means: tuple | None = None

    def world(self, rng):
        features = rng.standard_normal((6, 3))
        means = self.unit * np.array([2.0, 2.2, 2.4, 2.6, 2.8, 3.5])
        return World(features, np.eye(6), means, user_means=self.user_means)


def shop(unit=1.0, **options):
    return Shop(**{"user": Myopic(), "horizon": 300, "noise": 0.2 * unit, "unit": unit} | options)


def believed(features, means, noise, stated, pulls=3000, changes=()):
    rng = np.random.default_rng(0)
    belief = Belief(Setting(features, pulls, stated, Rng.seeded("", 0), frozenset(changes)), 0.5)
    for t in range(pulls):
        arm = t % len(means)
        belief.update(Outcome(arm, rng.normal(means[arm], noise), 0.0))
    return belief


@pytest.mark.parametrize("dim", [3, 20])
def test_the_posterior_matches_a_gaussian_process_solved_directly(dim):
    rng = np.random.default_rng(dim)
    features, averages = rng.normal(1, 2, (9, dim)), rng.normal(5, 1, 9)
    precisions, seen = np.array([0, 0, 1, 2, 3, 5, 8, 40, 900.0]), slice(2, None)
    centred = features - features.mean(axis=0)
    linear = 0.7 * centred @ centred.T * 9 / np.square(centred).sum()
    own = 0.2 * np.eye(9)
    kernel = linear + own + 1e6  # the level's prior is all but flat
    inverse = np.linalg.inv(kernel[seen, seen] + np.diag(1 / precisions[seen]))
    weights = inverse @ averages[seen]

    found = fay_herriot(
        design_matrix(features)[None], precisions[None], averages[None], np.array([[0.7, 0.2]])
    )
    means, variances, squares, freedom = (each[0] for each in found)
    assert means == pytest.approx(kernel[:, seen] @ weights, abs=1e-4)
    prior = np.linalg.inv(kernel)
    left = np.linalg.inv(prior + np.diag(precisions))
    assert variances == pytest.approx(np.diag(left), abs=1e-4)
    parts = [linear[seen, seen], own[seen, seen]]
    assert freedom == pytest.approx([np.trace(inverse @ part) for part in parts], abs=1e-4)
    assert squares / [0.7, 0.2] == pytest.approx([weights @ p @ weights for p in parts], abs=1e-4)


def test_the_belief_learns_the_noise_and_the_spread_whatever_it_was_told():
    rng = np.random.default_rng(1)
    means = rng.normal(0, 3, 60)
    belief = believed(rng.standard_normal((60, 2)), means, noise=2.0, stated=0.1)
    assert belief.noise**0.5 == pytest.approx(2.0, rel=0.05)
    assert belief.unit == pytest.approx(means.std(), rel=0.1)
    assert np.abs(belief.means - means).max() < 4 * 2.0 / 50**0.5  # useless features do no harm


def test_the_belief_forgets_when_means_move_and_only_then():
    belief = believed(np.eye(2), [0.0, 1.0], 0.1, 0.1, pulls=400, changes=["drift"])
    assert belief.variances == pytest.approx(0.1**2 / 200, rel=0.3)
    for _ in range(12):
        belief.update(Outcome(1, -1.0, 0.0))
    assert belief.means[1] == pytest.approx(-1.0, abs=0.3)


@pytest.mark.parametrize("inflation", [0.0, 1.5])
def test_the_belief_takes_out_what_pay_adds_to_reported_rewards(inflation):
    rng = np.random.default_rng(2)
    belief = believed(np.eye(2), [0.0, 1.0], 0.1, 0.1, pulls=20)
    for pay in rng.random(400):
        belief.update(Outcome(0, rng.normal(inflation * pay, 0.1), pay))
    assert belief.means == pytest.approx([0.0, 1.0], abs=0.06)  # not 0.75 for the paid arm


def test_the_value_of_a_trial_by_hand():
    policy = TrialNoGap(optimism=2, patience=0.1)
    policy.start(Setting(np.eye(2)[None], 101, 1.0, Rng.seeded("", [0]), price=3.0))
    given = np.array([[1.0, 0.0]]), np.ones((1, 1)), np.full((1, 1), 8.0)
    policy.trial_value(attrs.evolve(round_at(0, [0, 0]), budget=np.array([10.0])), *given)
    policy.note_favourite(np.array([1]))
    later = attrs.evolve(round_at(1, [0, 0]), budget=np.array([2.0]))
    bonus, weight = policy.trial_value(later, *given)
    # A change of favourite leaves a loyalty of 0.8, so the stake is 100 rounds * 0.64 * 1/2 = 32.
    quantile = math.sqrt(2 * math.log(33) * (1 + 4 / 8 * math.log(33)))
    assert bonus[0] == pytest.approx([2 * 3.2 / 4.2 * quantile, 0])
    assert weight[0] == pytest.approx([7 / 4.2, 7])  # 8 spent with 2 left adds 4 to the price


@pytest.mark.parametrize("name", BOTH)
def test_the_unit_of_rewards_and_money_does_not_matter(name):
    small, large = trace(name, shop(2.0**-7)), trace(name, shop(2.0**12))
    assert small.arm.tolist() == large.arm.tolist()
    assert large.payment == pytest.approx(2.0**19 * small.payment, rel=1e-6)
    assert small.payment.any()


@pytest.mark.parametrize("name", BOTH)
def test_it_costs_far_less_than_leaving_the_user_with_their_first_arm(name):
    results = compare([name, "no-compensation"], scenarios=shop(horizon=1000), seeds=16, jobs=1)
    scores = {standing.mechanism: standing.score for standing in results.ranking}
    assert scores[name] < scores["no-compensation"] / 4


@pytest.mark.parametrize("name", BOTH)
def test_dear_money_and_a_tight_budget_both_cut_the_pay(name):
    world = "paper:arms=30,system_dim=20,horizon=400"
    usual = trace(name, world).payment.sum()
    assert trace(name, world, price=100).payment.sum() < usual / 2
    assert 0 < trace(name, world, budget=usual / 4).payment.sum() < usual / 4


@pytest.mark.parametrize(("price", "steers"), [(1, True), (10, False)])
def test_it_keeps_up_the_least_subsidy_if_that_is_worth_its_price(price, steers):
    # The user would take 0.3 to move from the first arm to the last, which gains 1.5.
    world = shop(user=Informed(), user_means=(1.0, 0, 0, 0, 0, 0.7), horizon=1500)
    late = slice(-200, None)
    run = trace("trial-auction", world, price=price)
    taken = run.arm[late] == 5
    assert taken.mean() > 0.9 if steers else taken.mean() < 0.1
    assert (run.payment[late] < 0.3 * 1.5).all()


def test_late_outcomes_do_not_make_it_buy_one_trial_again_and_again():
    run = trace("trial-auction", shop(user=SampleMean(), delay=20, horizon=600))
    assert len(set(run.arm[:20])) >= 4
    assert (run.arm[-100:] == 5).mean() > 0.9


def test_it_pays_for_trials_only_as_far_as_new_arms_do_not_bring_them():
    def played(name, diversity):
        world = f"contexts:diversity={diversity},horizon=600"
        return compare([name], scenarios=world, seeds=16, jobs=1).ranking[0]

    assert played("trial-auction", 1).compensation < played("trial-auction", 0.01).compensation / 2
    assert played("trial-auction", 0.01).score < played("no-compensation", 0.01).score / 2


def test_a_few_alike_first_arms_do_not_hide_a_far_better_one():
    @attrs.frozen(kw_only=True)
    class Needle(Scenario):
        def world(self, rng):
            means = rng.permutation([0.1, 0.11, 0.12, 0.13, 3.0])
            return World(np.eye(5), np.eye(5), means)

    for seed in range(8):
        run = trace("trial-auction", Needle(user=Myopic(), horizon=300, noise=0.02), seed=seed)
        assert not run.regret[-100:].any()


def test_the_no_gap_rule_lets_the_user_find_out_rather_than_outbid_them_for_ever():
    # The user starts every arm at 0, far above the truth, and their penalty keeps it there.
    world = shop(unit=-1.0, noise=0.01, user=Myopic(regularization=2), horizon=1500)
    yields, insists = trace("trial-nogap", world), trace("trial-nogap:yielding=1e-9", world)
    assert not yields.payment[-500:].any()
    assert insists.payment[-500:].all()


@pytest.mark.parametrize("policy", [TrialAuction(), TrialNoGap()], ids=BOTH)
def test_it_goes_on_exploring_past_its_horizon(policy):
    class Surprised(type(policy)):
        def start(self, setting):
            super().start(attrs.evolve(setting, horizon=1))

    assert (trace(Surprised(), shop(horizon=600)).arm[-50:] == 5).all()


def test_exact_pay_is_not_negative_where_estimates_tie_within_rounding():
    policy = TrialNoGap()
    policy.start(Setting(np.eye(2)[None], 9, 1.0, Rng.seeded("", [0]), price=1.0))
    policy.belief.means[0, 1] = 5.0
    offer = policy.offer(round_at(0, [1.0, 1.0 + 2e-16], features=np.eye(2)[None]))
    assert (offer.arm, offer.amount) == (1, 0)


def test_it_runs_a_campaign_with_open_tickets_a_cancel_and_a_new_arm(tmp_path):
    arms = {"tea": [1.0, 0.0], "jam": [0.6, 0.8]}
    with Campaign.create(tmp_path / "c.db", "trial-auction", arms=arms, noise=0.1, horizon=99) as c:
        tickets = [c.offer() for _ in range(3)]
        c.cancel(tickets[1].id)
        c.report(tickets[2].id, arm="tea", reward=1.0)
        c.add_arm("nuts", [0.0, 1.0])
        c.report(tickets[0].id, arm="tea", reward=0.9)
        offered = set()
        for _ in range(20):
            offered |= set((ticket := c.offer()).payments)
            c.report(ticket.id, arm="tea", reward=1.0)
    assert offered == {"jam", "nuts"}
