import json
import os
import pickle
import subprocess
import sys

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena_worlds import arena_scenarios, arena_user_models
from helpers import ROOT, arena
from incentive_arena import InputError, trace, worlds
from incentive_arena.support import are_index_features


def write(path, rows):
    path.write_text("user,item,rating\n" + "".join(f"{u},{i},{r}\n" for u, i, r in rows))
    return path


def prepared(path, **settings):
    return attrs.evolve(arena_scenarios()["ratings"], file=path, **settings).prepare()


def sparse_ratings(people=60, items=40, each=15):
    rng = np.random.default_rng(1)
    liking = 3 + rng.normal(size=(people, 3)) @ rng.normal(size=(3, items)) / 2
    rated = [(u, i) for u in range(people) for i in rng.permutation(items)[:each]]
    return [(u, i, round(liking[u, i] + rng.normal(scale=0.3), 1)) for u, i in rated]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("ratings")


@pytest.fixture(scope="module")
def file(folder):
    return write(folder / "films.csv", sparse_ratings())


def test_features_and_means_match_a_dense_svd_and_least_squares(file):
    dense = np.full((60, 40), np.nan)
    for user, item, rating in sparse_ratings():
        dense[user, item] = rating
    _, singular, right = np.linalg.svd(np.nan_to_num(dense - np.nanmean(dense, 1, keepdims=True)))
    factors = right.T * singular / singular[0]
    x = factors[:, :3]
    expected = []
    for ratings in dense:
        rated = ~np.isnan(ratings)
        penalty = np.sqrt((x**2).sum() / 40) * np.eye(3, 4)  # none on the intercept
        design = np.vstack([np.column_stack([x[rated], np.ones(15)]), penalty])
        theta = np.linalg.lstsq(design, [*ratings[rated], 0, 0, 0])[0][:3]
        expected.append(x @ theta / np.linalg.norm(theta))

    played = set()
    for world in worlds(f"ratings:file={file},user_dim=3,system_dim=12", range(20))[1]:
        # Arms are matched by the lengths of their features, and factors up to sign.
        mine = np.argsort(np.linalg.norm(world.user_features, axis=1))
        theirs = np.argsort(np.linalg.norm(x, axis=1))
        system, reference = world.system_features[mine], factors[theirs, :12]
        np.testing.assert_allclose(system @ system.T, reference @ reference.T, atol=1e-8)
        misses = np.abs(np.array(expected)[:, theirs] - world.means[mine]).max(axis=1)
        assert misses.min() < 1e-8
        played.add(misses.argmin())
    assert len(played) > 12


@pytest.mark.parametrize("features", ["factors", "indices"])
def test_the_papers_assumptions_hold(file, features):
    for world in worlds(f"ratings:file={file},features={features}", range(3))[1]:
        v, x = world.system_features, world.user_features
        assert (v.shape, x.shape) == ((40, 40 if features == "indices" else 30), (40, 5))
        assert are_index_features(v) == (features == "indices")
        projection, theta = np.linalg.lstsq(v, x)[0], np.linalg.lstsq(x, world.means)[0]
        np.testing.assert_allclose(v @ projection, x, atol=1e-12)
        np.testing.assert_allclose(x @ theta, world.means, atol=1e-12)
        assert np.linalg.norm(projection, ord=2) == pytest.approx(1)
        assert np.linalg.norm(theta) == pytest.approx(1)
        assert np.linalg.norm(v, axis=1).max() <= 1


def test_what_the_system_sees_changes_neither_the_person_nor_the_means(file):
    settings = ["system_dim=30", "system_dim=8", "features=indices"]
    first, *others = (next(worlds(f"ratings:file={file},{each}", [4])[1]) for each in settings)
    for other in others:
        np.testing.assert_array_equal(other.means, first.means)
        np.testing.assert_array_equal(other.user_features, first.user_features)


@pytest.mark.parametrize("features", ["factors", "indices"])
def test_click_rates_stay_linear(file, features):
    spec = f"ratings:file={file},rewards=clicks,offered=6,features={features}"
    run = trace("no-compensation", spec, horizon=50)
    assert set(run.reward) == {0, 1}
    assert (run.available.sum(axis=1) == 6).all()
    assert np.abs(run.means - 0.5).max() == pytest.approx(0.4)
    for side in (run.system_features, run.user_features):
        np.testing.assert_allclose(side @ np.linalg.lstsq(side, run.means)[0], run.means)


