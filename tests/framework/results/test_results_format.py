"""What a results file records, and that released files still mean what they did."""

import csv
import io
import json

import attrs
import pytest

from arena_leaderboard import merge, publish
from boards import board
from helpers import ROOT, SMALL
from incentive_arena import (
    InputError,
    Results,
    Row,
    Suite,
    Tuning,
    compare,
    load_rows,
    save_rows,
)
from incentive_arena.api.experiment import Experiment
from incentive_arena.registry.registry import Registry

RELEASED = ROOT / "tests" / "released"
TEXT_FORMATS = ["table", "markdown", "csv", "latex", "html"]


def edited(results, part, change):
    return attrs.evolve(results, **{part: tuple(map(change, getattr(results, part)))})


def reread(results, tmp_path):
    results.save(tmp_path / "r.json")
    assert Results.load(tmp_path / "r.json") == results
    return results


def csv_rows(results, *show):
    return {r["mechanism"]: r for r in csv.DictReader(io.StringIO(results.render("csv", show)))}


def test_a_version_1_file_opens_whole_and_keeps_its_scores(tmp_path):
    old = json.loads((RELEASED / "standard.json").read_text())
    new = json.loads(reread(Results.load(RELEASED / "standard.json"), tmp_path).to_json())
    assert (old["format_version"], new["format_version"]) == (1, 3)
    assert new["setup"] == old["setup"] | {"draw": None, "floor": 0}
    for entry in new["results"]:
        for curve in (entry["regret_curve"], entry["compensation_curve"]):
            assert curve.pop("mean_low") == curve.pop("mean_high") == []
    added = {
        "mechanisms": {"tuning": None, "shown_price": None, "version": 1, "rule": None},
        "scenarios": {"axes": {}},
        "results": {"own_totals": {}, "audit": None},
    }
    for part, fields in added.items():
        assert new[part] == [row | fields for row in old[part]]
    for key in ("mechanism", "score", "by_scenario", "worst_tenth", "pareto"):
        assert [s[key] for s in new["ranking"]] == [pytest.approx(s[key]) for s in old["ranking"]]


def test_own_totals_and_parameters_reach_the_file_the_tables_and_the_records(tmp_path):
    def counted(entry):
        own = {"unfair": (-1.0, 4.0) * 4, "cost": (7.0,) * 8}
        return attrs.evolve(entry, own_totals=own if entry.scenario == "south" else {})

    results = reread(edited(board(), "entries", counted), tmp_path)
    record = results.to_records()[9]
    assert (record["unfair"], record["total.cost"], record["cost"]) == (4, 7, pytest.approx(22))
    assert (record["mechanism.label"], record["scenario.arms"]) == ("payer", 5)
    assert csv_rows(results, "totals")["payer"]["total:unfair in south"] == "1.5"
    for format in TEXT_FORMATS:
        assert "unfair" in results.render(format, ["totals"])
        assert "unfair" not in results.render(format)
    assert "no totals of their own" in board().render("table", ["totals"])


def test_not_applicable_is_no_failure_and_the_other_entries_show(tmp_path):
    results = reread(board(excused=["waster"]), tmp_path)
    assert (results.failures, len(results.not_applicable)) == ((), 1)
    assert [s.mechanism for s in results.ranking] == ["payer", "miser", "insider"]
    assert results.ratios["waster"]["north"].value == pytest.approx(0.5)
    assert ["-", "waster", "0.500", "n/a"] in [line.split() for line in repr(results).splitlines()]
    for format in TEXT_FORMATS:
        assert "It cannot play south: no delay." in results.render(format)
        assert "failed" not in results.render(format)
    publish(results, tmp_path / "site")
    assert "Not ranked. It cannot play south" in (tmp_path / "site/index.html").read_text()
    row = csv_rows(results, "scenarios")["waster"]
    assert (row["status"], row["score"], row["scenario:north"]) == ("not-applicable", "", "0.5")


