"""Policies that go wrong in round 3, each in its own way."""

import ctypes
import os
import sys
import time

import attrs

from incentive_arena import CompensationPolicy, Offer, hookimpl

FAULTS = {
    "raises": lambda: 1 / 0,
    "exits": lambda: sys.exit(0),
    "prints": lambda: print("hello") or Offer.none(),
    "returns-none": lambda: None,
    "hangs": lambda: time.sleep(1000),
    "dies": lambda: os._exit(0),
    "segfaults": lambda: ctypes.string_at(0),
    "names-a-path": lambda: open("/home/someone/missing.txt"),  # noqa: PTH123, SIM115
    "writes-to-descriptor": lambda: os.write(1, b"noise\n") and Offer.none(),
}


@attrs.define
class Faulty(CompensationPolicy):
    fault: str

    def offer(self, round):
        return FAULTS[self.fault]() if round.t == 3 else Offer.none()


@hookimpl
def arena_compensation_policies():
    return {name: Faulty(name) for name in FAULTS}
