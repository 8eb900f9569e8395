import numpy as np
import pytest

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
