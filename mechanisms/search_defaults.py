"""The search behind the defaults of the two trial rules. It takes about ten minutes on one core.

python mechanisms/search_defaults.py trial-auction|trial-nogap

Each step plays new design worlds. Every seed is played twice, with all parameters nudged at random
one way and then the other, and the difference in cost gives a gradient of the score (SPSA).
"""

import itertools
import sys

import attrs
import numpy as np
from threadpoolctl import threadpool_limits

from arena_mechanisms import arena_compensation_policies
from incentive_arena import Game, Offer

BOTH = {"optimism": 0.5, "patience": 0.2, "lead": 90}
START = {
    "trial-auction": BOTH
    | {"lessons": 35, "trust": 1.5, "wander": 0.3, "opening": 0.2, "plunge": 4, "tick": 0.05},
    "trial-nogap": BOTH | {"wander": 1, "yielding": 3},
}
STEPS = {"trial-auction": 12, "trial-nogap": 6}
SEEDS, NUDGE, RATE, FLOOR = 12, 0.4, 1.5, 0.01
HARM = 1.25  # a scenario counts double if the rule costs this many times more than not paying
PRICES = 1, 0.3, 0.1  # of money in a shop, where a star is often worth several coins
SHOPS = [
    "shop",
    "shop:new_spread=0.2",
    "shop:new_spread=0.3,noise=0.8,user.whim=0.5,outside=none,rated=1,offered=8",
    "shop:new_spread=0.5,noise=0.8,user.whim=0.5,user.caution=2,outside=none,rated=1,offered=8",
]


def scenarios(step):
    """Draw 0 of wild scores the board, and draws from 900 up are kept for measuring."""
    yield from ((f"wild:draw={100 + step},number={n}", 1) for n in range(40))
    yield from ((f"wild:draw={100 + step},number={n},version=1", 1) for n in range(20))
    yield from itertools.product(SHOPS, PRICES)


def costs(policy, scenario, price, seeds, values):
    """Each run's cost, with its own parameters, and the regret of choosing at random."""
    game = Game(scenario, seeds, price=price, sees_user=bool(policy and policy.sees_user))
    if policy:
        policy.start(game.setting)
        for name, each in values.items():
            policy.runs[name] = each
        policy.arms["ask"] = (policy.runs["opening"] * policy.runs["stated"] ** 0.5)[:, None]
    while not game.over:
        for outcome in game.step(policy.offer(game.round) if policy else Offer.none()):
            if policy:
                policy.observe(outcome)
    return game.regret + price * game.compensation, game.random_regret


def gradient(name, logs, scenario, price, seeds, rng):
    signs = rng.choice([-1.0, 1.0], (len(logs), SEEDS))
    values = np.exp(logs[:, None] + NUDGE * np.hstack([signs, -signs]))
    policy = attrs.evolve(arena_compensation_policies()[name])
    paid, _ = costs(policy, scenario, price, 2 * seeds, dict(zip(START[name], values, strict=True)))
    unpaid, baseline = costs(None, scenario, price, seeds, {})
    ours, theirs = (each.mean() + FLOOR * baseline.mean() for each in (paid, unpaid))
    slopes = signs @ (paid[:SEEDS] - paid[SEEDS:]) / (2 * NUDGE * SEEDS * ours)
    return slopes * (2 if ours > HARM * theirs else 1), ours / baseline.mean()


def main(name):
    np.set_printoptions(suppress=True, linewidth=100)
    rng, logs, path = np.random.default_rng(0), np.log(list(START[name].values())), []
    for step in range(STEPS[name]):
        seeds = [2**40 + SEEDS * step + i for i in range(SEEDS)]  # far from the scoring seeds
        found = [gradient(name, logs, *each, seeds, rng) for each in scenarios(step)]
        slopes, ratios = zip(*found, strict=True)
        path.append(logs := logs - RATE * np.mean(slopes, axis=0))
        print(f"{np.exp(np.log(ratios).mean()) - FLOOR:.3f}", np.exp(logs).round(3), flush=True)
    best = np.exp(np.mean(path[len(path) // 2 :], axis=0))
    print(",".join(f"{key}={value:.2g}" for key, value in zip(START[name], best, strict=True)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*sys.argv[1:])
