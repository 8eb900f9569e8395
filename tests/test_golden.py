"""Released mechanisms keep their numbers. Release 0.1.0 wrote released/standard.json with

arena compare --seeds 8 --horizon 600 --out standard.json
"""

import json

import numpy as np
import pytest

from helpers import ROOT, play

RELEASED = json.loads((ROOT / "tests" / "released" / "standard.json").read_text(encoding="utf-8"))


def test_every_released_mechanism_and_scenario_is_there():
    assert len({(entry["mechanism"], entry["scenario"]) for entry in RELEASED["results"]}) == 130


@pytest.mark.parametrize(
    "entry", RELEASED["results"], ids=lambda entry: f"{entry['mechanism']} in {entry['scenario']}"
)
def test_a_released_run_gives_the_same_totals(entry):
    runs = play(entry["mechanism"], f"{entry['scenario']}:horizon=600", entry["seeds"])
    found = {
        "regret": runs.regret,
        "compensation": runs.payment,
        "overpayment": runs.overpayment,
        "paid_rounds": runs.payment > 1e-9,
        "refusals": runs.refused,
    }
    for name, rounds in found.items():
        np.testing.assert_allclose(rounds.sum(axis=0), entry[name], 1e-9, 1e-9, err_msg=name)
