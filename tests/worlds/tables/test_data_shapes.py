"""Tables in the shapes of public data sets give the worlds of a clean file, or say what to set."""

import gzip
import io
import lzma
import pickle
import re
import unicodedata
import zipfile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

from arena_worlds import Arms, Ratings
from helpers import ROOT
from incentive_arena import InputError, compare, verify, worlds
from incentive_arena.support import are_index_features

_rng = np.random.default_rng(0)
MATRIX = np.where(_rng.random((24, 10)) < 0.75, _rng.integers(1, 6, size=(24, 10)), 0)
ROWS = [(u + 1, i + 1, int(MATRIX[u, i])) for u, i in np.argwhere(MATRIX).tolist()]
HEADER = ("user", "item", "rating")


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def every_pair(unrated):
    return text([HEADER, *((u + 1, i + 1, r or unrated) for (u, i), r in np.ndenumerate(MATRIX))])


def matrix(unrated, lead=lambda person, row: ()):
    return [[*lead(u, row), *(r or unrated for r in row)] for u, row in enumerate(MATRIX)]


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(*sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


CLEAN = text([HEADER, *ROWS])
ACCENTED = text([HEADER, *((f"Zoë {u}", f"thé {i}", r) for u, i, r in ROWS)], ";")
WIDE = {"layout": "wide"}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("shapes") / "table"

    def load(content, kind=Ratings, **settings):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return kind(file=path, **settings).prepare().pool

    return load


@pytest.fixture(scope="module")
def clean(load):
    return load(CLEAN)


SAME_DATA = {
    "no header, tabs, times": (text([(*row, 10**9) for row in ROWS], "\t"), {}),
    "no header, commas in cells": (text([(*row, "1,000,000,000") for row in ROWS], "\t"), {}),
    "no header, a padded title": ("Shop,,\n,,\n" + text(ROWS), {}),
    "no header, double colons": (text(ROWS, "::"), {}),
    "no header, aligned": ("".join(f"{u:4} {i:3} {r:3} \n" for u, i, r in ROWS), {}),
    "no header, a title": ("Export of 5 May, all shops\n\n" + text(ROWS), {}),
    "no header, numbered": (
        text((r, "x", i, "y", u) for u, i, r in ROWS),
        {"user_column": "5", "item_column": "3", "rating_column": "1"},
    ),
    "typed names": (text([("user_id:token", "item_id:token", "rating:float"), *ROWS], "\t"), {}),
    "other names": (text([("userID", "artistID", "weight"), *ROWS], " "), {}),
    "a rating beside a weight": (text([(*HEADER, "weight"), *((*row, 1) for row in ROWS)]), {}),
    "gzip": (gzip.compress(CLEAN.encode()), {}),
    "zip": (zipped(**{"a/r.csv": CLEAN, "__MACOSX/a/._r.csv": "x"}), {}),
    "workbook": (workbook([["Notes"]], [["Ratings"], [], HEADER, *ROWS]), {}),
    "Latin-1": (ACCENTED.encode("latin-1"), {}),
    "UTF-16": (ACCENTED.encode("utf-16"), {}),
    "two Unicode forms": (ACCENTED[:999] + unicodedata.normalize("NFD", ACCENTED[999:]), {}),
    "full-width digits": (CLEAN.replace("\n12,", "\n\uff11\uff12,", 1), {}),
    "an unnamed last column": (text([(*HEADER, ""), *((*row, 7) for row in ROWS)]), {}),
    "pivot, titles": (
        text([["Shop", *9 * [""]], ["Rows", 24, *8 * [""]], range(10), *matrix("")]),
        WIDE,
    ),
    "matrix, a title": (text([["Shop", *9 * [""]], *matrix("")]), WIDE),
    "NA": (every_pair("NA"), {}),
    "blank": (every_pair(""), {}),
    "zero": (every_pair(0), {"missing": "0"}),
    "a code in words": (every_pair("?"), {"missing": "?"}),
    "pivot": (text([["user", *range(1, 11)], *matrix("NA", lambda u, _: [99 - u])]), WIDE),
    "pivot, no ids": (text([list("abcdefghij"), *matrix("")]), WIDE),
    "pivot, no header": (text(matrix("", lambda u, _: [f"p{u}"])), WIDE),
    "matrix": (text(matrix(0), " "), WIDE | {"missing": "0"}),
    "counted": (text(matrix(99, lambda _, row: [(row > 0).sum()])), WIDE | {"missing": "99"}),
}


@pytest.mark.parametrize("shape", SAME_DATA)
def test_a_shape_gives_the_clean_result(load, clean, shape):
    content, settings = SAME_DATA[shape]
    pool = load(content, **settings)
    assert pool == clean
    assert pool.notes[0].startswith(f"read {len(ROWS)} ratings from 1 to 5, by 24 people of 10 it")


def test_parquet_and_frames_give_the_clean_result(load, clean, tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    duckdb.from_df(frame).write_parquet(str(tmp_path / "a"))
    assert load((tmp_path / "a").read_bytes()) == clean
    assert Ratings.from_frame(frame.set_index(["user", "item"])).pool == clean
    assert Ratings.from_frame(duckdb.from_df(frame)).pool == clean  # an Arrow stream
    pivot = frame.pivot(index="user", columns="item", values="rating")
    assert Ratings.from_frame(pivot, layout="wide").pool == clean


def test_a_frame_plays_as_its_file_does(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    held = Ratings.from_frame(pd.DataFrame(ROWS, columns=HEADER), noise=0.2)
    scenarios = {"frame": held, "file": f"ratings:file={tmp_path / 'a.csv'},noise=0.2"}
    first, second = compare(
        "ilinucb-infogap", scenarios=scenarios, horizon=20, seeds=2, jobs=1
    ).entries
    assert first.regret == second.regret != ()
    assert len(pickle.dumps(held)) < 5000


def test_what_was_assumed_is_noted(load):
    assert "no header, so columns 1, 2 and 3 are taken as user, item" in load(text(ROWS)).notes[0]
    assert f"no rating, left out: {(MATRIX == 0).sum()}" in load(every_pair("NA")).notes[0]
    counted = load(SAME_DATA["counted"][0], layout="wide", missing="none").notes[0]
    assert "of 10 items" in counted
    assert "column 1 counts each person's ratings" in counted


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (every_pair(0), {}, "set missing=0 if 0 means 'not rated', or missing=none"),
        (every_pair(99), {}, "are 99, and the others run from 1 to 5; set missing=99"),
        (every_pair(-1), {}, "set missing=-1"),
        (text(matrix(0)), WIDE, "set missing=0"),
        (text(matrix(0)), {}, "10 columns and no header; if each row is a person"),
        (SAME_DATA["pivot"][0], {}, "set layout=wide"),
        (text(matrix("", lambda u, _: [99 - u])), WIDE, "if it names people, set user_column=1"),
        (text([range(99, 89, -1), *matrix("")]), WIDE, "set header=yes or header=no"),
        ("196,242,3\n" + text(ROWS), {"user_column": "196"}, "number from 1 to 3, not '196'"),
        ("A,B,3\n" + text(ROWS), {"user_column": "A", "rating_column": "3"}, "this row is data"),
        (text([HEADER, (1, 1, "NA")]), {}, "it holds no rating"),
        (CLEAN + '1,2,3,"oops\n1,3,4\n', {}, f"row {len(ROWS) + 2}: a quoted cell does not end"),
        (CLEAN + '"1,2,3\n1,3,4\n', {}, f"row {len(ROWS) + 2}: a quoted cell does not end"),
        (workbook([[], HEADER, *ROWS[:3], (1, 2, "good")]), {}, "row 6, column 'rating': 'good'"),
        (workbook([HEADER, *ROWS], [HEADER, *ROWS]), {}, "several sheets hold a table"),
        (zipped(a=CLEAN, b=CLEAN), {}, "it holds 2 files ('a', 'b'); unpack it"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "it cannot be opened"),
        (lzma.compress(CLEAN.encode()), {}, "plain or in a gzip or a zip"),
        (workbook([]), {}, "it holds no table"),
        (b"PAR1" + bytes(50), {}, "it cannot be opened"),
        (every_pair(-1), {"missing": "none", "transform": "log"}, "needs counts, but one is -1"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_doubt_stops_the_reading(load, content, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(content, **settings)


@pytest.mark.parametrize("scale", [[0, 0, 0, 0, 1], [-1, -1, 0, 1, 1], [-2, -1, 0, 1, 2]])
def test_clicks_and_votes_hold_no_code(load, scale):
    pool = load(text([HEADER, *((u, i, scale[r - 1]) for u, i, r in ROWS)]))
    assert pool.notes[0].startswith(f"read {len(ROWS)} ratings from {scale[0]} to {scale[-1]}")


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped(a=content)])
def test_an_archive_past_the_limit_is_refused(load, clean, monkeypatch, pack):
    content = pack(CLEAN.encode())
    monkeypatch.setattr("arena_worlds.tables.sources.MAX_UNPACKED", len(CLEAN))
    assert load(content) == clean
    monkeypatch.setattr("arena_worlds.tables.sources.MAX_UNPACKED", len(CLEAN) - 1)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        load(content)


def test_play_counts_are_named_and_their_logarithm_spreads_the_weight(load):
    rng = np.random.default_rng(0)
    counts = np.rint(np.exp(rng.normal(5, 2, size=(60, 40)))).astype(int) + 1
    content = text([HEADER, *((u, i, count) for (u, i), count in np.ndenumerate(counts))])

    def top_share(pool):
        weights = np.sort(np.square(pool.user_features).sum(axis=1))
        return weights[-5:].sum() / weights.sum()

    raw, treated = load(content), load(content, transform="log")
    assert top_share(raw) > 0.8 > 0.4 > top_share(treated)
    assert raw.notes[-1].startswith(f"5 of the 40 arms hold {top_share(raw):.0%} of the weight")
    assert raw.notes[-1].endswith("set transform=log")
    assert len(treated.notes) == len(raw.notes) - 1
    logs = text([HEADER, *((u, i, value) for (u, i), value in np.ndenumerate(np.log1p(counts)))])
    assert load(logs) == treated


def test_a_click_log_is_averaged_by_item(load):
    log = (
        ",item_id,click,user_feature_0\n0,tea,1,aa\n1,jam,0,aa\n2,tea,0,bb\n3,jam,0,aa\n4,jam,1,c\n"
    )
    pool = load(log, Arms, layout="log")
    assert dict(zip(pool.ids, pool.truth, strict=True)) == {"tea": 1 / 2, "jam": 1 / 3}
    for settings in [{}, {"features": "indices"}]:
        with pytest.raises(InputError, match="set layout=log"):
            load(log, Arms, **settings)


def test_a_table_of_means_alone_gives_both_sides_indices(load):
    pool = load("arm,mean\na,0.3\nb,0.1\n", Arms, features="indices")
    world = pool.world(pool.truth)
    assert are_index_features(world.user_features)
    assert are_index_features(world.system_features)


def test_feature_columns_keep_their_own_names(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('book_id,title,year,n,average_rating\n7,"A, b",1990,3,4.5\n8,C,2001,9,3.5\n')
    for world in worlds(f"arms:file={path},system_columns=year+n,user_columns=Year", range(4))[1]:
        rows = np.column_stack([world.system_features, world.user_features, world.means]).tolist()
        by_id = dict(zip(world.arm_ids, rows, strict=True))
        assert by_id == {"7": [3, 1990, 1990, 4.5], "8": [9, 2001, 2001, 3.5]}


def test_worlds_name_the_items_and_results_do_not(tmp_path):
    # Everyone likes the teas or the jams, so the first factor tells them apart.
    items = ["tea-a", "tea-b", "jam-a", "jam-b"]
    rows = [(u, i, 1 + 4 * (u % 2 == (i[0] == "t"))) for u in range(6) for i in items]
    (tmp_path / "a.csv").write_text(text([HEADER, *rows]))
    spec = f"ratings:file={tmp_path / 'a.csv'},user_dim=1,min_ratings=2,rewards=clicks"
    for world in worlds(spec, range(4))[1]:
        liked = {
            item[:3] for item, mean in zip(world.arm_ids, world.means, strict=True) if mean > 0.5
        }
        assert (sorted(world.arm_ids), len(liked)) == (sorted(items), 1)
    results = compare("no-compensation", scenarios=spec, horizon=5, seeds=1, jobs=1)
    assert "tea-" not in results.to_json()


def test_a_suite_file_may_end_in_capitals(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / "shop.TOML").write_text('[scenarios.shop]\nbase = "ratings"\nfile = "a.csv"\n')
    assert worlds("shop", [0], plugins=tmp_path / "shop.TOML")[0].pool.notes[0].startswith("read")
    results = compare("ilinucb-infogap", suite=tmp_path / "shop.TOML", horizon=5, seeds=1, jobs=1)
    assert [entry.status for entry in results.entries] == ["ok"]


def test_results_of_the_first_release_verify_even_where_it_misread(tmp_path):
    """Its file has no header, zeros for "not rated" and ids in two Unicode forms."""
    folder = ROOT / "tests" / "released"
    found = verify(folder / "data.json", data=[folder / "ratings.csv", folder / "arms.csv"], jobs=1)
    assert found.differences == ()
    assert len(found.rerun) == 2
