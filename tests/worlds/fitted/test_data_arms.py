import re

import attrs
import numpy as np
import pytest

from arena_worlds import arena_scenarios
from helpers import arena, compare_json
from incentive_arena import InputError, trace, worlds
from incentive_arena.support import are_index_features

# x = v1 / 2 and mean = 0.8 x.
LINEAR = "arm,v1,v2,x1,mean\na,1,0,0.5,0.4\nb,0,1,0,0\nc,0.6,-0.8,0.3,0.24\n"


@pytest.fixture
def save(tmp_path):
    def save(text):
        (tmp_path / "arms.csv").write_text(text)
        return tmp_path / "arms.csv"

    return save


@pytest.fixture
def load(save):
    return lambda text, **settings: attrs.evolve(
        arena_scenarios()["arms"], file=save(text), **settings
    ).prepare()


def test_every_world_holds_the_files_rows_in_some_order(save):
    best = set()
    for world in worlds(f"arms:file={save(LINEAR)}", range(12))[1]:
        rows = np.column_stack([world.system_features, world.user_features, world.means])
        assert sorted(rows.tolist()) == [[0, 1, 0, 0], [0.6, -0.8, 0.3, 0.24], [1, 0, 0.5, 0.4]]
        best.add(world.means.argmax())
    assert best == {0, 1, 2}


def test_the_report_on_data_that_fits_the_paper(load):
    assert load(LINEAR).notes() == (
        "read 3 arms; the system sees 2 features and the user 1; "
        "columns taken: id 'arm', mean 'mean', system 'v1', 'v2', user 'x1'",
        "Assumption 1 (x = P v) holds to within 0.01%",
        "linearity in the user features holds to within 0.01%",
        "linearity in the system features holds to within 0.01%",
        "largest norms: |P| 0.5, |x| 0.5, |theta_x| 0.8, |v| 1, |theta_v| 0.4; "
        "all within the paper's bound",
    )


def test_the_report_on_data_that_does_not(load):
    # v explains the first arm alone, so x keeps 4 of its length 5. The means (2, 0) have a
    # spread of sqrt 2, and their best fit on x, 6/25 (3, 4), misses by (1.28, -0.96).
    assert load("v,x,mean\n1,3,2\n0,4,0\n").notes()[1:] == (
        "Assumption 1 (x = P v) fails: the best fit misses by 80.00% of the norm of the user "
        "features",
        "linearity in the user features fails: the best fit misses by 113.14% of the spread of "
        "the means, and one arm's mean by 1.28",
        "linearity in the system features holds to within 0.01%",
        "largest norms: |P| 3, |x| 4, |theta_x| 0.24, |v| 1, |theta_v| 2; "
        "above the paper's bound of 1: |P|, |x|, |theta_v|",
    )


def test_a_user_with_more_features_than_the_system_is_reported(load):
    assert load("v,x1,x2,mean\n1,1,2,1\n2,2,4,0\n").notes()[1].endswith("and here 2 > 1")


def test_the_order_of_rows_and_columns_changes_no_bit(load):
    rng = np.random.default_rng(0)
    names = np.array(
        [*(f"system_{i}" for i in range(1, 12)), "User age", "user_pay", "Mean reward"]
    )
    values = rng.integers(-2, 3, size=(30, 14)) / 4
    values[:5] = values[5:10]

    def pool(rows, columns):
        lines = [names[columns], *values[rows][:, columns].astype(str)]
        return load("\n".join(map(",".join, lines))).pool

    first = pool(np.arange(30), np.arange(14))
    assert sorted(first.system_features.tolist()) == sorted(values[:, :11].tolist())
    for _ in range(5):
        assert pool(rng.permutation(30), rng.permutation(14)) == first


def test_a_spreadsheets_form_gives_the_clean_result(load):
    saved = "Arms 2025;;;;\r\n\r\n" + LINEAR.upper().replace(",", ";").replace(".", ",")
    assert load(saved).pool == load(LINEAR).pool


