import io
from xml.etree import ElementTree

import matplotlib
import matplotlib.image
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from arena_leaderboard.figures import panels
from arena_leaderboard.figures.fonts import Lettering
from arena_leaderboard.style import LogScale
from boards import AWKWARD, awkward_board, board
from helpers import arena


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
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


def test_a_character_that_no_font_has_is_spelt_out():
    assert Lettering.of("é\U0010fffd", embedded=True).spell("é\U0010fffd") == "é[U+10FFFD]"


def test_curves_show_the_means_and_bands_on_log_axes():
    results, axes = board(), Figure().add_subplot()
    panels.curves(axes, results, panels.marks(results), results.scenarios[0], "compensation")
    curves = {tuple(line.get_ydata()) for line in axes.lines if len(line.get_xdata()) == 3}
    assert curves == {(0.15, 1.5, 15), (0.3, 3, 30), (0.01, 0.1, 1)}
    tops = [path.vertices[:, 1].max() for band in axes.collections for path in band.get_paths()]
    assert sorted(tops) == pytest.approx([1.1, 16.5, 33])
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")


def test_paying_nothing_has_a_place_on_the_pareto_plot():
    results, axes = board(), Figure().add_subplot()
    marks = panels.marks(results)
    panels.pareto(axes, results, marks)
    (miser,) = (line for line in axes.lines if line.get_color() == marks["miser"]["color"])
    ticks = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    assert axes.get_xlim()[0] < miser.get_xdata()[0] == ticks["0"] < ticks["1"]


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
