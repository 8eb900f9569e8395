"""The box of docs/flagship.md, written out slowly, against every round of the two rules."""

import math

import attrs
import numpy as np
import pytest
from scipy.stats import norm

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
        self.ask, self.typical = np.full(k, getattr(self.p, "opening", 0) * setting.noise), 0.0
        self.level = self.squares = self.repeats = self.miss = self.spent = self.premium = 0.0
        self.trials = self.loyalty = self.odds = 1.0
        self.since = self.held = math.inf
        self.former = math.inf, math.inf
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
        linear = a**2 * alpha @ g @ alpha, a * np.trace(projection @ g)
        own = b**2 * alpha @ alpha, b * np.trace(projection)
        self.learn_variances(size and linear, own, self.squares)

    def learn_variances(self, linear, own, within):
        """Each part comes as its squares and its degrees of freedom."""
        guess = self.sigma2 * 10 / (10 + self.trials)
        a = (linear[0] + guess) / (linear[1] + 1) if linear else 0
        b = (own[0] + (a / 10 if linear else guess)) / (own[1] + 1)
        self.parts, self.tau2 = (a, b), a + b
        self.sigma2 = (within + 10 * self.stated) / (self.repeats + 10)
        self.due = 1.2 * self.ratings.sum()

    def fall(self):
        return (self.seen - self.level).clip(0, 4 * math.sqrt(self.tau2)) ** 2

    def stale(self):
        return self.fall() * self.odds / (1 + self.odds)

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
            error = (p.lessons / self.trials) ** 2 * (self.sigma2 + self.tau2)
            heed = self.v / (v + error + miss)
        coming = share * self.open + np.maximum(share * self.sales - self.ratings, 0)
        doubt = (1 - heed) / (1 / v + coming / self.sigma2)
        buying = (1 + self.sales.sum()) / (1 + round.t)
        left = max(abs(setting.horizon - round.t), 1) * share * buying ** (1 - loyalty)
        wait = p.lead * self.idle
        stake = (1 - heed) * loyalty / (1 + n + coming) * left * wait / (left + wait)
        now, rarity = 1 / (1 + p.patience * stake / math.sqrt(here.sum())), np.log1p(stake)
        bonus = p.optimism * np.sqrt(doubt * rarity * (1 + 4 * rarity / self.trials))
        behind = (1 - heed) * (1 - loyalty**2) * np.maximum(self.typical - self.m, 0)
        behind[g] *= self.leaves
        gain = (1 - now) * (bonus - behind) + (1 - heed) * loyalty**2 * (self.m - self.usual)
        gain = here * (gain - (0 if self.leaves else gain[g]))
        cost = now * (setting.price + 1e-6 + self.spent / max(round.budget, 1e-6))
        cost += now * (1 - heed) * p.wander * (1 - loyalty**2) * v / (v + miss)
        if self.sees_user:
            return self.pay_exactly(round, g, gain, cost)

        cost += heed * p.trust
        surplus = max(0, *(gain - cost * self.ask))
        bids = (np.maximum(gain - surplus, 0) / cost / setting.noise).round(9) * setting.noise
        self.bids[round.t] = bids, bids > self.lost
        self.open += bids > self.lost
        return Offer.menu(bids)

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
            repeats = self.last_unpaid in (None, a)
            self.loyalty += (repeats - self.loyalty) * math.sqrt(self.loyalty) / 10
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
        tick = self.p.tick * math.sqrt(self.tau2)
        if paid:
            self.ask /= math.sqrt(1 + step[a])
        if a is not None:
            self.ask[a], self.lost[a] = paid / (1 + self.p.plunge * step[a] ** 2), 0
        self.lost = np.maximum(self.lost, bids * (bids > paid))
        raised = np.where(bids > paid, bids + step * (bids + tick), 0)
        self.ask = np.maximum(np.maximum(self.ask, raised), 1e-6 * self.setting.noise)
        if paid <= tick:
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
        s2 = max(self.sigma2, self.stated) + self.v[a]
        limit = 4 * math.sqrt(s2 + self.stale()[a])
        off, off_former = np.abs(reward - self.m[a] - [self.level, self.former[0]])
        if off_former <= limit < off and not was_wild:
            self.former, (self.level, self.since) = (self.level, self.since), self.former
            self.seen[a] = self.level
        e, fall, stale = reward - self.level - self.m[a], self.fall()[a], self.stale()[a]
        apart = abs(reward - self.m[a] - held)
        if self.ratings.sum() == 3 and abs(e) > 1000 * max(limit, apart) and not self.public:
            self.level, self.was_wild[last], e = reward - self.m[a], False, 0
            self.n[:], self.seen[:] = 0, self.level
        elif abs(e) > limit:
            if apart <= limit and (self.n[a] or self.n[last]):
                self.former = self.level, self.since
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

        alone, shared = (norm.logpdf(e, scale=math.sqrt(each)) for each in (s2 + fall, s2))
        self.odds = math.exp(np.clip(math.log(self.odds) + alone - shared, -4, 4))
        n, v, x = (
            self.n[a] / (1 + self.n[a] * stale / self.sigma2),
            self.v[a] + stale,
            self.m[a] + e,
        )
        if not (n or self.public):
            self.miss += ((x - self.usual + self.premium) ** 2 - self.sigma2 - self.miss) / 10
        self.squares += n / (n + 1) * (x - self.y[a]) ** 2
        self.repeats += n > 0
        self.keep(a, n, x - self.y[a])
        self.y[a], self.n[a], self.seen[a] = (n * self.y[a] + x) / (n + 1), n + 1, self.level
        self.m[a], self.v[a] = self.m[a] + e * v / (v + self.sigma2), 1 / (1 / v + 1 / self.sigma2)
        self.trials += v / (v + self.sigma2)

    def keep(self, a, n, more):
        pass


