import gzip
import itertools
import json
import os
import shlex

import attrs
import pytest

from arena_leaderboard import folder, merge, publish, rerun
from boards import AWKWARD, ORIGIN, PLAIN, awkward_board, board
from helpers import arena
from incentive_arena import InputError, Results, compare

FILES = {"index.html"} | {f"leaderboard.{kind}" for kind in ("md", "csv", "json", "tex", "svg")}


def only(*names, **options):
    return board({name: PLAIN[name] for name in names}, **options)


def changed(results, part, **fields):
    first, *rest = getattr(results, part)
    return attrs.evolve(results, **{part: (attrs.evolve(first, **fields), *rest)})


def contents(path):
    return {f.relative_to(path).as_posix(): f.read_bytes() for f in path.rglob("*") if f.is_file()}


def test_merging_parts_ranks_as_one_comparison_would():
    merged = merge({"a": only("payer", "miser"), "b": only("miser", "waster", "insider")})
    assert merged.ranking == board().ranking
    assert [info.name for info in merged.mechanisms] == ["insider", "miser", "payer", "waster"]


def test_rounding_versions_and_order_do_not_matter():
    ours = only("payer", "miser")
    theirs = changed(ours, "entries", regret=tuple(r * (1 + 1e-12) for r in ours.entries[0].regret))
    theirs = changed(theirs, "scenarios", origin=attrs.evolve(ORIGIN, sources={}, libraries={}))
    third = only("waster", scenarios=("south", "north"), horizon=100)
    orders = itertools.permutations([ours, theirs, third])
    assert len({merge(dict(zip("abc", order, strict=True))).to_json() for order in orders}) == 1


def test_a_data_file_counts_by_content_and_not_by_name():
    def using(file, digest):
        origin = attrs.evolve(ORIGIN, data={"file": digest})
        return changed(board(), "scenarios", parameters={"file": file}, origin=origin)

    assert merge({"a": using("a.csv", "11"), "b": using("b.csv", "11")}).ranking == board().ranking
    with pytest.raises(InputError, match=r"data behind file of north \(11 against 22\)"):
        merge({"a": using("a.csv", "11"), "b": using("a.csv", "22")})


def test_a_file_in_which_nothing_ran_does_not_hide_the_worlds():
    empty = only("miser", scenarios=("north",), failing=["miser"])
    empty = changed(empty, "scenarios", random_regret=())
    merged = merge({"a": empty, "b": only("payer", scenarios=("north",))})
    assert [(s.mechanism, round(s.score, 9)) for s in merged.ranking] == [("payer", 0.2)]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (board(suite="other"), r"not comparable: they differ in suite \(trial against other\)"),
        (board(suite_version=2), r"suite version \(1 against 2\)"),
        (board(seeds=10), r"seeds \(8 seeds \(0 to 7\) against 10 seeds"),
        (board(budget=5.0), r"budget \(none against 5.0\)"),
        (board(scenarios=("north",)), r"scenarios \(\['north', 'south'\] against \['north'\]"),
        (changed(board(), "scenarios", checkpoints=(1, 10, 99)), r"horizon of north \(100 against"),
        (changed(board(), "scenarios", parameters={"arms": 6}), "parameter arms of north"),
        (changed(board(), "scenarios", random_regret=(100.1,) * 8), "worlds of north"),
        (board(price=2.0), "price 1 and b at price 2; choose one with --price"),
        (board({"payer": (5.01, 15)}), "conflict: they differ in the regret of payer in north"),
        (board(failing=["payer"]), r"status of payer in south \(ok against failed: seed 3"),
        (changed(board(), "mechanisms", parameters={}), "parameter label of payer"),
        (changed(board(), "mechanisms", track="no-gap"), "track of payer"),
        (changed(board(), "entries", regret_curve=board().entries[2].regret_curve), "regret_curve"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_merged_is_refused_by_name(other, message):
    with pytest.raises(InputError, match=message):
        merge({"a": board(), "b": other})


def test_a_price_rescores_files_of_any_price():
    merged = merge({"a": only("payer"), "b": only("miser", price=2.0)}, price=10)
    scores = {standing.mechanism: standing.score for standing in merged.ranking}
    assert scores == pytest.approx({"miser": 0.4, "payer": 1.55})


def test_the_command_gives_the_same_bytes_in_any_order_and_process(tmp_path):
    only("payer", "insider").save(tmp_path / "a.json")
    only("miser", "waster", failing=["waster"]).save(tmp_path / "b.json")
    for salt, files in (("1", ["a.json", "b.json"]), ("2", ["b.json", "a.json"])):
        environment = os.environ | {"PYTHONHASHSEED": salt}
        done = arena("publish", *files, "--to", f"new/{salt}", cwd=tmp_path, env=environment)
    assert done.stdout.startswith("Published 4 mechanisms")
    assert "waster is not ranked. It failed in south" in done.stderr
    written = contents(tmp_path / "new/1")
    assert written == contents(tmp_path / "new/2")
    assert {name for name in written if not name.startswith("parts/")} == FILES | {folder.RECORD}
    assert not any(str(tmp_path).encode() in content for content in written.values())
    merged = Results.load(tmp_path / "new/1/leaderboard.json")
    assert [standing.mechanism for standing in merged.ranking] == ["payer", "miser", "insider"]
    assert "| some-plugin 1.10 |" in written["leaderboard.md"].decode()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (board(seeds=10).to_json(), "a.json and b.json are not comparable: they differ in seeds"),
        ("{", "b.json: not a results file"),
        (json.dumps({"format_version": 99}), "newer"),
    ],
    ids=["other seeds", "malformed", "newer"],
)
def test_the_command_refuses_bad_input_and_writes_nothing(tmp_path, text, message):
    board().save(tmp_path / "a.json")
    (tmp_path / "b.json").write_text(text)
    done = arena("publish", "a.json", "b.json", "--to", "site", cwd=tmp_path, expect=2)
    assert message in done.stderr
    assert not (tmp_path / "site").exists()


