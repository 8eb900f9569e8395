"""Shops whose truth is known. They share no code with the market, and break the fit's assumptions.

Whims are not the logit's. People come back, keep their tastes, and value money unequally. Items
have looks that no rating shows, some are shown more than others, and ratings are whole stars.
"""

from types import SimpleNamespace

import numpy as np

WHIMS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "heavy-tailed": lambda rng, size: rng.standard_t(3, size) / 3**0.5,
    "laplace": lambda rng, size: rng.laplace(size=size) / 2**0.5,
}
BATCH = 25  # visits between updates of the public ratings


class Shop:
    """Its traits are drawn from the seed, unless they are given."""

    def __init__(self, seed, **given):
        rng = np.random.default_rng([seed, 1])
        traits = {
            "whims": rng.choice(list(WHIMS)),
            "whim": rng.uniform(0.2, 0.5),
            "taste": rng.uniform(0.1, 0.3),
            "looks": rng.uniform(0, 0.12),
            "sway": np.exp(rng.uniform(-0.7, 1.1)),
            "unequal": rng.choice([0, 0.25, 0.5]),
            "distrust": rng.uniform(0, 0.8),  # stars below 3.5 at which an unrated item is put
            "patience": np.exp(rng.uniform(0.7, 2.1)),  # ratings that weigh as much as that
            "buying": rng.choice([0.15, 0.4, 1.0]),
            "rated": rng.choice([0.1, 0.4, 0.9]),
            "new_lead": rng.uniform(-0.4, 0.4),
            "old": 75,
            "new": 25,
            "shown": rng.choice([8, 20]),
            "people": 1500,
        }
        vars(self).update(traits | given, seed=seed)
        items, people = self.old + self.new, self.people
        self.ids = [f"sku-{item}" for item in range(items)]
        is_new = np.arange(items) >= self.old
        self.quality = 3.5 + 0.35 * rng.normal(size=items) + self.new_lead * is_new
        self.liking = self.taste * rng.normal(size=(people, 4)) @ rng.normal(size=(4, items)) / 2
        self.liking += 0.2 * rng.normal(size=(people, 1))
        self.look = self.looks * rng.normal(size=items)
        # On average over people, one of money makes up for 1 / sway stars.
        self.thrift = rng.lognormal(-(self.unequal**2) / 2, self.unequal, people) / self.sway
        self.habit = rng.gamma(1.0, size=people)
        self.voice = rng.beta(4 * self.rated, 4 * (1 - self.rated) + 1e-9, people)
        self.exposure = rng.lognormal(0, 0.4, items)
        self.raters = rng.integers(30, 300, items) * ~is_new
        stars = self.quality[:, None] + 0.75 * rng.normal(size=(items, 300))
        self.history = np.where(np.arange(300) < self.raters[:, None], whole(stars), np.nan)
        self.total = np.nansum(self.history, axis=1)

    def run(self, visits, coupons=None, stream=0, campaign=None):
        """`coupons(raters, rng)` gives BATCH rows of amounts, unless a real `campaign` does.

        A stream always has the same luck, whatever is offered.
        """
        rng, dice = (np.random.default_rng([self.seed, part, stream]) for part in (2, 3))
        items, rows = len(self.ids), np.arange(BATCH)
        person = rng.choice(self.people, visits, p=self.habit / self.habit.sum())
        lots = rng.exponential(size=(visits, items)) / self.exposure
        shelf = np.sort(lots.argpartition(self.shown - 1, axis=1)[:, : self.shown], axis=1)
        liking = self.liking[person[:, None], shelf]
        private = liking + self.look[shelf] + self.whim * WHIMS[self.whims](rng, shelf.shape)
        stars = whole(self.quality[shelf] + liking + 0.65 * rng.normal(size=(visits, 1)))
        speaks = rng.random(visits) < self.voice[person]
        public_from = (np.arange(visits) // BATCH + rng.geometric(0.4, visits)) * BATCH
        raters, total = self.raters.astype(float), self.total.copy()

        def beliefs():
            return (total + self.patience * (3.5 - self.distrust)) / (raters + self.patience)

        best = (beliefs()[shelf] + private).max(axis=1)
        bar = np.quantile(best, 1 - self.buying) if self.buying < 1 else -np.inf
        log = SimpleNamespace(person=person, shelf=shelf, public_from=public_from)
        log.coupon, log.bought = np.zeros(shelf.shape), np.full(visits, items)
        log.unpaid, log.payment, log.stars = np.full(visits, items), *np.zeros((2, visits))
        for first in range(0, visits, BATCH):
            now, due = first + rows, speaks & (public_from == first) & (log.bought < items)
            np.add.at(raters, log.bought[due], 1)
            np.add.at(total, log.bought[due], log.stars[due])
            if campaign:
                for visit in due.nonzero()[0].tolist():
                    campaign.rate(visit, log.stars[visit])
                coupon = np.array([self._ask(campaign, shelf[v], person[v]) for v in now])
            else:
                coupon = coupons(raters, dice)[rows[:, None], shelf[now]]
            log.coupon[now] = coupon
            value = beliefs()[shelf[now]] + private[now]
            log.unpaid[now] = np.where(value.max(1) > bar, shelf[now, value.argmax(1)], items)
            value += coupon * self.thrift[person[now], None]
            pick, buys = value.argmax(1), value.max(1) > bar
            log.bought[now] = np.where(buys, shelf[now, pick], items)
            log.payment[now], log.stars[now] = buys * coupon[rows, pick], buys * stars[now, pick]
            for visit in now.tolist() if campaign else ():
                if log.bought[visit] < items:
                    campaign.report(visit, self.ids[log.bought[visit]])
                else:
                    campaign.cancel(visit)
        log.sold = log.bought < items
        log.rating = np.where(log.sold & speaks & (public_from < visits), log.stars, np.nan)
        log.rated = self.voice[person[log.sold]].mean()
        return log

    def _ask(self, campaign, shelf, person):
        ids = [self.ids[item] for item in shelf]
        payments = campaign.offer(ids, person=f"customer-{person}@example.com").payments
        return [payments.get(id, 0.0) for id in ids]


def whole(stars):
    return np.round(stars).clip(1, 5)


def random_coupons(most, until=20):
    return lambda raters, rng: most * rng.random((BATCH, len(raters))) * (raters < until)


def flat_coupons(amount, until):
    return lambda raters, rng: np.tile(amount * (raters < until), (BATCH, 1))


def stars_gained(paying, unpaid):
    """A visit with no sale counts as the average unpaid sale."""
    usual = unpaid.stars[unpaid.sold].mean()
    return paying.stars.sum() - unpaid.stars.sum() - usual * (paying.sold.sum() - unpaid.sold.sum())
