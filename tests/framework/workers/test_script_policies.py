"""A policy from a script or a notebook may use all of the language."""

import sys
import types

import attrs
import pytest

from helpers import SMALL
from incentive_arena import InputError, compare
from incentive_arena.registry.registry import Registry

PREAMBLE = """
import dataclasses, typing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Final, Literal, NewType
import attrs
from incentive_arena import CompensationPolicy, Offer
if TYPE_CHECKING:
    from incentive_arena import Round
    from decimal import Decimal
"""
FLAT = """
@attrs.define
class Flat(CompensationPolicy):
    def offer(self, round):
        return Offer.menu(pay() * round.available)
"""
# Each pays 2 in every round.
SCRIPTS = {
    "lazy module": "lazy import colorsys\ndef pay(): return colorsys.rgb_to_hsv(2, 2, 2)[2]",
    "lazy name": "lazy from fractions import Fraction as F\ndef pay(): return float(F(4, 2))",
    "lazy submodule": "lazy import wsgiref.util\n"
    "def pay(): return 2 * wsgiref.util.is_hop_by_hop('te')",
    "lazy submodule of a loaded package": "import xml\nlazy import xml.sax.saxutils\n"
    "def pay(): return len(xml.sax.saxutils.unescape('&lt;&gt;'))",
    "lazy and loaded since": "lazy import wsgiref.headers\n__import__('wsgiref.headers')\n"
    "def pay(): return 2 + len(wsgiref.headers.Headers())",
    "lazy, missing and unused": "lazy import not_installed\n"
    "def pay(): return 2 or not_installed.PAY",
    "sentinel": "UNSET = sentinel('UNSET')\nTABLE = {UNSET: 2}\n"
    "def pay(key=UNSET): return TABLE[key] * (key is UNSET) * (repr(key) == 'UNSET')",
    "sentinel of a library": "def pay(key=dataclasses.MISSING):\n"
    "    return 2 * (key is dataclasses.MISSING)",
    "annotated function": "def pay(n: Decimal = 1, *, k: Round | int = 2) -> Decimal:\n"
    "    return k if n == 0 else pay(n - 1)",
    "annotated lazily": "lazy from not_installed import Rate\ndef pay() -> Rate: return 2",
    "annotated closure": "def make(n):\n    def pay() -> Decimal: return n\n    return pay\n"
    "pay = make(2)",
    "alias": "type Rate = float\ntype Tree[T] = T | list[Tree[T]] | Decimal\n"
    "def pay(rate: Rate = 2, tree: Tree[int] = 0): return rate",
    "type parameters": "class Box[T: Decimal, *Rest, **P]:\n"
    "    def get[U: Round](self, value: U) -> T: return value\n"
    "def pay(): return Box[int, int, ...]().get(2)",
    "attrs fields": "@attrs.frozen\nclass Terms:\n    pay: Decimal | int = 2\n"
    "    def of(self, round: Round) -> Decimal: return self.pay\n"
    "def pay(): return Terms().of(None)",
    "dataclass fields": "@dataclasses.dataclass\nclass Terms:\n    pay: Decimal = 2\n"
    "    last: list[Round] | None = None\ndef pay(): return Terms().pay",
    "named tuple": "class Terms(typing.NamedTuple):\n    pay: Decimal = 2\n"
    "def pay(): return Terms().pay",
}


@pytest.fixture
def run(monkeypatch):
    """Runs text as the main script, and returns its module."""

    def run(source):
        monkeypatch.setitem(sys.modules, "__main__", script := types.ModuleType("__main__"))
        exec(compile(source, "/home/someone/study.py", "exec"), vars(script))
        return script

    return run


def entry_of(policy):
    return compare(policy, scenarios=SMALL, seeds=1, horizon=5).entries[0]


@pytest.mark.parametrize("name", SCRIPTS)
def test_it_reaches_the_workers(run, name):
    entry = entry_of(run(f"{PREAMBLE}{SCRIPTS[name]}{FLAT}").Flat())
    assert (entry.error, entry.compensation) == (None, (10,))


@pytest.mark.parametrize(
    ("use", "error"),
    [("1 / 0", "division by zero"), ("not_installed.PAY", "No module named 'not_installed'")],
)
def test_an_error_names_the_scripts_file_and_line(run, use, error):
    script = run(f"lazy import not_installed\ndef pay(): return {use}{PREAMBLE}{FLAT}")
    assert entry_of(script.Flat()).error.endswith(f"{error} (study.py, line 2)")


ALIASES = """
type Rate = float
type Maybe[T] = T | None
type Nested = Maybe[Rate]
type Endless = float | Endless
Money = NewType("Money", float)
"""


@pytest.mark.parametrize("future", ["", "from __future__ import annotations"])
@pytest.mark.parametrize(
    "hint",
    [
        "Rate",
        "'Rate'",
        "Rate | None",
        "Maybe[float]",
        "Nested",
        "Endless",
        "Money",
        "Annotated[Rate, 'a share']",
        "Final[float]",
        "Literal[1, 0.5]",
        "float | Decimal",
    ],
)
def test_a_parameter_is_read_as_its_annotation_says(run, future, hint):
    fields = f"    other: Decimal = None\n    rate: {hint} = 1\n"
    source = f"{future}{PREAMBLE}{ALIASES}@attrs.frozen\nclass Rule(CompensationPolicy):\n{fields}"
    rule = run(f"{source}    def offer(self, round): ...").Rule()
    assert Registry().configure(rule, {"rate": "0.5"}).rate == 0.5
    if hint in ("Rate | None", "Maybe[float]", "Nested"):
        assert Registry().configure(rule, {"rate": "none"}).rate is None
    else:
        with pytest.raises(InputError, match="must be a finite number"):
            Registry().configure(rule, {"rate": "none"})


def test_an_undecorated_subclass_is_explained_whatever_its_annotations(run):
    script = run(f"{PREAMBLE}{FLAT}class Other(Flat):\n    rate: Decimal = 1")
    assert attrs.has(script.Other)
    with pytest.raises(InputError, match="no parameter until its class is decorated"):
        Registry().configure(script.Other(), {"rate": "2"})
