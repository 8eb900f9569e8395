import io
from xml.etree import ElementTree

import attrs
import matplotlib
import matplotlib.image
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import font_manager

from arena_leaderboard import plot
from arena_leaderboard.figures.overview import overview
from arena_leaderboard.style import LogScale
from boards import AWKWARD, awkward_board, board
from helpers import SMALL, arena
from incentive_arena import ArenaWarning, InputError, compare, trace
from incentive_arena.cli import main


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_are_repeatable_whatever_the_date_and_settings(kind, start, monkeypatch, caplog):
    results = board({AWKWARD[3]: (1, 2), AWKWARD[5]: (3, 0)}, scenarios=(AWKWARD[5],))
    first = results.render(kind)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "red"}):
        assert results.render(kind) == first
    assert first.startswith(start)
    assert not [record for record in caplog.records if record.name == "matplotlib.font_manager"]


def test_names_stay_text():
    drawing = ElementTree.fromstring(awkward_board().render("svg"))
    texts = [node.text for node in drawing.iterfind(".//{*}text")]
    assert set(AWKWARD[2:-1]) <= set(texts)
    assert "Failed, and not drawn: <b>broken_$." in texts
    assert drawing.find(".//{*}script") is None


def test_a_font_with_an_odd_name_does_no_harm(monkeypatch):
    fonts = font_manager.fontManager.ttflist
    odd = font_manager.FontEntry(fonts[0].fname, "SimSun-ExtB")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*fonts, odd])
    with pytest.warns(UserWarning, match="missing from font"):
        assert plot(board({"\U0010fffd": (1, 2)}), "scores").to_bytes("png").startswith(b"\x89PNG")


def band_tops(axes):
    return [path.vertices[:, 1].max() for band in axes.collections for path in band.get_paths()]


def test_curves_show_the_chosen_means_and_bands_on_the_chosen_axes():
    chosen = {"mechanisms": ["waster", "payer"], "scenarios": "north", "band": "spread"}
    figure = plot(board(), "compensation", **chosen, yscale="log")
    (axes,) = figure.axes
    assert [tuple(line.get_ydata()) for line in axes.lines] == [(0.15, 1.5, 15), (0.3, 3, 30)]
    assert band_tops(axes) == pytest.approx([16.5, 33])
    assert (axes.get_xscale(), axes.get_yscale()) == ("linear", "log")
    assert [text.get_text() for text in figure.legends[0].texts] == ["waster", "payer"]


def test_a_confidence_band_is_that_of_the_mean():
    results = compare("ilinucb-infogap", scenarios=SMALL, seeds=128, jobs=1)
    paid = np.array(results.entries[0].compensation)
    (top,) = band_tops(plot(results, "compensation").axes[0])
    assert top - paid.mean() == pytest.approx(1.96 * paid.std() / 128**0.5, rel=0.25)
    with pytest.warns(ArenaWarning, match="no confidence band"):
        plot(board(), scenarios="north")


def test_cost_is_drawn_at_the_price_with_its_band_in_the_last_round():
    (axes,) = plot(
        board({"payer": (5, 15)}, price=2), "cost", scenarios="north", band="spread"
    ).axes
    curve, bar = axes.lines
    assert curve.get_ydata() == pytest.approx([0.35, 3.5, 35])
    assert bar.get_xydata().ravel() == pytest.approx([100, 0.9 * 35, 100, 1.1 * 35])


def test_the_default_scale_keeps_the_leaders_apart_and_names_a_line_that_it_cannot_draw():
    results = board({"first": (1, 0), "second": (2, 1), "last": (500, 50)}, scenarios=["north"])
    (axes,) = plot(results, band="none").axes
    first, second = axes.transAxes.inverted().transform(axes.transData.transform([(9, 1), (9, 2)]))
    assert second[1] - first[1] > 0.06
    legend = plot(results, "compensation", band="none").legends[0]
    assert [text.get_text() for text in legend.texts] == ["first (none)", "second", "last"]
    close = plot(results, mechanisms=["first", "second"], band="none")
    assert close.axes[0].get_yscale() == "linear"


def test_paying_nothing_has_a_place_on_the_pareto_plot():
    (axes,) = plot(board(), "pareto", mechanisms=["miser", "payer"]).axes
    leftmost = min(line.get_xdata()[0] for line in axes.lines)
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert axes.get_xlim()[0] < leftmost == ticks["0"] < ticks["10"]


@pytest.mark.parametrize("panel", ["regret", "scores", "pareto"])
def test_a_grey_figure_fits_a_column(panel):
    results = board({f"a-mechanism-with-a-long-name:width={i}": (i, i) for i in range(1, 7)})
    figure = plot(results, panel, scenarios="north", band="spread", grey=True)
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert 0 <= box.x0 < box.x1 <= width == 3.3
    assert 0 <= box.y0 < box.y1 <= height
    pixels = matplotlib.image.imread(io.BytesIO(figure.to_bytes("png")))[..., :3]
    assert np.ptp(pixels, axis=-1).max() < 0.1


