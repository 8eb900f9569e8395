"""Policies whose runs depend on more than their seed, and two that only seem to."""

import itertools
import random

import attrs
import numpy as np

from incentive_arena import CompensationPolicy, Offer, hookimpl

COUNTER = itertools.count(1)
FIRST = {}


def seeded_in_passing(own):
    random.seed(own)
    return random.random()


PAY = {
    "global-numpy": lambda own: np.random.random(),  # noqa: NPY002
    "fresh-generator": lambda own: np.random.default_rng().random(),
    "counter": lambda own: next(COUNTER),
    "remembers-first": lambda own: FIRST.setdefault("pay", own),
    "own-draws": lambda own: own,
    "seeded-in-passing": seeded_in_passing,
}


@attrs.define
class Drawn(CompensationPolicy):
    source: str

    def start(self, setting):
        self.pay = PAY[self.source](float(setting.rng.random()))

    def offer(self, round):
        return Offer.menu(self.pay * round.available)


@hookimpl
def arena_compensation_policies():
    return {name: Drawn(name) for name in PAY}
