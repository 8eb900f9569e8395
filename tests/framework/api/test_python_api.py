import subprocess
import sys

import attrs
import pytest

from arena_mechanisms.paper.ilinucb_infogap import ILinUCBInfoGap
from helpers import SMALL, arena
from incentive_arena import CompensationPolicy, InputError, Offer, Results, compare

SCRIPT = f"""
import multiprocessing
import attrs
from incentive_arena import CompensationPolicy, Offer, compare

multiprocessing.set_start_method("spawn")
UNIT = 0.5

@attrs.define
class Flat(CompensationPolicy):
    times: int

    def __attrs_post_init__(self):
        self.pay = self.times * UNIT

    def offer(self, round):
        return Offer.menu(self.pay * round.available)

results = compare([Flat(1), Flat(2)], scenarios="{SMALL}", seeds=3, jobs=2)
print([(standing.mechanism, standing.compensation) for standing in results.ranking])
"""


@pytest.mark.parametrize("as_file", [True, False], ids=["script", "notebook"])
def test_instances_from_a_script_run_on_several_workers_and_are_not_stored(tmp_path, as_file):
    (tmp_path / "script.py").write_text(SCRIPT)
    source = [tmp_path / "script.py"] if as_file else ["-c", SCRIPT]
    done = subprocess.run([sys.executable, *source], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[('Flat:times=1', 30.0), ('Flat:times=2', 60.0)]\n", "")
    assert "0 runs" in arena("store").stdout


@attrs.define
class Closure(CompensationPolicy):
    rule: object

    def offer(self, round):
        return self.rule(round)


def test_labels_instances_records_and_display(tmp_path):
    results = compare(
        {
            "mine": Closure(lambda round: Offer.none()),
            "theirs": "no-compensation",
            "narrow": ILinUCBInfoGap(width=0.1),
        },
        scenarios=SMALL,
        seeds=2,
        price=3,
    )
    assert [m.spec for m in results.mechanisms] == [
        None,
        "no-compensation",
        "ilinucb-infogap:width=0.1",
    ]
    assert "4 runs" in arena("store").stdout
    records = results.to_records()
    assert [(r["mechanism"], r["seed"]) for r in records[:3]] == [
        ("mine", 0),
        ("mine", 1),
        ("theirs", 0),
    ]
    assert records[0]["regret"] == records[2]["regret"]
    assert records[-1]["cost"] == records[-1]["regret"] + 3 * records[-1]["compensation"]
    assert "<table" in results._repr_html_()
    assert "narrow" in repr(results)
    results.save(tmp_path / "results.json")
    assert Results.load(tmp_path / "results.json") == results


def test_an_instance_that_cannot_be_sent_fails_alone():
    results = compare([Closure(x for x in ()), "no-compensation"], scenarios=SMALL, seeds=1)
    assert "could not be sent to a worker" in results.failures[0].error
    assert [standing.mechanism for standing in results.ranking] == ["no-compensation"]


def test_a_class_in_place_of_an_instance_is_explained():
    with pytest.raises(InputError, match="got the class ILinUCBInfoGap"):
        compare([ILinUCBInfoGap])
