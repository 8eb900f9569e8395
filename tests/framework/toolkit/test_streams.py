import hashlib
import itertools

import numpy as np
import pytest
from scipy import stats

from incentive_arena import Rng


def test_a_batch_draws_each_run_from_its_own_stream():
    seeds, loc = [5, 0, 9], np.arange(9.0).reshape(3, 3)

    def draws(rng, loc):
        high = 2 + loc[..., 0].astype(int)
        return [
            rng.random(),
            rng.normal(size=3),
            rng.normal(loc, 2.0),
            rng.normal(loc[..., 0], size=(2, 3)),
            rng.integers(high),
            rng.integers(-3, 4, size=5000),
            rng.random(3),
        ]

    together = draws(Rng.seeded("policy", seeds), loc)
    for run, seed in enumerate(seeds):
        for batch, alone in zip(together, draws(Rng.seeded("policy", seed), loc[run]), strict=True):
            np.testing.assert_array_equal(batch[run], alone)


def test_the_distributions_are_numpys():
    rng = Rng.seeded("policy", 0)
    normal, whole = rng.normal(3, 2, size=100_000), rng.integers(2, 6, size=100_000)
    assert (normal.mean(), normal.std()) == pytest.approx((3, 2), abs=0.03)
    assert np.bincount(whole) / 100_000 == pytest.approx([0, 0, 0.25, 0.25, 0.25, 0.25], abs=0.01)
    assert rng.random(100_000).var() == pytest.approx(1 / 12, abs=0.002)
    assert isinstance(rng.random(), float)
    assert isinstance(rng.integers(3), np.integer)


def test_purposes_do_not_share_numbers():
    assert Rng.seeded("policy", 0).random() != Rng.seeded("user", 0).random()


def test_an_array_without_the_run_axis_is_refused():
    with pytest.raises(ValueError, match="run axis"):
        Rng.seeded("policy", [0, 1]).normal(np.zeros(5))


def test_released_draws_stay_as_they_were():
    def stream(kind):
        digest = hashlib.sha256(f"policy/{kind}/7".encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))

    rng = Rng.seeded("policy", 7)
    drawn = [(rng.random(n), rng.normal(size=n), rng.beta(2, 3)) for n in (1, 200, 3, 5000, 90)]
    uniform, normal, _ = (np.hstack(each) for each in zip(*drawn, strict=True))
    assert np.array_equal(uniform, stream("uniform").random(5294))
    assert np.array_equal(normal, stream("normal").standard_normal(5294))
    assert rng.integers(1000) == int(1000 * stream("uniform").random(5295)[-1])


LAWS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("standard_normal", (), stats.norm()),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("exponential", (3,), stats.expon(scale=3)),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    *(("gamma", (k, 2), stats.gamma(k, scale=2)) for k in (0.02, 0.7, 1, 3.5, 1e6)),
    *(("beta", ab, stats.beta(*ab)) for ab in [(1, 1), (3, 2), (0.5, 0.5), (0.02, 4), (900, 1e5)]),
    *(("binomial", n_p, stats.binom(*n_p)) for n_p in [(1, 0.3), (17, 0.5), (10**6, 0.001)]),
    *(("poisson", (mean,), stats.poisson(mean)) for mean in (0.2, 15, 17, 5000)),
]


@pytest.mark.parametrize(("name", "arguments", "law"), LAWS)
def test_draws_follow_scipy_s_distribution(name, arguments, law):
    drawn = getattr(Rng.seeded(name, range(100)), name)(*arguments, size=2000)
    points = law.ppf(np.linspace(0.001, 0.999, 200))
    shares = np.searchsorted(np.sort(drawn, axis=None), points, side="right") / drawn.size
    assert abs(shares - law.cdf(points)).max() < 1.95 / np.sqrt(drawn.size)  # Kolmogorov's 0.1%
    assert abs(stats.spearmanr(drawn[:, 1:].ravel(), drawn[:, :-1].ravel()).statistic) < 0.01


