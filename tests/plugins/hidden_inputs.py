"""Policies whose pay depends on something that no key can cover."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import attrs

from incentive_arena import CompensationPolicy, Offer, hookimpl


def read(name):
    file = Path(os.environ["SETTINGS"], name)
    return float(file.read_text()) if file.exists() else 1.0


def in_a_thread():
    with ThreadPoolExecutor(1) as threads:
        return threads.submit(read, ".dotfile").result()


SOURCES = {
    "variable": lambda: float(os.environ["PAY"]),
    "new-file": lambda: read("new.cfg"),
    "thread": in_a_thread,
    "constant": lambda: 1.0,
}


@attrs.define
class Hidden(CompensationPolicy):
    source: str

    def start(self, setting):
        self.pay = SOURCES[self.source]()

    def offer(self, round):
        return Offer.menu(self.pay * round.available)


@hookimpl
def arena_compensation_policies():
    return {name: Hidden(name) for name in SOURCES}
