"""The small games that `arena check` plays. It reads the kinds of change from each."""

from incentive_arena import Suite

# No two sizes are equal, so that a mistaken axis cannot pass by luck.
_SIZES = "arms=13,system_dim=7,user_dim=3"
_PLAIN = f"paper:{_SIZES},horizon=300"
_BRIEF = f"paper:{_SIZES},horizon=150"
# Money means little to this user, so that even a generous policy sees people leave.
_LEAVING = f"{_BRIEF},offered=2,outside=0,user=money-scaled,user.value=0.001"

SUITE = Suite(
    (
        _PLAIN,
        f"{_PLAIN},features=indices",
        f"{_PLAIN},rewards=clicks,user=logit",
        f"drift:{_SIZES},horizon=300",
        "crowd:arms=6,attributes=3,money_spread=1,horizon=300",
        "principal-agent:arms=13,horizon=300",
        f"contexts:{_SIZES},horizon=300",
        f"launches:{_SIZES},horizon=300",
        f"{_PLAIN},delay=9",
        f"contexts:{_SIZES},horizon=300,delay=9",
        _LEAVING,
        f"{_LEAVING},delay=9",
        f"{_BRIEF},rated=0.5",
        f"{_BRIEF},rated=0.5,delay=9",
        "shop:arms=13,offered=4,outside=0.4,rated=0.5,delay=9,horizon=150",
    ),
    seeds=5,
    description="The small games that `arena check` plays. They are not for ranking.",
)
