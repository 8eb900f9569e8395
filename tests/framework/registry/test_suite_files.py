import pytest

from arena_worlds import arena_scenarios
from helpers import arena, compare_json, totals
from incentive_arena import InputError, compare
from incentive_arena.registry import kinds
from incentive_arena.registry.registry import Registry

SUITE = """
name = "mine"
version = 3
seeds = 2
include = ["paper:horizon=20"]

[scenarios.shaky]
base = "paper-indices"
description = "Few arms and a shaky hand."
arms = 9
horizon = 50
features.rescale = true
user = { name = "logit", temperature = 0.5 }
"""
SHAKY = "paper-indices:arms=9,horizon=50,features.rescale=true,user=logit,user.temperature=0.5"


def test_a_suite_file_means_what_the_command_line_would(tmp_path):
    file = tmp_path / "suite.toml"
    file.write_text(SUITE.replace("\n", "\r\n"), encoding="utf-8-sig")  # as Notepad saves it
    document = compare_json("no-compensation", "--suite", file, "--out", tmp_path / "results.json")
    assert (document["setup"]["suite"], document["setup"]["suite_version"]) == ("mine", 3)
    assert [scenario["name"] for scenario in document["scenarios"]] == ["paper:horizon=20", "shaky"]
    found = totals(
        compare_json(
            "no-compensation",
            "--plugin",
            file,
            "--seeds",
            2,
            "--scenario",
            "shaky",
            "--scenario",
            SHAKY,
            "--no-cache",
        )
    )
    assert {*map(str, found.values())} == {str(totals(document)["no-compensation", "shaky"])}
    file.unlink()
    arena("verify", tmp_path / "results.json")


def test_data_files_are_found_from_the_suite_files_folder(tmp_path):
    (tmp_path / "suite.toml").write_text(
        'include = ["arms:file=data/arms.csv"]\n'
        '[scenarios.x]\nbase = "arms"\nfile = "data/arms.csv"'
    )
    with pytest.raises(InputError, match=r"arms\.csv"):
        compare(suite=tmp_path / "suite.toml")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/arms.csv").write_text("v1,v2,x1,mean\n1,0,1,0.5\n0,1,0.5,0.25\n")
    results = compare("no-compensation", suite=tmp_path / "suite.toml", seeds=1, horizon=5)
    assert results.scenarios[0].spec == "arms:file=arms.csv"
    assert tmp_path.name not in results.to_json()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds", "seed", "unknown key 'seed'; did you mean 'seeds'?"),
        ("[scenarios", "[scenario", "unknown key 'scenario'; did you mean 'scenarios'?"),
        ("arms = 9", "arm = 9", "scenarios.shaky: .*'arm'; did you mean 'arms'?"),
        ("temperature", "temprature", "'temprature'; did you mean 'temperature'?"),
        ("base =", "bsae =", "'bsae'"),
        ("arms = 9", "arms = 1", "arms must be at least 2"),
        ("arms = 9", "arms = [9]", "arms must be a whole number"),
        ("arms = 9", "arms = ", "line 10"),
        ("seeds = 2", 'seeds = "2"', "seeds must be a whole number"),
        ("seeds = 2", "seeds = 0", "seeds must be at least 1"),
        ("seeds = 2", "format_version = 2", "this release reads 1"),
        ("shaky]", "paper]", "registered already"),
        (SUITE, "", "it has no scenario"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    (tmp_path / "suite.toml").write_text(SUITE.replace(old, new))
    with pytest.raises(InputError, match=f"suite.toml: .*{message}"):
        compare(suite=tmp_path / "suite.toml")


def test_a_file_keeps_a_name_that_a_later_release_registered(tmp_path):
    (file := tmp_path / "mine.toml").write_text("[scenarios.shop]\narms = 7\n")
    registry = Registry.load([file])
    assert registry.resolve(kinds.SCENARIO, "shop").instance.arms == 7
    *_, played = registry.resolve(kinds.SUITE, "field").instance.members
    assert registry.resolve(kinds.SCENARIO, played).instance == arena_scenarios()["shop"]
