import csv
import math

import attrs
import numpy as np
import pytest
from matplotlib.image import imread

from arena_leaderboard.folder import require_replaceable, write_files
from arena_leaderboard.paper import claims, experiments
from arena_leaderboard.paper.evidence import Criterion, Estimate, overtaking
from arena_leaderboard.paper.experiments import Runs, Size
from arena_leaderboard.paper.reproduce import Reproduction, files, reproduce
from helpers import arena
from incentive_arena import InputError, Results, resampled_means, trace

SIZE = Size(seeds=8, horizon=40, long_seeds=9, long_horizon=200)
FIGURES = ["figure-1a", "figure-1b", "figure-1c", "figure-2", "overtaking"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """One small run of the real command, into a folder that already holds a file."""
    folder = tmp_path_factory.mktemp("paper")
    (folder / "notes.txt").write_text("mine")
    options = [f"--{key.replace('_', '-')}={value}" for key, value in attrs.asdict(SIZE).items()]
    done = arena("reproduce", "--to", folder, *options, "--jobs", 1, "--no-cache")
    results = {path.stem[5:]: Results.load(path) for path in folder.glob("runs-*.json")}
    dimensions = experiments.sweep_dimensions(SIZE, jobs=1, cache=False)
    return folder, done.stdout, Runs(SIZE, results, dimensions)


def rows(path, **wanted):
    with path.open(newline="") as file:
        return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def traces(mechanism, scenario="paper", seeds=8, horizon=40):
    return [trace(mechanism, scenario, seed=seed, horizon=horizon) for seed in range(seeds)]


def test_every_figure_comes_with_its_data_for_both_widths(made):
    folder, _, _ = made
    for name in FIGURES:
        assert imread(folder / f"{name}.png").std() > 0.05
        column = "mechanism" if name == "figure-1c" else "widths"
        assert len({row[column] for row in rows(folder / f"{name}.csv")}) == 2
    dims = [int(row["scenario.system_dim"]) for row in rows(folder / "figure-1c.csv")]
    assert (min(dims), max(dims)) == (5, 200)
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("figure", "where", "mechanism", "scenario", "field"),
    [
        ("1a", ("printed", "No compensation"), "no-compensation", "paper", "regret"),
        ("1b", ("narrow", "Algorithm 2 (no gap)"), "ilinucb-nogap:width=0.3", "paper", "payment"),
        (
            "2",
            ("printed", "Algorithm 1, indices only"),
            "ilinucb-infogap",
            "paper-indices",
            "payment",
        ),
    ],
)
def test_the_data_are_the_means_of_real_runs(made, figure, where, mechanism, scenario, field):
    last = rows(made[0] / f"figure-{figure}.csv", widths=where[0], line=where[1])[-1]
    expected = np.mean([getattr(run, field).sum() for run in traces(mechanism, scenario)])
    assert float(last["mean"]) == pytest.approx(expected)


def test_figure_1c_is_the_sweep_of_real_runs(made):
    narrow = "ilinucb-infogap:width=0.05"
    last = rows(made[0] / "figure-1c.csv", mechanism=narrow)[-1]
    expected = np.mean([run.payment.sum() for run in traces(narrow, "paper:system_dim=200")])
    assert float(last["compensation"]) == pytest.approx(expected)


def test_the_measures_match_those_taken_round_by_round(made):
    def measured(claim, case):
        (row,) = rows(made[0] / "verdicts.csv", claim=claim, case=case)
        assert row["claim"] in made[1]
        return float(row["value"])

    late = np.mean([run.payment[20:] > 0 for run in traces("ilinucb-nogap")])
    assert measured("1(b): Algorithm 2 rarely pays later on", "printed") == pytest.approx(late)
    paid = np.mean([run.payment for run in traces("ilinucb-infogap", seeds=9, horizon=200)], axis=0)
    growth = measured("1(b): Algorithm 1 has sublinear compensation", "printed, long run")
    assert growth == pytest.approx(math.log10(paid.sum() / paid[:20].sum()))
    assert measured("Setup: P makes no features longer", "every vector") == 0


def with_totals(runs, total):
    """The same runs with invented totals: `total(mechanism, scenario, rounds)` for every seed."""

    def replaced(results):
        rounds = results.scenarios[0].checkpoints[-1]
        entries = []
        for entry in results.entries:
            values = (total(entry.mechanism, entry.scenario, rounds),) * len(entry.seeds)
            entries.append(attrs.evolve(entry, regret=values, compensation=values))
        return attrs.evolve(results, entries=tuple(entries))

    return attrs.evolve(runs, results={name: replaced(each) for name, each in runs.results.items()})


