"""How far a pool of arms is from what the paper assumes."""

import numpy as np

from incentive_arena import Floats

_CLOSE = 1e-4
"""A relative error that rounding in a saved file can explain."""


def report(system: Floats | None, user: Floats, means: Floats) -> list[str]:
    """One line each on Assumption 1, linear rewards and norms. `system` is None for indices."""
    projection, fitted = _fit(system, user)
    miss = np.linalg.norm(user - fitted) / np.linalg.norm(user)
    gap = f"Assumption 1 (x = P v) {_verdict(float(miss), 'the norm of the user features')}"
    system_dim = len(means) if system is None else system.shape[1]
    if user.shape[1] > system_dim:
        gap += f"; it also needs d_x <= d_v, and here {user.shape[1]} > {system_dim}"

    lines = [gap]
    norms = {"P": float(np.linalg.norm(projection, ord=2))}
    for side, letter, features in [("user", "x", user), ("system", "v", system)]:
        theta, fitted = _fit(features, means)
        errors = means - fitted
        miss = np.linalg.norm(errors) / np.linalg.norm(means - means.mean())
        line = (
            f"linearity in the {side} features {_verdict(float(miss), 'the spread of the means')}"
        )
        if miss >= _CLOSE:
            line += f", and one arm's mean by {np.abs(errors).max():.3g}"
        lines.append(line)
        norms[letter] = 1.0 if features is None else largest_norm(features)
        norms[f"theta_{letter}"] = float(np.linalg.norm(theta))

    sizes = ", ".join(f"|{name}| {norm:.3g}" for name, norm in norms.items())
    above = ", ".join(f"|{name}|" for name, norm in norms.items() if norm > 1 + _CLOSE)
    verdict = f"above the paper's bound of 1: {above}" if above else "all within the paper's bound"
    return [*lines, f"largest norms: {sizes}; {verdict}"]


def largest_norm(features: Floats) -> float:
    return float(np.linalg.norm(features, axis=1).max())


def _fit(features: Floats | None, targets: Floats) -> tuple[Floats, Floats]:
    """The shortest least-squares coefficients, and the values that they give."""
    if features is None:
        return targets, targets
    coefficients = np.linalg.lstsq(features, targets)[0].astype(np.float64)
    return coefficients, features @ coefficients


def _verdict(miss: float, scale: str) -> str:
    if miss < _CLOSE:
        return f"holds to within {_CLOSE:.2%}"
    return f"fails: the best fit misses by {miss:.2%} of {scale}"
