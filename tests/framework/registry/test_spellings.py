"""One scenario or mechanism is one, in whatever order or notation its parameters are typed."""

import attrs
import pytest

from arena_leaderboard.merging import merge
from helpers import PLUGINS
from incentive_arena import compare, verify
from incentive_arena.api.experiment import named
from incentive_arena.registry.kinds import MECHANISM, SCENARIO
from incentive_arena.registry.registry import Registry
from incentive_arena.support import canonical_spec

ONE = "paper:horizon=20,arms=5,noise=0.1"
OTHER = "paper:noise=1e-1, arms=5,horizon=20"


@pytest.mark.parametrize(
    ("spec", "canonical"),
    [
        (OTHER, "paper:arms=5,horizon=20,noise=0.1"),
        ("m:b=1e3,a=.50,id=007", "m:a=0.5,b=1000,id=007"),
        ("Ours: the best", "Ours: the best"),
    ],
)
def test_the_canonical_spelling(spec, canonical):
    assert canonical_spec(spec) == canonical


def test_two_spellings_in_one_command_count_once():
    registry = Registry.load(PLUGINS / "logged.py", third_party=False)
    assert [each.name for each in named(registry, SCENARIO, [ONE, OTHER])] == [ONE]
    specs = ["logged:pay=1.1", "logged:pay=1.10", "logged:log=1.1", "logged:log=1.10"]
    assert [each.name for each in named(registry, MECHANISM, specs)] == [specs[0], *specs[2:]]


def test_results_spelt_differently_merge_and_verify(tmp_path):
    options = {"seeds": 2, "jobs": 1}
    first = compare(["bonus-menu:width=0.20", "no-compensation"], scenarios=ONE, **options)
    second = compare("bonus-menu:width=0.2", scenarios=OTHER, **options)
    merged = merge({"a": first, "b": second})
    assert merged == merge({"b": second, "a": first})
    assert [(e.mechanism, e.scenario) for e in merged.entries] == [
        ("bonus-menu:width=0.2", ONE),
        ("no-compensation", ONE),
    ]
    merged.save(tmp_path / "merged.json")
    assert verify(tmp_path / "merged.json", jobs=1).differences == ()

    both = attrs.evolve(
        second,
        scenarios=(*second.scenarios, *first.scenarios),
        entries=(*second.entries, attrs.evolve(second.entries[0], scenario=ONE)),
    )
    assert merge({"old": both}).scenarios == both.scenarios
