"""Advice without money, and its suite. Changing a world means raising the suite's version."""

from arena_worlds.advice.people import Bayesian, Follower
from arena_worlds.advice.scenario import Recommendations
from incentive_arena import Scenario, Suite

SCENARIOS: dict[str, Scenario] = {
    "recommendations": Recommendations(
        description="No money: each person knows the prior, sees no history, and follows advice.",
        user=Follower(),
    ),
    "recommendations-paid": Recommendations(
        description="The same worlds with money: each person sees the history, and must be paid.",
        user=Bayesian(),
        money=True,
    ),
}

SUITE = Suite(
    (
        "recommendations",
        "recommendations:horizon=100",
        "recommendations:lead=0.05,horizon=500",
        "recommendations:lead=0.35,horizon=500",
        "recommendations:lead=0.1,firmness=20,horizon=500",
        "recommendations:arms=4,horizon=300",
    ),
    version=1,
    seeds=512,
    description="Advice without money: more arms, lopsided and firm priors, and short horizons.",
    floor=0.01,
)
