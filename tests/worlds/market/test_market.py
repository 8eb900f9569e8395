"""The market recovers a known truth, plays as its manual says, and decides honestly."""

import pickle

import attrs
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from arena_worlds import Market, decide, gains
from arena_worlds.market.customer import Customer
from arena_worlds.market.gains import Estimate
from arena_worlds.market.trade import Trade
from helpers import play
from incentive_arena import (
    Campaign,
    Conditions,
    Game,
    InputError,
    check,
    compare,
    trace,
    verify,
    worlds,
)

BONUS = "launch-bonus:payment=1.5,ratings=4"


def invented(people, items, each, clicks=False):
    """Ratings, and their true means: quality and leniency vary by 0.4 and 0.3, noise by 0.5."""
    rng = np.random.default_rng(0)
    quality = 0.4 * stats.zscore(rng.normal(size=items))
    fit = 0.3 * rng.normal(size=(people, 2)) @ stats.zscore(rng.normal(size=(items, 2))).T
    means = 3.5 + quality + 0.3 * rng.normal(size=(people, 1)) + fit
    user = np.repeat(np.arange(people), each)
    item = rng.random((people, items)).argsort(axis=1)[:, :each].ravel()
    rating = np.round(means[user, item] + 0.5 * rng.normal(size=len(user)), 2)
    rating = 1 * (rating > 4.5) if clicks else rating
    frame = pd.DataFrame({"user": user, "item": [f"sku-{i}" for i in item], "rating": rating})
    return frame, means


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("market") / "shop.csv"
    invented(150, 16, 12)[0].to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def market(file):
    return Market(file=file, horizon=300, delay=7, offered=5, sway=2.0, worth=3.0).prepare()


def test_the_fit_recovers_the_spreads_and_each_items_quality():
    frame, means = invented(1500, 60, 30)
    model = Market.from_frame(frame).pool
    assert model.spread == pytest.approx(0.4, rel=0.05)
    assert model.taste_spread == pytest.approx(0.3 * 2**0.5, rel=0.15)
    assert 0.5 < model.noise < 0.57  # the error of each person's fitted tastes is part of it
    truth = means.mean(axis=0)[[int(item[4:]) for item in model.ids]]
    misses = (model.level + model.quality - truth) / model.quality_error
    assert 0.6 < np.sqrt(np.mean(misses**2)) < 1.4
    by_item = frame.groupby("item").rating.agg(["mean", "size"]).loc[list(model.ids)]
    np.testing.assert_allclose(np.column_stack([model.average, model.raters]), by_item, atol=1e-8)


def test_noise_is_not_taken_for_tastes():
    frame = invented(400, 40, 20)[0]
    frame["rating"] = np.random.default_rng(1).normal(3, size=len(frame))
    model = Market.from_frame(frame).pool
    assert max(model.taste_spread, model.spread) < 0.08
    assert model.noise == pytest.approx(1, abs=0.06)


def test_row_order_and_ids_change_no_bit():
    frame = invented(100, 12, 6)[0]
    other = frame.sample(frac=1, random_state=0).assign(user=lambda rows: 999 - rows.user)
    first, second = (Market.from_frame(each).pool for each in (frame, other))
    assert pickle.dumps(first) == pickle.dumps(second)


def test_the_file_fills_in_what_is_not_given(file, tmp_path):
    filled = Market(file=file).prepare()
    assert (filled.horizon, filled.offered, filled.noise) == (1800, 16, filled.pool.noise)
    invented(100, 30, 9, clicks=True)[0].to_csv(tmp_path / "clicks.csv", index=False)
    clicks = attrs.evolve(filled, file=tmp_path / "clicks.csv").prepare()
    assert (clicks.horizon, clicks.offered, clicks.rewards) == (900, 20, "clicks")
    run = trace(BONUS, clicks, horizon=200)
    assert set(run.reward) == {0, 1}
    assert 0 < run.totals["clicks_per_visit"] < 0.6


