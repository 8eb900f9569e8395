"""The field's other games, and their suite. Changing a world means raising the suite's version."""

import attrs

from arena_worlds.changing.contexts import Contexts
from arena_worlds.changing.crowd import Crowd, PublicRecord
from arena_worlds.changing.drift import Drift
from arena_worlds.changing.launches import Launches
from arena_worlds.changing.principal_agent import PrincipalAgent
from arena_worlds.changing.shop import Shop
from arena_worlds.market.customer import Customer
from arena_worlds.synthetic.scenario import Synthetic
from arena_worlds.users import Forgetful, Informed, Myopic, SampleMean
from incentive_arena import Scenario, Suite

_HORIZON = 5000

_GAMES: dict[str, Scenario] = {
    "contexts": Contexts(
        description="New arms each round, so that the user explores for free: can it hold back?",
        user=Myopic(),
        arms=20,
        system_dim=20,
    ),
    "crowd": Crowd(
        description="Many tastes and a public record, where every arm is someone's favourite.",
        user=PublicRecord(),
    ),
    "crowd-money": Crowd(
        description="People who value money differently, and arms that deserve no trial.",
        user=PublicRecord(),
        arms=14,
        attributes=3,
        quality_spread=0.5,
        money_spread=1.0,
    ),
    "drift": Drift(
        description="Means that change abruptly, and a user who never forgets the old ones.",
        user=Myopic(),
        arms=20,
        system_dim=10,
    ),
    "drift-gradual": Drift(
        description="Means that change gradually, and a user who keeps up by forgetting.",
        user=Forgetful(),
        arms=30,
        system_dim=15,
        change="gradual",
    ),
    "launches": Launches(
        description="Arms that arrive and retire, and a user who tries no new one unpaid.",
        user=SampleMean(),
        arms=60,
        system_dim=12,
    ),
    "principal-agent": PrincipalAgent(
        description="A user who knows their own values, which are not the system's.",
        user=Informed(),
        noise=0.5,
    ),
    "principal-learner": PrincipalAgent(
        description="A user who is still learning their own values, so that prices move.",
        user=SampleMean(prior=1.0),
        arms=12,
        alignment=0.3,
    ),
    "late-rewards": Synthetic(
        description="The paper's game, with every reward known 50 rounds late.",
        user=Myopic(),
        arms=40,
        system_dim=20,
        delay=50,
    ),
    "shop": Shop(
        description="A shop with launches, where most buy nothing and few rate what they buy.",
        user=Customer(whim=0.0),
        offered=3,
        outside=0.7,
        rated=0.2,
        delay=30,
    ),
}
SCENARIOS = {name: attrs.evolve(game, horizon=_HORIZON) for name, game in _GAMES.items()}

_FIRST = Suite(
    tuple(name for name in SCENARIOS if name != "shop"),
    version=1,
    seeds=32,
    description="The field's games: new contexts, crowds, drift, launches, interests and delay.",
    floor=0.01,
)
SUITE = attrs.evolve(
    _FIRST,
    scenarios=tuple(SCENARIOS),
    version=2,
    description="The field's games: contexts, crowds, drift, launches, interests, delay, a shop.",
    earlier=(_FIRST,),
)
