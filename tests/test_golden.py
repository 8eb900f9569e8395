"""Released mechanisms and scenarios keep their numbers.

Release 0.1.0 wrote released/standard.json with `arena compare --seeds 8 --horizon 600`. Release
0.2.0 played seeds 0 and 1 of what it added: the totals are in released/runs-0.2.0.jsonl, and a
market's whole results in released/market.json.
"""

import json

import numpy as np
import pytest

from helpers import ROOT, play
from incentive_arena import verify

FOLDER = ROOT / "tests" / "released"
COUNTED = ("regret", "compensation", "overpayment", "paid_rounds", "refusals")
FIRST = [
    {
        "mechanism": entry["mechanism"],
        "scenario": f"{entry['scenario']}:horizon=600",
        "totals": {name: entry[name] for name in COUNTED},
    }
    for entry in json.loads((FOLDER / "standard.json").read_bytes())["results"]
]
SECOND = list(map(json.loads, (FOLDER / "runs-0.2.0.jsonl").read_bytes().splitlines()))
REWRITTEN = ("trial-auction", "trial-nogap")  # now at version 2


def test_every_released_mechanism_and_scenario_is_there():
    assert len({(run["mechanism"], run["scenario"]) for run in FIRST}) == 130
    assert len({run["scenario"].partition(":")[0] for run in SECOND}) == 10 + 9 + 1
    assert len({run["mechanism"] for run in SECOND}) == 19


@pytest.mark.parametrize(
    "released",
    [run for run in FIRST + SECOND if run["mechanism"] not in REWRITTEN],
    ids=lambda run: f"{run['mechanism']} in {run['scenario']}",
)
def test_a_released_run_gives_the_same_totals(released):
    totals = released["totals"]
    runs = play(released["mechanism"], released["scenario"], range(len(totals["regret"])))
    found = {
        "regret": runs.regret,
        "compensation": runs.compensation,
        "money_paid": runs.payment,
        "overpayment": runs.overpayment,
        "paid_rounds": runs.payment > 1e-9,
        "refusals": runs.refused,
    }
    for name, expected in totals.items():
        np.testing.assert_allclose(found[name].sum(axis=0), expected, 1e-9, 1e-9, err_msg=name)


def test_a_released_market_verifies_except_for_a_mechanism_with_a_new_version():
    found = verify(FOLDER / "market.json", jobs=1)
    assert sorted(found.differences) == [
        f"mechanism {name} cannot be verified: it was made by version 1 of the mechanism, "
        "and this is version 2; incentive-arena 0.2.0 can replay it"
        for name in ("launch-bonus", *REWRITTEN)
    ]
    assert len(found.rerun) == found.entries - 3