@pytest.mark.parametrize("offered", [5, 9])  # with shelves, and with every item worked out
def test_a_slow_replay_agrees_with_every_visit(market, offered):
    plain = attrs.evolve(market, offered=offered, user=Customer(whim=0, caution=1))
    run, model = trace(BONUS, plain, seed=3), market.pool
    (world,) = worlds(plain, [3])[1]
    items = [model.ids.index(item) for item in run.arm_ids]
    count = world.public["raters"].copy()
    assert (count == 0).sum() == 4
    assert model.taste_spread > 0.2
    total = count * (model.average[items] - model.level)
    prior, stars = (model.noise / model.spread) ** 2, 0
    for t, arm in enumerate(run.arm):
        if t > 7:
            count[run.arm[t - 8]] += 1
            total[run.arm[t - 8]] += run.reward[t - 8]
        own = model.factors[items] @ model.tastes[run.person[t]]
        menu = run.offers[t]
        assert (menu <= 1.5 * (count < 4)).all()
        value = (total - prior * model.spread) / (prior + count) + own + menu / 2
        assert arm == np.argmax(np.where(run.available[t], value, -np.inf))
        assert run.payment[t] == menu[arm]
        means = np.clip(model.level + world.means + own, model.low, model.high)
        assert run.regret[t] == pytest.approx(means[run.available[t]].max() - means[arm])
        stars += means[arm]
    assert run.payment.sum() > 0
    assert run.totals["stars"] == pytest.approx(stars)
    assert run.totals["money_net"] == pytest.approx(3 * stars - run.payment.sum())
    launched = run.available.argmax(axis=0)
    assert launched[world.public["raters"] == 0].max() > 20


def test_customers_come_as_often_as_they_rated():
    frame = invented(100, 12, 10)[0]
    frame = frame[(frame.user < 10) | (frame.index % 10 < 2)]  # 100 ratings by ten, 180 by ninety
    market = Market.from_frame(frame).prepare()
    regulars = np.diff(market.pool.visits, prepend=0) == 10
    person = trace("no-compensation", market, horizon=2000).person
    assert regulars[person].mean() == pytest.approx(100 / 280, abs=0.04)


def test_a_run_is_the_same_in_any_batch_and_keeps_the_budget(market):
    alone, together = (play(BONUS, market, seeds, budget=6) for seeds in ([2], range(4)))
    np.testing.assert_array_equal(alone.arm[:, 0], together.arm[:, 2])
    assert 4.4 < together.payment.sum(axis=0).max() <= 6


def test_results_verify_give_the_gain_and_hold_no_ids(file, tmp_path):
    spec = f"market:file={file},horizon=100,worth=3"
    results = compare(["no-compensation", BONUS], scenarios=spec, seeds=8, jobs=1)
    assert "sku-" not in results.to_json()
    unpaid, paying = (entry.own_totals["money_net"] for entry in results.entries)
    (gain,) = gains(results).values()
    interval = stats.ttest_rel(paying, unpaid).confidence_interval()
    assert gain.net.mean == pytest.approx(np.mean(interval))
    assert gain.net.low == pytest.approx(interval.low)
    assert interval.high - 1e-9 <= gain.net.high < np.subtract(paying, unpaid).max()
    results.save(tmp_path / "a.json")
    assert verify(tmp_path / "a.json", data=[file], jobs=1).differences == ()


def test_the_interval_holds_a_gain_from_a_few_hits_more_often_than_t():
    rng = np.random.default_rng(0)
    hits = (rng.random((1000, 32)) < 0.2) * rng.exponential(10, (1000, 32))
    samples = hits + rng.normal(size=hits.shape)
    truth, found = 0.2 * 10, [Estimate.of(sample) for sample in samples]
    assert np.mean(stats.ttest_1samp(samples, truth, axis=1).pvalue > 0.05) < 0.88
    assert np.mean([each.low <= truth <= each.high for each in found]) > 0.9
    assert np.mean([each.low > truth for each in found]) < 0.025


def test_the_bonus_passes_the_checks(file):
    findings = check(BONUS, scenario=f"market:file={file},horizon=100")
    assert {finding.status for finding in findings} == {"ok"}


