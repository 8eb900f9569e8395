import json
import os
import subprocess
import sys

import attrs
import pytest

from arena_leaderboard import merge
from helpers import PLUGINS, ROOT, SMALL, arena, flat_pay_plugin
from incentive_arena import InputError, Results, compare, verify


@pytest.fixture(scope="module")
def honest():
    return compare(
        ["ilinucb-infogap", "no-compensation"], suite="quick", seeds=8, horizon=40, cache=False
    )


def saved(tmp_path, results, edit=lambda document: None):
    document = json.loads(results.to_json())
    edit(document)
    (tmp_path / "results.json").write_text(json.dumps(document))
    return tmp_path / "results.json"


def test_honest_results_verify_whole_or_by_sample_without_the_store(honest, tmp_path, own_store):
    assert "6 of 6 entries" in arena("verify", saved(tmp_path, honest)).stdout
    assert "2 of 6 entries" in arena("verify", saved(tmp_path, honest), "--sample", 2).stdout
    assert not list(own_store.iterdir())


def blas_kernels(environment):
    code = "import numpy, threadpoolctl as t; print(t.threadpool_info()[0].get('architecture'))"
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip()


def test_honest_results_verify_under_another_blas_kernel(tmp_path):
    other = os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}
    if (own := blas_kernels(os.environ)) == blas_kernels(other):
        pytest.skip(f"this BLAS cannot be made to change its kernel from {own}")
    compare(suite="quick", seeds=2, horizon=200, jobs=1).save(tmp_path / "r.json")
    arena("verify", tmp_path / "r.json", "--jobs", 1, env=other)


def test_released_results_verify_and_merge_after_gaining_parameters_and_totals(tmp_path):
    path = ROOT / "tests" / "released" / "standard.json"
    found = verify(path, sample=4, jobs=1)
    assert (found.differences, len(found.rerun)) == ((), 4)
    assert "another release computed its intervals and ties" in found.remarks[-1]

    old = Results.load(path)
    new = compare("no-compensation", suite="standard", seeds=8, horizon=600, jobs=1)
    grown = attrs.evolve(
        new,
        scenarios=tuple(
            attrs.evolve(s, parameters=s.parameters | {"wind": 2}) for s in new.scenarios
        ),
        entries=tuple(attrs.evolve(e, own_totals={"gusts": (1.0,) * 8}) for e in new.entries),
    )
    merged = merge({"old": old, "new": grown})
    assert [s.score for s in merged.ranking] == pytest.approx([s.score for s in old.ranking])
    assert merged.scenarios[0].parameters["wind"] == 2
    assert sum(bool(entry.own_totals) for entry in merged.entries) == 10

    first, *others = grown.scenarios
    windy = attrs.evolve(grown, scenarios=(attrs.evolve(first, spec="paper:wind=2"), *others))
    with pytest.raises(InputError, match=r"parameter wind of paper \(missing against 2"):
        merge({"old": old, "new": windy})


LOOK_ALIKES = ["Standard", "QUICK.", "st\u0430nd\u0430rd", "stándard", "standard ", "\u200bquick"]


@pytest.mark.parametrize("name", ["quick", "qu1ck", "standard:seeds=8", *LOOK_ALIKES])
def test_a_suite_with_a_scenario_dropped_passes_under_no_registered_name(honest, tmp_path, name):
    forged = Results(
        attrs.evolve(honest.setup, suite=name),
        honest.mechanisms,
        honest.scenarios[1:],
        tuple(entry for entry in honest.entries if entry.scenario != honest.scenarios[0].name),
    )
    (difference,) = verify(saved(tmp_path, forged), sample=1, jobs=1).differences
    assert difference.startswith("the scenarios are not those of the suite")
    with pytest.raises(InputError, match=difference):
        merge({"forged": forged})


def test_a_released_data_scenario_verifies_whatever_it_has_gained():
    found = verify(ROOT / "tests" / "released" / "own-suite.json", jobs=1)
    assert (found.differences, len(found.rerun)) == ((), 4)
    assert "no suite 'My Shop' is registered, so its scenarios may be any" in found.remarks


def test_a_generated_scenario_is_described_as_it_was_played(tmp_path):
    results = compare("no-compensation", scenarios="wild:draw=1", seeds=1, horizon=2, jobs=1)
    assert verify(saved(tmp_path, results), jobs=1).remarks == ()
    reworded = saved(tmp_path, results, lambda d: d["scenarios"][0].update(description="Easy."))
    assert verify(reworded, jobs=1).remarks == ("wild:draw=1 has another description here",)