def test_tiny_shapes_give_shares_and_not_nan():
    rng = Rng.seeded("policy", 0)
    assert rng.beta(1e-5, 3e-5, 20_000).mean() == pytest.approx(0.25, abs=0.01)
    assert rng.dirichlet([1e-5, 3e-5], 20_000)[:, 0].mean() == pytest.approx(0.25, abs=0.01)


def test_a_dirichlet_share_is_a_beta():
    shares = Rng.seeded("policy", 0).dirichlet([0.5, 2, 4], 20_000)
    assert stats.kstest(shares[:, 1], stats.beta(2, 4.5).cdf).pvalue > 0.001


def test_choice_and_permutation_have_the_right_chances():
    rng, p = Rng.seeded("policy", 0), [0.5, 0, 0.3, 0.2]
    assert np.bincount(rng.choice(4, 40_000, p=p)) / 40_000 == pytest.approx(p, rel=0.04)
    assert set(rng.choice(["a", "b"], 50)) == {"a", "b"}
    rng = Rng.seeded("policy", range(10_000))
    pairs = rng.choice(4, 2, replace=False, p=p)
    assert (pairs == [2, 0]).all(axis=1).mean() == pytest.approx(0.3 * 0.5 / 0.7, abs=0.015)
    assert (pairs != 1).all()
    orders, counts = np.unique(rng.permutation(3), axis=0, return_counts=True)
    assert list(map(tuple, orders)) == list(itertools.permutations(range(3)))
    assert stats.chisquare(counts).pvalue > 0.001


def every_distribution(rng, a):
    p = a / a.sum(axis=-1, keepdims=True)
    return [
        rng.beta(a, a[..., ::-1]),
        rng.beta(a, 2, size=(2, 3)),
        rng.beta(1, 2),
        rng.gamma(2, a),
        rng.gamma(a[..., 0], size=4),
        rng.dirichlet(a, 2),
        rng.dirichlet([1, 2, 3]),
        rng.binomial(np.ceil(a), p),
        rng.poisson(a),
        rng.uniform(-a, a),
        rng.exponential(a),
        rng.choice(3, p=p),
        rng.choice([5, 6, 7], (2, 2)),
        rng.choice(a, 2, replace=False, p=[0.2, 0.3, 0.5]),
        rng.permutation(a),
    ]


@pytest.mark.parametrize("runs", [1, 2, 3, 17])
def test_no_distribution_depends_on_the_batch(runs):
    chance = np.random.default_rng(runs)
    seeds, rounds = chance.permutation(99)[:runs].tolist(), chance.lognormal(1, 2, (4, runs, 3))
    batch = Rng.seeded("policy", seeds)
    together = [every_distribution(batch, a) for a in rounds]
    for run, seed in enumerate(seeds):
        rng = Rng.seeded("policy", seed)
        for a, drawn in zip(rounds, together, strict=True):
            for alone, all_runs in zip(every_distribution(rng, a[run]), drawn, strict=True):
                np.testing.assert_allclose(alone, all_runs[run], rtol=1e-14, strict=True)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng: rng.beta(0, 1), "a > 0"),
        (lambda rng: rng.beta(1, np.nan), "finite"),
        (lambda rng: rng.beta(np.ones(3), 1), "run axis"),
        (lambda rng: rng.gamma(np.inf), "finite"),
        (lambda rng: rng.gamma(1, -1), "negative"),
        (lambda rng: rng.binomial(2.5, 0.5), "whole n"),
        (lambda rng: rng.poisson(-1), "lam >= 0"),
        (lambda rng: rng.choice(2, p=[0.5, 0.6]), "add up to 1"),
        (lambda rng: rng.choice(2, 2, replace=False, p=[1, 0]), "different options"),
        (lambda rng: rng.choice(np.ones((3, 2))), "one list"),
    ],
)
def test_a_bad_parameter_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw(Rng.seeded("policy", [0, 1]))
