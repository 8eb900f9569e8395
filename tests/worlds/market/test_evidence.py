"""What a market reads off files that were generated with a known truth."""

import attrs
import numpy as np
import pandas as pd
import pytest

from arena_worlds import Market, Ratings
from arena_worlds.market.customer import Customer
from arena_worlds.market.shelves import compiled
from helpers import play
from incentive_arena import InputError, Rng, Setting, Visit

DAY = 86_400


def history(seed=0, shift=-0.4):
    """80 old items and 40 launches, which are `shift` stars better. Hits get far more ratings."""
    rng = np.random.default_rng(seed)
    is_new = np.arange(120) >= 80
    quality = 0.4 * rng.normal(size=120) + shift * is_new
    count = np.where(is_new, 2 + 60 * (quality > shift + 0.3), 70)
    item = np.repeat(np.arange(120), count)
    user = np.concatenate([rng.permutation(300)[:each] for each in count])
    launch = is_new * rng.uniform(0.3, 0.9, 120)
    time = 1.6e9 + 900 * DAY * rng.uniform(launch[item], 1)
    rating = 3.5 + quality[item] + 0.3 * rng.normal(size=300)[user] + rng.normal(0, 0.5, len(item))
    frame = pd.DataFrame({"user": user, "item": item, "rating": rating, "timestamp": time.round()})
    return frame, quality[80:].mean() - quality[:80].mean()


def test_launches_give_the_quality_and_share_of_new_items_without_hindsight():
    for seed in range(3):
        frame, truth = history(seed)
        market = Market.from_frame(frame, items=80).prepare()
        figure, spread = market.pool.figures["new_quality"], market.pool.spread
        assert (figure.source, market.new_quality, market.new) == ("file", figure.value, 0.333)
        assert figure.low < truth / spread < figure.high
        assert figure.value * spread == pytest.approx(truth, abs=0.12)
        by_rating = frame[frame.item >= 80].rating.mean() - frame[frame.item < 80].rating.mean()
        assert by_rating > truth + 0.25  # what hindsight would have said


def test_without_times_the_less_rated_items_stand_in():
    frame, truth = history()
    market = Market.from_frame(frame, items=80, time_column="none").prepare()
    assert market.new_quality * market.pool.spread == pytest.approx(truth, abs=0.12)
    assert (market.pool.figures["new_quality"].source, market.new) == ("guess", 0.25)
    assert attrs.evolve(market, new_quality=0.0).prepare().new_quality == 0
    assert Market.from_frame(frame, version=1).prepare().new_quality == 0


@pytest.mark.parametrize("form", ["%Y-%m-%dT%H:%M:%SZ", "%m/%d/%Y %H:%M", "%d.%m.%y", "%Y%m%d"])
def test_dates_as_people_write_them_show_the_same_launches(form):
    frame = history()[0]
    dates = pd.to_datetime(frame.pop("timestamp"), unit="s").dt.strftime(form)
    assert Market.from_frame(frame.assign(date=dates)).prepare().new == 0.333


def test_unreadable_times_are_noted_unless_they_were_asked_for():
    frame = history()[0].assign(timestamp="soon")
    assert "'timestamp' cannot be read as times" in Market.from_frame(frame).notes()[0]
    with pytest.raises(InputError, match="not all numbers or dates"):
        Market.from_frame(frame, time_column="timestamp")
    with pytest.raises(InputError, match="before or after the month"):
        Market.from_frame(frame.assign(timestamp="1/2/2024"), time_column="timestamp")


def orders():
    """Item i is bought again with chance 0.2 + i / 20, within 60 days. Odd items came late."""
    rng = np.random.default_rng(0)
    user, item = np.divmod(np.arange(5000 * 10), 10)
    day = rng.integers(np.where(item % 2, 270, 0), 365)
    first = pd.DataFrame({"CustomerID": user, "StockCode": item, "day": day, "Quantity": 1})
    again = first[rng.random(len(item)) < 0.2 + item / 20]
    again = again.assign(day=again.day + rng.integers(1, 61, len(again)))
    return pd.concat([first, again[again.day < 365]])


def test_buying_again_is_fair_to_those_who_had_little_time():
    model = Market.from_frame(orders(), rating="repeat").pool
    item = np.array(model.ids, int)
    seen = model.average / (0.2 + item / 20)  # the share of returns that come in time
    assert seen[item % 2 == 1].mean() == pytest.approx(seen[item % 2 == 0].mean(), abs=0.04)
    assert 0.7 < seen.mean() < 0.85
    assert model.figures["delay"].value > 1000


