import numpy as np
import pytest

from helpers import play
from incentive_arena import Game, InputError, Offer, RunError


@pytest.mark.parametrize(
    ("settings", "prior"),
    [
        ("", [[3, 2], [2, 3]]),
        (":arms=3,lead=0.4,firmness=10", [[7, 3], [5, 5], [3, 7]]),
        (":priors=1:9/0.5:2", [[1, 9], [0.5, 2]]),
    ],
)
def test_the_prior_is_public(settings, prior):
    assert Game(f"recommendations{settings}").setting.public["prior"].tolist() == prior


def test_means_are_drawn_from_the_prior_and_nobody_is_paid():
    game = Game("recommendations", range(1000), horizon=1)
    (outcome,) = game.step(Offer.single(1, 5.0))
    assert (outcome.arm == 1).all()
    assert not outcome.payment.any()
    assert outcome.reward.mean() == pytest.approx(0.4, abs=0.04)
    assert game.regret.mean() == pytest.approx(17 / 70, abs=0.02)  # E (first - second)+


def test_with_no_advice_people_go_by_the_prior_and_advice_to_leave_is_followed():
    game = Game("recommendations:outside=0.5", range(3))
    (outcome,) = game.step([Offer.none(), Offer.recommend(1), Offer.recommend(2)])
    assert outcome.arm.tolist() == [0, 1, 2]
    assert outcome.bought.tolist() == [True, True, False]
    with pytest.raises(RunError, match="arm 2 is outside"):
        game.step(Offer.single(2, 1.0))


def test_people_who_see_the_history_do_what_full_disclosure_advises():
    paid = play("no-compensation", "recommendations-paid:horizon=60", range(20))
    advised = play("full-disclosure", "recommendations:horizon=60", range(20))
    assert np.array_equal(paid.arm, advised.arm)
    assert paid.arm.any()


@pytest.mark.parametrize(
    "settings",
    ["priors=3:2", "priors=3:2/2", "priors=0:1/1:1", "priors=a:b/1:1", "priors=nan:1/1:1"],
)
def test_bad_priors_are_refused(settings):
    with pytest.raises(InputError, match="priors needs a:b"):
        Game(f"recommendations:{settings}")


def test_priors_are_given_in_one_way():
    with pytest.raises(InputError, match="priors or arms, not both"):
        Game("recommendations:priors=3:2/2:3,arms=3")
