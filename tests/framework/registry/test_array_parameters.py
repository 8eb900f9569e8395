"""Arrays, and whatever holds them, are told apart by their content."""

import collections
import dataclasses
import re

import attrs
import numpy as np
import pandas as pd
import pytest

from arena_leaderboard.merging import merge
from helpers import SMALL
from incentive_arena import InputError, compare, verify
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry
from incentive_arena.registry.specs import changed, plain

# The weights change no run, so only their record can tell two rules apart.
SOURCE = """
import attrs, numpy as np
from incentive_arena import CompensationPolicy, Offer, hookimpl

@attrs.define
class Learned(CompensationPolicy):
    weights: np.ndarray
    layers: dict
    scale: float = 1.0

    def offer(self, round):
        return Offer.single(0, self.scale)

@hookimpl
def arena_compensation_policies():
    return {"learned": Learned(np.full(3, WEIGHT), {"first": [np.eye(2)]})}
"""


@dataclasses.dataclass
class Layer:
    weights: object


def plugin(folder, weight):
    (path := folder / str(weight) / "learned.py").parent.mkdir()
    path.write_text(SOURCE.replace("WEIGHT", str(weight)))
    return path


def played(path):
    return compare("learned", plugins=path, scenarios=SMALL, seeds=1, horizon=3, jobs=1)


@pytest.mark.parametrize(
    "holder",
    [
        lambda a: a,
        lambda a: [1, (a,)],
        lambda a: {"layer": {"weights": a}},
        lambda a: collections.deque([a]),
        lambda a: frozenset(a.ravel().tolist()),
        lambda a: np.array([a, None], dtype=object),
        Layer,
        pd.DataFrame,
    ],
)
def test_the_record_follows_the_content(holder):
    array = np.arange(4000.0).reshape(50, 80)
    other = array.copy()
    other[25, 40] += 1e-9
    assert plain(holder(array)) == plain(holder(np.asfortranarray(array))) != plain(holder(other))


def test_shape_counts_and_neither_order_nor_a_cycle_does():
    assert plain(np.zeros((2, 3))) != plain(np.zeros((3, 2)))
    assert plain({"a": 1, "b": 2}) == plain({"b": 2, "a": 1})
    loop = {}
    loop["self"] = loop
    assert re.fullmatch(r"<dict \w{16}>", plain(loop))
    assert plain(len) == "<builtin_function_or_method>"


def test_an_instance_with_other_weights_is_not_taken_for_the_registered_one(tmp_path):
    registry = Registry.load(plugin(tmp_path, 1.0))
    rule = registry.resolve(MECHANISM, "learned").instance
    assert registry.adopt(MECHANISM, attrs.evolve(rule, weights=np.ones(3))).spec == "learned"
    for change in ({"weights": np.zeros(3)}, {"layers": {"first": [np.eye(3)]}}):
        assert registry.adopt(MECHANISM, attrs.evolve(rule, **change)).spec is None


def test_verify_and_merge_notice_other_weights_and_accept_a_file_without_digests(tmp_path):
    ours, theirs, file = plugin(tmp_path, 1.0), plugin(tmp_path, 2.0), tmp_path / "results.json"
    (results := played(ours)).save(file)
    (difference,) = verify(file, plugins=theirs, jobs=1).differences
    assert "the parameter weights of learned" in difference
    with pytest.raises(InputError, match="parameter weights"):
        merge({"ours": results, "theirs": played(theirs)})

    file.write_text(re.sub(r"<(ndarray|dict) \w+>", r"<\1>", file.read_text()))
    assert '"weights":"<ndarray>"' in file.read_text()
    assert verify(file, plugins=ours, jobs=1).differences == ()


def test_a_copy_may_lose_a_cache_but_not_alter_an_array():
    @attrs.define
    class Rule:
        scale: float = 1.0
        cache: dict = attrs.field(init=False, factory=dict)

    @attrs.define
    class Doubling(Rule):
        weights: np.ndarray = attrs.field(default=1, converter=lambda w: 2 * np.atleast_1d(w))

    (rule := Rule()).cache["seen"] = 1
    assert changed(rule, scale=2.0).scale == 2
    with pytest.raises(InputError, match="would alter weights"):
        changed(Doubling(), scale=2.0)