def test_the_bonus_runs_live(tmp_path):
    arms, record = {"tea": [1.0], "jam": [1.0]}, {"raters": [50, 3]}
    with Campaign.create(
        tmp_path / "a.db", BONUS, arms=arms, noise=0.5, horizon=9, public=record
    ) as live:
        live.add_arm("nuts", [1.0])
        ticket = live.offer()
        assert ticket.payments == {"jam": 1.5, "nuts": 1.5}
        live.report(ticket.id, arm="jam", reward=0.1)
        assert live.offer().payments == {"nuts": 1.5}


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_a_live_record_goes_by_id_whatever_its_order(tmp_path, kind):
    record = {"raters": kind({"jam": 0, "gone": 1, "tea": 50})}
    with pytest.raises(InputError, match="raters has no value for the arm 'rye'"):
        Campaign.create(tmp_path / "a.db", BONUS, arms=["tea", "rye"], public=record)
    with Campaign.create(tmp_path / "a.db", BONUS, arms=["tea", "jam"], public=record) as live:
        assert live.offer().payments == {"jam": 1.5}


@pytest.mark.parametrize("raters", [[50], [50, 3, 0], 50, [], [[50, 3]], {"tea": [1], "jam": [2]}])
def test_a_live_record_needs_one_number_for_each_arm(tmp_path, raters):
    terms = {"arms": ["tea", "jam"], "public": {"raters": raters}}
    with pytest.raises(InputError, match="raters must hold numbers for 2 arms, got shape"):
        Campaign.create(tmp_path / "a.db", BONUS, **terms)
    Campaign.create(tmp_path / "a.db", "bonus-menu", **terms).close()
    with pytest.raises(InputError, match="raters must hold numbers for 2 arms, got shape"):
        Campaign.open(tmp_path / "a.db", mechanism=BONUS)


def test_what_cannot_be_decided_is_refused(market):
    with pytest.raises(InputError, match="needs a market"):
        decide("paper")
    with pytest.raises(InputError, match="from_frame"):
        decide(invented(10, 8, 5)[0])
    with pytest.raises(InputError, match="sees customers' tastes"):
        decide(attrs.evolve(market, horizon=5), "ilinucb-nogap", seeds=8, jobs=1)
    with pytest.raises(InputError, match="all 0 or 1"):
        attrs.evolve(market, rewards="clicks").prepare()
    with pytest.raises(InputError, match="too few ratings"):
        Market.from_frame(invented(10, 8, 5)[0])
    with pytest.raises(InputError, match="give such parameters to from_frame"):
        attrs.evolve(Market.from_frame(invented(40, 8, 5)[0]), items=5).prepare()


def test_the_gain_counts_the_margin_on_added_sales(file):
    spec = f"market:file={file},horizon=150,worth=3,margin=2,buying=0.3,rated=0.5"
    results = compare(["no-compensation", BONUS], scenarios=spec, seeds=8, jobs=1)
    (gain,) = gains(results).values()
    unpaid, paying = (entry.own_totals for entry in results.entries)
    assert gain.sales.low > 0
    assert gain.net.mean == pytest.approx(
        3 * gain.ratings.mean + 2 * gain.sales.mean - gain.paid.mean
    )
    assert gain.net.mean == pytest.approx(
        np.subtract(paying["money_net"], unpaid["money_net"]).mean()
    )


def test_random_choice_needs_no_second_market(market, monkeypatch):
    alone = play(BONUS, market, range(2)).random_regret
    monkeypatch.setattr(Trade, "reacts", True)
    np.testing.assert_array_equal(alone, play(BONUS, market, range(2)).random_regret)


@pytest.mark.parametrize("shelf", [[0, 16], [-1, 2]])
def test_a_shelf_holds_only_arms_of_the_pool(market, monkeypatch, shelf):
    monkeypatch.setattr(Trade, "conditions", lambda _, t, rng: Conditions(shelf=[shelf] * len(t)))
    with pytest.raises(InputError, match="the shelf has an unknown arm in round 0"):
        Game(market)