def verdicts_on_totals(runs):
    found = claims.findings(runs)
    return {f.verdict for f in found if f.measure not in ("share of worlds", "late rounds paid")}


def as_the_paper_says(mechanism, scenario, rounds):
    if mechanism == "no-compensation":
        return 1000.0 * rounds
    dim = 300 if scenario == "paper-indices" else int(scenario.partition("=")[2] or 100)
    return (5 if "nogap" in mechanism else dim) * math.sqrt(rounds)


def the_opposite(mechanism, scenario, rounds):
    if mechanism in ("no-compensation", experiments.UCB1):
        return math.sqrt(rounds) / 1000
    dim = 300 if scenario == "paper-indices" else int(scenario.partition("=")[2] or 100)
    return rounds / (5 if "nogap" in mechanism else dim)


def test_the_verdicts_follow_the_measurements(made):
    assert verdicts_on_totals(with_totals(made[2], as_the_paper_says)) == {"holds"}
    assert verdicts_on_totals(with_totals(made[2], the_opposite)) == {"fails"}


def test_totals_of_zero_decide_nothing(made):
    runs = with_totals(made[2], lambda *_: 0.0)
    assert verdicts_on_totals(runs) == {"undecided"}
    assert "undefined" in repr(Reproduction(runs, claims.findings(runs)))


@pytest.mark.parametrize(
    ("shape", "verdict"),
    [
        (lambda d: 7 + 3 * d, "holds"),
        (np.sqrt, "fails"),
        (np.square, "fails"),
        (lambda d: 900 - d, "fails"),
    ],
)
def test_only_a_rising_straight_line_counts_as_linear(made, shape, verdict):
    runs = with_totals(made[2], lambda _, at, __: float(shape(int(at.partition("=")[2] or 100))))
    assert {f.verdict for f in claims.findings(runs) if "linearly" in f.claim} == {verdict}


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(1.1, 1.9, "holds"), (0.9, 1.5, "undecided"), (0, 3, "undecided"), (2.1, 3, "fails")],
)
def test_a_verdict_needs_the_whole_interval(low, high, verdict):
    assert Criterion(1, 2).judge(Estimate((low + high) / 2, low, high)) == verdict


def test_intervals_have_the_textbook_width_and_keep_seeds_paired():
    totals = np.random.default_rng(1).normal(10, 2, size=400)
    found = Estimate.of(resampled_means(totals))
    assert found.high - found.low == pytest.approx(2 * 1.96 * totals.std() / 20, rel=0.08)
    assert attrs.astuple(
        Estimate.of(resampled_means(3 * totals) / resampled_means(totals))
    ) == pytest.approx([3] * 3)


@pytest.mark.parametrize(
    ("chaser", "expected"),
    [
        ([15, 25, 35, 30], 330),  # 5 behind at round 300 and 10 ahead at 400
        ([15, 15, 35, 30], 330),  # an earlier lead was lost again
        ([5, 15, 25, 45], None),
        ([1, 2, 3, 4], 100),
    ],
)
def test_overtaking_is_the_last_crossing(chaser, expected):
    assert overtaking([100, 200, 300, 400], chaser, [10, 20, 30, 40]) == expected


def test_the_same_runs_give_the_same_bytes_in_another_process(made):
    folder, printed, runs = made
    found = Reproduction(runs, claims.findings(runs))
    assert repr(found) == printed
    for name, content in files(found, "png").items():
        assert content == (folder / name).read_bytes(), name


def test_a_folder_stays_ours_across_formats_until_a_file_is_edited(tmp_path):
    write_files(tmp_path, {"figure.png": b"first"})
    write_files(tmp_path, {"figure.svg": b"second"})
    require_replaceable(tmp_path, ["figure.png", "figure.svg"])
    (tmp_path / "figure.png").write_text("retouched")
    with pytest.raises(InputError, match=r"holds figure\.png,"):
        require_replaceable(tmp_path, ["figure.png", "figure.svg"])
    with pytest.raises(InputError, match="not a folder"):
        reproduce(tmp_path / "figure.svg" / "below")


def test_a_file_in_the_way_is_kept_and_named_before_anything_runs(tmp_path):
    (tmp_path / "figure-2.svg").write_text("my own drawing")
    done = arena("reproduce", "--to", tmp_path, "--format", "svg", expect=2)
    assert "figure-2.svg" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my own drawing"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": 3}, "seeds must be at least 8"),
        ({"horizon": 0}, "horizon"),
        ({"format": "gif"}, "png"),
    ],
)
def test_bad_options_are_refused_and_write_nothing(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        reproduce(tmp_path / "new", **arguments)
    assert not (tmp_path / "new").exists()