class ChangingBox(Box):
    """For features that change. Its regression has a column for each feature and each arm."""

    def start(self, setting):
        super().start(setting)
        self.centres, self.contrasts = np.zeros(np.add(self.features.shape, (0, 1))), []

    def offer(self, round):
        changed, self.features = (round.features != self.features).any(), round.features
        if changed and self.due:
            self.m, self.v = np.transpose([self.predict(*arm) for arm in enumerate(self.features)])
        return super().offer(round)

    def observe(self, outcome):
        if outcome.rated:
            self.pulled = outcome.features
            if "features" in self.setting.changes and self.due:
                self.m[outcome.arm], self.v[outcome.arm] = self.predict(outcome.arm, self.pulled)
        super().observe(outcome)

    def keep(self, a, n, more):
        moved = np.append(self.pulled, 1) - self.centres[a]
        self.centres[a] += moved / (n + 1)
        self.contrasts.append(math.sqrt(n / (n + 1)) * np.append(moved, more))

    def predict(self, a, features):
        owned = self.n[a] / (self.n[a] + self.fitted_noise / self.fitted_own)
        rest = np.append(features, 1) - owned * self.centres[a]
        variance = (1 - owned) * self.fitted_own + rest @ self.covariance @ rest
        return owned * self.y[a] + rest @ self.theta, variance

    def fit(self):
        (k, d), size = self.features.shape, self.features.var(axis=0).sum()
        a, b = self.parts or (self.sigma2, self.sigma2 / 10)
        moved, more = np.array(self.contrasts)[:, :-1], np.array(self.contrasts)[:, -1]
        averages = np.sqrt(self.n)[:, None] * np.hstack([self.centres, np.eye(k)])
        design = np.vstack([averages, np.pad(moved, [(0, 0), (0, k)])])
        penalty = np.repeat([size / a, 0, 1 / b], [d, 1, k])
        covariance = np.linalg.inv(design.T @ design / self.sigma2 + np.diag(penalty))
        weights = covariance @ design.T @ np.append(np.sqrt(self.n) * self.y, more) / self.sigma2
        self.theta, self.covariance = weights[:-k], covariance[:-k, :-k]
        self.fitted_noise, self.fitted_own = self.sigma2, b
        self.m, self.v = np.transpose([self.predict(*arm) for arm in enumerate(self.features)])

        explained = more @ more - np.sum((more - moved @ self.theta) ** 2)
        doubt = np.trace(moved @ self.covariance @ moved.T)
        freedom = 1 - penalty * covariance.diagonal()
        linear = size * weights[:d] @ weights[:d], freedom[:d].sum()
        own = weights[-k:] @ weights[-k:], freedom[-k:].sum()
        self.learn_variances(linear, own, self.squares - explained + doubt)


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
    "a weekend's reward after a typo": (
        Stall(user=Informed(), typos=((140, 40), (141, -3)), noise=0.3),
        {},
    ),
    "hardly any noise": (Stall(user=SampleMean(prior=7), noise=1e-5), {}),
    "a small first typo": (Stall(user=Informed(), typos=((0, 40),), noise=0.3), {}),
    "public shop": (Stall(user=Logit(prior=5, temperature=0.5), public=True, outside=5.5), {}),
    "public": (Stall(user=Myopic(prior=4), public=True, delay=3, noise=0.5), {}),
}
CHANGING = {
    "fresh features": ("contexts:arms=8,system_dim=5,diversity=0.3,horizon=150", {}),
    "fresh features, rated late": ("contexts:arms=8,system_dim=5,horizon=150,delay=3", {}),
    "launches": ("launches:arms=20,system_dim=6,user_dim=3,horizon=200", {}),
}


@pytest.mark.parametrize("game", GAMES | CHANGING)
@pytest.mark.parametrize("name", ["trial-auction", "trial-nogap"])
def test_the_box_makes_every_offer_that_the_rule_makes(name, game):
    scenario, rules = (GAMES | CHANGING)[game]
    box, paid = Box if game in GAMES else ChangingBox, 0
    for seed in (1, 2):
        real, slow = (trace(policy, scenario, seed=seed, **rules) for policy in (name, box(name)))
        np.testing.assert_allclose(real.offers, slow.offers, rtol=1e-5, atol=1e-7)
        paid += np.count_nonzero(real.payment)
    assert paid > 3