def test_publishing_again_replaces_its_own_files_and_no_others(tmp_path):
    (tmp_path / "CNAME").write_text("mine")
    publish(board(price=0.3), tmp_path)
    (tmp_path / "parts/mine.js").write_text("mine")
    publish(board({"x": (1, 1)}, failing=["x"]), tmp_path)
    assert (tmp_path / "parts/mine.js").read_text() == "mine"
    assert b"payer" not in b"".join(contents(tmp_path).values())
    assert (tmp_path / "CNAME").read_text() == "mine"


@pytest.mark.parametrize("name", ["b", folder.RECORD])
@pytest.mark.parametrize("published_before", [False, True])
def test_a_foreign_or_edited_file_stops_everything(tmp_path, name, published_before):
    if published_before:
        folder.write_files(tmp_path, {"a": b"1", "b": b"1"})
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"holds {name}, which publishing did not write"):
        folder.write_files(tmp_path, {"a": b"2", "b": b"2"})
    assert contents(tmp_path) == before


def test_a_link_is_not_written_through(tmp_path):
    site = tmp_path / "site"
    folder.write_files(site, {"a": b"1"})
    (site / "a").rename(tmp_path / "kept")
    (site / "a").symlink_to(tmp_path / "kept")
    with pytest.raises(InputError, match="holds a,"):
        folder.write_files(site, {"a": b"2"})
    assert (tmp_path / "kept").read_bytes() == b"1"


def test_an_interrupted_publication_can_be_followed_by_any_other(tmp_path):
    folder.write_files(tmp_path, {"a": b"1", "b": b"1"})
    with pytest.raises(InputError, match="cannot write"):
        folder.write_files(tmp_path, {"a": b"2", "no-folder/c": b"2", "b": b"2"})
    assert [(tmp_path / name).read_bytes() for name in "ab"] == [b"2", b"1"]
    folder.write_files(tmp_path, {"a": b"3", "b": b"3"})
    assert [(tmp_path / name).read_bytes() for name in "ab"] == [b"3", b"3"]


def test_a_file_in_place_of_the_folder_is_an_input_error(tmp_path):
    (tmp_path / "site").write_text("mine")
    with pytest.raises(InputError, match="cannot publish to"):
        folder.write_files(tmp_path / "site", {"a": b"1"})


@pytest.mark.parametrize(
    "terms",
    [
        {"suite": "quick", "first_seed": 5, "price": 0.5, "budget": 0.0},
        {"scenarios": {"a label": "paper:arms=7,system_dim=6"}},
        {"scenarios": ["paper", "paper:user=informed"], "floor": 0.3},
    ],
)
def test_the_command_of_a_row_reproduces_it(terms):
    results = compare(["ilinucb-infogap:width=0.1"], seeds=2, horizon=30, jobs=1, **terms)
    program, *words = shlex.split(rerun.commands(results)["ilinucb-infogap:width=0.1"])
    (found,) = json.loads(arena(*words, "--format", "json").stdout)["ranking"]
    assert program == "arena"
    assert found["score"] == pytest.approx(results.ranking[0].score, rel=1e-12)


def test_the_command_quotes_names_and_names_plugin_files():
    results = awkward_board()
    for info in results.mechanisms:
        words = shlex.split(rerun.commands(results)[info.name])
        assert words[2:7] == [info.name, "--scenario", AWKWARD[3], "--scenario", AWKWARD[1]]
    origin = attrs.evolve(ORIGIN, distribution="my rule.py")
    dashed = attrs.evolve(results.mechanisms[0], name="--out=x", spec="--out=x", origin=origin)
    (line,) = rerun.commands(attrs.evolve(results, mechanisms=(dashed,))).values()
    assert line.endswith("--plugin 'my rule.py' -- --out=x")
    assert not rerun.commands(attrs.evolve(results, mechanisms=(attrs.evolve(dashed, spec=None),)))


def test_results_named_gz_are_compressed_and_a_damaged_file_is_refused(tmp_path):
    file = tmp_path / "a.json.gz"
    board().save(file)
    assert gzip.decompress(file.read_bytes()).decode() == board().to_json()
    assert Results.load(file).to_json() == board().to_json()
    for damaged in (file.read_bytes()[:-30], b"{}"):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match=r"cannot read .*a\.json\.gz"):
            Results.load(file)
