"""trial-auction and trial-nogap: what each part of them is for."""

import attrs
import numpy as np
import pytest

from arena_mechanisms.trials.trial_auction import TrialAuction
from arena_mechanisms.trials.trial_nogap import TrialNoGap
from arena_worlds.users import Informed, Myopic, SampleMean
from helpers import play, round_at
from incentive_arena import Campaign, Game, Rng, Scenario, Setting, World, compare, trace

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


@pytest.mark.parametrize("name", BOTH)
def test_it_costs_far_less_than_leaving_the_user_with_their_first_arm(name):
    results = compare([name, "no-compensation"], scenarios=shop(horizon=1000), seeds=16, jobs=1)
    scores = {standing.mechanism: standing.score for standing in results.ranking}
    assert scores[name] < scores["no-compensation"] / 2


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
    assert taken.mean() > 0.85 if steers else taken.mean() < 0.1
    assert (run.payment[late] < 0.3 * 1.5).all()


def test_late_outcomes_do_not_make_it_buy_one_trial_again_and_again():
    world = shop(user=SampleMean(prior=2), delay=20, horizon=800)
    runs = play("trial-auction", world, range(16))
    pulls = np.array([np.bincount(arms[100:], minlength=6) for arms in runs.arm.T])
    bought = np.array(
        [
            np.bincount(a[p > 0], minlength=6)
            for a, p in zip(runs.arm.T, runs.payment.T, strict=True)
        ]
    )
    assert (pulls.argmax(axis=1) == 5).mean() > 0.8
    assert bought[:, :3].mean() < 5


def test_it_pays_for_trials_only_as_far_as_new_arms_do_not_bring_them():
    def played(name, diversity):
        world = f"contexts:diversity={diversity},horizon=600"
        return compare([name], scenarios=world, seeds=16, jobs=1).ranking[0]

    assert played("trial-auction", 1).compensation < played("trial-auction", 0.01).compensation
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

    runs = play(Surprised(), shop(user=Myopic(prior=2), horizon=600), range(16))
    assert (runs.arm[-1] == 5).mean() > 0.6  # by chance, one in six


def test_exact_pay_is_not_negative_where_estimates_tie_within_rounding():
    policy = TrialNoGap()
    policy.start(Setting(np.eye(2)[None], 9, 1.0, Rng.seeded("", [0]), price=1.0))
    policy.arms["mean"][0, 1] = 5.0
    offer = policy.offer(round_at(0, [1.0, 1.0 + 2e-16], features=np.eye(2)[None]))
    assert (offer.arm, offer.amount) == (1, 0)


def test_one_good_arm_among_many_alike_ones_is_found():
    @attrs.frozen(kw_only=True)
    class Haystack(Scenario):
        def world(self, rng):
            means = rng.normal(1, 0.02, 45) + (rng.permutation(45) == 0)
            return World(np.eye(45), np.eye(45), means)

    runs = play("trial-auction", Haystack(user=SampleMean(), horizon=2000, noise=0.2), range(16))
    assert (runs.regret[-100:].mean(axis=0) < 0.1).sum() >= 15


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("noise", [0, 1e-200])  # the square of the second is 0 too
def test_it_explores_where_rewards_have_no_noise(name, noise):
    runs = play(name, f"paper:arms=20,system_dim=10,horizon=600,noise={noise}", range(16))
    assert runs.regret.sum() + runs.payment.sum() < 0.05 * runs.random_regret.sum()


@pytest.mark.parametrize("delay", [0, 5])
def test_its_beliefs_follow_features_that_are_new_each_round(delay):
    spec = f"contexts:arms=10,system_dim=6,horizon=300,delay={delay}"
    game, policy, beliefs = Game(spec, 3), TrialAuction(), []
    policy.start(game.setting)
    while not game.over:
        offer = policy.offer(game.round)
        beliefs.append(policy.arms["mean"][0] + policy.runs["level"])
        for outcome in game.step(offer):
            policy.observe(outcome)
    truth = trace(TrialAuction(), spec, seed=3).means
    assert np.corrcoef(np.ravel(beliefs[-50:]), truth[-50:].ravel())[0, 1] > 0.9
    assert policy.runs["noise"][0] < 0.1 * truth.var()  # what features explain is not noise


def test_a_campaign_survives_a_high_level_a_typo_and_cancelled_offers(tmp_path):
    rng, means = np.random.default_rng(0), {"tea": 1000.0, "jam": 1000.4, "rye": 999.7}
    started = []

    class Watched(TrialAuction):
        handles = TrialAuction.handles

        def start(self, setting):
            super().start(setting)
            started.append(self)

    with Campaign.create(tmp_path / "c.db", Watched(), arms=list(means), budget=50) as shop:
        for visit in range(90):
            ticket = shop.offer()
            if visit % 3 == 2:
                shop.cancel(ticket.id)
                continue
            arm = max(means, key=lambda a: ticket.payments.get(a, 0) + 0.2 * (a == "tea"))
            shop.report(ticket.id, arm, -1e100 if visit == 9 else rng.normal(means[arm], 0.1))
        policy = started[-1]
        assert not policy.bids
        assert not policy.arms["open"].any()
        assert policy.arms["mean"].argmax() == 1
        assert 0 < shop.spent < 25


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
