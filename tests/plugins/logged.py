"""A policy that logs each run it starts, so that tests can see what was really computed."""

import os
import time
from pathlib import Path

import attrs

from incentive_arena import CompensationPolicy, Offer, hookimpl


@attrs.define
class Logged(CompensationPolicy):
    log: str = ""
    pay: float = 0.1
    seconds: float = 0.0

    def start(self, setting):
        self.rng, self.arms = setting.rng, len(setting.features)
        with Path(self.log).open("a") as log:
            print(os.getpid(), os.environ.get("OPENBLAS_NUM_THREADS"), file=log)
        time.sleep(self.seconds)

    def offer(self, round):
        return Offer.single(round.best(self.rng.random(self.arms)), self.pay)


@attrs.define
class PayFromFile(CompensationPolicy):
    file: Path | None = None

    def offer(self, round):
        return Offer.menu(float(self.file.read_text()) * round.available)


@hookimpl
def arena_compensation_policies():
    return {"logged": Logged(), "pay-from-file": PayFromFile()}
