import csv
import io
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner

from arena_leaderboard import plot, sweep_table
from arena_mechanisms.paper.ilinucb_infogap import ILinUCBInfoGap
from helpers import flat_pay_plugin
from incentive_arena import InputError, Results, compare, sweep, verify
from incentive_arena.cli import main
from incentive_arena.workers.runner import Runner

WORLD = "paper:arms=6,user_dim=2"
PAYER, MISER = "ilinucb-infogap", "no-compensation"
GRID = {"scenario.system_dim": [3, 5], "mechanism.width": [0.1, 1], "price": [0, 2]}


@pytest.fixture(scope="module")
def grid():
    """A sweep, and the matches that each call of the runner was given."""
    calls, run = [], Runner.run
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Runner, "run", lambda self, ms: calls.append(ms) or run(self, ms))
        options = {"scenarios": WORLD, "seeds": 8, "horizon": 30, "jobs": 1, "cache": False}
        return sweep([PAYER, MISER], GRID, **options), calls


def test_a_point_is_the_matching_comparison(grid, tmp_path):
    found, _ = grid
    mechanisms, world = [f"{PAYER}:width=0.1", MISER], f"{WORLD},system_dim=5"
    expected = compare(mechanisms, scenarios=world, seeds=8, horizon=30, price=2, jobs=1)
    values = dict(zip(GRID, (5, 0.1, 2), strict=True))
    (point,) = (point for point in found.points if point.values == values)
    assert point.results.to_json() == expected.to_json()

    row = next(row for row in found.to_records() if values.items() <= row.items())
    entry = expected.entries[0]
    costs = np.add(entry.regret, np.multiply(2, entry.compensation))
    assert (row["mechanism"], row["cost"]) == (PAYER, pytest.approx(costs.mean()))
    assert costs.min() < row["low"] < row["cost"] < row["high"] < costs.max()
    assert row["regret_low"] < row["regret"] < row["regret_high"]


def test_all_points_are_played_together_and_no_run_twice(grid):
    found, (matches,) = grid
    assert len(found.to_records()) == 2 * 8
    assert len(matches) == 2 * (2 + 1)  # dimensions x (widths + the mechanism that has none)


def test_budgets_horizons_labels_and_instances(tmp_path):
    vary = {"budget": [0.5, None], "horizon": [10, 20], "mechanism.width": [0.5]}
    found = sweep({"Ours": ILinUCBInfoGap()}, vary, scenarios=WORLD, seeds=2, jobs=1)
    paid = {(row["budget"], row["horizon"]): row["compensation"] for row in found.to_records()}
    assert max(paid[0.5, 10], paid[0.5, 20]) <= 0.5 < paid[None, 10] < paid[None, 20]
    assert {row["mechanism"] for row in found.to_records()} == {"Ours"}
    found.points[1].results.save(tmp_path / "point.json")
    assert Results.load(tmp_path / "point.json").mechanisms[0].parameters["width"] == 0.5
    assert not verify(tmp_path / "point.json", jobs=1).differences
    assert [label.get_text() for label in plot(found).axes[0].get_xticklabels()] == ["0.5", "none"]


def test_a_mechanism_that_is_shown_the_price_is_played_at_each(tmp_path):
    plugin = tmp_path / "thrifty.py"
    start = "    price: float = 0\n    sees_price = True\n"
    start += "    def start(self, setting): self.price = setting.price\n"
    source = flat_pay_plugin(pay="1 / self.price").replace("    def offer", f"{start}    def offer")
    plugin.write_text(source)
    options = {"scenarios": WORLD, "seeds": 1, "horizon": 8, "jobs": 1, "plugins": plugin}
    rows = sweep("flat", {"price": [2, 4]}, **options).to_records()
    assert [row["compensation"] for row in rows] == pytest.approx([4, 2])


def test_the_figure_shows_the_table(grid):
    found, _ = grid
    figure = plot(found, "regret", mechanisms=PAYER)
    titles = [axes.get_title("left").replace("\n", " ") for axes in figure.axes]
    assert titles == [f"width = {w}, price = {p}" for w in (0.1, 1) for p in (0, 2)]
    rows = [r for r in found.to_records()[:8] if (r["mechanism.width"], r["price"]) == (1, 2)]
    axes = figure.axes[-1]
    assert axes.lines[0].get_xydata().tolist() == [
        [row["scenario.system_dim"], row["regret"]] for row in rows
    ]
    band = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert set(band) == {row[end] for row in rows for end in ("regret_low", "regret_high")}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("system_dim", "regret")


