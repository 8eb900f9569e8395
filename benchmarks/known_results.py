"""Whether the results known from the field's papers appear in its games. Means of 32 seeds."""

import math

import numpy as np
from tabulate import tabulate

from arena_mechanisms.rivals.forgetting_ucb import DiscountedUCB
from incentive_arena import Offer, compare

NEVER = 10**15


class ToldThePrices(DiscountedUCB):
    """UCB on reward less the exact price."""

    def offer(self, round):
        prices = round.highest(round.user_estimates)[..., None] - round.user_estimates
        pulls = np.maximum(self.pulls, 1e-100)
        bonus = self.noise * np.sqrt(2 * math.log(round.t + 2) / pulls)
        arm = round.best(self.totals / pulls - prices + bonus)
        return Offer.single(arm, round.shortfall(arm))


CASES = [
    (["no-compensation"], ["crowd:user=informed", "contexts:horizon=500", "contexts"]),
    (["chen-frazier-kempe"], ["crowd:horizon=2500", "crowd"]),
    (
        {"ipa": "ipa", "told the prices": ToldThePrices(memory=NEVER)},
        ["principal-agent:noise=1,horizon=10000", "principal-agent", "principal-agent:noise=0.1"],
    ),
    (
        ["discounted-ucb", "sliding-window-ucb", f"remembering=discounted-ucb:memory={NEVER}"],
        ["drift:user=forgetful", "drift"],
    ),
]

if __name__ == "__main__":
    rows = [
        [entry.scenario, entry.mechanism, np.mean(entry.regret), np.mean(entry.compensation)]
        for mechanisms, scenarios in CASES
        for entry in compare(mechanisms, scenarios=scenarios, first_seed=5000, jobs=1).entries
    ]
    print(tabulate(rows, ["scenario", "mechanism", "regret", "compensation"], floatfmt=".1f"))
