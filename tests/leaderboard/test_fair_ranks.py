"""A board says nothing that its own runs would not bear out."""

import csv
import io
import json
import math
import shlex

import attrs
import pytest
from click.testing import CliRunner

from arena_leaderboard import merge, rerun, sweep_table
from boards import board
from helpers import SMALL
from incentive_arena import InputError, Row, Tuning, compare, sweep, tune, verify
from incentive_arena.cli.running import compare as compare_command
from incentive_arena.support import DETAILS, WorstScenario
from site_boards import results_of

FORMATS = ["table", "markdown", "latex", "html"]
TINY = {"seeds": 2, "horizon": 20, "jobs": 1}
TWO = [SMALL, f"{SMALL},user=informed"]


def prose(results, format="table"):
    return " ".join(results.render(format).split())


def csv_rows(results):
    return {r["mechanism"]: r for r in csv.DictReader(io.StringIO(results.render("csv", DETAILS)))}


def about(results, **changes):
    infos = tuple(attrs.evolve(m, **changes.get(m.name, {})) for m in results.mechanisms)
    return attrs.evolve(results, mechanisms=infos)


def test_one_free_scenario_does_not_put_paying_nothing_first():
    scenarios = ["paper", "paper:arms=20", "paper:noise=0.5", "paper:user=informed"]
    terms = {"scenarios": scenarios, "seeds": 8, "horizon": 2000, "jobs": 1}
    rows = ["no-compensation", "bonus-menu-tuned"]
    floored, bare = compare(rows, **terms), compare(rows, floor=0, **terms)
    assert [r.ranking[0].mechanism for r in (bare, floored)] == rows
    ratios = floored.ranking[1].by_scenario.values()
    expected = math.prod(max(ratio, 1e-6) + 0.01 for ratio in ratios) ** 0.25 - 0.01
    assert floored.ranking[1].score == pytest.approx(expected)


def test_the_floor_reaches_sweep_tune_and_suites(tmp_path):
    for given, floor in [(None, 0.01), (0.2, 0.2)]:
        found = sweep("no-compensation", {"price": [1]}, scenarios=TWO, floor=given, **TINY)
        assert found.points[0].results.setup.floor == floor
    tuned = tune("wang-huang-ucb", scenarios=SMALL, trials=24, floor=0.2, **TINY)
    assert (tuned.results.setup.floor, tuned.tuning.on[-9:]) == (0.2, "floor 0.2")

    results = compare("no-compensation", suite="quick", floor=0.2, **TINY)
    assert (results.setup.suite, results.setup.floor) == ("quick:floor=0.2", 0.2)
    results.save(tmp_path / "r.json")
    assert verify(tmp_path / "r.json", sample=1, jobs=1).differences == ()
    for wrong in (-1, 2, math.nan):
        with pytest.raises(InputError, match="floor must be at least 0 and at most 1"):
            compare("no-compensation", scenarios=SMALL, floor=wrong)


@pytest.mark.parametrize("text", ["Ours: v2=bonus-menu", "a=b:c=bonus-menu:width=1"])
def test_a_label_with_a_colon_is_refused_for_that_reason(text):
    with pytest.raises(InputError, match="a label may not hold a colon"):
        compare(text, scenarios=SMALL, **TINY)
    with pytest.raises(InputError, match=r"^bonus-menu: (?!.*label)"):
        compare("bonus-menu:wdth=1", scenarios=SMALL, **TINY)


def test_a_row_that_saw_the_price_is_ranked_at_no_other():
    played = about(board(), payer={"shown_price": 1.0})
    for other in (played.at_price(50), merge({"a": played}, price=50)):
        assert [s.mechanism for s in other.ranking] == ["miser", "waster", "insider"]
        assert other.ranking[0].worst_scenario.rival == "waster"
        assert "payer" not in str(json.loads(other.to_json())["ranking"])
        row = csv_rows(other)["payer"]
        assert (row["rank"], row["scenario:north"], row["status"]) == ("", "", "other-price")
        for format in FORMATS:
            assert other.render(format, DETAILS).count("payer") == 1
        assert "played for 1; play it again for price 50" in prose(other)
        assert other.at_price(1).ranking[0].mechanism == "payer"


