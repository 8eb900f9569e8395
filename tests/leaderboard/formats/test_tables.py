import csv
import html
import io
import itertools
import re
import shutil
import subprocess
from xml.etree import ElementTree

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcwidth import width

from arena_leaderboard.board import tie_groups
from arena_leaderboard.wording import number
from boards import AWKWARD, awkward_board, board
from helpers import arena
from incentive_arena import Tuning
from incentive_arena.support import DETAILS
from site_boards import results_of

SHOWN = ["pipe|bar\\nline", *AWKWARD[1:-1], "\\x1b[31mred\\u202e"]


def row(table, name):
    return next(line.split() for line in table.splitlines() if name in line.split())


def crowded(mechanisms, tuned=False):
    totals = {f"some-mechanism:width=0.{i}": (i + 1, 3 * i) for i in range(mechanisms)}
    results = board(totals, scenarios=[f"wild:draw=0,number={i}" for i in range(40)])
    tuning = Tuning(120, "wild:draw=1") if tuned else None
    return attrs.evolve(
        results, mechanisms=tuple(attrs.evolve(m, tuning=tuning) for m in results.mechanisms)
    )


def test_forty_scenarios_become_rows_for_a_few_mechanisms_and_pages_for_many():
    few = crowded(2).render("table", ["scenarios"])
    assert "score in each scenario of wild:draw=0" in few
    assert row(few, "number=39") == ["number=39", "0.0100", "0.0500"]
    many = crowded(7)
    assert max(map(width, many.render("table", ["scenarios"]).splitlines())) <= 100
    lines = many.render("markdown", ["scenarios"]).splitlines()
    assert max(line.count("|") for line in lines) <= 14
    scores = "".join(lines).partition("score in each scenario")[2]
    assert re.findall(r"number=(\d+)", scores) == [str(i) for i in range(40)]


@pytest.mark.parametrize("format", ["table", "latex"])
def test_a_header_breaks_between_settings_and_never_inside_one(format):
    names = ["paper:system_dim=10", "paper:arms=20,system_dim=1000,noise=0.125"]
    text = board(scenarios=names).render(format, ["scenarios"]).rpartition("price 1.")[2]
    settings = re.findall(r"\w+=[\d.]*", text.replace(r"\_", "_"))
    assert set(settings) == {"system_dim=10", "arms=20", "system_dim=1000", "noise=0.125"}


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_the_note_gives_the_whole_formula(format):
    def note(**options):
        return " ".join(board(**options).render(format).split())

    assert "the geometric mean over 2 scenarios of (regret + price x compensation)" in note()
    assert "Lower is better, and 1 is no better than random choice" in note()
    assert "with 0.01 added to each before and taken off after" in note(floor=0.01)
    assert "geometric" not in note(scenarios=["north"])


def test_a_latex_caption_is_short_and_both_totals_have_intervals():
    text = board({"payer": (50, 150)}, seeds=64).render("latex")
    assert max(len(caption.split()) for caption in re.findall(r"caption\{.*", text)) < 30
    margins = re.findall(r"\\tiny ([\d.]+)", text)
    student = [2 * 0.1 * mean / 63**0.5 for mean in (50, 50, 150, 150)]
    assert list(map(float, margins)) == pytest.approx(student, rel=0.3)


def test_the_table_shows_each_track_apart_with_its_figures():
    table = repr(board())
    assert table.startswith("Suite trial v1, 2 scenarios, 8 seeds (0 to 7), 100 rounds, price 1.")
    gap, no_gap = table.split("No-gap track", 1)
    rank, _, score, low, _, high, *totals = row(gap, "payer")
    assert (rank, score, totals) == ("1", "0.200", ["5.00", "15.0", "yes"])
    assert 0.17 < float(low) < 0.2 < float(high) < 0.23
    assert row(gap, "miser")[-3:] == ["40.0", "0", "yes"]
    assert row(gap, "waster")[-2:] == ["20.0", "30.0"]
    assert row(no_gap, "insider")[:3] == ["1", "insider", "0.0300"]
    assert "insider" not in gap


def test_tied_rows_share_a_rank_and_a_letter():
    table = repr(board({"one": (5, 15), "two": (15, 5), "last": (50, 0)}))
    assert [row(table, name)[0] for name in ("one", "two", "last")] == ["1=", "1=", "3"]
    assert [name for name in ("one", "two", "last") if "a" in row(table, name)] == ["one", "two"]


@given(st.sets(st.sampled_from(list(itertools.combinations(range(12), 2)))))
def test_rows_share_a_letter_exactly_if_they_are_tied(ties):
    template = board().ranking[0]
    rivals = [[str(sum(pair) - i) for pair in ties if i in pair] for i in range(12)]
    rows = [attrs.evolve(template, mechanism=str(i), tied_with=r) for i, r in enumerate(rivals)]
    letters = [set(re.findall(r"[a-z]\d*", text)) for text in tie_groups(rows)]
    assert {(i, j) for i in range(12) for j in range(i + 1, 12) if letters[i] & letters[j]} == ties


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_too_few_seeds_and_failures_are_said(format):
    few, enough = (board(seeds=seeds, failing=["miser"]).render(format) for seeds in (7, 8))
    assert "fewer than 8 seeds there is no interval, and the order is untested" in few
    assert " interval" in enough
    assert "untested" not in enough
    assert re.search(r"-\W.*miser.*It failed in south \(seed 3: ValueError: boom\)", enough)