def test_scores_by_axis_value(tmp_path):
    loud = {"a": 100.0, "b": 400.0}

    def placed(s):
        axes = {"noise": "loud" if s.name in loud else "quiet"}
        return attrs.evolve(s, axes=axes, random_regret=(loud.get(s.name, 50.0),) * 8)

    results = reread(edited(board(scenarios=("a", "b", "c")), "scenarios", placed), tmp_path)
    assert results.ranking[0].by_axis["noise"] == pytest.approx({"loud": 0.1, "quiet": 0.4})
    assert results.to_records()[0]["axis.noise"] == "loud"
    assert float(csv_rows(results, "axes")["payer"]["axis:noise=quiet"]) == pytest.approx(0.4)
    assert all("quiet" in results.render(format, ["axes"]) for format in TEXT_FORMATS)


def test_each_ratio_has_an_interval():
    low, high = board().ranking[0].scenario_intervals["north"]
    assert 0.18 < low < 0.2 < high < 0.22
    row = csv_rows(board(), "intervals")["payer"]
    assert (float(row["low:north"]), float(row["high:north"])) == (low, high)
    assert f"{low:.3f} to {high:.3f}" in board().render("latex", ["intervals"])
    assert board(seeds=4).ranking[0].scenario_intervals == {}


def test_every_format_gives_every_reason_for_having_no_rank():
    whole = Results.load(ROOT / "leaderboard" / "published" / "field.json.gz")
    said = whole.unranked["bonus-menu-tuned"].sentences
    assert "It cannot play late-rewards: it does not handle late outcomes." in said
    assert len(said) == 4
    assert "arms that arrive, late outcomes, people who buy nothing or purchases" in said[-1]
    for format in ("table", "markdown", "csv", "html"):
        text = " ".join(str(whole.render(format)).split())
        assert all(sentence in text for sentence in said), format


def test_rows_carry_labels_and_tuning_through_a_file(tmp_path):
    tuning = Tuning(120, "wild:draw=1")
    save_rows(tmp_path / "rows.json", [Row("bonus-menu:width=0.06", "tuned menu", tuning)])
    rows = [*load_rows(tmp_path / "rows.json"), "w=1 (wide)=bonus-menu:width=1"]
    results = reread(compare(rows, scenarios=f"tiny={SMALL}", seeds=1, jobs=1), tmp_path)
    assert [(m.name, m.spec, m.tuning) for m in results.mechanisms] == [
        ("tuned menu", "bonus-menu:width=0.06", tuning),
        ("w=1 (wide)", "bonus-menu:width=1", None),
    ]
    assert results.scenarios[0].name == "tiny"
    assert len(merge({"a": results}).ranking) == 2
    for format in TEXT_FORMATS:
        assert all(word in results.render(format) for word in ("tuning", "120", "wild:draw=1"))
    assert "Tuning: none is recorded" in repr(board())


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('[{"mechanism": "a", "lable": "b"}]', "extra fields"),
        ('[{"mechanism": "a", "tuning": {"trials": 0, "on": ""}}]', r"rows\[0\].tuning"),
        ("[]", "no row"),
    ],
)
def test_a_malformed_rows_file_is_refused(tmp_path, rows, message):
    (tmp_path / "rows.json").write_text(f'{{"format_version": 1, "rows": {rows}}}')
    with pytest.raises(InputError, match=message):
        load_rows(tmp_path / "rows.json")


def test_one_label_cannot_name_two_rows():
    with pytest.raises(InputError, match="two mechanisms are labelled 'a'"):
        compare(["a=bonus-menu", "a=no-compensation"])


def test_only_the_registered_draw_goes_by_the_suites_name():
    def setup(suite):
        found = Experiment.of(Registry.load(third_party=False), suite=suite).setup
        return found.suite, found.draw

    assert setup("wild:draw=3") == ("wild:draw=3", 3)
    assert setup("wild:draw=0") == ("wild", 0)
    with pytest.raises(InputError, match="quick is not generated"):
        setup("quick:draw=1")
    with pytest.raises(InputError, match="floor must be"):
        Suite(["paper"], floor=-1)