def test_where_interests_differ_the_money_is_shown_and_compensation_explained():
    terms = {"scenarios": "principal-agent", "seeds": 2, "horizon": 200, "jobs": 1}
    results = compare("ipa", **terms)
    paid = sum(results.entries[0].own_totals["money_paid"]) / 2
    assert results.ranking[0].money_paid == pytest.approx(paid)
    assert paid > 1.01 * results.ranking[0].compensation
    assert float(csv_rows(results)["ipa"]["money_paid"]) == pytest.approx(paid)
    swept = sweep_table(sweep("ipa", {"price": [1]}, **terms))
    for text in (swept, *(prose(results, format) for format in FORMATS)):
        assert "Compensation: money paid" not in text
        assert "only the pay beyond the toll" in text
        assert f"{paid:#.3g}" in text
    assert "Compensation: money paid" in prose(board())


def test_with_no_names_each_row_keeps_its_declared_tuning():
    results = compare(scenarios=SMALL, seeds=1, horizon=3, jobs=1)
    tunings = {m.name: m.tuning for m in results.mechanisms}
    assert tunings["ilinucb-infogap-tuned"] == Tuning(120, "standard, seeds 32")
    assert tunings["no-compensation"] is None


def test_a_rows_command_reports_its_tuning():
    tuned = Row("ilinucb-infogap-tuned:width=0.1", "mine@here", Tuning(77, "-a place, seeds 4"))
    results = compare([tuned, "ilinucb-infogap-tuned"], scenarios=SMALL, **TINY)
    lines = rerun.commands(results)
    assert "--tuning" not in lines["ilinucb-infogap-tuned"]
    for info in results.mechanisms:
        words = [*shlex.split(lines[info.name])[2:], "--format", "json", "--jobs", "1"]
        (again,) = json.loads(CliRunner().invoke(compare_command, words).stdout)["mechanisms"]
        assert (again["name"], Tuning(**again["tuning"])) == (info.name, info.tuning)
    assert not rerun.commands(about(results, **{name: {"version": 9} for name in lines}))


def uneven(**options):
    """The payer costs 20 in the south and 80 in the north, and the miser 40 in both."""
    results = board(floor=0.01, **options)

    def changed(entry):
        if (entry.mechanism, entry.scenario) != ("payer", "north"):
            return entry
        return attrs.evolve(entry, regret=tuple(13 * each for each in entry.regret))

    return attrs.evolve(results, entries=tuple(map(changed, results.entries)))


def worst(results):
    return {standing.mechanism: standing.worst_scenario for standing in results.ranking}


def test_the_worst_scenario_by_hand():
    assert worst(uneven()) == {
        "payer": WorstScenario("north", "miser", pytest.approx(81 / 41)),
        "miser": WorstScenario("south", "payer", pytest.approx(41 / 21)),
        "waster": WorstScenario("south", "payer", pytest.approx(51 / 21)),
        "insider": WorstScenario("north", "miser", pytest.approx(4 / 41)),
    }
    assert worst(uneven().at_price(10))["payer"].times == pytest.approx(216 / 41)
    # A row with no rank is still a rival where it ran.
    assert worst(uneven(excused=["miser"]))["payer"].rival == "miser"


def test_a_rows_twins_are_not_its_rivals():
    twins = about(uneven(), payer={"rule": "a.Rule"}, waster={"rule": "a.Rule"})
    assert worst(twins)["waster"] == WorstScenario("north", "miser", pytest.approx(51 / 41))
    rows = ["ilinucb-infogap", "x=ilinucb-infogap:width=0.1", "ilinucb-infogap-tuned"]
    played = compare(rows, scenarios=TWO, **TINY)
    older = about(played, **{m.name: {"rule": None} for m in played.mechanisms})
    assert {*worst(played).values(), *worst(older).values()} == {None}
    assert worst(results_of("field"))["trial-auction"].rival != "trial-auction@wild"


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_shows_the_worst_scenario_and_whether_a_row_pays_nothing(format):
    text = prose(uneven(), format)
    line = text.partition("worst scenario")[2].partition("payer")[2].partition("waster")[0]
    assert all(word in line for word in ("1.98", "north", "miser"))
    assert "Paying nothing is among the rivals" in text
    assert "No row here pays nothing" in prose(board({"a": (1, 1), "b": (2, 1)}), format)
    row = csv_rows(uneven())["payer"]
    assert (row["worst_scenario"], row["worst_rival"]) == ("north", "miser")
