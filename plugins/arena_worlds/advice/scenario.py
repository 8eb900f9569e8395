"""Arms whose click rates are drawn from Beta priors that everyone knows."""

import functools

import attrs
import numpy as np

from incentive_arena import Floats, InputError, Scenario, World, index_features, parameter
from incentive_arena.support import AUDIT_RUNS, MAX_ARMS, MAX_AUDIT_RUNS, MAX_HORIZON

_features = functools.lru_cache(16)(index_features)  # an audit draws thousands of worlds


@attrs.frozen(kw_only=True)
class Recommendations(Scenario):
    """Each arm's click rate is drawn from a Beta prior, which `setting.public["prior"]` holds."""

    horizon: int = parameter(1000, "Rounds in a run.", at_least=1, at_most=MAX_HORIZON)
    rewards: str = parameter("clicks", "Always clicks (0 or 1).", choices=("clicks",))
    arms: int = parameter(2, "Size of the pool.", at_least=2, at_most=MAX_ARMS)
    lead: float = parameter(
        0.2, "The first arm's prior mean less the last's, around 0.5.", at_least=0, below=1
    )
    firmness: float = parameter(
        5.0, "Pulls that each prior is worth: a + b in Beta(a, b).", at_least=0.01, at_most=1e9
    )
    priors: str = parameter("", "Each arm's a:b, as in 3:2/2:3, in place of the three above.")
    money: bool = parameter(False, "Whether payments are allowed.")
    audited: int = parameter(
        AUDIT_RUNS, "Runs in the audit behind a rank.", at_least=1, at_most=MAX_AUDIT_RUNS
    )

    def __attrs_post_init__(self) -> None:
        fields = attrs.fields(Recommendations)
        for field in (fields.arms, fields.lead, fields.firmness) if self.priors else ():
            if getattr(self, field.name) != field.default:
                raise InputError(f"give priors or {field.name}, not both")
        _ = self.prior

    @property
    def prior(self) -> Floats:
        """(arms, 2): a and b of each arm's Beta(a, b)."""
        prior = _parsed(self.priors) if self.priors else _even(self.arms, self.lead, self.firmness)
        return prior.copy()

    def world(self, rng: np.random.Generator) -> World:
        prior = self.prior
        features = _features(len(prior))
        return World(features, features, rng.beta(*prior.T), public={"prior": prior})

    def posterior_means(self, pulls: Floats, rewards: Floats) -> Floats:
        clicks, misses = self.prior.T
        means: Floats = (rewards + clicks) / (pulls + (clicks + misses))
        return means

    def axis_values(self) -> dict[str, str]:
        counts = self.prior.sum(axis=1)
        lead = np.ptp(self.prior[:, 0] / counts)
        sizes = {"arms": len(counts), "lead": lead, "firmness": counts.mean()}
        return {axis: f"{size:g}" for axis, size in (sizes | {"horizon": self.horizon}).items()}

    @property
    def allows_pay(self) -> bool:
        return self.money

    @property
    def audit_runs(self) -> int:
        return self.audited


@functools.lru_cache(16)
def _even(arms: int, lead: float, firmness: float) -> Floats:
    means = 0.5 + lead * np.linspace(0.5, -0.5, arms)
    return (firmness * np.column_stack([means, 1 - means])).round(12).clip(1e-12)


@functools.lru_cache(16)
def _parsed(priors: str) -> Floats:
    try:
        prior = np.array([arm.split(":") for arm in priors.split("/")], float)
    except ValueError:
        prior = np.empty((0, 0))
    if len(prior) < 2 or prior.shape[1] != 2 or not ((prior > 0) & (prior <= 1e9)).all():
        raise InputError(
            "priors needs a:b for each of two or more arms, as in 3:2/2:3, with every number "
            f"above 0 and at most 1e9; got {priors!r}"
        )
    return prior
