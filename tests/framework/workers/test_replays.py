"""No stale run comes from the store, and no unrepeatable policy gets a rank."""

import numpy as np
import pytest

from helpers import PLUGINS, SMALL, fake_distribution, flat_pay_plugin
from incentive_arena import ArenaWarning, compare
from incentive_arena.engine.ledger import RunRecord
from incentive_arena.store.database import Store
from incentive_arena.workers import replays


def pay_per_round(mechanisms, plugin=PLUGINS / "hidden_inputs.py", **options):
    options = {"scenarios": SMALL, "seeds": 3, "jobs": 1} | options
    results = compare(mechanisms, plugins=plugin, **options)
    return {e.mechanism: e.error or {paid / 60 for paid in e.compensation} for e in results.entries}


def test_a_change_that_no_key_covers_is_found(tmp_path, monkeypatch, capsys):
    names = ["variable", "new-file", "thread", "constant"]
    monkeypatch.setenv("SETTINGS", str(tmp_path))
    monkeypatch.setenv("PAY", "1")
    (tmp_path / ".dotfile").write_text("1")
    assert pay_per_round(names) == {name: {1} for name in names}
    assert capsys.readouterr().err == ""

    monkeypatch.setenv("PAY", "2")
    (tmp_path / "new.cfg").write_text("3")
    (tmp_path / ".dotfile").write_text("4")
    assert pay_per_round(names) == dict(zip(names, [{2}, {3}, {4}, {1}], strict=True))
    notes = capsys.readouterr().err
    assert notes.count("no longer plays as it did") == 3
    assert "3 of 12 runs came from the store" in notes


def test_runs_stored_by_two_commands_are_each_checked(monkeypatch):
    for pay, first_seed in [("1", 0), ("2", 3)]:
        monkeypatch.setenv("PAY", pay)
        pay_per_round("variable", first_seed=first_seed)
    assert pay_per_round("variable", seeds=6) == {"variable": {2}}


EDITS_ITSELF = """
import pathlib
def pay():
    helper = pathlib.Path(__file__).with_name("{helper}.py")
    if helper.with_suffix(".edit").exists():
        helper.with_suffix(".edit").unlink()
        helper.write_text("PAY = 2.0")
    from {helper} import PAY
    return PAY
"""


def test_a_helper_edited_before_its_late_import_is_not_stored(tmp_path):
    plugin = tmp_path / "rule.py"
    plugin.write_text(flat_pay_plugin(pay="pay()", preamble=EDITS_ITSELF.format(helper="late")))
    (tmp_path / "late.py").write_text("PAY = 1")
    (tmp_path / "late.edit").touch()
    assert "late.py was edited while the command ran" in pay_per_round("flat", plugin)["flat"]
    assert Store().contents() == []


def test_a_helper_edited_after_its_import_leaves_the_runs_right(tmp_path):
    plugin = tmp_path / "rule.py"
    preamble = "import early" + EDITS_ITSELF.format(helper="early")
    plugin.write_text(flat_pay_plugin(pay="pay()", preamble=preamble))
    (tmp_path / "early.py").write_text("PAY = 1")
    (tmp_path / "early.edit").touch()
    with pytest.warns(ArenaWarning, match="not checked for repeatability"):
        assert pay_per_round("flat", plugin) == {"flat": {1}}


@pytest.mark.parametrize(("jobs", "seeds"), [(1, 6), (2, 6), (1, 1)])
def test_an_unrepeatable_policy_gets_no_rank_and_is_not_stored(jobs, seeds):
    sound = ["own-draws", "seeded-in-passing"]
    unsound = ["global-numpy", "fresh-generator", "counter"] + ["remembers-first"] * (seeds > 1)
    options = {"scenarios": SMALL, "seeds": seeds, "jobs": jobs}
    results = compare(unsound + sound, plugins=PLUGINS / "unrepeatable.py", **options)
    assert sorted(standing.mechanism for standing in results.ranking) == sound
    assert [e.mechanism for e in results.failures if "not repeatable" in e.error] == unsound
    assert [mechanism for mechanism, _, _ in Store().contents()] == sound


FILLED_BY_A_HOOK = """
import attrs
from incentive_arena import CompensationPolicy, Offer, UserModel, hookimpl
TABLE = {}

@attrs.define
class Flat(CompensationPolicy):
    def offer(self, round):
        return Offer.menu(TABLE.get("pay", 0) * round.available)

@hookimpl
def arena_compensation_policies():
    TABLE["pay"] = 2
    return {"flat": Flat()}
"""


def test_workers_call_the_hooks_of_a_file_and_of_a_distribution(tmp_path, monkeypatch):
    fake_distribution(tmp_path, "hooked", FILLED_BY_A_HOOK.replace('"flat"', '"installed"'))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "rule.py").write_text(FILLED_BY_A_HOOK)
    paid = pay_per_round(["flat", "installed"], tmp_path / "rule.py")
    assert paid == {"flat": {2}, "installed": {2}}


def test_workers_call_the_hooks_that_register_a_user_model(tmp_path):
    (tmp_path / "tastes.py").write_text(
        "import numpy as np\nfrom incentive_arena import UserModel\nTABLE = {}\n"
        "class Fixed(UserModel):\n    def estimates(self): return np.eye(12)[TABLE['arm']]"
    )
    (tmp_path / "rule.py").write_text(
        "import tastes\nfrom incentive_arena import hookimpl\n@hookimpl\n"
        "def arena_user_models():\n    tastes.TABLE['arm'] = 3\n"
        "    return {'fixed': tastes.Fixed()}"
    )
    paid = pay_per_round("no-compensation", tmp_path / "rule.py", scenarios=f"{SMALL},user=fixed")
    assert paid == {"no-compensation": {0}}


def record(regret=1.0, paid_rounds=0, **own):
    totals = np.array([regret, 0, 2 * regret, 0, paid_rounds, 0])
    return RunRecord(totals, np.array([[regret], [0]]), own)


def test_agreement_is_relative_and_covers_a_scenarios_own_totals():
    assert replays.agree(record(1e-8, joy=1), record(1e-8 * (1 + 1e-12), joy=1))
    assert not replays.agree(record(1e-8), record(1.001e-8))
    assert not replays.agree(record(joy=1), record(joy=2))
    assert not replays.agree(record(joy=1), record())


def test_the_witness_is_the_most_active_run_after_the_first():
    runs = {seed: record(paid_rounds=count) for seed, count in enumerate([9, 0, 5, 0])}
    assert replays.witness(runs) == 2
