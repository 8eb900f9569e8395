import random
import time

import numpy as np
import pytest

from helpers import PLUGINS, arena
from incentive_arena import CheckFailed, CompensationPolicy, Offer, Ridge, check, pick, worlds
from incentive_arena.api.mislearning import mislearning
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry


@pytest.fixture(autouse=True)
def brief_timing(monkeypatch):
    monkeypatch.setattr("incentive_arena.api.check._TIMED_SECONDS", 1e-9)


class Sound(CompensationPolicy):
    def start(self, setting):
        self.rng, self.arms = setting.rng, setting.features.shape[-2]

    def offer(self, round):
        return Offer.single(round.best(self.rng.random(self.arms)), self.pay(round))

    def pay(self, round):
        return 0.3


class PaysNaN(Sound):
    def pay(self, round):
        return np.nan


class IgnoresAvailability(Sound):
    def offer(self, round):
        return Offer.single(0, 1.0)


class SeedsNumPy(Sound):
    def pay(self, round):
        np.random.seed(round.t)  # noqa: NPY002
        return np.random.random()  # noqa: NPY002


class DrawsFromRandom(Sound):
    def pay(self, round):
        return random.random()


class ReadsTheClock(Sound):
    def pay(self, round):
        return time.time() % 1


class CountsOnTheClass(Sound):
    calls = 0

    def pay(self, round):
        type(self).calls += 1
        return 1 / type(self).calls


class MixesItsBatch(Sound):
    batched = True

    def pay(self, round):
        return np.mean(self.rng.random())


class DependsOnItsForm(Sound):
    batched = True

    def pay(self, round):
        return 0.1 * round.available.ndim


@pytest.mark.parametrize(
    ("policy", "failing"),
    [
        (PaysNaN, ["valid offers"]),
        (IgnoresAvailability, ["changing arm sets"]),
        (SeedsNumPy, ["no global random generator"]),
        (DrawsFromRandom, ["no global random generator", "same seed, same run"]),
        (ReadsTheClock, ["same seed, same run"]),
        (CountsOnTheClass, ["no state shared between runs"]),
        (MixesItsBatch, ["no state shared between runs", "batched and one-run forms agree"]),
        (DependsOnItsForm, ["batched and one-run forms agree"]),
    ],
)
def test_each_fault_fails_its_own_check_with_a_fix(policy, failing):
    with pytest.raises(CheckFailed, match="fix: ") as raised:
        check(policy())
    assert [f.check for f in raised.value.findings if f.status == "failed"] == failing


ONE_OF_EACH_RULE = {
    type(entry.instance): entry.name
    for entry in Registry.load(third_party=False).entries(MECHANISM)
}


@pytest.mark.parametrize("name", ONE_OF_EACH_RULE.values())
def test_every_built_in_passes_in_both_forms(name):
    findings = check(name)
    assert {f.status for f in findings if "to opt in" not in f.detail} == {"ok"}
    assert len(findings) > 7


class Careful(CompensationPolicy):
    handles = "all"

    def start(self, setting):
        self.ridge, self.open = Ridge(setting.features), 0

    def offer(self, round):
        self.look(round)
        self.now, self.open = round.t, self.open + 1
        self.asked = round.best(self.ridge.means + self.ridge.widths)
        return Offer.single(self.asked, pick(self.ridge.widths, self.asked))

    def look(self, round):
        self.ridge.set_features(round.features)

    def observe(self, outcome):
        self.heard_at, self.open = self.now, self.open - 1
        self.ridge.update(outcome.arm, outcome.reward, outcome.features)


class NeverLooks(Careful):
    def look(self, round):
        pass


class ForgetsOldFeatures(Careful):
    def observe(self, outcome):
        self.ridge.update(outcome.arm, outcome.reward)


class ThinksItsLastOfferWasAnswered(Careful):
    def observe(self, outcome):
        self.refused = outcome.arm != self.asked
        self.ridge.update(outcome.arm, outcome.reward, outcome.features)


@pytest.mark.parametrize(
    ("policy", "spec", "kinds", "fault"),
    [
        (NeverLooks, "contexts:", ["features"], "ignores round.features"),
        (NeverLooks, "launches:", ["arrivals"], "ignores round.features"),
        (ForgetsOldFeatures, "contexts:delay=5,", ["features", "delay"], "outcome.features"),
        (ThinksItsLastOfferWasAnswered, "paper:delay=5,", ["delay"], "self.asked"),
    ],
)
def test_a_false_claim_is_found_and_a_true_one_is_not(policy, spec, kinds, fault):
    scenario, _ = worlds(f"{spec}arms=12,system_dim=6,horizon=80", [])
    assert fault in mislearning(policy(), scenario, kinds)
    assert mislearning(Careful(), scenario, kinds) is None


def test_the_released_flagship_could_not_claim_late_outcomes():
    released = Registry.load(third_party=False).resolve(MECHANISM, "bonus-menu-tuned").instance
    with pytest.raises(CheckFailed) as raised:
        check(type("Boastful", (type(released),), {"handles": ("delay",), "__slots__": ()})())
    assert [f.check for f in raised.value.findings if f.status == "failed"] == ["handles delay"]


def test_the_command_passes_a_sound_plugin_and_fails_a_faulty_one():
    report = arena("check", "pay-the-width", "--plugin", PLUGINS / "pay_the_width.py").stdout
    assert [line.split()[0] for line in report.splitlines()] == ["ok"] * 9 + ["skipped", "ok"]
    assert "to opt in, name 'walk-aways' and 'unrated' in its own `handles`" in report
    assert "set `batched = True`" in report
    assert "microseconds" in report
    assert (
        "its process died"
        in arena("check", "dies", "--plugin", PLUGINS / "faulty.py", expect=1).stdout
    )
