"""Design seeds and draws: free to use, and never taken for scored ones."""

import pytest
from click.testing import CliRunner

from arena_leaderboard import publish
from helpers import SMALL
from incentive_arena import InputError, Results, compare, verify
from incentive_arena.cli import main

TINY = {"seeds": 2, "horizon": 2, "jobs": 1}


def test_each_design_has_worlds_of_its_own_which_are_the_same_each_time():
    def played(design):
        results = compare("no-compensation", scenarios=SMALL, design=design, cache=False, **TINY)
        return results.setup.seeds, results.scenarios[0].random_regret

    seeds, worlds = zip(*map(played, [None, 0, 1, 1_000_000]), strict=True)
    assert seeds[:3] == ((0, 1), (2**32, 2**32 + 1), (2**33, 2**33 + 1))
    assert len({world for pair in worlds for world in pair}) == 8
    assert played(1) == (seeds[2], worlds[2])


@pytest.mark.parametrize(("suite", "design", "draw"), [("wild", 0, 1), ("wild:draw=3", 7, 3)])
def test_a_generated_suite_gives_a_design_draw(suite, design, draw):
    results = compare("no-compensation", suite=suite, design=design, **TINY)
    assert {scenario.parameters["draw"] for scenario in results.scenarios} == {draw}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": -1}, "from 0 to"),
        ({"design": 0.5}, "whole number"),
        ({"design": False}, "such as 0"),
        ({"design": 0, "first_seed": -(2**32)}, "first seed"),
        ({"design": 0, "suite": "wild:draw=0"}, "scores a board"),
        ({"design": 5, "scenarios": "wild:number=3"}, "scores a board"),
    ],
)
def test_nothing_that_scores_can_be_had(options, message):
    with pytest.raises(InputError, match=message):
        compare("no-compensation", **TINY | options)


def test_design_results_say_so_and_neither_verify_nor_publish(tmp_path):
    file = tmp_path / "results.json"
    options = f"--scenario {SMALL} --seeds 2 --jobs 1 --design 3 --out".split()
    done = CliRunner().invoke(main, ["compare", "no-compensation", *options, str(file)])
    assert "2 design seeds" in done.stdout
    assert Results.load(file).setup.seeds[0] == 4 * 2**32
    with pytest.raises(InputError, match="design seeds"):
        verify(file)
    with pytest.raises(InputError, match="design seeds"):
        publish(file, tmp_path / "board")
    assert not (tmp_path / "board").exists()
