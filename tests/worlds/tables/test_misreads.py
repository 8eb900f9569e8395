"""No cell's text changes on its way in, and a guessed column is checked against the data."""

import gzip
import json
import re

import duckdb
import numpy as np
import pandas as pd
import pytest

from arena_worlds import Arms, Ratings
from arena_worlds.tables.long import read_long
from arena_worlds.tables.options import RatedOptions
from arena_worlds.tables.orders import read_orders
from arena_worlds.tables.wide import read_wide
from helpers import ROOT
from incentive_arena import InputError, verify

_STARS = np.random.default_rng(0).integers(1, 6, size=(24, 8))
ROWS = [(user, item, int(stars)) for (user, item), stars in np.ndenumerate(_STARS)]
HEADER = ("user", "item", "rating")
SHOWINGS = [(900 + row, f"ad{row % 4}", int(row % 5 == 0)) for row in range(24)]


def text(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / "a [1]*"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def read(source, **options):
    """Each row's item and rating."""
    cells = read_long(source, RatedOptions(**options))
    return list(zip(cells.item_ids[cells.items], cells.values, strict=True))


EXPECTED = [(str(item), stars) for _, item, stars in ROWS]


@pytest.mark.parametrize("separator", [",", ",   ", "::", " ", "   "])
def test_spaces_and_separators_inside_quotes_stay(save, separator):
    names = ["tea, green", "tea,green", "tea,  green", "tea::green", 'a,  ""b""', "a\n  b"]
    rows = [(1, f'"{name}"', 3, '"two  spaces"') for name in names]
    found = read(save(text([(*HEADER, "note"), *rows], separator)))
    assert [item for item, _ in found] == [name.replace('""', '"') for name in names]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_a_first_accent_far_down_is_decoded(save, encoding):
    rows = [(user, f"Heat {user % 20}", 1 + user % 3, "plain text " * 50) for user in range(2200)]
    content = text([(*HEADER, "note"), *rows, (1, "Amélie", 4, "")])
    assert content.index("é") > 10**6
    assert read(save(content.encode(encoding)))[-1] == ("Amélie", 4)


def test_frames_and_parquet_keep_their_text(save, tmp_path):
    names = ["Amélie", "tea,  green", 'a "b"', "a\r\nb", "a\nb"]
    frame = pd.DataFrame({"user": 1, "item": names, "rating": np.float32(0.1)})
    duckdb.from_df(frame).write_parquet(str(tmp_path / "b"))
    parquet = save((tmp_path / "b").read_bytes())
    for source in [frame, duckdb.from_df(frame), parquet]:
        assert read(source) == [(name, 0.1) for name in names]


def test_no_type_of_column_blocks_a_frame():
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame["month"] = [pd.Period(f"2024-0{1 + item}") for item in frame["item"]]
    frame = frame.assign(
        band=pd.cut(frame["user"], 3), z=1j, photo=b"\xff", tags=[[1]] * len(frame)
    )
    assert read(frame) == EXPECTED
    assert read(frame, item_column="month")[1] == ("2024-02", ROWS[1][2])


def test_one_text_among_a_frames_many_numbers_is_an_id():
    frame = pd.DataFrame({"user": range(5000), "item": 7, "rating": 3}, dtype=object)
    frame.loc[1234, "item"] = "A7"
    assert read(frame)[1233:1236] == [("7", 3), ("A7", 3), ("7", 3)]


def test_the_cells_of_a_row_stay_together_in_a_table_that_threads_share():
    rng, size = np.random.default_rng(0), 400_000
    ratings, times = (np.where(rng.random(size) < 0.1, np.nan, np.arange(size)) for _ in "rt")
    items = rng.integers(20, size=size)
    frame = pd.DataFrame({"user": 1, "item": items, "rating": ratings, "time": times})
    cells = read_long(frame, RatedOptions(missing="none"), timed=True)
    np.testing.assert_array_equal(cells.item_ids[cells.items].astype(int), items)
    np.testing.assert_array_equal(cells.values, ratings)
    np.testing.assert_array_equal(cells.times, times)


@pytest.mark.parametrize("form", ["%d %b %Y", "%d %B %Y", "%d-%b-%y", "%B %d, %Y %I:%M %p"])
def test_a_month_may_have_a_name(form):
    dates = pd.date_range("2023-12-30", periods=len(ROWS), freq="D", unit="s")
    frame = pd.DataFrame(ROWS, columns=HEADER).assign(date=dates.strftime(form))
    assert list(read_long(frame, RatedOptions(), timed=True).times) == list(dates.astype("int64"))


def test_orders_with_unknown_names_are_not_read_by_place(save):
    rows = [(f"2024-01-{1 + n:02}", f"c{n % 3}", "tea") for n in range(12)]
    path = save(text([("When", "Email", "Title"), *rows]))
    with pytest.raises(InputError, match="no user column among 'When', 'Email', 'Title'"):
        read_orders(path, RatedOptions())
    chosen = RatedOptions(user_column="Email", item_column="Title")
    assert list(read_orders(path, chosen).values) == [1, 1, 1]
    path = save(text((*row, 2, 3) for row in rows))
    with pytest.raises(InputError, match="no user column among '1', '2', '3', '4', '5'"):
        read_orders(path, RatedOptions())
    chosen = RatedOptions(user_column="2", item_column="3")
    assert list(read_orders(path, chosen).values) == [1, 1, 1]


def test_a_fault_in_a_frame_has_its_row():
    frame = pd.DataFrame([(1, 2, "3"), (None, None, None), (1, 3, "good")], columns=HEADER)
    with pytest.raises(InputError, match="the DataFrame, row 4, column 'rating': 'good'"):
        read(frame)


def test_json_lines_are_a_table(save):
    records = [{"overall": r, "reviewerID": u, "asin": i, "style": {"a": [1]}} for u, i, r in ROWS]
    del records[0]["style"]
    records[1]["asin"] = "1"
    lines = "\n".join(map(json.dumps, records))
    for content in [lines, gzip.compress(lines.encode("utf-8-sig")), json.dumps(records, indent=1)]:
        assert read(save(content)) == EXPECTED
    with pytest.raises(InputError, match="row 3, column 'overall': 'good' is not a number"):
        read(save("\n".join(map(json.dumps, [*records[:2], records[2] | {"overall": "good"}]))))


def test_a_comment_above_json_is_named_as_a_fault_in_json(save):
    with pytest.raises(InputError, match="Malformed JSON"):
        read(save('// ratings\n{"user": 1, "item": 2, "rating": 3}\n'))


def test_json_ids_that_look_like_times_stay_as_they_are(save):
    record = {"user": 1, "item": "2024-01-02T03:04:05Z", "rating": 3}
    assert read(save(json.dumps(record))) == [(record["item"], 3)]


def test_float_ids_are_whole_numbers(save):
    ids = ["7", "7.0", "7.00", "7.5", "7.000", "v7.0", "7.000000000"]
    found = read(save(text([HEADER, *((1, item, 3) for item in ids)])))
    assert [item for item, _ in found] == ["7", "7", "7", "7.5", "7.000", "v7.0", "7"]
    frame = pd.DataFrame(ROWS, columns=HEADER, dtype=float)
    assert read(frame) == EXPECTED
    pivot = frame.pivot(index="user", columns="item", values="rating")
    assert list(read_wide(pivot, RatedOptions()).item_ids) == list("01234567")
    arms = pd.DataFrame({"arm": [7.0, 8.0], "mean": [0.1, 0.2]})
    assert Arms.from_frame(arms, features="indices").pool.ids == ("7", "8")


def test_the_columns_taken_are_named(save):
    scenario = Ratings(file=save(text([("Member", "SKU", "Stars"), *ROWS]))).prepare()
    assert "columns 'Member', 'SKU' and 'Stars' are taken as user, item" in scenario.notes()[0]


DOUBTFUL = {
    "items first": ([(i, u, r) for u, i, r in ROWS], "8 ids in column 1 and 24 in column 2"),
    "named items first": ([(f"B{i}", f"A{u}", r) for u, i, r in ROWS[:96]], "8 ids in column 1"),
    "a row's id first": ([(n, i, r) for n, (_, i, r) in enumerate(ROWS)], "192 ids in column 1"),
    "times": ([(u, i, 14 * 10**8 + r) for u, i, r in ROWS], "as large as times"),
    "dates": ([HEADER, *((u, i, 20240100 + r) for u, i, r in ROWS)], "as large as times"),
    "stars last": ([(u, i, 2000 + r, r) for u, i, r in ROWS], "next column looks more like stars"),
    "an item's own": ([HEADER, *((u, i, 1 + i) for u, i, _ in ROWS)], "rows of each item"),
    "a person's own": ([HEADER, *((u, i, 1 + u) for u, i, _ in ROWS)], "rows of each person"),
    "a parcel's weight": (
        [("user", "item", "weight", "Quantity"), *((u, i, 70 * r, r) for u, i, r in ROWS)],
        "a weight is that of the goods",
    ),
}


@pytest.mark.parametrize("case", DOUBTFUL)
def test_a_guess_that_the_data_contradict_is_asked_about(save, case):
    rows, message = DOUBTFUL[case]
    path, has_header = save(text(rows)), rows[0][0] == "user"
    with pytest.raises(InputError, match=message):
        read(path)
    names = rows[0][:3] if has_header else "123"
    chosen = {f"{role}_column": name for role, name in zip(HEADER, names, strict=True)}
    expected = [(str(row[1]), row[2]) for row in rows[has_header:]]
    assert read(path, **chosen) == read(path, check_columns=False) == expected


@pytest.mark.parametrize(
    ("header", "settings", "message"),
    [
        ("id,ad_id,click", {"layout": "log"}, "'id', 'ad_id' could each be the id column"),
        ("id,banner,click", {"layout": "log"}, "24 rows have 24 ids, so these may name rows"),
        ("id,ad_id,click", {"features": "indices"}, "every value is 0 or 1; if each row is one"),
    ],
)
def test_the_rows_of_a_log_are_not_taken_for_arms(save, header, settings, message):
    path = save(f"{header}\n{text(SHOWINGS)}")
    with pytest.raises(InputError, match=message):
        Arms(file=path, **settings).prepare()
    pool = Arms(file=path, layout="log", id_column=header.split(",")[1]).prepare().pool
    assert sorted(pool.ids) == ["ad0", "ad1", "ad2", "ad3"]


def test_a_log_may_show_each_named_item_once(save):
    pool = Arms(file=save("ad_id,reward\na,1\nb,3\n"), layout="log").prepare().pool
    assert dict(zip(pool.ids, pool.truth, strict=True)) == {"a": 1, "b": 3}


def test_peoples_ratings_are_not_taken_for_arms(save):
    path = save(text([("userId", "movieId", "rating"), *ROWS]))
    with pytest.raises(InputError, match="'movieId': its ids repeat, beside a column of people"):
        Arms(file=path, features="indices").prepare()
    pool = Arms(file=path, features="indices", check_columns=False).prepare().pool
    assert len(pool.truth) == len(ROWS)


def test_an_arm_with_no_mean_is_left_out_and_counted(save):
    path = save("anime_id,name,rating\n1,Alpha,8\n5,Delta,\n3,Gamma,6\n4,Gamma,5\n")
    pool = Arms(file=path, features="indices").prepare().pool
    assert dict(zip(pool.ids, pool.truth, strict=True)) == {"1": 8, "3": 6, "4": 5}
    assert "rows with no mean, left out: 1; columns taken: id 'anime_id'" in pool.notes[0]
    pool = Arms(file=save("ad,reward\na,1\nc,NA\nb,2\na,4\nb,1\n"), layout="log").prepare().pool
    assert dict(zip(pool.ids, pool.truth, strict=True)) == {"a": 2.5, "b": 1.5}
    with pytest.raises(InputError, match="row 3, column 'x': the cell is empty"):
        Arms(file=save("v,x,mean\n1,1,1\n1,,2\n")).prepare()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "Name,Notes,Vendor\n" + '#1,"a b: c\nd e f\ng h i\nj",x\n' * 5,
            "'Name', 'Notes', 'Vendor'",
        ),
        (
            "buyer,title,kind,hours\n1,a,play,3\n1,b,purchase,1\n",
            "row 1: no user column among 'buy",
        ),
        (
            "1:\n700,1,2004-02-20\n701,2,2004-02-19\n",
            "lines such as '1:', which is no known layout",
        ),
    ],
)
def test_a_table_with_unknown_names_is_described_rightly(save, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(save(content))


def test_an_unnamed_last_column_is_ignored(save):
    rows = [(*row, "1" * (row[0] % 2)) for row in ROWS]
    assert read(save(text([(*HEADER, ""), *rows]))) == EXPECTED


@pytest.mark.parametrize("summary", [np.sum, np.mean])
@pytest.mark.parametrize(("axis", "noun"), [(0, "row"), (1, "column")])
def test_the_totals_of_a_pivot_table_are_no_person_and_no_item(summary, axis, noun):
    table = np.append(_STARS, summary(_STARS, axis=axis, keepdims=True).round(2), axis=axis)
    with pytest.raises(InputError, match=f"its last {noun} is the sum or the mean"):
        read_wide(pd.DataFrame(table), RatedOptions())


@pytest.mark.parametrize("place", [1, 2, _STARS.shape[1]])
def test_an_age_among_the_items_is_no_item_but_a_favourite_is(place):
    def with_column(values):
        frame = pd.DataFrame(_STARS).add_prefix("film ")
        frame.insert(place, "odd", values)
        return frame

    with pytest.raises(InputError, match="column 'odd': its values lie outside"):
        read_wide(
            with_column(np.resize([34, 21, 58, 45], len(_STARS))), RatedOptions(missing="none")
        )
    assert "odd" in read_wide(with_column(_STARS.max() + 1), RatedOptions(missing="none")).item_ids


def test_a_total_of_one_column_is_no_person_but_one_rating_is(save):
    table = text([("user", *"abc"), ("p", 1, 2, 3), ("q", 3, 2, 1), ("r", 2, 5, 2)])
    assert read_wide(save(f"{table}s,2,,\n"), RatedOptions()).people.max() == 3
    with pytest.raises(InputError, match="its last row is the sum"):
        read_wide(save(f"{table}Total,6,,\n"), RatedOptions())


def test_a_pivot_tables_items_may_be_numbers_in_any_order(save):
    rows = [("user", 3, 1, 2, 5), *((f"p{u}", *stars[:4]) for u, stars in enumerate(_STARS))]
    cells = read_wide(save(text(rows)), RatedOptions())
    assert (list(cells.item_ids), len(cells.values)) == (["3", "1", "2", "5"], 96)


def test_results_of_0_2_verify_even_where_it_took_items_for_people():
    folder = ROOT / "tests" / "released"
    with pytest.raises(InputError, match="column 1 may not hold the people"):
        read(folder / "items-first.csv")
    found = verify(folder / "items-first.json", jobs=1)
    assert (found.differences, len(found.rerun)) == ((), 1)