def test_guests_returns_and_second_lines_are_no_repeats():
    clean = orders()
    guests, returns = clean[:70].assign(CustomerID=None), clean[:900].assign(Quantity=-1, day=364)
    messy = pd.concat([clean, guests, returns, clean[:500]])
    one, other = (Market.from_frame(frame, rating="repeat").pool for frame in (clean, messy))
    np.testing.assert_array_equal(one.average, other.average)
    assert "guests, left out: 70; rows of returns, left out: 900" in other.notes[0]


@pytest.mark.parametrize("scenario", [Market, Ratings])
def test_orders_with_no_ratings_are_told_what_would_serve(scenario):
    frame = orders()
    for table in frame, frame.assign(rating=1):
        with pytest.raises(InputError, match="set rating=repeat"):
            scenario.from_frame(table)
    for rating in "column", "repeat":
        with pytest.raises(InputError, match=r"nothing to learn quality from.*would serve"):
            scenario.from_frame(frame[:1000], rating=rating)


def test_each_showing_in_a_click_log_is_a_visit():
    rng = np.random.default_rng(0)
    item = rng.integers(10, size=8000)
    click = 1 * (rng.random(8000) < 0.1 + item / 25)
    log = pd.DataFrame({"user": rng.integers(40, size=8000), "item": item, "click": click})
    market, other = (Market.from_frame(rows).prepare() for rows in (log, log[::-1]))
    by_item = log.groupby("item").click.agg(["mean", "size"]).loc[map(int, market.pool.ids)]
    np.testing.assert_allclose(np.column_stack([market.pool.average, market.pool.raters]), by_item)
    assert market.horizon == 8000
    assert market.noise == other.noise == pytest.approx(0.43, abs=0.03)  # of one showing


@pytest.mark.parametrize("terms", [{}, {"user.caution": 2, "new_quality": 2, "delay": 200}])
def test_buying_is_the_share_who_buy_when_nobody_is_paid(terms):
    market = Market.from_frame(history()[0], buying=0.15, horizon=600, **terms).prepare()
    assert play("no-compensation", market, range(16)).bought.mean() == pytest.approx(0.15, abs=0.03)
    assert attrs.evolve(market, buying=1.0).prepare().outside is None
    with pytest.raises(InputError, match="buying or outside, not both"):
        attrs.evolve(market, outside=0.5).prepare()


def test_buying_holds_over_a_long_campaign_whose_ratings_rise():
    small = orders().query("CustomerID < 100")
    market = Market.from_frame(small, rating="repeat", buying=0.15, horizon=4000).prepare()
    assert play("no-compensation", market, range(32)).bought.mean() == pytest.approx(0.15, abs=0.04)


def test_from_frame_takes_the_customers_parameters():
    frame = history()[0]
    assert Market.from_frame(frame, **{"user.caution": 2}).user.caution == 2
    with pytest.raises(InputError, match="no parameter 'caushun'"):
        Market.from_frame(frame, **{"user.caushun": 2})


def shelves_of_three(on_sale, visits):
    lots, shelves = np.random.default_rng(0).random((visits, 3)), np.empty((visits, 3), np.int64)
    items = np.arange(5), np.zeros(5), np.zeros((5, 3)), np.full(5, -1)
    compiled.draw(np.full(visits, on_sale), lots, lots, *items, shelves, np.empty((visits, 3)))
    return shelves


def test_every_shelf_is_equally_likely():
    shelves, counts = np.unique(np.sort(shelves_of_three(5, 20_000)), axis=0, return_counts=True)
    assert (np.diff(shelves) > 0).all()
    np.testing.assert_allclose(counts, np.full(10, 2000), atol=150)
    assert set(shelves_of_three(2, 1).ravel()) == {0, 1}


def test_tastes_that_do_not_fit_the_items_never_reach_the_kernel():
    customer, features, record = Customer(), np.ones((1, 4, 2)), np.zeros((1, 4))
    public = {"raters": record, "average": record, "quality": np.ones((1, 2))}
    customer.start(Setting(features, 1, 1.0, Rng.seeded("user", [0]), public=public))
    with pytest.raises(ValueError, match="a taste for each feature"):
        customer.arrive(Visit(0, features, record, traits=np.ones((1, 3)), shelf=np.array([[1]])))
