"""The synthetic shop."""

import numpy as np
import pytest

from helpers import play
from incentive_arena import trace, worlds


def test_a_textbook_replay_agrees_with_every_visit():
    run = trace("launch-bonus:ratings=2", "shop:horizon=400,arms=8", seed=5)
    (world,) = worlds("shop:horizon=400,arms=8", [5])[1]
    public, quality = world.public, world.means
    assert 0 < run.payment.astype(bool).sum() <= run.bought.sum() < 400
    assert run.rated[:300].any()
    for t in range(400):
        known = run.rated & (np.arange(400) < t - 30)
        raters = public["raters"] + np.bincount(run.arm[known], minlength=8)
        stars = public["raters"] * public["average"]
        stars += np.bincount(run.arm[known], run.reward[known], 8)
        believed = stars / (raters + (0.3 / 0.5) ** 2) + run.means[t] - quality
        here, pay = run.available[t], run.offers[t]
        assert not pay[raters >= 2].any()
        np.testing.assert_allclose(run.user_estimates[t, here], believed[here], atol=1e-12)
        assert run.arm[t] == np.append(np.where(here, believed + pay, -np.inf), 0.7).argmax()
        got = np.append(run.means[t], 0.7)[run.arm[t]]
        assert run.regret[t] == pytest.approx(max(*run.means[t, here], 0.7) - got)


def test_a_persons_features_tell_of_their_tastes_as_accurately_as_stated():
    run = trace("no-compensation", "shop:horizon=1500,new=0,offered=0")
    tastes = run.means - run.means.mean(axis=0)
    guesses = run.person_features @ run.system_features[0, :, :3].T
    assert tastes.std() == pytest.approx(0.15, rel=0.06)
    assert np.corrcoef(tastes.ravel(), guesses.ravel())[0, 1] == pytest.approx(0.7, abs=0.04)


def test_most_buy_nothing_and_a_launch_bonus_repays():
    unpaid, paid = (
        play(m, "shop", range(8)) for m in ("no-compensation", "launch-bonus:ratings=1")
    )
    assert unpaid.bought.mean() < paid.bought.mean() < 0.5
    assert paid.rated.sum() / paid.bought.sum() == pytest.approx(0.2, abs=0.02)
    assert paid.regret.sum() + paid.payment.sum() < 0.7 * unpaid.regret.sum()


def test_it_can_be_played_with_clicks():
    run = trace("launch-bonus", "shop:horizon=200,rewards=clicks")
    assert set(run.reward[run.bought]) == {0, 1}
