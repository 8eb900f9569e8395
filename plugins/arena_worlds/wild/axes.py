"""Where a scenario lies among the others, in plain words."""

import bisect

from arena_worlds.wild.recipes import Recipe

USUAL = {
    "user's prior": "near the level",
    "link to features": "linear",
    "drift": "none",
    "people": "one user",
    "shared shocks": "none",
    "wild rewards": "none",
    "stated noise": "right",
}
"""The axes that version 2 added, and the value of each that a description need not mention."""

_PRIORS = "far too low", "too low", "near the level", "too high", "far too high"
_DRIFTS = {"jumps": "abrupt", "glide": "gradual", "upsets": "single arms"}
_PEOPLE = {
    "crowd": "a crowd",
    "unequal crowd": "a crowd that values money unequally",
    "interests": "one user with other interests",
}


def _band(value: float, limits: list[float], *names: str) -> str:
    return names[bisect.bisect_right(limits, value)]


def axis_values(r: Recipe, horizon: int, version: int) -> dict[str, str]:
    clicks = r.rewards == "clicks"
    noise = (r.level * (1 - r.level)) ** 0.5 if clicks else r.noise
    system_dim = {"indices": r.arms, "same": r.user_dim, "blurred": r.user_dim}.get(
        r.system_features, r.system_dim
    )
    user_dim = r.arms if r.user_features == "indices" else r.user_dim
    strength = _band(r.strength, [0.5], "mild", "strong")
    if r.user == "money-scaled":
        strength = _band(r.strength, [0.376], "cheap money", "dear money")  # where value is 1
    axes = {
        "arms": _band(r.arms, [15, 55], "few", "some", "many"),
        "user dimensions": _band(user_dim, [5, 12], "few", "some", "many"),
        "system dimensions": _band(system_dim, [12, 40], "few", "some", "many"),
        "user features": r.user_features,
        "system features": r.system_features,
        "structure": r.structure,
        "means": r.shape,
        "level": _band(r.level / r.spread, [0, 0.1, 2.5], "negative", "zero", "low", "high"),
        "scale": _band(r.spread, [0.1, 1.5], "small", "medium", "large"),
        "noise": _band(noise / r.spread, [0.3, 1.5], "quiet", "medium", "loud"),
        "rewards": _band(r.level, [0.07], "rare clicks", "clicks") if clicks else "gaussian",
        "horizon": _band(horizon, [900, 3300], "short", "medium", "long"),
        "on offer": "some" if r.offered else "all",
        "user": r.user,
        "user's quirk": "none" if r.user == "myopic" else strength,
    }
    if version == 1:
        return axes

    prior_error = (r.user_prior - r.level) / r.spread * (r.user != "informed")
    return axes | {
        "arms": "two" if r.arms == 2 else axes["arms"],
        "level": "huge" if abs(r.level) >= 30 * r.spread else axes["level"],
        "horizon": _band(horizon, [200, 900, 3300], "very short", "short", "medium", "long"),
        "user's quirk": "none" if r.user in ("myopic", "sample-mean", "informed") else strength,
        "user's prior": _band(prior_error, [-10, -1.01, 1.01, 10], *_PRIORS),
        "link to features": r.link,
        "drift": _DRIFTS.get(r.game, "none"),
        "people": _PEOPLE.get(r.game, "one user"),
        "shared shocks": r.shocks,
        "wild rewards": r.errors,
        "stated noise": _band(r.stated_noise, [0.9, 1.1], "too low", "right", "too high"),
    }