def test_a_forged_regret_is_found_where_rewards_are_tiny(tmp_path):
    (tmp_path / "arms.csv").write_text("v1,x1,mean\n1,1,1e-8\n2,2,2e-8\n3,3,3e-8\n")
    scenario = f"arms:file={tmp_path / 'arms.csv'},noise=1e-8,horizon=10"
    honest = compare("no-compensation", scenarios=scenario, seeds=8, jobs=1)
    assert not verify(saved(tmp_path, honest), jobs=1).differences
    (entry,) = honest.entries
    lowered = attrs.evolve(entry, regret=tuple(regret / 100 for regret in entry.regret))
    forged = attrs.evolve(honest, entries=(lowered,))
    assert verify(saved(tmp_path, forged), jobs=1).differences[0].startswith("the regret of")
    with pytest.raises(InputError, match="conflict: they differ in the regret"):
        merge({"a": honest, "b": forged})


def test_a_forged_total_is_found_even_with_the_ranking_made_to_match(honest, tmp_path):
    first, *others = honest.entries
    lowered = attrs.evolve(
        first, regret=(*first.regret[:3], first.regret[3] * 0.999, *first.regret[4:])
    )
    forged = attrs.evolve(honest, entries=(lowered, *others))
    report = arena("verify", saved(tmp_path, forged), expect=1).stdout
    assert report.startswith("the regret of ilinucb-infogap in paper:horizon=1000 for seed 3 is ")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d["ranking"][0].update(score=1e-3), "score is 0.001 in the file"),
        (lambda d: d["ranking"][1].update(rank=1), "rank is 1 in the file, but 2 here"),
        (lambda d: d["ranking"].pop(), "does not list exactly"),
        (
            lambda d: d["mechanisms"][0]["parameters"].update(width=0.5),
            "width of ilinucb-infogap is 0.5",
        ),
        (lambda d: d["mechanisms"][0].update(parameters={}), "of ilinucb-infogap is missing"),
        (
            lambda d: d["scenarios"][0]["parameters"].pop("noise"),
            "noise of paper:horizon=1000 is missing",
        ),
        (
            lambda d: d["mechanisms"][0].update(
                parameters={}, origin=d["mechanisms"][0]["origin"] | {"sources": {}}
            ),
            "of ilinucb-infogap is missing",
        ),
        (
            lambda d: d["results"][0].update(own_totals={"fair": [1] * 8}),
            "has the total fair in the file",
        ),
        (
            lambda d: d["results"][0].update(status="not-applicable", error="x"),
            "is not-applicable: x in the file",
        ),
        (
            lambda d: (d.update(ranking_method=1), d["ranking"][0].update(rank=3)),
            "above a mechanism with a better",
        ),
        (
            lambda d: (d.update(ranking_method=1), d["ranking"][0].update(high=1e-3)),
            "does not hold its score",
        ),
        (lambda d: d["mechanisms"][0].update(spec="no-compensation"), "made it as no-compensation"),
        (lambda d: d["mechanisms"][0].update(spec=None), "defined in a script"),
        (
            lambda d: d["scenarios"][0]["random_regret"].__setitem__(0, 99.0),
            "random_regret for seed 0 is 99 in the file",
        ),
        (lambda d: d["mechanisms"][0]["origin"].update(distribution="mine"), "not from mine"),
        (lambda d: d["setup"].update(suite="standard"), "not those of the suite standard"),
        (lambda d: d["setup"].update(suite_version=7), "no version 7, only 1"),
        (
            lambda d: d["scenarios"][0].update(spec="arms:file=/etc/hostname"),
            "no fingerprint of its file",
        ),
    ],
)
def test_other_forgeries_are_named(honest, tmp_path, edit, message):
    assert message in "\n".join(verify(saved(tmp_path, honest, edit), jobs=1).differences)


def test_a_label_cannot_pass_one_mechanism_off_as_another(honest, tmp_path):
    def relabelled(label):
        text = honest.to_json().replace('"ilinucb-infogap"', f'"{label}"')
        (tmp_path / "r.json").write_text(
            text.replace(f'"spec":"{label}"', '"spec":"ilinucb-infogap"')
        )
        return verify(tmp_path / "r.json")

    assert "made it as ilinucb-infogap" in relabelled("ilinucb-infogap:width=0.01").differences[0]
    free = relabelled("my-rule")
    assert (free.differences, free.remarks) == ((), ("my-rule is a label for ilinucb-infogap",))


def test_picked_seeds_and_invented_failures_are_found(honest, tmp_path):
    text = honest.to_json().replace("[0,1,2,3,4,5,6,7]", "[0,1,2,3,4,5,6,9]")
    (tmp_path / "r.json").write_text(text)
    assert "not consecutive" in verify(tmp_path / "r.json", sample=1).differences[0]

    first, *others = honest.entries
    forged = attrs.evolve(
        honest, entries=(attrs.evolve(first, status="failed", error="x"), *others)
    )
    (difference,) = verify(saved(tmp_path, forged)).differences
    assert difference.endswith("is failed: x in the file, but ok here")


