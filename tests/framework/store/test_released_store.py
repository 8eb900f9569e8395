"""A store, a suite file and its results, as release 0.1.0 wrote and read them.

arena compare --suite shop.toml --horizon 50 --seeds 2 no-compensation bonus-menu --out shop.json
"""

import contextlib
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import attrs
import numpy as np
import pytest

from helpers import ROOT
from incentive_arena import ArenaWarning, compare
from incentive_arena.store.database import FORMAT_VERSION, Store

RELEASED = ROOT / "tests" / "released"
ENTRIES = json.loads((RELEASED / "shop.json").read_text())["results"]


def query(statement):
    with contextlib.closing(sqlite3.connect(Store().path)) as database, database:
        return database.execute(statement).fetchall()


@pytest.fixture
def keys(own_store):
    shutil.copy(RELEASED / "runs.sqlite", own_store)
    assert query("PRAGMA user_version") == [(1,)]
    return {(m, s): key for m, s, key in query("SELECT mechanism, scenario, key FROM runs")}


def test_the_store_opens_whole_even_from_several_commands_at_once(keys):
    with ThreadPoolExecutor(4) as threads:
        listings = list(threads.map(lambda _: Store().contents(), range(4)))
    assert listings == 4 * [sorted((e["mechanism"], e["scenario"], 2) for e in ENTRIES)]
    assert query("PRAGMA user_version") == [(FORMAT_VERSION,)]
    for entry in ENTRIES:
        (runs,) = Store().get(keys[entry["mechanism"], entry["scenario"]], [0, 1])
        assert [run.totals[0] for run in runs.values()] == entry["regret"]
        assert [run.curves[1, -1] for run in runs.values()] == entry["compensation"]
        assert [run.own_totals for run in runs.values()] == [{}, {}]


def test_a_migrated_store_keeps_and_guards_a_scenarios_own_totals(keys):
    store = Store()
    (runs,) = store.get(keys["bonus-menu", "fickle"], [0, 1])
    own = {"z": 0.1 + 0.2, "größe": np.float32(3)}
    store.put("new", "m", "s", {7: attrs.evolve(runs[0], own_totals=own)})
    (found,) = store.get("new", [7])
    assert list(found[7].own_totals.items()) == list(own.items())
    assert found[7].curves.tolist() == runs[0].curves.tolist()
    query("""UPDATE runs SET own_totals = CAST('{"z": 1}' AS BLOB)""")
    assert store.get("new", [7]) == []


def test_a_newer_store_is_left_alone_and_clearing_is_not_advised(keys):
    query("PRAGMA user_version = 99")
    with pytest.warns(ArenaWarning, match=r"a newer release wrote it\)$"):
        assert Store().get("any", [0]) == []
    assert query("PRAGMA user_version") == [(99,)]


def test_the_suite_file_means_the_same_worlds():
    names = ["no-compensation", "bonus-menu"]
    results = compare(names, suite=RELEASED / "shop.toml", horizon=50, seeds=2, jobs=1)
    assert (results.setup.suite, results.setup.suite_version) == ("shop", 1)
    for entry, old in zip(results.entries, ENTRIES, strict=True):
        assert (entry.mechanism, entry.scenario) == (old["mechanism"], old["scenario"])
        assert entry.regret == pytest.approx(old["regret"])
        assert entry.compensation == pytest.approx(old["compensation"])
