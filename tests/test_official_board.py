"""The board in the repository is true, complete, and what the README quotes."""

import pytest

from helpers import ROOT
from incentive_arena import Results, verify
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry

FOLDER = ROOT / "leaderboard" / "published"


@pytest.fixture(scope="module")
def board():
    return Results.load(FOLDER / "leaderboard.json")


def test_a_sample_of_it_verifies():
    found = verify(FOLDER / "leaderboard.json", sample=3)
    assert (found.differences, len(found.rerun)) == ((), 3), found.rerun


def test_it_ranks_every_built_in_on_the_standard_terms(board):
    setup = board.setup
    assert (setup.suite, setup.seeds) == ("standard", tuple(range(256)))
    assert (setup.horizon, setup.budget, setup.price) == (None, None, 1)
    registry = Registry.load(third_party=False)
    played = {mechanism.name: mechanism.parameters for mechanism in board.mechanisms}
    for entry in registry.entries(MECHANISM):
        assert played[entry.name] == registry.parameters(entry.instance)
    assert not board.failures
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 5e6


def test_the_readme_quotes_its_rows(board):
    rows = [line.split("|") for line in (ROOT / "README.md").read_text().splitlines()]
    quoted = {row[3].strip(" `"): float(row[4]) for row in rows if len(row) == 9 and "`" in row[3]}
    scores = {standing.mechanism: standing.score for standing in board.ranking}
    assert len(quoted) >= 4
    assert quoted == pytest.approx({name: scores[name] for name in quoted}, rel=5e-3)
