"""The audit and the advice rules, against values that are worked out in another way.

python benchmarks/advice.py [exact] [rate] [regret] [false-failures] [speed]
"""

import math
import sys
import tempfile
from collections import defaultdict
from fractions import Fraction

import attrs
import numpy as np
lazy from measure import command_cost, cpu_seconds
lazy from scipy import stats

from arena_mechanisms.advice.planning import plan
from arena_worlds.advice import SCENARIOS
from incentive_arena import CompensationPolicy, Offer, audit, compare, place
from incentive_arena.engine.evidence import gather
from incentive_arena.results.gains import judged

PRIOR = (3, 2, 2, 3)
"""A state is a and b of the first arm's Beta posterior, and then of the second's."""


def means(state):
    return state[0] / (state[0] + state[1]), state[2] / (state[2] + state[3])


def greedy(t, state):
    """A rule gives the chance of advising arm 1. A tie counts half."""
    first, second = means(state)
    return (second > first) + (second == first) / 2


def thompson(t, state):
    """P(Beta(c, d) > Beta(a, b)), by the finite sum for a whole c."""
    a, b, c, d = state

    def log_beta(x, y):
        return math.lgamma(x) + math.lgamma(y) - math.lgamma(x + y)

    logs = (log_beta(a + i, b + d) - log_beta(1 + i, d) - math.log(d + i) for i in range(c))
    return sum(math.exp(each - log_beta(a, b)) for each in logs)


def mixed(rate, start):
    """From round `start`, a fair coin gives the advice with chance `rate`."""
    return lambda t, state: greedy(t, state) + (t >= start) * rate * (0.5 - greedy(t, state))


def planned(boldness, rounds, warm_start):
    """The built-in rule, from the odds that it planned."""
    odds, end = plan(PRIOR, -math.inf, boldness, rounds, warm_start=warm_start)

    def rule(t, state):
        if t >= end:
            return (thompson if warm_start else greedy)(t, state)
        return (greedy(t, state) + odds[t, 1]) / (1 + odds[t].sum())

    return rule


def enumerated(rule, rounds):
    """By every history: the (rounds, advised arm) chances, and the gains from following."""
    states, found = {PRIOR: 1.0}, np.zeros((2, rounds, 2))
    for t in range(rounds):
        following = defaultdict(float)
        for state, chance in states.items():
            second, mean = rule(t, state), means(state)
            for arm, share in enumerate([chance * (1 - second), chance * second]):
                found[:, t, arm] += share, share * (mean[arm] - mean[1 - arm])
                for missed, odds in enumerate([mean[arm], 1 - mean[arm]] if share else ()):
                    after = list(state)
                    after[2 * arm + missed] += 1
                    following[tuple(after)] += share * odds
        states = following
    return found[0], found[1] / np.where(found[0] > 0, found[0], np.nan)


def safe_rate(start):
    """The highest rate of `mixed`: G / (G + D / 2), for greedy's gain G and the prior's lead D."""
    chances, gains = enumerated(greedy, start + 1)
    gain = np.nan_to_num(chances[start, 1] * gains[start, 1])
    return gain / (gain + 0.2 / 2)


@attrs.define
class Mixed(CompensationPolicy):
    """`mixed`, as a stranger would write it."""

    batched = True
    handles = ("all", "unrated")

    rate: float = 0.0
    wait: int = 0

    def start(self, setting):
        self.beta, self.rng = setting.public["prior"].copy(), setting.rng

    def offer(self, round):
        best, lots = round.best(self.beta[..., 0] / self.beta.sum(axis=-1)), self.rng.random(2)
        blind = (lots[..., 0] < self.rate) & (round.t >= self.wait)
        return Offer.recommend(np.where(blind, (lots[..., 1] < 0.5).astype(int), best))

    def observe(self, outcome):
        at = place(outcome.arm, outcome.rated)
        self.beta[..., 0][at] += at.of(outcome.reward)
        self.beta[..., 1][at] += 1 - at.of(outcome.reward)


def audited_here(policy, seeds, **changes):
    scenario = attrs.evolve(SCENARIOS["recommendations"], **changes)
    evidence = gather(policy, scenario, seeds, [0, 0], 1.0)
    return judged(evidence, scenario.outside, seeds[0])


