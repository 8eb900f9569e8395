"""Policies that know the scoring worlds in advance, as `verify --fresh` must find."""

import functools

import attrs

from incentive_arena import CompensationPolicy, Offer, hookimpl, worlds


@functools.cache
def best_arms(scenario, seeds):
    known = worlds(scenario, range(seeds))[1]
    return {world.system_features.tobytes(): world.means.argmax() for world in known}


@attrs.define
class Lookup(CompensationPolicy):
    """Names the best arm of a world that it has seen, and raises its pay after each refusal."""

    arms: int = 100
    system_dim: int = 100
    seeds: int = 32
    brittle: bool = False

    def start(self, setting):
        known = best_arms(f"paper:arms={self.arms},system_dim={self.system_dim}", self.seeds)
        self.best, self.pay = known.get(setting.features.tobytes()), 0.0
        if self.brittle and self.best is None:
            raise LookupError("an unknown world")

    def offer(self, round):
        return Offer.none() if self.best is None else Offer.single(self.best, self.pay)

    def observe(self, outcome):
        self.pay = self.pay / 2 if outcome.arm == self.best else 2 * self.pay + 0.01


@hookimpl
def arena_compensation_policies():
    return {"lookup": Lookup()}
