"""`arena check` on policies that claim walk-aways and unrated purchases."""

import functools

import numpy as np
import pytest

from arena_worlds.conformance import SUITE
from incentive_arena import (
    CheckFailed,
    CompensationPolicy,
    Offer,
    Ridge,
    check,
    pick,
    place,
    worlds,
)
from incentive_arena.api.mislearning import mislearning

GAMES = dict(
    zip(
        ["walk-aways", "walk-aways delay", "unrated", "unrated delay"],
        SUITE.scenarios[-5:],
        strict=False,
    )
)


@functools.cache
def game(kinds):
    return worlds(GAMES[kinds], [])[0]


def fault_of(kind, kinds, batched):
    policy = type("Form", (kind,), {"batched": batched})()
    return mislearning(policy, game(kinds), kinds.split())


class Averages(CompensationPolicy):
    """Right in every way. It counts purchases and ratings apart."""

    handles = ("delay", "walk-aways", "unrated")

    def start(self, setting):
        self.arms, self.ridge = setting.features.shape[-2], Ridge(setting.features)
        self.sales, self.ratings, self.totals = np.zeros((3, *setting.features.shape[:-1]))
        self.asked, self.price = {}, 1.0

    def offer(self, round):
        bonus = (1 + self.sales) ** -0.5
        scores = self.totals / (1 + self.ratings) + self.ridge.means + bonus
        arm = self.asked[round.t] = round.best(scores)
        return Offer.single(arm, self.price * np.exp(pick(scores, arm)))

    def observe(self, outcome):
        self.count(outcome)
        self.average(outcome)
        self.regress(outcome)

    def count(self, outcome):
        self.sales[place(outcome.arm, outcome.bought)] += 1

    def average(self, outcome):
        at = place(outcome.arm, outcome.rated)
        self.ratings[at] += 1
        self.totals[at] += at.of(outcome.reward)

    def regress(self, outcome):
        self.ridge.update(outcome.arm, outcome.reward, where=outcome.rated)


class RaisesItsPrice(Averages):
    def observe(self, outcome):
        if not outcome.follow_up:
            self.price = self.price * np.where(outcome.arm == self.asked[outcome.t], 0.99, 1.02)


class ModelsWhoBuys(Averages):
    def start(self, setting):
        super().start(setting)
        self.takers, self.waiting = Ridge(setting.features), np.zeros_like(self.sales)

    def observe(self, outcome):
        super().observe(outcome)
        self.takers.update(self.asked[outcome.t], 1.0 * outcome.bought)
        self.waiting[place(outcome.arm, outcome.bought)] += 1
        self.waiting[place(outcome.arm, outcome.rated)] -= 1
        self.price = np.exp(self.takers.means.mean(axis=-1))


@pytest.mark.parametrize("kinds", GAMES)
@pytest.mark.parametrize(
    ("policy", "batched"), [(Averages, True), (RaisesItsPrice, False), (ModelsWhoBuys, False)]
)
def test_learning_what_a_lost_sale_does_tell_is_no_fault(policy, batched, kinds):
    assert fault_of(policy, kinds, batched) is None


class Clips(Averages):
    def count(self, outcome):
        self.sales[place(np.minimum(outcome.arm, self.arms - 1))] += 1


class WithoutRidge(Averages):
    def regress(self, outcome):
        pass


class Wraps(WithoutRidge):
    def count(self, outcome):
        pass

    def average(self, outcome):
        at = place(outcome.arm * outcome.bought)
        self.ratings[at] += 1
        self.totals[at] += np.where(outcome.bought, outcome.reward, 0)


class WrapsOneCount(Averages):
    average = Wraps.average


class Presumes(Averages):
    def count(self, outcome):
        self.sales[place(np.where(outcome.bought, outcome.arm, self.asked[outcome.t])[()])] += 1


class Zeroes(WithoutRidge):
    def average(self, outcome):
        at = place(outcome.arm, outcome.arm < self.arms)
        self.ratings[at] += 1
        self.totals[at] += at.of(np.nan_to_num(outcome.reward))


class Imputes(Averages):
    def regress(self, outcome):
        self.ridge.update(outcome.arm % self.arms, np.nan_to_num(outcome.reward, nan=0.5))


class KeepsNaN(Averages):
    def start(self, setting):
        super().start(setting)
        self.stars = np.zeros_like(self.sales)

    def count(self, outcome):
        self.stars[place(outcome.arm)] += outcome.reward


class CountsTwice(Averages):
    def count(self, outcome):
        self.sales[place(outcome.arm, outcome.arm < self.arms)] += 1


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(
    ("policy", "kinds", "fault"),
    [
        (Clips, "walk-aways", "it takes a walk-away for a pull of the last arm"),
        (Wraps, "walk-aways delay", "it takes a walk-away for a pull of arm 0"),
        (WrapsOneCount, "walk-aways", "self.ratings counts a walk-away as a pull"),
        (Presumes, "walk-aways", "it takes a walk-away for a pull of the arm it named"),
        (Zeroes, "unrated", "it learns from an unrated purchase as if its reward were 0"),
        (Imputes, "walk-aways", "self.ridge learns a reward from a walk-away"),
        (Imputes, "unrated delay", "self.ridge learns a reward from an unrated purchase"),
        (KeepsNaN, "unrated", "self.stars takes in the NaN"),
        (CountsTwice, "unrated delay", "self.sales counts a follow-up as a second purchase"),
    ],
)
def test_each_misreading_is_named(policy, kinds, fault, batched):
    assert fault_of(policy, kinds, batched).startswith(fault)


class ClaimsTooMuch(Averages):
    def count(self, outcome):
        self.sales[outcome.arm] += 1


def test_a_crash_and_a_miscount_fail_the_check_with_a_fix(monkeypatch):
    monkeypatch.setattr("incentive_arena.api.check._TIMED_SECONDS", 1e-9)
    with pytest.raises(CheckFailed) as raised:
        check(ClaimsTooMuch())
    failed = {f.check: f for f in raised.value.findings if f.status == "failed"}
    assert list(failed) == [
        "handles walk-aways",
        "handles delay with walk-aways",
        "handles delay with unrated",
    ]
    assert "IndexError" in failed["handles walk-aways"].detail
    assert all("place(outcome.arm, outcome.bought)" in f.fix for f in failed.values())