def exact():
    rules = {"full-disclosure": greedy, "thompson": thompson}
    rules |= {
        "hidden-exploration": planned(0.8, 50, False),
        "warm-thompson": planned(0.8, 10, True),
    }
    for name, rule in rules.items():
        truth = enumerated(rule, 40)[1]
        found = audit(name, seeds=10_000, horizon=40, jobs=1)
        gain, low, high = (
            each[:, [0, 1], [1, 0]]
            for each in (found.gains.gain, found.gains.low, found.gains.high)
        )
        missed = np.count_nonzero((truth < low) | (truth > high))
        print(
            f"{name}: {found.verdict}; least exact gain {np.nanmin(truth):.4f}; the audit is "
            f"within {np.nanmax(abs(gain - truth)):.4f}, and {missed} intervals miss"
        )


def rate():
    print(f"safe rate from round 3: {Fraction(safe_rate(3)).limit_denominator(1000)}")
    highest = safe_rate(10)
    for times in (0.5, 1, 1.5, 2):
        truth = np.nanmin(enumerated(mixed(times * highest, 10), 15)[1])
        found = audit(Mixed(times * highest, 10), seeds=20_000, horizon=15, jobs=1)
        print(f"rate {times:g} x {highest:.4f}: least exact gain {truth:.4f}, {found.verdict}")
    for boldness in (1, 1.25, 2):
        truth = np.nanmin(enumerated(planned(boldness, 50, False), 40)[1])
        found = audit(f"hidden-exploration:boldness={boldness}", seeds=10_000, horizon=40, jobs=1)
        print(f"boldness {boldness:g}: least exact gain {truth:.4f}, {found.verdict}")


def least_slope(rounds):
    """Full disclosure's regret in every round is at least this, from runs that never try arm 1.

    With click rate p, arm 0's posterior mean stays above 0.4 while 3 x clicks - 2 x misses > -5.
    """
    p = (np.arange(400) + 0.5) / 400
    alive = np.zeros((400, 3 * rounds + 9))
    alive[:, 5] = 1.0
    for _ in range(rounds):
        up, down = alive * p[:, None], alive * (1 - p[:, None])
        alive = np.roll(up, 3, axis=1)
        alive[:, 1:-2] += down[:, 3:]
    loss = (p - p[:, None]).clip(0) @ stats.beta.pdf(p, 2, 3) / 400
    return float((alive.sum(axis=1) * loss) @ stats.beta.pdf(p, 3, 2) / 400)


def regret():
    rules = ["full-disclosure", "hidden-exploration", "warm-thompson", "thompson"]
    scenario = "recommendations:horizon=10000,audited=1"
    for entry in compare(rules, scenarios=[scenario], seeds=512, cache=False, jobs=1).entries:
        early, late = entry.regret_curve.mean[-9], entry.regret_curve.mean[-1]
        print(
            f"{entry.mechanism}: regret {early:.1f} at 1,000 rounds and {late:.1f} at 10,000, "
            f"exponent {math.log10(late / early):.2f}"
        )
    print(f"full disclosure must lose at least {least_slope(2000):.4f} a round")


class Coin(CompensationPolicy):
    """Under equal priors, every gain of every round is exactly 0."""

    batched = True

    def start(self, setting):
        self.rng = setting.rng

    def offer(self, round):
        return Offer.recommend(self.rng.integers(2))


COMPATIBLE = {
    "a coin under equal priors": (Coin(), {"lead": 0.0, "horizon": 50}),
    "exactly the safe rate": (Mixed(safe_rate(10), 10), {"horizon": 15}),
    "exactly the safe rate, in rare advice": (Mixed(safe_rate(3), 3), {"horizon": 5}),
}


def false_failures(sizes=((10, 300), (100, 100), (1000, 20))):
    found = {}
    for name, (policy, changes) in COMPATIBLE.items():
        for runs, audits in sizes:
            blocks = (range(runs * i, runs * (i + 1)) for i in range(audits))
            verdicts = [audited_here(policy, seeds, **changes)[0].passed for seeds in blocks]
            found[name, runs] = verdicts.count(False) / audits
            print(f"{name}, {runs:,} runs: {verdicts.count(False)} of {audits} audits failed")
    return found


def speed():
    for runs in (2000, 10_000):
        started = cpu_seconds()
        with tempfile.TemporaryDirectory() as store:
            cost = command_cost(f"audit warm-thompson --seeds {runs} --jobs 1", store)
        print(f"{runs:,} runs: {cpu_seconds() - started:.1f} CPU seconds, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "exact", "rate", "regret", "false-failures"]:
        globals()[part.replace("-", "_")]()