def test_every_format_holds_every_row(grid):
    found, _ = grid
    assert json.loads(sweep_table(found, "json")) == found.to_records()
    assert sweep_table(found, "table").count(MISER) == 8
    assert sweep_table(found, "markdown").count(f"| {MISER}") == 8
    assert sweep_table(found, "latex").count(f"\n{MISER}") == 8


def test_the_command_saves_its_table_and_figure_though_a_point_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fails_late.py").write_text(flat_pay_plugin(pay="(0.1 if round.t < 15 else 1 / 0)"))
    arguments = (
        f"sweep =x=flat --plugin fails_late.py --scenario {WORLD} --vary horizon=10,20 --seeds 2 "
        "--jobs 1 --format csv --out sweep.csv --plot sweep.svg"
    ).split()
    for _ in range(2):  # a rerun may replace its own files
        done = CliRunner().invoke(main, arguments)
        assert done.exit_code == 1, done.output
    assert done.stdout == (tmp_path / "sweep.csv").read_text()
    short, long = csv.DictReader(io.StringIO(done.stdout))
    assert (short["mechanism"], short["horizon"], short["low"]) == ("'=x", "10", "")
    assert math.isclose(float(short["compensation"]), 1)
    assert (long["status"], long["cost"]) == ("failed", "")
    assert "ZeroDivisionError" in done.stderr
    assert "horizon" in (tmp_path / "sweep.svg").read_text()


MANY = ",".join(map(str, range(1, 51)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"--vary budget={MANY} --vary horizon={MANY}", "at most 1,000 points"),
        (f"--vary budget=1 --vary horizon={MANY} --plot x.png", "at most 48 panels"),
        ("--vary budget", "KEY=V1,V2"),
        ("--vary budget=1,,2", "a value missing"),
        ("--vary budget=1,1.0", "twice"),
        ("--vary budget=1 --vary budget=2", "varied twice"),
        ("--vary budget=1,2 --budget 3", "both fixed and varied"),
        ("--vary price=1,2 --price 1", "both fixed and varied"),
        ("--vary scenario.horizon=5 --horizon 3", "both fixed and varied"),
        ("--vary budget=1,-1", "budget must be"),
        ("--vary price=1,nan", "price must be a finite number"),
        ("--vary horizon=10,2.5", "horizon must be a whole number"),
        ("--vary width=1", "scenario.width or mechanism.width"),
        ("--vary scenario.nose=1", "did you mean 'noise'?"),
        ("--vary scenario.noise=1,-1", "noise must be at least 0"),
        ("--vary mechanism.widht=1", "did you mean 'width'?"),
        ("--vary scenario.arms=5 --scenario paper:arms=7", "arms is given twice"),
        ("--vary scenario.noise=1 --suite quick", "cannot be varied"),
        ("--vary budget=1 --out x.txt", ".csv or .json"),
        ("--vary budget=1 --plot x.png --width wide", "column, page or"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_runs(arguments, message, own_store, monkeypatch):
    monkeypatch.chdir(own_store)
    done = CliRunner().invoke(main, ["sweep", PAYER, *arguments.split()])
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr
    assert not list(own_store.iterdir())


def test_an_endless_list_of_values_is_refused_at_once():
    with pytest.raises(InputError, match="at most 1,000 points"):
        sweep(PAYER, {"horizon": range(1, 10**12)})


def test_a_scenarios_own_totals_and_what_is_not_applicable_are_shown():
    options = {"scenarios": "principal-agent", "seeds": 8, "horizon": 30, "jobs": 1}
    found = sweep("ipa", {"scenario.delay": [1, 0]}, **options)
    late, prompt = found.to_records()
    (entry,) = found.points[1].results.entries
    assert late["total.money_paid"] is None
    assert prompt["total.money_paid"] == pytest.approx(np.mean(entry.own_totals["money_paid"]))
    assert plot(found, "total.money_paid").axes[0].get_ylabel() == "money_paid"
    assert "ipa is not applicable where it does not handle late outcomes" in sweep_table(found)
