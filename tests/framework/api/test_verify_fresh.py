import random

import attrs
import numpy as np
import pytest

from helpers import PLUGINS, arena
from incentive_arena import InputError, compare, verify
from incentive_arena.api import fresh
from incentive_arena.results.replication import too_good_for_scenarios, too_good_for_seeds

OPTIONS = {"plugins": PLUGINS / "lookup.py", "jobs": 1}
KNOWN, OTHER = "paper:arms=30,system_dim=8", "paper:arms=9,system_dim=6"
CHEAT = "lookup:arms=30,system_dim=8"

# Each draw is twelve bandits, whatever the seed, and `memory` knows those of draw 0.
GENERATED = """
import attrs
import numpy as np
from arena_worlds.users import Myopic
from incentive_arena import *

@attrs.frozen(kw_only=True)
class Drawn(Scenario):
    draw: int = 0
    number: int = 0

    def world(self, rng):
        own = np.random.default_rng([self.draw, self.number])
        return World(own.normal(size=(5, 2)), np.eye(5), own.random(5))

@attrs.define
class Memory(CompensationPolicy):
    def start(self, setting):
        known = (Drawn(user=Myopic(), number=n).world(None) for n in range(12))
        same = [w for w in known if np.array_equal(w.system_features, setting.features)]
        self.offered = Offer.single(same[0].means.argmax(), 0) if same else Offer.none()

    def offer(self, round):
        return self.offered

@hookimpl
def arena_scenarios():
    return {"drawn": Drawn(user=Myopic(), horizon=4, noise=0)}

@hookimpl
def arena_suites():
    members = [f"drawn:draw={{draw}},number={n}" for n in range(12)]
    return {"drawn": Suite(members, draw=0, floor=0.01)}

@hookimpl
def arena_compensation_policies():
    return {"memory": Memory()}
"""


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    monkeypatch.setattr(fresh, "CHANCE", random.Random(0))


def test_the_lookup_is_caught_and_honest_rows_beside_it_are_not(tmp_path):
    rows = [CHEAT, "no-compensation", "bonus-menu-tuned"]
    compare(rows, scenarios=[KNOWN, OTHER], horizon=50, **OPTIONS).save(tmp_path / "r.json")
    found = verify(tmp_path / "r.json", fresh=True, sample=1, **OPTIONS)
    assert any(line.startswith(f"the ratio of {CHEAT} in {KNOWN} is") for line in found.differences)
    assert all(CHEAT in line and line.endswith("to be chance") for line in found.differences)
    assert not any(OTHER in line for line in found.differences)
    assert sum("on 32 fresh seeds" in remark for remark in found.remarks) >= 2


def test_failing_in_unknown_worlds_is_no_way_round_it(tmp_path):
    results = compare(f"{CHEAT},brittle=true", scenarios=KNOWN, seeds=8, horizon=5, **OPTIONS)
    results.save(tmp_path / "r.json")
    command = ["verify", tmp_path / "r.json", "--fresh", "--plugin", OPTIONS["plugins"]]
    assert "did not run on 32 fresh seeds" in arena(*command, "--jobs", 1, expect=1).stdout


def test_knowing_a_suites_draw_is_caught_only_by_a_fresh_draw(tmp_path):
    (tmp_path / "drawn.py").write_text(GENERATED)
    options = {"plugins": tmp_path / "drawn.py", "jobs": 1}
    results = compare(["memory", "no-compensation"], suite="drawn", seeds=16, **options)
    results.save(tmp_path / "r.json")
    (difference,) = verify(tmp_path / "r.json", fresh=True, sample=1, **options).differences
    assert difference.startswith("the score of memory is 1e-06 in the file")
    assert "in the fresh draw" in difference

    relabelled = attrs.evolve(results, setup=attrs.evolve(results.setup, draw=3, floor=0.0))
    relabelled.save(tmp_path / "r.json")
    assert verify(tmp_path / "r.json", sample=1, **options).differences == (
        "the draw of the suite drawn is 0, not 3",
        "the floor of the suite drawn is 0.01, not 0.0",
    )


def test_one_seed_is_refused(tmp_path):
    compare("no-compensation", scenarios=OTHER, seeds=1, horizon=2, jobs=1).save(
        tmp_path / "r.json"
    )
    with pytest.raises(InputError, match="one seed is too few"):
        verify(tmp_path / "r.json", fresh=True)


def test_only_a_large_and_unlikely_advantage_raises_the_alarm():
    def alarm(published, again):
        costs = np.r_[published, again][None]
        return too_good_for_seeds([np.array([costs, np.ones_like(costs)])], len(published), 0)[0][0]

    ones = np.ones(16)
    assert alarm(ones, 1.3 * ones)
    assert not alarm(ones, 1.1 * ones)  # sure, but small
    assert not alarm(1.3 * ones, ones)  # the wrong way
    assert not alarm(ones, np.r_[ones[3:], 900, 900, 900])  # three such runs: about 1 in 9
    ratios = np.geomspace(0.005, 0.5, 40)[None]
    both = too_good_for_scenarios(np.r_[ratios, ratios], np.r_[1.5 * ratios, 8 * ratios], 0.01)
    assert both.tolist() == [False, True]
