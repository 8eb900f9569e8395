"""The built-in scenarios and suites. Changing a suite's worlds means raising its version."""

from arena_worlds.synthetic.feature_maps import (
    Identity,
    Indices,
    PrivateAttributes,
    UselessFeatures,
)
from arena_worlds.synthetic.scenario import Synthetic
from arena_worlds.users import Biased, Forgetful, Inflating, Logit, MoneyScaled, Myopic
from incentive_arena import Suite

SCENARIOS = {
    "paper": Synthetic(
        description="Figure 1: as many system features as arms, of which the user needs five.",
        user=Myopic(),
    ),
    "paper-indices": Synthetic(
        description="Figure 2: the same worlds, but the system can only tell the arms apart.",
        user=Myopic(),
        features=Indices(),
    ),
    "useless-features": Synthetic(
        description="Far more arms than features, most of them useless: rewards generalising.",
        user=Myopic(),
        features=UselessFeatures(),
        arms=150,
        system_dim=24,
        user_dim=4,
    ),
    "changing-arms": Synthetic(
        description="A new fifth of the pool each round, valued by the user's private attitudes.",
        user=Myopic(),
        features=PrivateAttributes(),
        arms=60,
        system_dim=24,
        user_dim=4,
        offered=12,
    ),
    "clicks": Synthetic(
        description="No gap, but rewards of 0 or 1: much noise, and any arm beats an untried one.",
        user=Myopic(),
        features=Identity(),
        arms=50,
        system_dim=6,
        rewards="clicks",
    ),
    "noisy-choice": Synthetic(
        description="A user who sometimes errs, so that a payment at the margin may not be taken.",
        user=Logit(),
        arms=40,
        system_dim=30,
    ),
    "forgetful-user": Synthetic(
        description="A user who forgets, so that what exploration taught does not last.",
        user=Forgetful(),
        arms=50,
        system_dim=25,
    ),
    "private-tastes": Synthetic(
        description="A user who prefers worse arms for good, so that paying may never end.",
        user=Biased(),
        arms=45,
        system_dim=30,
    ),
    "dear-money": Synthetic(
        description="A user who takes four times the usual payment to be moved.",
        user=MoneyScaled(),
        arms=55,
        system_dim=35,
    ),
    "inflated-rewards": Synthetic(
        description="A user whose reports rise with the payment, which misleads both sides.",
        user=Inflating(),
        arms=35,
        system_dim=28,
    ),
}

SUITES = {
    "standard": Suite(
        tuple(SCENARIOS),
        version=1,
        seeds=32,
        description="Ten variations on the paper's gap and user, for 10,000 rounds.",
    ),
    "quick": Suite(
        ("paper:horizon=1000", "changing-arms:horizon=1000", "private-tastes:horizon=1000"),
        version=1,
        seeds=16,
        description="A first look in a few seconds.",
    ),
}