def test_a_mechanism_that_saw_one_price_verifies_when_rescored_at_another(tmp_path):
    source = flat_pay_plugin(pay="self.pay").replace(
        "    def offer",
        "    sees_price = True\n\n"
        "    def start(self, setting):\n"
        "        self.pay = 1 / setting.price\n\n"
        "    def offer",
    )
    (tmp_path / "rule.py").write_text(source)
    options = {"plugins": tmp_path / "rule.py", "jobs": 1}
    rescored = compare("flat", scenarios=SMALL, seeds=1, price=4, **options).at_price(2)
    assert rescored.entries[0].compensation == (60 / 4,)
    assert not verify(saved(tmp_path, rescored), **options).differences

    def as_released(document):
        """0.2.0 ranked it at any price."""
        blind = (attrs.evolve(rescored.mechanisms[0], shown_price=None),)
        (row,) = json.loads(attrs.evolve(rescored, mechanisms=blind).to_json())["ranking"]
        del row["money_paid"], row["worst_scenario"]
        document.update(format_version=2, ranking=[row])

    found = verify(saved(tmp_path, rescored, as_released), **options)
    assert not found.differences
    assert found.remarks[0].startswith("flat is no longer ranked. It sees the price")


def test_a_real_failure_verifies(tmp_path):
    plugins = PLUGINS / "faulty.py"
    results = compare(["raises", "no-compensation"], scenarios=SMALL, seeds=1, plugins=plugins)
    found = verify(saved(tmp_path, results), plugins=plugins)
    assert (found.differences, len(found.rerun)) == ((), 2)


def test_only_plugins_that_the_caller_names_are_run(tmp_path):
    plugin, marker = tmp_path / "rule.py", tmp_path / "imported"
    plugin.write_text(flat_pay_plugin(preamble=f"open({str(marker)!r}, 'w')"))
    arena(
        "compare", "flat", "--plugin", plugin, "--scenario", SMALL, "--out", "r.json", cwd=tmp_path
    )
    marker.unlink()
    assert "--plugin" in arena("verify", "r.json", cwd=tmp_path, expect=1, process=True).stdout
    assert not marker.exists()
    arena("verify", "r.json", "--plugin", plugin, cwd=tmp_path)


def test_data_is_recognised_by_content_and_no_path_is_recorded(tmp_path):
    (tmp_path / "private").mkdir()
    data, plugins = tmp_path / "private" / "pay.txt", PLUGINS / "logged.py"
    data.write_text("0.25")
    results = compare(f"pay-from-file:file={data}", scenarios=SMALL, seeds=1, plugins=plugins)
    assert results.mechanisms[0].name == "pay-from-file:file=pay.txt"
    assert "/" not in results.to_json()
    file = saved(tmp_path, results)
    (tmp_path / "pay.txt").write_text("0.5")
    assert "name it with --data" in verify(file, plugins=plugins).differences[0]
    renamed = data.rename(tmp_path / "renamed.txt")
    assert not verify(file, plugins=plugins, data=[renamed]).differences


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d.update(format_version=4), "newer"),
        (lambda d: d.pop("format_version"), "no format_version"),
        (lambda d: d.pop("setup"), "setup"),
        (lambda d: d["results"].pop(), "has 0 entries"),
        (lambda d: d["results"].append(d["results"][0]), "has 2 entries"),
        (lambda d: d["results"][0]["regret"].pop(), "regret of ilinucb-infogap"),
        (lambda d: d["results"][0]["regret"].__setitem__(0, -1), "regret of ilinucb-infogap"),
        (lambda d: d["results"][0]["regret"].__setitem__(0, "1"), r"results\[0\].regret\[0\]"),
        (lambda d: d["results"][0]["regret"].__setitem__(0, float("nan")), r"regret\[0\]"),
        (lambda d: d["results"][0].update(track="no-gap"), "another track"),
        (lambda d: d["results"][0].update(mechanism="stranger"), "ilinucb-infogap in .* has 0"),
        (lambda d: d["mechanisms"][0].update(description="\ud800"), "description"),
        (lambda d: d["scenarios"][0].update(checkpoints=[]), "checkpoints"),
    ],
)
def test_a_malformed_file_is_refused(honest, tmp_path, edit, message):
    with pytest.raises(InputError, match=f"results.json: .*{message}"):
        Results.load(saved(tmp_path, honest, edit))
