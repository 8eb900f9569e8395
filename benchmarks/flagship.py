"""The flagship against the equally tuned gap rivals, in worlds that played no part in its design.

python benchmarks/flagship.py draws|others|markets [RATINGS.csv]
"""

import sys
from pathlib import Path

import attrs
import numpy as np
from tabulate import tabulate

from arena_worlds.synthetic.scenario import Synthetic
from arena_worlds.users import Myopic, SampleMean
from incentive_arena import Conditions, Dynamics, Offer, World, compare, load_rows, place

TUNED = {row.label: row for row in load_rows(Path(__file__).parents[1] / "leaderboard/tuned.json")}
NAMES = "bonus-menu-tuned bonus-menu lints-infogap ilinucb-infogap explore-then-commit ipa"
RIVALS = ["no-compensation", *(TUNED[f"{name}@wild"] for name in NAMES.split())]
FLAGSHIP, FLOOR = "trial-auction", 0.01


@attrs.define
class Suspicious(Myopic):
    """Takes a large payment as a sign that something is wrong with the arm."""

    def choose(self, round, offer):
        def felt(paid):
            return paid * np.exp(-paid)

        menu = None if offer.payments is None else felt(offer.payments)
        return round.choice(round.user_estimates, Offer(offer.arm, felt(offer.amount), menu))


@attrs.define
class Spoilt(Myopic):
    """Ignores a payment that is under half of the largest that they were lately paid."""

    def start(self, setting):
        super().start(setting)
        self.largest = np.zeros(setting.features.shape[:-2])

    def choose(self, round, offer):
        least = self.largest / 2
        menu = offer.payments
        menu = None if menu is None else menu * (menu >= least[..., None])
        amount = offer.amount * (offer.amount >= least)
        return round.choice(round.user_estimates, Offer(offer.arm, amount, menu))

    def observe(self, outcome):
        self.largest = np.maximum(0.99 * self.largest, outcome.payment)
        return super().observe(outcome)


@attrs.define
class Inattentive(Myopic):
    """Notices the offer in only one round of five."""

    def choose(self, round, offer):
        sees = self.rng.random() < 0.2
        menu = None if offer.payments is None else offer.payments * sees[..., None]
        return round.choice(round.user_estimates, Offer(offer.arm, offer.amount * sees, menu))


@attrs.define
class Rater(Myopic):
    """Reports something other than the reward, and learns from that report."""

    kind: str = "stars"

    def observe(self, outcome):
        if self.kind == "stars":
            said = np.rint(3 + 4 * outcome.reward).clip(1, 5) / 4 - 0.75
        elif self.kind == "tails":
            said = outcome.reward + 0.1 * self.rng.normal() / np.sqrt(self.rng.gamma(1.0))
        elif self.kind == "jackpots":
            said = outcome.reward + 2 * (self.rng.random() < 0.02) - 0.04
        elif self.kind == "revenue":
            said = outcome.reward + 0.2 * np.exp(self.rng.normal()) - 0.33
        elif self.kind == "careless":
            said = outcome.reward + outcome.t / 2000 * self.rng.normal()
        elif self.kind == "herd":
            said = (outcome.reward + self.estimates()[place(outcome.arm)]) / 2
        elif self.kind == "thumbs":
            said = np.sign(outcome.reward + 0.3 * self.rng.normal()) / 2
        else:
            said = outcome.reward + 0.15 * (outcome.arm % 4) * self.rng.normal()
        self.learn(outcome, said)
        return said


@attrs.define
class Seasons(Dynamics):
    means: np.ndarray
    peaks: np.ndarray

    def conditions(self, t, rng):
        return Conditions(means=self.means + 0.3 * np.cos(t[:, None] / 150 - self.peaks))


@attrs.frozen(kw_only=True)
class Other(Synthetic):
    arms: int = 30
    system_dim: int = 15
    horizon: int = 2000
    twist: str = ""

    def world(self, rng):
        world = super().world(rng)
        system, user, means = world.system_features, world.user_features, world.means
        if self.twist == "seasons":
            return World(system, user, means, dynamics=Seasons(means, 7 * rng.random(self.arms)))
        if self.twist == "copies":
            system, user, means = (each[np.arange(self.arms) % 5] for each in (system, user, means))
        if self.twist == "traps":
            means = np.where(np.arange(self.arms) % 5 == 0, means - 20, means)
        if self.twist == "outlier":
            system = system * np.where(np.arange(self.arms) == 0, 100, 1)[:, None]
        return World(system, user, means)


