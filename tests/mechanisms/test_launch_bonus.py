"""The two rules that pay for items with few ratings."""

import numpy as np
from scipy import stats

from arena_mechanisms.rivals.launch_bonus import LaunchBonus
from arena_mechanisms.rivals.pilot import Pilot
from incentive_arena import Outcome, Rng, Round, Setting


class Shop:
    """Arm 0 has many ratings and arm 1 has none. Arm 2 stands for walking away."""

    def __init__(self, policy, runs=(), horizon=10_000):
        rng, raters = Rng.seeded("policy", 0), np.zeros((*runs, 2))
        raters[..., 0] = 99
        changes = frozenset({"delay", "walk-aways", "unrated"})
        policy.start(Setting(np.eye(2), horizon, 0.1, rng, changes, {"raters": raters}))
        self.policy, self.runs, self.t = policy, runs, 0

    def offer(self, budget=np.inf):
        available = np.ones((*self.runs, 2), bool)
        self.t += 1
        shown = Round(self.t - 1, available, np.full(self.runs, budget), np.eye(2), None)
        return self.policy.offer(shown).payments

    def coupons(self, offers):
        return sum(self.offer()[1] > 0 for _ in range(offers))

    def tell(self, t, arm, rated=False, follow_up=False):
        bought = (np.asarray(arm) < 2) & (not follow_up)
        self.policy.observe(
            Outcome(arm, 0.0, 0.0, t, bought=bought, rated=np.bool(rated), follow_up=follow_up)
        )


def test_open_offers_and_unrated_sales_fill_the_quota():
    shop = Shop(LaunchBonus(ratings=3))
    assert shop.coupons(200) == 3
    for t in range(3):
        shop.tell(t, 1)
    assert shop.coupons(10) == 0
    shop.tell(0, 1, rated=True, follow_up=True)
    assert shop.coupons(10) == 0


def test_an_open_offer_counts_at_the_rate_at_which_coupons_were_used():
    shop = Shop(LaunchBonus(ratings=3))
    for t in range(7):
        shop.offer(), shop.tell(t, 2)
    # The arm's seven failures, and an imagined success after eight tries: 1 in 15.
    assert shop.coupons(200) == 45


def test_a_sale_that_is_never_rated_stops_counting_and_lowers_the_rate():
    shop = Shop(LaunchBonus(ratings=3), horizon=100)
    for t in range(3):
        shop.offer(), shop.tell(t, 1)
    assert shop.coupons(8) == 0
    for _ in range(3):
        shop.offer(budget=0)
    shop.offer(), shop.tell(14, 1)
    assert shop.policy.backlog.expected(15).tolist() == [0, 1 / 4]


def test_a_batch_plays_as_its_runs_do():
    rng = np.random.default_rng(0)
    arms = rng.choice(3, (120, 4), p=[0.2, 0.2, 0.6])
    rated = (rng.random(arms.shape) < 0.3) & (arms < 2)

    def play(runs, at):
        shop, offers = Shop(LaunchBonus(ratings=4), runs, horizon=150), []
        for t in range(120):
            offers.append(shop.offer())
            if t >= 2:
                shop.tell(t - 2, arms[t - 2, at], np.zeros(runs, bool))
            if t >= 9 and (runs or rated[t - 9, at]):
                shop.tell(t - 9, arms[t - 9, at], rated[t - 9, at], follow_up=True)
        return np.array(offers)

    batch = play((4,), slice(None))
    assert 0.1 < (batch[..., 1] > 0).mean() < 0.9
    for run in range(4):
        np.testing.assert_array_equal(batch[:, run], play((), run))


def test_a_pilot_draws_uniform_amounts_until_an_item_has_its_ratings():
    shop = Shop(Pilot(payment=2, ratings=2))
    old, new = np.transpose([shop.offer() for _ in range(500)])
    assert not old.any()
    assert stats.kstest(new, "uniform", (0, 2)).pvalue > 0.01
    shop.tell(0, 1, rated=True), shop.tell(1, 1), shop.tell(2, 2)
    assert shop.coupons(5) == 5
    shop.tell(1, 1, rated=True, follow_up=True)
    assert shop.coupons(5) == 0
