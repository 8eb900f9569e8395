"""A policy is played with exactly the state that it was given, however its class is written."""

import importlib
import sys

import pytest

from helpers import SMALL, arena, compare_json, flat_pay_plugin
from incentive_arena import compare, trace
from incentive_arena.registry.specs import without_folders, without_paths

STYLES = """
import dataclasses
import attrs
from incentive_arena import CompensationPolicy, Offer, hookimpl

class Pays(CompensationPolicy):
    def offer(self, round):
        return Offer.menu(self.pay * round.available)

@dataclasses.dataclass(slots=True)
class Slotted(Pays):
    pay: float

@attrs.define
class Converted(Pays):
    pay: float = attrs.field(converter=lambda cents: cents / 100)
    other: int = 0

@attrs.define
class Doubled(Pays):
    pay: float
    learner: object = attrs.field(init=False)  # unset until start

    def __attrs_post_init__(self):
        self.pay *= 2

@attrs.define
class Base(Pays):
    pay: float = 0

class OwnInit(Base):
    def __init__(self, dollars=0):
        super().__init__(dollars)

@attrs.define
class SetLater(Pays):
    pass

@hookimpl
def arena_compensation_policies():
    later = SetLater()
    later.pay = 6
    return dict(a=Slotted(1), b=Slotted(2), c=Converted(300), d=Doubled(2), e=OwnInit(5), f=later)
"""


def test_every_style_of_class_keeps_its_state_and_its_own_key(tmp_path):
    (tmp_path / "styles.py").write_text(STYLES)
    options = "--plugin", tmp_path / "styles.py", "--scenario", SMALL, "--seeds", 1
    for _ in ("computed", "stored"):
        entries = compare_json(*"abcdef", "c:pay=700", *options)["results"]
        assert [entry["compensation"][0] / 60 for entry in entries] == [1, 2, 3, 4, 5, 6, 7]
    assert "7 runs" in arena("store").stdout
    assert "would alter pay" in arena("compare", "c:other=1", *options, expect=2).stderr
    assert "@attrs.define" in arena("compare", "a:pay=1", *options, expect=2).stderr


def test_a_local_class_is_played_as_it_stands_in_memory(tmp_path, monkeypatch):
    source = flat_pay_plugin(pay="PAY * self.times", preamble="PAY = 1")
    (tmp_path / "local_rule.py").write_text(
        source.replace("    def offer", "    times = 1\n    def offer")
    )
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("local_rule")
    module.PAY, module.Flat.times = 2, 3
    (tmp_path / "local_rule.py").write_text("raise SystemExit")
    (entry,) = compare(module.Flat(), scenarios=SMALL, seeds=1).entries
    assert entry.compensation[0] == trace(module.Flat(), SMALL).payment.sum() == 60 * 6
    del sys.modules["local_rule"]


def test_a_patched_built_in_is_refused_even_if_the_original_is_stored(monkeypatch):
    from arena_mechanisms.paper.no_compensation import NoCompensation

    assert not compare("no-compensation", scenarios=SMALL, seeds=1).failures
    monkeypatch.setattr(NoCompensation, "sees_user", True)
    (failure,) = compare("no-compensation", scenarios=SMALL, seeds=1).failures
    assert "NoCompensation.sees_user differs from its source file" in failure.error


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("/home/someone/a.csv", "a.csv"),
        ("C:\\Users\\someone\\a.csv", "a.csv"),
        ("../../someone/a.csv", "a.csv"),
        ("~someone/a.csv", "a.csv"),
        ("data/a.csv", "data/a.csv"),
        ("x:1", "x:1"),
        ("1/2", "1/2"),
    ],
)
def test_only_local_folders_are_cut_from_a_value(text, public):
    assert without_folders(text) == public


def test_a_message_keeps_its_words_and_loses_its_folders():
    message = "cannot use /a/x or '/home/Some One/y' (/b/z), as 1 / 0 is file=/c/w"
    assert without_paths(message) == "cannot use x or 'y' (z), as 1 / 0 is file=w"
