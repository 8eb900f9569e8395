"""A fit to visits recovers the truth of shops that break its assumptions, or says it cannot."""

import attrs
import numpy as np
import pytest
from scipy import stats

from arena_worlds.market import behaviour, effect
from arena_worlds.market.behaviour import Measure
from arena_worlds.market.choices import Choices
from arena_worlds.market.qualities import Scale
from shop_logs import as_visits, scale_of
from simulated_shop import WHIMS, Shop, flat_coupons, random_coupons, stars_gained

PLAIN = {"shown": 8, "unequal": 0.25, "looks": 0.05}


def holds(measure, truth):
    return measure.low <= truth <= measure.high


@pytest.mark.parametrize(("seed", "whims"), list(enumerate(WHIMS)))
def test_a_pilot_recovers_how_people_behave(seed, whims):
    shop = Shop(seed, whims=whims, buying=0.4, rated=0.4, distrust=0.7, **PLAIN)
    log, scale = shop.run(5000, random_coupons(2 * shop.sway)), scale_of(shop)
    visits = as_visits(shop, log)
    choices = Choices.fit([visits], scale)
    sway, caution = behaviour.sway_and_caution(choices)
    assert holds(sway, shop.sway)
    assert sway.mean == pytest.approx(shop.sway, rel=0.2)
    assert holds(caution, (scale.level - 2.8) / scale.spread)
    assert caution.low > 0
    buying = behaviour.buying(choices, visits)
    assert holds(buying, np.mean(log.unpaid < 100))
    assert buying.high < log.sold.mean()  # the coupons sold more
    assert holds(behaviour.rated(visits), log.rated)


def test_coupons_too_small_to_move_anyone_only_bound_sway():
    shop = Shop(3, sway=4.0, buying=0.15, **PLAIN)
    visits = as_visits(shop, shop.run(4000, random_coupons(0.1)))
    sway, _ = behaviour.sway_and_caution(Choices.fit([visits], scale_of(shop)))
    assert (sway.mean, sway.high) == (None, None)
    assert 0.1 < sway.low < 4


def test_a_share_is_clopper_and_pearsons_unless_people_repeat_themselves():
    hits = np.arange(200) < 30
    exact = stats.binomtest(30, 200).proportion_ci()
    alone = behaviour.share(hits, np.full(200, -1))
    assert attrs.astuple(alone) == pytest.approx((0.15, *exact))
    in_tens = behaviour.share(hits, np.arange(200) // 10)
    assert (in_tens.low, in_tens.high) == pytest.approx(stats.binomtest(3, 20).proportion_ci())


def test_ratings_that_are_still_on_their_way_do_not_lower_the_share_who_rate():
    shop = Shop(4, buying=1.0, **PLAIN)
    visits, number = as_visits(shop, shop.run(1000, flat_coupons(0, 0))), np.arange(1000)
    slow = {"public_from": number + 300, "rating": np.where(number < 700, 4.0, np.nan)}
    assert behaviour.rated(attrs.evolve(visits, **slow)).mean > 0.99


@pytest.mark.parametrize(("lead", "sign"), [(0.6, 1), (-0.6, -1)])
def test_the_gain_is_that_over_the_same_shop_with_no_coupons(lead, sign):
    shop = Shop(5, new_lead=lead, distrust=0.9, buying=1.0, rated=0.9, **PLAIN)
    log = shop.run(4000, flat_coupons(1.2 * shop.sway, 10))
    unpaid, visits = shop.run(4000, flat_coupons(0, 0)), as_visits(shop, log, with_file=False)
    share, found, _ = effect.measured(visits, [], Scale.of(visits), 4000)
    stars = Measure.of(found.stars[:, -1])
    assert stars.mean == pytest.approx(stars_gained(log, unpaid), rel=0.5)
    assert np.sign(stars.low) == np.sign(stars.high) == sign
    assert holds(Measure.of(share), log.payment[log.bought == log.unpaid].sum() / log.payment.sum())
    if sign > 0:  # the comparison that a shop is tempted by has the other sign
        treated = log.coupon.any(axis=1)
        assert log.stars[treated].mean() < log.stars[~treated].mean()


def test_a_forecast_is_what_the_ratings_bought_go_on_to_gain():
    shop = Shop(6, new_lead=0.5, distrust=0.9, buying=1.0, rated=0.9, **PLAIN)
    log, unpaid = (shop.run(6000, flat_coupons(pay * shop.sway, 5)) for pay in (1.5, 0))
    assert not log.payment[2000:].any()
    for name in "person", "shelf", "coupon", "bought", "payment", "rating", "public_from":
        setattr(log, name, getattr(log, name)[:2000])
    log.rating[log.public_from >= 2000] = np.nan
    _, found, _ = effect.measured(as_visits(shop, log), [], scale_of(shop), 6000)
    later = Measure.of(found.stars[:, -1])
    assert holds(later, stars_gained(log, unpaid))
    assert later.mean > 2 * np.median(found.stars[:, found.visits == 2000])


def test_a_coupon_that_never_changes_cannot_be_told_from_its_item():
    shop = Shop(7, buying=1.0, rated=1e-6, **PLAIN)
    visits = as_visits(shop, shop.run(1000, flat_coupons(shop.sway, 5)))
    share, found, why = effect.measured(visits, [], scale_of(shop), 1000)
    assert (share, found) == (None, None)
    assert "a pilot with random coupons" in why
