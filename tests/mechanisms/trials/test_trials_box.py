"""The box of docs/flagship.md, written out slowly, against every round of the two rules."""

import math

import attrs
import numpy as np
import pytest

from arena_mechanisms import arena_compensation_policies
from arena_worlds.users import Informed, Logit, Myopic, SampleMean
from incentive_arena import (
    CompensationPolicy,
    Conditions,
    Dynamics,
    Offer,
    Scenario,
    World,
    index_features,
    trace,
)
from incentive_arena.support import are_index_features

POLICIES = arena_compensation_policies()


class Box(CompensationPolicy):
    """It solves in the space of arms, where the rules solve in that of features."""

    sees_price = True
    handles = ("all", "walk-aways", "unrated")

    def __init__(self, name):
        self.p, self.sees_user = POLICIES[name], POLICIES[name].sees_user

    def start(self, setting):
        self.setting, k = setting, len(setting.features)
        self.stated = self.sigma2 = self.tau2 = setting.noise**2
        self.n, self.y, self.m, self.seen, self.idle, self.liked = np.zeros((6, k))
        self.open, self.sales, self.ratings, self.outbid, self.lost = np.zeros((5, k))
        self.v, self.was_wild = np.full(k, self.stated), [False] * k
        self.ask, self.typical = np.full(k, getattr(self.p, "opening", 0.0)), 0.0
        self.level = self.squares = self.repeats = self.miss = self.spent = self.premium = 0.0
        self.trials = self.loyalty = self.changed = self.tested = 1.0
        self.since = self.held = math.inf
        self.due = self.parts = self.last_rated = self.last_unpaid = None
        self.leaves, self.bids, self.features = False, {}, setting.features
        self.public = "raters" in setting.public
        if self.public:
            self.n, self.y = setting.public["raters"] + 0.0, setting.public["average"] + 0.0
            self.trials += (self.n > 0).sum()
            self.since = 1 if math.isfinite(setting.outside) else math.inf
            for _ in range(10):
                self.fit()
        elif not are_index_features(f := self.features):
            self.v *= 1 / 10 + ((f - f.mean(axis=0)) ** 2).sum(axis=1) / f.var(axis=0).sum()
        self.liked = -self.v

    def fit(self):
        f = np.zeros((len(self.n), 0)) if are_index_features(self.features) else self.features
        if self.public:
            f = np.column_stack([f, self.setting.public["raters"] == 0])
        size, eye = f.var(axis=0).sum(), np.eye(len(f))
        gram = f @ f.T / size if size else 0 * eye
        a, b = self.parts or ((self.sigma2, self.sigma2 / 10) if size else (0, self.sigma2))
        prior, rated = a * gram + b * eye, np.flatnonzero(self.n)
        inverse = np.linalg.inv(prior[np.ix_(rated, rated)] + np.diag(self.sigma2 / self.n[rated]))
        ones, cross = inverse.sum(axis=0), prior[:, rated]
        projection = inverse - np.outer(ones, ones) / ones.sum()
        alpha = projection @ self.y[rated]
        self.m = ones @ self.y[rated] / ones.sum() + cross @ alpha
        explained = np.einsum("ai,ij,aj->a", cross, inverse, cross)
        self.v = prior.diagonal() - explained + (1 - cross @ ones) ** 2 / ones.sum()

        g = gram[np.ix_(rated, rated)]
        a = (
            (a**2 * alpha @ g @ alpha + self.sigma2)
            / (a * np.trace(projection @ g) + 1)
            * (size > 0)
        )
        guess = a / 10 if size else self.sigma2
        b = (b**2 * alpha @ alpha + guess) / (b * np.trace(projection) + 1)
        self.parts, self.tau2 = (a, b), a + b
        self.sigma2 = (self.squares + 10 * self.stated) / (self.repeats + 10)
        self.due = 1.2 * self.ratings.sum()

    def fall(self):
        return (self.seen - self.level).clip(0, 4 * math.sqrt(self.tau2)) ** 2

    def stale(self):
        return self.fall() * max(self.changed, 0) / self.tested

    def offer(self, round):
        p, setting, here, loyalty = self.p, self.setting, round.available, self.loyalty
        if self.sees_user:
            g = round.best(round.user_estimates)
            self.note_unpaid(g if round.user_estimates[g] >= round.user_outside else None)
            loyalty = self.loyalty
        else:
            g = round.best(self.liked)
        self.idle += here
        self.usual = setting.outside - self.level if self.leaves else self.m[g]

        share = (1 + self.ratings.sum()) / (1 + self.sales.sum())
        v, n = self.v + self.stale(), self.n / (1 + self.n * self.stale() / self.sigma2)
        miss, heed = (self.n == 0) * max(self.miss, 0), 0.0
        if not (self.sees_user or self.public):
            error = (p.lessons / self.trials) ** 3 * (self.sigma2 + self.tau2)
            heed = self.v / (v + error + miss)
        coming = share * self.open + np.maximum(share * self.sales - self.ratings, 0)
        doubt = (1 - heed) / (1 / v + coming / self.sigma2)
        buying = (1 + self.sales.sum()) / (1 + round.t)
        left = max(abs(setting.horizon - round.t), 1) * loyalty * share * buying ** (1 - loyalty)
        wait, k = p.lead * self.idle, here.sum()
        stake = (1 - heed) / (1 + n + coming) * left * wait / (left + wait)
        now, rarity = 1 / (1 + p.patience * stake), np.log1p(stake)
        bonus = p.optimism * np.sqrt(doubt * rarity * (1 + 4 * rarity / self.trials) * k / (k - 1))
        behind = (1 - heed) * (1 - loyalty**2) * np.maximum(self.typical - self.m, 0)
        behind[g] *= self.leaves
        gain = (1 - now) * (bonus - behind) + (1 - heed) * loyalty**2 * (self.m - self.usual)
        gain = here * (gain - (0 if self.leaves else gain[g]))
        cost = now * (setting.price + 1e-6 + self.spent / max(round.budget, 1e-6))
        cost += now * (1 - heed) * p.wander * (1 - loyalty**2) * v / (v + miss)
        if self.sees_user:
            return self.pay_exactly(round, g, gain, cost)

        cost = (cost + heed * p.trust) * math.sqrt(self.tau2)
        surplus = max(0, *(gain - cost * self.ask))
        bids = (np.maximum(gain - surplus, 0) / cost).round(9)
        self.bids[round.t] = bids, bids > self.lost
        self.open += bids > self.lost
        return Offer.menu(bids * math.sqrt(self.tau2))

    def pay_exactly(self, round, g, gain, cost):
        asks = max(round.user_estimates[g], round.user_outside) - round.user_estimates
        gain[g] += self.p.yielding * self.outbid[g] / math.sqrt(1 + self.n[g])
        net = np.where(asks <= round.budget, gain - cost * asks, -np.inf)
        a = round.best(net)
        buys = not self.leaves or net[a] > 0
        self.bids[round.t] = None, buys * (np.arange(len(net)) == a)
        self.open[a] += buys
        self.outbid[g] += 0 if self.leaves else cost[a] * asks[a]
        self.outbid[a] = 0
        return Offer.single(a, buys * asks[a])

    def note_unpaid(self, a):
        self.leaves = a is None
        if a is not None:
            self.loyalty += ((self.last_unpaid in (None, a)) - self.loyalty) / 10
            old = self.m[a] if self.last_unpaid is None else self.typical
            self.typical = 0.9 * old + 0.1 * self.m[a]
            self.last_unpaid, self.idle[a] = a, 0

    def observe(self, outcome):
        a = outcome.arm if outcome.bought else None
        if not outcome.follow_up:
            bids, counted = self.bids.pop(outcome.t)
            self.open -= counted
            if not self.sees_user:
                self.reprice(a, bids, outcome.t)
        if a is not None:
            self.sales[a] += 1
            self.spent, self.premium = self.spent + outcome.payment, outcome.payment
        if outcome.rated:
            self.learn(outcome.arm, outcome.reward)
            if self.ratings.sum() > (self.due or 0):
                self.fit()

    def reprice(self, a, bids, t):
        paid, step = 0 if a is None else bids[a], 1 / np.sqrt(1 + self.n)
        if paid:
            self.ask /= math.sqrt(1 + step[a])
        if a is not None:
            self.ask[a], self.lost[a] = paid / (1 + self.p.plunge * step[a] ** 2), 0
        self.lost = np.maximum(self.lost, bids * (bids > paid))
        raised = np.where(bids > paid, bids + step * (bids + self.p.tick), 0)
        self.ask = np.maximum(np.maximum(self.ask, raised), 1e-6)
        if paid <= self.p.tick:
            self.note_unpaid(a)
            if a is not None:
                self.liked[a] = t + 1

    def learn(self, a, reward):
        if self.due is None:
            self.level = reward
        if not self.repeats:
            self.seen[:] = self.level
        last, held, was_wild = self.last_rated, self.held, self.was_wild[a]
        self.last_rated, self.held, self.was_wild[a] = a, math.inf, False
        has_record = self.n[a] > self.ratings[a]
        self.ratings[a] += 1
        e, s2 = reward - self.level - self.m[a], max(self.sigma2, self.stated) + self.v[a]
        fall, stale = self.fall()[a], self.stale()[a]
        limit = 4 * math.sqrt(s2 + stale)
        agrees = abs(reward - self.m[a] - held) <= limit
        if agrees and self.ratings.sum() == 3 and abs(e) > 1000 * limit and not self.public:
            self.level, self.was_wild[last], e = reward - self.m[a], False, 0
            self.n[:], self.seen[:] = 0, self.level
        elif abs(e) > limit:
            if agrees and (self.n[a] or a != last):
                self.level, self.since = (reward - self.m[a] + held) / 2, 2
                self.seen[[a, last]], self.was_wild[last] = self.level, False
                return
            if not was_wild:
                counts = self.n[a] > 0 and self.ratings.sum() > 2
                self.squares += limit**2 * counts
                self.repeats += counts
                self.held, self.was_wild[a] = reward - self.m[a], True
                return
            e = np.clip(e, -4 * limit, 4 * limit)
            stale += e**2
        elif a == last or has_record:
            self.since += 1
            self.level += e / self.since

        self.changed += min(e**2 - s2, fall) * fall / (fall + s2) ** 2
        self.tested += (fall / (fall + s2)) ** 2
        n, v, x = (
            self.n[a] / (1 + self.n[a] * stale / self.sigma2),
            self.v[a] + stale,
            self.m[a] + e,
        )
        if not (n or self.public):
            self.miss += ((x - self.usual + self.premium) ** 2 - self.sigma2 - self.miss) / 10
        self.squares += n / (n + 1) * (x - self.y[a]) ** 2
        self.repeats += n > 0
        self.y[a], self.n[a], self.seen[a] = (n * self.y[a] + x) / (n + 1), n + 1, self.level
        self.m[a], self.v[a] = self.m[a] + e * v / (v + self.sigma2), 1 / (1 / v + 1 / self.sigma2)
        self.trials += v / (v + self.sigma2)