@pytest.mark.parametrize("user", [n for n, u in arena_user_models().items() if not u.needs])
def test_every_user_model_plays(file, user):
    run = trace("ilinucb-infogap", f"ratings:file={file},user={user}", horizon=30)
    np.testing.assert_allclose(run.regret, run.means.max() - run.means[run.arm])
    assert run.payment.sum() > 0


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_row_order_and_ids_change_no_bit_despite_ties_and_repeats(folder, seed):
    rng = np.random.default_rng(seed)
    # Every item has 12 raters, so the cut at ten arms falls among ties.
    rows = [(u, i, rng.integers(1, 50) / 10) for i in range(16) for u in rng.permutation(18)[:12]]
    rows += [(u, i, rng.integers(1, 50) / 10) for u, i, _ in rows[:30] * 2]
    users, items = rng.permutation(18), rng.permutation(16)
    renamed = [(f"u{users[u]}", f"film {items[i]}", r) for u, i, r in rows]
    rng.shuffle(renamed)
    first = prepared(write(folder / "a.csv", rows), arms=10)
    assert prepared(write(folder / "b.csv", renamed), arms=10).pool == first.pool


def test_a_change_of_rating_scale_changes_nothing(file, tmp_path):
    percent = write(tmp_path / "a.csv", [(u, i, 20 * r - 20) for u, i, r in sparse_ratings()])
    np.testing.assert_allclose(prepared(percent).pool.truth, prepared(file).pool.truth, atol=1e-7)


def test_repeats_are_averaged(file, tmp_path):
    (user, item, rating), *rest = sparse_ratings()
    twice = write(
        tmp_path / "a.csv", [(user, item, rating - 0.3), *rest, (user, item, rating + 0.3)]
    )
    np.testing.assert_allclose(prepared(twice).pool.truth, prepared(file).pool.truth, atol=1e-7)


def test_equal_singular_values_give_the_same_factors_for_any_rounding(tmp_path, monkeypatch):
    # Each person likes one item, so that all seven singular values are equal.
    rows = [(u, i, 5 if u == i else 1) for u in range(8) for i in range(8)]
    path = write(tmp_path / "a.csv", rows)
    first = prepared(path, user_dim=3).pool

    def eigh(matrix, exact=np.linalg.eigh):
        noise = np.random.default_rng(0).normal(scale=1e-15, size=matrix.shape)
        values, vectors = exact(matrix + matrix.max() * (noise + noise.T))
        return values, -vectors

    monkeypatch.setattr(np.linalg, "eigh", eigh)
    second = prepared(path, user_dim=3).pool
    np.testing.assert_allclose(second.system_features, first.system_features, atol=1e-10)
    np.testing.assert_allclose(second.truth, first.truth, atol=1e-10)


def test_every_row_and_person_is_accounted_for(tmp_path):
    rows = [(u, i, 1 + (u * i + u) % 5) for u in (1, 2, 3, 4) for i in range(6)]
    rows += [("flat", i, 3) for i in range(5)]
    rows += [("brief", 0, 1), ("brief", 1, 5), ("elsewhere", "rare", 2)]
    rows += [(1, "often", 4)] * 9  # one rater, however many rows
    assert prepared(write(tmp_path / "a.csv", rows), arms=6, user_dim=2).notes()[:4] == (
        "read 41 ratings from 1 to 5, by 7 people of 8 items; "
        "repeats of a person and item, averaged with the first: 8; "
        "columns 'user', 'item' and 'rating' are taken as user, item and rating",
        "the arms are the 6 most-rated items; their factors rest on 24 ratings "
        "(not used: 2 of the 2 other items, 7 by people left out)",
        "those come from 4 people "
        "(left out: 2 who rated fewer than 5 arms, 1 who rated all arms alike)",
        "each seed plays one of 4 people",
    )