@pytest.mark.parametrize("format", ["table", "markdown", "csv", "latex", "html"])
def test_a_board_on_which_everything_failed_says_why(format):
    assert "ValueError: boom" in board({"x": (1, 1)}, failing=["x"]).render(format, DETAILS)


def test_details_appear_on_request_only():
    assert "overpayment" not in repr(board())
    details, scenarios, _ = board().render("table", DETAILS).split("Gap track")[3:]
    assert row(details, "payer") == ["1", "payer", "0.220", "7.00", "7.50", "1.00", "1.00"]
    assert row(details, "miser")[-1] == "-"
    assert row(scenarios, "north") == ["rank", "mechanism", "north", "south"]
    assert row(scenarios, "waster") == ["3", "waster", "0.500", "0.500"]
    assert "worst tenth" not in board().render("table", ["growth"])


@given(st.text("ab-:=,激", min_size=1, max_size=130), st.floats(-6, 30))
def test_any_name_fits_100_columns_and_keeps_its_text(name, power):
    totals = {name: (10**power, 1), "other": (3, 10**power), "broken" * 20: (1, 1)}
    places = tuple(f"{name}{i}" for i in range(6))
    table = board(totals, scenarios=places, failing=["broken" * 20]).render("table", DETAILS)
    assert max(map(width, table.splitlines())) <= 100
    assert name in "".join(table.split("Gap track")[1].split())


def test_a_name_of_28_characters_shares_its_line_with_its_figures():
    table = repr(board({"n" * 28: (0.1, 0.1), "twin": (0.1, 0.1), "big": (12_345, 1_234_567)}))
    assert row(table, "n" * 28)[2] == "0.00200"


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (0.1, "0.100"), (99.96, "100"), (12345.6, "12,346"), (2e-7, "2.00e-07")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_the_terminal_gets_no_control_characters():
    table = awkward_board().render("table", DETAILS)
    assert all(line.isprintable() for line in table.split("\n"))
    assert all(name in table for name in SHOWN)


def test_markdown_cells_hold_no_markup_and_unescape_to_the_names():
    ranking = awkward_board().render("markdown").split("###")[1]
    lines = [line for line in ranking.splitlines() if line[:1] == "|"]
    rows = [re.findall(r"((?:\\.|[^|\\])+)\|", line) for line in lines]
    assert {len(cells) for cells in rows} == {8}
    names = [cells[1].strip() for cells in rows[2:-1]]
    assert not set(re.sub(r"\\.", "", "".join(names))) & set("<>*`[]$~")
    assert [html.unescape(re.sub(r"\\(.)", r"\1", name)) for name in names] == SHOWN


def test_csv_keeps_every_digit_and_holds_no_formula():
    results = awkward_board()
    rows = list(csv.DictReader(io.StringIO(results.render("csv", DETAILS))))
    assert [float(r["score"]) for r in rows[:-1]] == [s.score for s in results.ranking]
    assert [r["mechanism"] for r in rows[:5]] == [*AWKWARD[:4], f"'{AWKWARD[4]}"]
    assert {r["from"] for r in rows} == {"some-plugin 1.10"}
    assert (rows[-1]["rank"], rows[-1]["status"]) == ("", "failed")
    assert float(rows[1][f"scenario:{AWKWARD[3]}"]) == pytest.approx(0.04)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", " =1"])
def test_csv_marks_what_a_spreadsheet_would_run(name):
    (found,) = csv.DictReader(io.StringIO(board({name: (1, 1)}).render("csv")))
    assert found["mechanism"] == f"'{name}"


def test_html_is_a_fragment_whose_cells_are_the_names():
    fragment = ElementTree.fromstring(awkward_board()._repr_html_().replace("<br>", ""))
    names = [cells[1].text for cells in fragment.iterfind(".//tbody/tr")]
    assert names == [*SHOWN, "<b>broken_$", *SHOWN]
    assert not {"script", "img", "i"} & {node.tag for node in fragment.iter()}


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles_within_the_margins(engine, tmp_path):
    if not shutil.which(engine) or not shutil.which("kpsewhich"):
        pytest.skip(f"{engine} is not installed")
    wide = board(scenarios=tuple(f"scenario-number-{i}" for i in range(10)))
    many = [crowded(25, tuned=True), crowded(3), crowded(70), results_of("field")]
    tables = "".join(each.render("latex", DETAILS) + "\\clearpage\n" for each in many)
    tables += awkward_board().render("latex", DETAILS) + wide.render("latex", DETAILS)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\textwidth=6.5in\begin{document}"
        f"\n{tables}\\end{{document}}",
        encoding="utf-8",
    )
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    log = (tmp_path / "paper.log").read_text(encoding="latin-1")
    assert done.returncode == 0, log
    assert "Overfull" not in log
    assert "Float too large" not in log
    assert "Missing character" not in log
    assert r"a\_b 5\% \& \$x\textasciicircum{}2\$ \#\{\textasciitilde{}\}\textbackslash{}" in tables


def test_compare_prints_the_formats():
    run = ["compare", "no-compensation", "--scenario", "paper", "--seeds", 2, "--horizon", 20]
    assert arena(*run, "--jobs", 1).stdout.startswith("Scenario paper, 2 seeds (0 to 1), 20 rounds")
    (found,) = csv.DictReader(io.StringIO(arena(*run, "--format", "csv").stdout))
    assert (found["mechanism"], found["compensation"]) == ("no-compensation", "0.0")
