"""Files as people save them give the same result as clean ones, or a message with the place."""

import csv
import io
import re

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_worlds import arena_scenarios
from incentive_arena import InputError

HEADER = ["user", "item", "rating"]
_rng = np.random.default_rng(0)
ROWS = [
    [str(user), str(100 + item), str(_rng.integers(1, 11) / 2)]
    for user in range(20)
    for item in _rng.permutation(12)[:8]
]


def text_of(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


CLEAN = text_of([HEADER, *ROWS])


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def load(content, scenario="ratings", name="table.csv", **settings):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return attrs.evolve(arena_scenarios()[scenario], file=path, **settings).prepare().pool

    return load


@pytest.fixture(scope="module")
def clean(load):
    return load(CLEAN)


def with_column(name, cells):
    return [[*HEADER, name], *([*row, cells[i % len(cells)]] for i, row in enumerate(ROWS))]


def with_line(number, line, text=CLEAN):
    lines = text.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]]) + "\n"


SAME_DATA = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": text_of([HEADER, *([u, i, r.replace(".", ",")] for u, i, r in ROWS)]),
    "pipes": CLEAN.replace(",", "|"),
    "BOM": "\ufeff" + CLEAN,
    "BOM before a quote": "\ufeff" + text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "one CR among LFs": CLEAN.replace("\n", "\r", 3).replace("\r", "\n", 2),
    "no last newline": CLEAN.rstrip(),
    "capitals": text_of([["USER", "Item", " Rating "], *ROWS]),
    "camel case": text_of([["userId", "movieId", "rating"], *ROWS]),
    "snake case": text_of([["user_id", "item_id", "score"], *ROWS]),
    "words": text_of([["User-ID", "Product ID", "Stars"], *ROWS]),
    "column order": text_of([row[::-1] for row in [HEADER, *ROWS]]),
    "text ids": text_of([HEADER, *([f"Zoë, {u}", f'"{i[::-1]}"\n!', r] for u, i, r in ROWS)]),
    "ids like missing values": CLEAN.replace("\n1,", "\nNA,").replace("\n2,", "\nnull,"),
    "ids past 64 bits": text_of([HEADER, *([f"{'9' * 30}{u}", i, r] for u, i, r in ROWS)]),
    "blank rows": with_line(2, "", with_line(9, ",,", with_line(30, "  "))) + "\n\n",
    "a row of no-break spaces": with_line(9, "\xa0,\xa0,", with_line(30, "\xa0")),
    "title": 'Ratings\nBy user, item and "rating; 2024\n\n' + CLEAN,
    "title with other separators": "Ratings, by user\n" + CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", " , "),
    "space before a quote": text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace(",", ", "),
    "spaces before a quote": text_of([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace(",", ",   "),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "index column": text_of([["", *HEADER], *([i, *row] for i, row in enumerate(ROWS))]),
    "optional comments": text_of(with_column("comment", ["", "good,\nreally"])),
    "stray quotes": "\n".join(map(",".join, with_column("size", ['12" disc', "box"]))),
}


@pytest.mark.parametrize("form", SAME_DATA)
def test_a_saved_form_gives_the_clean_result(load, clean, form):
    pool = load(SAME_DATA[form])
    assert (pool, pool.notes[1:]) == (clean, clean.notes[1:])
    assert re.sub("'.*'", "", pool.notes[0]) == re.sub("'.*'", "", clean.notes[0])


def test_one_changed_rating_gives_another_result(load):
    assert load(text_of([HEADER, [*ROWS[0][:2], "2.25"], *ROWS[1:]])) != load(CLEAN)


@pytest.mark.parametrize("name", ["a [1]*.csv", "ratings.txt", "ratings", "é, 2.gz"])
def test_the_name_of_the_file_does_not_matter(load, clean, name):
    assert load(CLEAN, name=name) == clean


FAULTS = [
    (with_line(5, "1,100,good"), ", row 5, column 'rating': 'good' is not a number"),
    (with_line(5, "1,100,4_5"), ", row 5, column 'rating': '4_5' is not a number"),
    (with_line(5, "1,100,1e999"), ", row 5, column 'rating': '1e999' is too large"),
    (with_line(5, " ,100,3"), ", row 5, column 'user': the cell is empty"),
    (with_line(5, "1,100"), ", row 5, column 'rating': the row ends after 2 of 3 cells"),
    (with_line(5, "1,100,3,5"), ", row 5: the row has more cells than the header's 3"),
    (with_line(5, "1,100,3,5,", CLEAN.replace("\n", ",\n")), ", row 5: the row has more cells"),
    (with_line(5, '1,"100,3'), ", row 5: a quoted cell does not end properly"),
    (with_line(5, '1,100,"3,5"'), ", row 5, column 'rating': '3,5' has a decimal comma, and"),
    (with_line(5, "user,item,rating"), ", row 5, column 'rating': 'rating' is not a number"),
    ("user,item,rating,time\n1,2,3,99\n1,3,99\n", ", row 3, column 'time': the row ends after"),
    ('Title\n\nuser,item,rating\n"a\nb",1,2\n\nc,1,?\n', ", row 7, column 'rating': '?' is not"),
    ("Title\r\n\r\nuser;item;rating\r\n\r\nc;1;?\r\n", ", row 5, column 'rating': '?' is not"),
    ("Title\nuser,item,points\n1,2,3\n", ", row 2: no rating column among 'user', 'item', 'poi"),
    ("user,user_id,item,rating\n1,1,2,3\n", ", row 1: 'user', 'user_id' could each be the user"),
    ("user,item,rating\n", ": there are no rows below the header in row 1"),
    ("\n\n", ": it holds no table"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_named_with_its_place(load, content, message):
    with pytest.raises(InputError, match=re.escape(f"table.csv{message}")):
        load(content)


def test_columns_can_be_chosen_by_name(load):
    renamed = text_of([["Wer", "Was?", "Note", "rating"], *([*row, "x"] for row in ROWS)])
    chosen = {"user_column": "wer", "item_column": "Was?", "rating_column": "Note"}
    assert load(renamed, **chosen) == load(CLEAN)
    with pytest.raises(InputError, match="column 'user': one column cannot serve twice"):
        load(CLEAN, item_column="user")


def test_ids_that_look_alike_are_counted(load):
    pool = load(CLEAN + "Ann,100,3\nann,100,3\nBo,0100,2\n")
    assert "by 23 people of 13 items" in pool.notes[0]
    assert pool.notes[0].endswith("only in case, spaces, quotes or zeros: 2")


def means_of(load, cells, separator, **settings):
    rows = [["x1", "v1", "mean"], *([i + 1, i + 1, cell] for i, cell in enumerate(cells))]
    return load(text_of(rows, delimiter=separator), "arms", **settings).truth.tolist()


@pytest.mark.parametrize(
    ("cells", "separator", "decimal", "values"),
    [
        (["1.234", "2"], ",", "auto", [1.234, 2]),
        (["1,234", "2"], ";", "auto", [1.234, 2]),
        (["1.234", "0.5"], ";", "auto", [1.234, 0.5]),
        (["1,234", "0,125"], "\t", "auto", [1.234, 0.125]),
        (["1,234.5", "2,000"], ",", "auto", [1234.5, 2000]),
        (["1.234,5", "2.000"], ";", "auto", [1234.5, 2000]),
        (["1\u00a0234,5", "\u22122,5E-1"], ";", "auto", [1234.5, -0.25]),
        (["+.5", "1e-3"], ",", "auto", [0.5, 0.001]),
        (["1.234", "2"], ";", "point", [1.234, 2]),
        (["1.234", "2"], ";", "comma", [1234, 2]),
        (["1,234", "2"], "\t", "point", [1234, 2]),
        (["1,234", "2"], "\t", "comma", [1.234, 2]),
    ],
)
def test_numbers_are_read_with_the_files_own_marks(load, cells, separator, decimal, values):
    assert means_of(load, cells, separator, decimal=decimal) == values


@pytest.mark.parametrize(
    ("cells", "separator", "decimal", "message"),
    [
        (["2", "1.234"], ";", "auto", "'1.234' is ambiguous: set decimal=point if the point"),
        (["2", "1,234"], "\t", "auto", "'1,234' is ambiguous: set decimal=comma if the comma"),
        (["0,5", "0.5"], ";", "auto", "'0.5' has a decimal point, and other numbers"),
        (["2", "0.5"], ",", "comma", "'0.5' does not fit a file with a decimal comma"),
        (["1,234.5", "2,5"], ",", "auto", "'2,5' does not fit a file with a decimal point"),
        (["2", "n.a."], ";", "auto", "'n.a.' is not a number"),
        (["2", "1 2"], ",", "auto", "'1 2' is not a number"),
        (["2", "1,2,3"], ";", "auto", "'1,2,3' is not a number"),
    ],
)
def test_a_doubtful_number_is_not_guessed(load, cells, separator, decimal, message):
    with pytest.raises(InputError, match=re.escape(f"row 3, column 'mean': {message}")):
        means_of(load, cells, separator, decimal=decimal)


@settings(max_examples=15)
@given(
    comments=st.lists(st.text(' ,;\t"\n\rab', max_size=6), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
)
def test_no_text_in_another_column_changes_the_result(load, clean, comments, separator):
    content = text_of(with_column("comment", comments), delimiter=separator, lineterminator="\r\n")
    assert load(content) == clean


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    ratings = arena_scenarios()["ratings"]
    for path, message in [(None, "file=PATH"), (tmp_path, "folder"), (tmp_path / "no", "No such")]:
        with pytest.raises(InputError, match=message):
            attrs.evolve(ratings, file=path).prepare()


def test_a_weight_is_not_taken_for_the_rating_beside_it(load, clean):
    table = text_of(with_column("weight", "1234")).replace("rating", "review_score")
    with pytest.raises(InputError, match="'review_score', 'weight' could each be the rating"):
        load(table)
    assert load(table, rating_column="review_score") == clean
    assert load(text_of(with_column("mean_score", "1234"))) == clean


def test_guests_are_not_merged_into_one_person(load):
    table = CLEAN + text_of([["NULL", *row[1:]] for row in ROWS[:40]])
    with pytest.raises(InputError, match="column 'user': 40 rows have the id 'NULL'"):
        load(table)
    assert "by 21 people" in load(table, missing="none").notes[0]


def test_true_and_false_are_clicks_but_no_stars(load):
    clicks = [(user, item, float(rating) > 2.5) for user, item, rating in ROWS]
    numbers = [(user, item, int(click)) for user, item, click in clicks]
    assert load(text_of([HEADER, *clicks, (0, 99, "NA")])) == load(text_of([HEADER, *numbers]))
    with pytest.raises(InputError, match=r"row 5.*'true' is not a number"):
        load(with_line(5, "0,99,true"))
