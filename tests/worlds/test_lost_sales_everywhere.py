"""`outside` and `rated` in suite files, traces, sweeps, data scenarios and the example plugins."""

import csv

import numpy as np
import pytest

from arena_leaderboard.figures.layout import Look
from arena_leaderboard.figures.traces import trace_figure
from arena_leaderboard.paper.bounds import bounds
from helpers import ROOT, SMALL, arena
from incentive_arena import InputError, compare, sweep, trace

LEAVING = f"{SMALL},offered=2,outside=0,rated=0.5"
RELEASED = ROOT / "tests" / "released"


def test_a_suite_file_and_a_sweep_play_the_run_that_a_trace_shows(tmp_path):
    run = trace("bonus-menu:width=0.3", LEAVING)
    assert 0 < run.rated.sum() < run.bought.sum() < 60
    (file := tmp_path / "mine.toml").write_text(
        f'[scenarios.quiet]\nbase = "{SMALL}"\noffered = 2\noutside = 0\nrated = 0.5\n'
    )
    vary = {"scenario.outside": [0, None], "scenario.rated": [0.5, 1]}
    options = {"seeds": 1, "jobs": 1}
    swept = sweep("bonus-menu:width=0.3", vary, scenarios=[f"{SMALL},offered=2"], **options)
    records = [point.results.to_records()[0] for point in swept.points]
    for record in records[0], *compare("bonus-menu:width=0.3", suite=file, **options).to_records():
        assert record["regret"] == pytest.approx(run.regret.sum())
        assert (record["purchases"], record["ratings"]) == (run.bought.sum(), run.rated.sum())
    assert len({record["compensation"] for record in records}) == 4


def test_every_form_of_a_trace_shows_the_walk_aways(tmp_path):
    for more in (["--out", "run.npz", "--plot", "run.svg"], ["--out", "run.csv"]):
        arena("trace", "no-compensation", "--scenario", LEAVING, *more, cwd=tmp_path)
    arrays = np.load(tmp_path / "run.npz")
    rows = list(csv.DictReader((tmp_path / "run.csv").read_text().splitlines()))
    left = ~arrays["bought"]
    assert 0 < left.sum() == 60 - arrays["totals_purchases"]
    assert (arrays["arm"] == 12).tolist() == [not row["arm"] for row in rows] == left.tolist()
    assert [row["rated"] == "True" for row in rows] == arrays["rated"].tolist()
    assert (tmp_path / "run.svg").stat().st_size

    figure = trace_figure(trace("no-compensation", LEAVING), Look())
    lines = {line.get_label(): line.get_ydata() for axes in figure.axes for line in axes.lines}
    assert lines["walked away"][-1] == pytest.approx(left[-20:].mean())
    assert lines["bought and rated"][-1] == pytest.approx(arrays["rated"][-20:].mean())


@pytest.mark.parametrize(
    "spec",
    [
        f"ratings:file={RELEASED / 'own-ratings.csv'}",
        f"arms:file={RELEASED / 'arms.csv'}",
        f"market:file={RELEASED / 'own-ratings.csv'},delay=3",
        "fatigue:arms=4",
        f"{SMALL},user=habitual",
    ],
    ids=lambda spec: spec.partition(":")[0],
)
def test_choice_and_regret_are_as_defined(spec):
    plugins = [ROOT / f"plugins/arena-{name}/arena_{name}.py" for name in ("fatigue", "habits")]
    options = {"horizon": 80, "plugins": plugins}
    outside = float(np.max(trace("no-compensation", spec, **options).means)) + 0.5
    run = trace(
        "explore-then-commit:rounds=40,payment=9", f"{spec},{outside=},rated=0.5", **options
    )
    assert 0 < run.totals["ratings"] < run.totals["purchases"] < 80

    def with_leaving(values):
        return np.column_stack([np.where(run.available, values, -np.inf), np.full(80, outside)])

    worth, means = with_leaving(run.user_estimates + run.offers), with_leaving(run.means)
    np.testing.assert_allclose(worth[range(80), run.arm], worth.max(axis=1))
    np.testing.assert_allclose(run.regret, means.max(axis=1) - means[range(80), run.arm])
    assert np.isfinite(list(run.totals.values())).all()


@pytest.mark.parametrize("change", ["outside=0", "rated=0.9"])
def test_the_bounds_are_refused(change):
    with pytest.raises(InputError, match="a pull and a reward in every round"):
        bounds(f"{SMALL},{change}")