OTHERS = {
    "a suspicious user": Other(user=Suspicious()),
    "whole stars": Other(user=Rater()),
    "heavy tails": Other(user=Rater(kind="tails")),
    "unequal noise": Other(user=Rater(kind="unequal")),
    "seasons": Other(user=Myopic(), twist="seasons"),
    "copies of five arms": Other(user=Myopic(), twist="copies"),
    "disastrous arms": Other(user=SampleMean(), twist="traps"),
    "no noise": Other(user=Myopic(), noise=0),
    "1,000 arms": Other(user=Myopic(), arms=1000, horizon=1000),
    "arms that wear out": "fatigue:horizon=1000",
    "a user spoilt by pay": Other(user=Spoilt()),
    "rare jackpots": Other(user=Rater(kind="jackpots")),
    "thumbs up or down": Other(user=Rater(kind="thumbs")),
    "ratings 300 rounds late": Other(user=Myopic(), delay=300),
    "five arms for 30,000 rounds": Other(user=SampleMean(), arms=5, horizon=30_000, noise=1),
    "one arm with huge features": Other(user=Myopic(), twist="outlier"),
    "a user who seldom looks": Other(user=Inattentive()),
    "skewed revenue": Other(user=Rater(kind="revenue")),
    "ever more careless ratings": Other(user=Rater(kind="careless")),
    "ratings that follow the herd": Other(user=Rater(kind="herd")),
}


def against_rivals(**terms):
    results = compare([FLAGSHIP, *RIVALS], **terms)
    rivals = {name: ratios for name, ratios in results.ratios.items() if name != FLAGSHIP}
    rows = []
    for scenario, own in results.ratios[FLAGSHIP].items():
        best, name = min((r[scenario].value, name) for name, r in rivals.items() if scenario in r)
        rows.append([scenario, own.value, best, name, (own.value + FLOOR) / (best + FLOOR)])
    return {each.mechanism: each.score for each in results.ranking}, rows


def draws():
    for draw in range(920, 924):
        scores, rows = against_rivals(suite=f"wild:draw={draw}", seeds=32)
        own, worst = scores.pop(FLAGSHIP), sorted(rows, key=lambda row: -row[-1])
        best = min(scores, key=scores.get)
        lead = (scores[best] + FLOOR) / (own + FLOOR)
        print(f"draw {draw}: {own:.4f}, against {scores[best]:.4f} for {best}; lead {lead:.2f}")
        print(f"it wins {sum(row[-1] < 1 for row in rows)} scenarios; its worst are")
        print(tabulate(worst[:5], floatfmt=".3f"), flush=True)


def others():
    fatigue = Path(__file__).parents[1] / "plugins/arena-fatigue/arena_fatigue.py"
    _, rows = against_rivals(scenarios=OTHERS, seeds=32, plugins=fatigue)
    print(tabulate(rows, ["world", FLAGSHIP, "best rival", "", "ratio"], floatfmt=".3f"))


def markets(file):
    plans = [f"launch-bonus:payment={p},ratings={r}" for p in (0.2, 0.5, 1.1) for r in (3, 8)]
    terms = {"seeds": 32, "first_seed": 32, "price": 1 / 5, "horizon": 16_000}
    cases = [(0, 2), (1, 0), (0, 0), (-1, 0), (1, 2), (-1, 1)]
    cases = [f"new_quality={new},user.caution={caution}" for new, caution in cases]
    for case in [*cases, *(f"{each},buying=0.5,rated=0.5" for each in cases[-2:])]:
        market = f"market:file={file},worth=5,{case}"
        entries = compare(["no-compensation", FLAGSHIP, *plans], scenarios=market, **terms).entries
        unpaid, *money = (np.array(entry.own_totals["money_net"]) for entry in entries)
        own, *flat = (each - unpaid for each in money)
        best, error = max(flat, key=np.mean), own.std() / len(own) ** 0.5
        print(f"{case}: {FLAGSHIP} gains {own.mean():.0f}", end=" ")
        print(f"(standard error {error:.0f}), the best launch-bonus {best.mean():.0f}", flush=True)


if __name__ == "__main__":
    {"draws": draws, "others": others, "markets": markets}[sys.argv[1]](*sys.argv[2:])