def test_a_person_with_no_taste_in_the_users_factors_is_not_played(tmp_path):
    tastes = [(5, 5, 1, 1), (1, 1, 5, 5), (4, 2, 4, 2)]
    rows = [(u, i, r) for u, ratings in enumerate(tastes) for i, r in enumerate(ratings)]
    scenario = prepared(write(tmp_path / "a.csv", rows), user_dim=1, min_ratings=2)
    assert scenario.notes()[3].startswith("each seed plays one of 2 people (not played: 1 whose")
    assert sorted(scenario.pool.truth[:, 0]) == [-1, 1]


def test_workers_get_a_bounded_sample_of_people(tmp_path):
    rng = np.random.default_rng(0)
    rows = [(u, i, r) for u in range(10_050) for i, r in enumerate(rng.permutation(3))]
    scenario = prepared(write(tmp_path / "a.csv", rows), user_dim=2, min_ratings=3)
    assert "one of 10,000 people (not played: 50 past the limit" in scenario.notes()[3]
    assert len(pickle.dumps(scenario)) < 200_000


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        ([(1, 1, 1), (1, 2, 2)], {}, "a.csv: too few items: it has 2, and user_dim=5 needs 6"),
        (sparse_ratings(), {"arms": 41}, "a.csv: too few items: it has 40, and arms=41 needs 41"),
        (sparse_ratings(each=4), {}, "a.csv: too few ratings: nobody rated min_ratings=5"),
        (sparse_ratings(people=3), {}, "a.csv: too few people or items for user_dim=5.*rank 3"),
        (sparse_ratings(), {"system_dim": 40}, "for system_dim=40.*rank 39"),
        ([(1, 1, 4), (2, 2, 4)], {}, "a.csv, column 'rating': every rating is 4"),
        ([], {"system_dim": 4}, "user_dim must be at most system_dim"),
        ([], {"system_dim": 9, "features": "indices"}, "system_dim has no meaning"),
        ([], {"arms": 5}, "arms must be above user_dim"),
    ],
)
def test_too_little_data_is_refused(tmp_path, rows, settings, message):
    with pytest.raises(InputError, match=message):
        prepared(write(tmp_path / "a.csv", rows), **settings)


def test_preparing_again_reads_only_what_has_changed(tmp_path):
    scenario = prepared(write(tmp_path / "a.csv", sparse_ratings()))
    assert attrs.evolve(scenario, horizon=5).prepare().pool is scenario.pool
    assert len(attrs.evolve(scenario, arms=20).prepare().pool.user_features) == 20
    write(tmp_path / "a.csv", sparse_ratings(items=30))
    assert len(scenario.prepare().pool.user_features) == 30


def test_a_worker_needs_neither_the_file_nor_the_reader(tmp_path):
    path = write(tmp_path / "a.csv", sparse_ratings())
    cargo = pickle.dumps(prepared(path))
    path.unlink()
    script = (
        "import pickle, sys, numpy as np;"
        "world = pickle.load(sys.stdin.buffer).world(np.random.default_rng(0));"
        "print(world.means.size, 'duckdb' in sys.modules, 'scipy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], input=cargo, capture_output=True)
    assert done.stdout.split() == [b"40", b"False", b"False"]


def test_the_command_gives_the_same_totals_for_any_name_order_and_threads(file, tmp_path):
    documents = []
    for path, threads in [(file, "1"), (write(tmp_path / "b.csv", sparse_ratings()[::-1]), "3")]:
        done = arena(
            *("compare", "ilinucb-infogap", "--scenario", f"ratings:file={path}"),
            *("--horizon=100", "--seeds=4", "--jobs=1", "--format=json"),
            env={**os.environ, "OPENBLAS_NUM_THREADS": threads},
        )
        assert "read 900 ratings" in done.stderr
        assert str(path.parent) not in done.stdout
        documents.append(json.loads(done.stdout)["results"][0])
    assert documents[0]["regret"] == documents[1]["regret"]
    assert len(set(documents[0]["regret"])) == 4


def test_the_load_benchmark_runs():
    script = ROOT / "benchmarks" / "ratings_load.py"
    command = [sys.executable, script, "spreadsheet", "--rows=10000"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert "read 10,000 ratings from 0.5 to 5" in done.stderr
    assert "GB peak" in done.stdout