def test_arms_need_no_names(load):
    assert load(re.sub(r"\n[abc]", "\n", LINEAR)).pool == load(LINEAR).pool


def test_the_system_can_see_indices_alone(save):
    path = save("x1,mean\n0.5,0.4\n0,0\n0.3,0.24\n")
    scenario, (world,) = worlds(f"arms:file={path},features=indices", [0])
    assert are_index_features(world.system_features)
    assert "|P| 0.583" in scenario.notes()[-1]  # the length of (0.5, 0, 0.3)


def test_rescaling_divides_each_side_by_its_largest_norm(load):
    pool = load("v1,v2,x,mean\n0,1e6,2,7\n3e6,4e6,4,9\n", rescale=True).pool
    assert pool.system_features.tolist() == [[0, 0.2], [0.6, 0.8]]
    assert pool.user_features.tolist() == [[0.5], [1]]
    assert pool.truth.tolist() == [7, 9]


def test_clicks_use_the_means_as_they_are(save):
    spec = f"arms:file={save(LINEAR)},rewards=clicks,offered=2,user=logit"
    run = trace("ilinucb-infogap", spec, horizon=100)
    assert sorted(run.means) == [0, 0.24, 0.4]
    assert set(run.reward) == {0, 1}


def test_unused_columns_and_a_possible_total_are_reported(load):
    summary = load("v,x,mean,user_id,sytem_2\n1,1,1,a,0\n2,0,2,a,0\n3,1,3,a,0\n").notes()[0]
    assert "columns not used: 'sytem_2', 'user_id'" in summary
    assert "one arm is the sum of all the others" in summary


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("v,x,value\n1,1,1\n", {}, ", row 1: no mean column among 'v', 'x', 'value'"),
        ("x,mean\n1,1\n", {}, ", row 1: no system feature column among 'x', 'mean'"),
        ("v,mean\n1,1\n", {}, ", row 1: no user feature column among 'v', 'mean'"),
        ("v1,V1,x,mean\n1,1,1,1\n", {}, ", row 1, column 'V1': another column has the same name"),
        ("v,x\n1,1\n2,2\n", {"mean_column": "x"}, ", row 1, column 'x': one column cannot serve"),
        ("v,x,mean\n1,1,1\n", {}, ": too few arms: it has 1"),
        ("v,x,mean\n1,1,1\n1,?,1\n1,1,?\n", {}, ", row 3, column 'x': '?' is not a number"),
        (LINEAR + "\nb,1,1,1,1\n", {}, ", row 6, column 'arm': row 3 has this id already"),
        (LINEAR + "Total,1.6,0.2,0.8,0.64\n", {}, ", row 5, column 'arm': 'Total' looks like a"),
        (LINEAR + "d,1,1,1,2\n", {"rewards": "clicks"}, ", row 5, column 'mean': rewards=clicks"),
        ("v,x,mean\n1,1,3\n2,2,3\n", {}, ", column 'mean': every mean is 3"),
        ("v,x,mean\n1,0,3\n2,0,4\n", {}, ": every user feature is 0"),
        ("v,x,mean\n1e7,1,3\n2,0,4\n", {}, ": the system features reach a norm of 1e+07"),
    ],
)
def test_a_fault_is_named_with_its_place(load, text, settings, message):
    with pytest.raises(InputError, match=re.escape(f"arms.csv{message}")):
        load(text, **settings)


def test_the_report_is_saved_with_the_results(save):
    spec = f"arms:file={save(LINEAR)}"
    document = compare_json("no-compensation", "--scenario", spec, "--horizon=20", "--jobs=1")
    assert document["results"][0]["status"] == "ok"
    assert "Assumption 1 (x = P v) holds to within 0.01%" in document["scenarios"][0]["notes"]


def test_a_bad_file_is_one_line_and_exit_2(save):
    path = save(LINEAR.replace("0.24", "high"))
    done = arena("compare", "no-compensation", "--scenario", f"arms:file={path}", expect=2)
    assert done.stderr.count("\n") == 1
    assert "arms.csv, row 4, column 'mean': 'high' is not a number" in done.stderr