@attrs.define
class Weather(Dynamics):
    means: np.ndarray
    typos: dict

    def conditions(self, t, rng):
        own = np.where(t[:, None] < 200, self.means, self.means[::-1])
        typos = np.select([t == when for when in self.typos], list(self.typos.values()))
        return Conditions(means=own - 3.0 * (t[:, None] // 15 % 7 >= 5) + typos[:, None])


@attrs.frozen(kw_only=True)
class Stall(Scenario):
    """Indices alone, with shared falls, one typo and then a real change; or public ratings."""

    horizon: int = 350
    public: bool = False
    typos: tuple = ((30, 40),)

    def world(self, rng):
        means, raters = 5 + rng.standard_normal(7), np.array([30, 9, 4, 0, 0, 0, 0])
        public = {"raters": raters, "average": means * (raters > 0)} if self.public else {}
        indices = index_features(7)
        return World(
            indices, indices, means, dynamics=Weather(means, dict(self.typos)), public=public
        )


GAMES = {
    "features": ("paper:arms=25,system_dim=6,user_dim=3,horizon=300", {}),
    "shelf and budget": (
        "paper:arms=9,system_dim=20,offered=4,horizon=200",
        {"budget": 1, "price": 2},
    ),
    "shop": ("paper:arms=8,system_dim=5,horizon=300,outside=0.2,rated=0.5,delay=4,user=logit", {}),
    "weather": (Stall(user=SampleMean()), {}),
    "typos": (Stall(user=Informed(), typos=((0, 9999), (30, 40), (32, 40)), noise=0.3), {}),
    "a small first typo": (Stall(user=Informed(), typos=((0, 40),), noise=0.3), {}),
    "public shop": (Stall(user=Logit(prior=5, temperature=0.5), public=True, outside=5.5), {}),
    "public": (Stall(user=Myopic(prior=4), public=True, delay=3, noise=0.5), {}),
}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["trial-auction", "trial-nogap"])
def test_the_box_makes_every_offer_that_the_rule_makes(name, game):
    scenario, rules = GAMES[game]
    paid = 0
    for seed in (1, 2):
        real, slow = (trace(policy, scenario, seed=seed, **rules) for policy in (name, Box(name)))
        np.testing.assert_allclose(real.offers, slow.offers, rtol=1e-5, atol=1e-7)
        paid += np.count_nonzero(real.payment)
    assert paid > 3