def test_many_mechanisms_differ_by_more_than_colour_and_many_scenarios_make_a_grid():
    many = board({f"m{i}": (i + 1, i) for i in range(25)}, scenarios=[f"s{i}" for i in range(40)])
    lines = plot(many, scenarios="s0", band="none").axes[0].lines
    assert len({(line.get_marker(), str(line._unscaled_dash_pattern)) for line in lines}) == 25
    figure = overview(many, by_scenario=True)
    assert (len(figure.axes), figure.get_figheight() < 24) == (3, True)
    ratios = figure.axes[2].collections[0].get_array()
    assert ratios.shape == (40, 25)
    assert ratios[7].tolist() == pytest.approx([(2 * i + 1) / 100 for i in range(25)])


def test_scores_are_those_of_the_chosen_scenarios():
    results = board({"payer": (5, 15)})
    north, south = results.entries
    dearer = attrs.evolve(south, regret=tuple(regret + 60 for regret in south.regret))
    (axes,) = plot(attrs.evolve(results, entries=(north, dearer)), "scores", scenarios="south").axes
    assert "0.800" in [text.get_text() for text in axes.texts]


@pytest.mark.parametrize(
    "choice",
    [
        {"panel": "costs"},
        {"mechanisms": "pay"},
        {"scenarios": "east"},
        {"yscale": "ln"},
        {"width": 0},
    ],
)
def test_a_wrong_choice_is_named(choice):
    with pytest.raises(InputError, match=f"got {next(iter(choice.values()))!r}"):
        plot(board(), **choice)


def test_the_command_draws_a_saved_file_as_python_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    board().save("r.json")
    done = CliRunner().invoke(main, "plot r.json --panel scores --width 4 --out cli.pdf")
    assert (done.exit_code, done.output) == (0, "")
    plot(board(), "scores", width=4).savefig("python.pdf")
    assert (tmp_path / "cli.pdf").read_bytes() == (tmp_path / "python.pdf").read_bytes()


def test_a_trace_shows_pulls_offers_and_regret(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = attrs.evolve(trace("ilinucb-nogap", SMALL), log={"price": np.arange(60.0)})
    pulls, offers, totals, logged = plot(run).axes
    best, unpaid, paid, _ = (set(map(tuple, each.get_offsets())) for each in pulls.collections)
    ranks = [np.count_nonzero(run.means >= run.means[arm]) for arm in run.arm]
    assert unpaid | paid == set(enumerate(ranks, start=1))
    assert len(paid) == np.count_nonzero(run.payment) > 0
    assert {rank for _, rank in best} == {1}
    assert offers.lines[0].get_ydata() == pytest.approx(run.offered_amount)
    assert totals.lines[0].get_xydata()[-1] == pytest.approx([60, run.regret.sum()])
    assert (logged.get_ylabel(), logged.lines[0].get_ydata()[-1]) == ("price", 59)
    for _ in range(2):  # a rerun may replace its own files
        arguments = f"trace ilinucb-nogap --scenario {SMALL} --out run.csv --plot run.svg"
        assert CliRunner().invoke(main, arguments).exit_code == 0
    assert "pulled for pay" in (tmp_path / "run.svg").read_text()


def test_the_trace_command_takes_scales(tmp_path):
    arguments = ["trace", "ilinucb-nogap", "--scenario", SMALL, "--horizon", "120"]
    scales = ["--xscale", "linear", "--yscale", "log", "--plot", str(tmp_path / "run.svg")]
    assert CliRunner().invoke(main, [*arguments, *scales]).exit_code == 0
    run = trace("ilinucb-nogap", SMALL, horizon=120)
    drawn = plot(run, xscale="linear", yscale="log").to_bytes("svg")
    assert (tmp_path / "run.svg").read_bytes() == drawn != plot(run).to_bytes("svg")


@given(st.lists(st.floats(1e-12, 1e99), min_size=1))
def test_a_scale_covers_its_values_with_a_few_ticks(values):
    scale = LogScale.around([0, *values])
    assert scale.low <= min(values) <= max(values) < scale.high
    assert 2 <= len(scale.ticks) <= 7


def test_compare_saves_a_plot(tmp_path):
    run = ["no-compensation", "--scenario", "paper", "--seeds", 1, "--horizon", 1, "--jobs", 1]
    done = arena("compare", *run, "--plot", tmp_path / "curves.png")
    assert "warning" not in done.stderr
    pixels = matplotlib.image.imread(io.BytesIO((tmp_path / "curves.png").read_bytes()))
    assert pixels.shape[1] == 1800
    assert pixels.min() < 0.3
