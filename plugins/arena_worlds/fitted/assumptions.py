"""The notes on how far a pool of arms is from what the paper assumes."""

from incentive_arena import World
from incentive_arena.support import Assumptions, LinearFit


def report(world: World) -> list[str]:
    """One line each on Assumption 1, linear rewards and norms."""
    found = Assumptions(world)
    gap = f"Assumption 1 (x = P v) {_verdict(found.projection, 'the norm of the user features')}"
    user_dim, system_dim = world.user_features.shape[1], world.system_features.shape[1]
    if user_dim > system_dim:
        gap += f"; it also needs d_x <= d_v, and here {user_dim} > {system_dim}"

    lines = [gap]
    norms = {"P": found.projection.norm}
    for side, letter in [("user", "x"), ("system", "v")]:
        theta = found.theta(side)
        line = f"linearity in the {side} features {_verdict(theta, 'the spread of the means')}"
        lines.append(line if theta.holds else f"{line}, and one arm's mean by {theta.worst:.3g}")
        norms |= {letter: found.longest(side), f"theta_{letter}": theta.norm}

    sizes = ", ".join(f"|{name}| {norm:.3g}" for name, norm in norms.items())
    above = ", ".join(f"|{name}|" for name, norm in norms.items() if found.exceeds_one(norm))
    verdict = f"above the paper's bound of 1: {above}" if above else "all within the paper's bound"
    return [*lines, f"largest norms: {sizes}; {verdict}"]


def _verdict(fit: LinearFit, scale: str) -> str:
    if fit.holds:
        return f"holds to within {Assumptions.TOLERANCE:.2%}"
    return f"fails: the best fit misses by {fit.miss:.2%} of {scale}"
