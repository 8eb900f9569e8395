"""A campaign among visitors who mostly buy nothing, and buyers who rate late or never."""

import contextlib
import gc
import shutil
import sqlite3
import time
import tracemalloc
from typing import ClassVar

import numpy as np
import pytest

from helpers import ROOT, SMALL
from incentive_arena import (
    ArenaWarning,
    Campaign,
    CompensationPolicy,
    InputError,
    Offer,
    trace,
)
from incentive_arena.campaign import driver, history
from incentive_arena.support import read_campaign

ARMS = ["tea", "jam", "rye"]
EVERYTHING = ("all", "walk-aways", "unrated")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "launch.db"


@pytest.fixture
def create(path):
    with contextlib.ExitStack() as stack:
        yield lambda mechanism, arms=ARMS, **terms: stack.enter_context(
            Campaign.create(path, mechanism, arms=arms, **terms)
        )


@pytest.fixture
def clock(monkeypatch):
    now = [1000.0]
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr(history, "now", lambda: now[0])
    return now


def spy(can_handle=EVERYTHING, menu=(0.0, 1.0, 0.0)):
    """A policy whose class keeps what its newest copy was told."""

    class Spy(CompensationPolicy):
        handles, starts = can_handle, 0
        outcomes: ClassVar = []

        def start(self, setting):
            Spy.setting, Spy.outcomes, Spy.starts = setting, [], Spy.starts + 1

        def offer(self, round):
            Spy.round = round
            return Offer.menu(np.resize(menu, len(round.available)))

        def observe(self, outcome):
            Spy.outcomes.append(outcome)

    return Spy()


def told(policy):
    return [
        (o.t, o.arm, o.reward if o.rated else None, o.payment, bool(o.bought), o.follow_up)
        for o in policy.outcomes
    ]


def a_days_traffic(campaign, clock):
    """Ticket 0 is rated late, 1 is cancelled, 2 expires, 3 is never rated, 4 is rated at once."""
    for _ in range(5):
        campaign.offer()
    campaign.report(0, "jam")
    campaign.cancel(1)
    campaign.report(3, "tea")
    campaign.report(4, "jam", 2)
    clock[0] += 60
    campaign.rate(0, 5)


def test_a_policy_meets_walk_aways_purchases_and_ratings_as_in_a_game(create, clock):
    a_days_traffic(create(policy := spy(), expires=60), clock)
    assert policy.setting.changes == {"delay", "walk-aways", "unrated"}
    assert told(policy) == [
        (0, 1, None, 1, True, False),
        (1, 3, None, 0, False, False),
        (3, 0, None, 0, True, False),
        (4, 1, 2, 1, True, False),
        (2, 3, None, 0, False, False),
        (0, 1, 5, 0, False, True),
    ]


def test_any_other_policy_meets_a_purchase_once_it_is_rated(create, clock, path):
    a_days_traffic(create(policy := spy("all"), expires=60), clock)
    expected = [(4, 1, 2, 1, True, False), (0, 1, 5, 1, True, False)]
    assert (policy.setting.changes, told(policy)) == ({"delay"}, expected)
    Campaign.open(path, mechanism="no-compensation").close()
    assert read_campaign(path).mechanisms[-1][1].changes == ["delay", "unrated", "walk-aways"]
    Campaign.open(path, mechanism=policy).close()
    assert read_campaign(path).mechanisms[-1][1].changes == ["delay"]


def test_a_policy_that_cannot_wait_needs_each_reward_with_its_report(create, clock):
    campaign = create(policy := spy(()), expires=60)
    campaign.offer()
    with pytest.raises(InputError, match="each reward must come with its `report`"):
        campaign.report(0, "jam")
    clock[0] += 60
    campaign.report(campaign.offer().id, "jam", 3)
    campaign.rate(1, 4)
    assert told(policy) == [(0, 1, 4, 1, True, False)]


@pytest.mark.parametrize("delay", [0, 3])
def test_it_makes_the_offers_of_a_trace_with_walk_aways_and_few_ratings(delay, create):
    spec = "lints-infogap:margin=0.2"
    run = trace(spec, f"{SMALL},offered=3,outside=0.2,rated=0.5,delay={delay}", horizon=40)
    assert 0 < run.rated.sum() < run.bought.sum() < 40
    arms = {str(arm): row for arm, row in enumerate(run.system_features)}
    campaign = create(spec, arms, horizon=40, outside=0.2)
    for t in range(40):
        offered = {str(arm): pay for arm, pay in enumerate(run.offers[t] * run.available[t]) if pay}
        shelf = map(str, np.flatnonzero(run.available[t]))
        assert campaign.offer(shelf).payments == pytest.approx(offered)
        campaign.report(t, str(run.arm[t])) if run.bought[t] else campaign.cancel(t)
        if t >= delay and run.rated[t - delay]:
            campaign.rate(t - delay, run.reward[t - delay])


def test_a_policy_is_told_who_came_and_what_was_really_paid(create):
    terms = {"unit": 0.05, "max_payment": {"rye": 0.3}, "outside": 2.5}
    campaign = create(policy := spy(menu=(0.04, 0.579, 9)), **terms)
    tickets = [campaign.offer(person=id, person_features=[1, 2]) for id in ("u7", "007", "u7")]
    assert tickets[0].payments == {"jam": 0.55, "rye": 0.3}
    assert (policy.setting.outside, policy.round.person_features.tolist()) == (2.5, [1, 2])
    campaign.report(2, "rye"), campaign.report(1, "jam"), campaign.rate(1, 3)
    assert [(o.person, o.payment) for o in policy.outcomes] == [(0, 0.3), (1, 0.55), (1, 0)]
    assert policy.outcomes[-1].person_features.tolist() == [1, 2]
    campaign.add_arm("figs"), campaign.add_arm("nuts", max_payment=0.1)
    assert campaign.offer(["nuts"]).payments == {"nuts": 0.1}
    assert "whole coins" in campaign.offer(["figs"]).reason


def test_an_offer_expires_and_a_late_answer_is_kept_but_not_paid(create, clock):
    campaign = create(policy := spy(), budget=1, unit=0.01, expires=60)
    first = campaign.offer()
    clock[0] += 59
    assert (first.deadline, first.reason) == (1060, None)
    assert "open offers hold" in campaign.offer().reason
    clock[0] += 1
    assert (campaign.held, [ticket.id for ticket in campaign.open_tickets()]) == (0, [1])
    assert campaign.report(campaign.offer().id, "jam") == 1
    assert campaign.report(0, "jam") == campaign.report(0, "jam") == 0
    campaign.rate(0, 4)
    assert [(o.t, o.bought) for o in policy.outcomes] == [(0, False), (2, True)]
    assert campaign.offer().reason == "the budget is spent"
    campaign.top_up(0.7), campaign.top_up(0.1)
    assert campaign.offer().payments == {"jam": 0.8}
    assert campaign.summary() | {"mechanism": None} == {
        **{"mechanism": None, "budget": 1.8, "spent": 1, "held": 0.8, "left": 0},
        **{"offers": 5, "open": 3, "bought": 1, "cancelled": 0, "expired": 1, "late": 1},
        **{"rated": 1, "corrections_waiting": 0},
        "nothing_offered": {"open offers hold the rest of the budget": 1, "the budget is spent": 1},
    }


@pytest.mark.parametrize("unit", [0.01, None])
def test_a_persons_cap_counts_payments_and_open_offers(unit, create):
    campaign = create(spy(), per_person=2.5, unit=unit)
    amounts = [campaign.offer(person=id).payments.get("jam") for id in (7, "7", "7", "07")]
    assert amounts == pytest.approx([1, 1, 0.5, 1])
    assert campaign.offer(person="7").reason == "this person has reached the cap"
    campaign.report(0, "jam"), campaign.report(1, "tea")
    assert campaign.offer(person="7").payments == pytest.approx({"jam": 1})
    with pytest.raises(InputError, match="needs person="):
        campaign.offer()


def test_random_traffic_keeps_every_limit_to_the_coin(create, clock, path):
    terms = {"budget": 3.33, "per_person": 1.1, "unit": 0.01, "expires": 10, "max_payment": 0.57}
    campaign = create("pilot:payment=0.8", public={"raters": [99, 0, 0]}, **terms)
    rng, waiting, paid, budget = np.random.default_rng(0), [], [0] * 6, 333
    for step in range(150):
        clock[0] += 1
        if step == 70:
            campaign.top_up(2)
            budget += 200
        if rng.random() < 0.6 or not waiting:
            person = rng.integers(6)
            waiting.append((person, ticket := campaign.offer(person=f"u{person}")))
            assert all(pay == round(pay, 2) <= 0.57 for pay in ticket.payments.values())
            assert bool(ticket.payments) != bool(ticket.reason)
        else:
            (person, ticket), arm = waiting.pop(rng.integers(len(waiting))), rng.choice(ARMS)
            due = ticket.payments.get(arm, 0) * (clock[0] < ticket.time + 10)
            assert campaign.report(ticket.id, arm) == due
            paid[person] += round(100 * due)
        live = [ticket.payments for _, ticket in waiting if clock[0] < ticket.time + 10]
        held = sum(round(100 * max(each.values(), default=0)) for each in live)
        assert (campaign.spent, campaign.held) == (sum(paid) / 100, held / 100)
        assert 0 <= campaign.left == (budget - sum(paid) - held) / 100
    assert max(paid) == 110
    with Campaign.open(path) as again:
        assert again.summary() == campaign.summary()


def test_a_correction_reaches_the_policy_but_seldom_replays_a_long_log(create, path, monkeypatch):
    monkeypatch.setattr(driver, "_SHORT", 4)
    campaign = create(policy := spy(), rewards=(1, 5))

    def sell(times):
        for _ in range(times):
            campaign.report(campaign.offer().id, "jam", 3)

    sell(4)
    with pytest.raises(InputError, match="from 1 to 5, got 9999"):
        campaign.rate(0, 9999)
    for reward in (1, 2, 2):
        campaign.rate(0, reward)
        assert [o.reward for o in policy.outcomes] == [reward, 3, 3, 3]
    sell(1)
    starts = policy.starts
    campaign.rate(1, 5), campaign.rate(2, 4), sell(2)
    assert (policy.starts, campaign.summary()["corrections_waiting"]) == (starts, 2)
    sell(1)
    assert [o.reward for o in policy.outcomes[:4]] == [2, 5, 4, 3]
    campaign.rate(3, 1)
    Campaign.open(path, mechanism=policy).close()
    campaign.offer()
    assert (policy.outcomes[3].reward, campaign.summary()["corrections_waiting"]) == (1, 0)


def test_memory_does_not_grow_with_cancelled_offers(create):
    campaign = create("launch-bonus:ratings=999", public={"raters": [0, 0, 0]}, changes=["delay"])

    def after(first):
        for visitor in range(first, first + 60):
            campaign.cancel(campaign.offer(person=f"u{visitor}").id)
        gc.collect()
        ours = tracemalloc.Filter(True, f"{ROOT}/[fm]*")
        return sum(t.size for t in tracemalloc.take_snapshot().filter_traces([ours]).traces)

    campaign.cancel(campaign.offer(person="first").id)
    tracemalloc.start()
    try:
        assert -after(0) + after(60) < 60 * 50
    finally:
        tracemalloc.stop()


def test_a_new_arm_is_tried_alone_until_the_pool_doubles(create):
    sizes = []

    class Counting(type(spy())):
        def start(self, setting):
            sizes.append(len(setting.features))

    campaign = create(Counting(), {"a": [1.0], "b": [2.0]})
    for arm in range(30):
        campaign.add_arm(str(arm), [arm])
    assert [size for size in sizes if size > 2] == [4, 8, 16, 32]


def test_a_menu_is_stored_without_its_zeros(create, path):
    campaign = create(spy(menu=[0.5] + [0] * 99), list(map(str, range(300))))
    assert campaign.offer().payments == dict.fromkeys(["0", "100", "200"], 0.5)
    with contextlib.closing(sqlite3.connect(path)) as log:
        assert log.execute("SELECT length(places) + length(amounts) FROM menus").fetchone() == (36,)


def test_the_log_records_the_mechanisms_version(create, path):
    create(policy := spy()).offer()
    type(policy).version = 2
    with Campaign.open(path, mechanism=policy) as campaign:
        assert campaign.report(0, "jam") == 1
    assert [start.version for _, start in read_campaign(path).mechanisms][:2] == [1, 2]


@pytest.mark.parametrize("spec", ["launch-bonus", "launch-bonus:gone=1"])
def test_a_released_log_names_the_version_that_it_ran(spec, path):
    shutil.copy(ROOT / "tests" / "released" / "campaigns" / "flagships.db", path)
    with contextlib.closing(sqlite3.connect(path)) as log, log:
        log.execute(
            """INSERT INTO events (time, kind, details, spent, held, unspent, open)
            SELECT time, 'start', json_set((SELECT details FROM events WHERE seq = 18),
            '$.mechanism', ?), spent, held, unspent, open FROM events WHERE seq = 25""",
            [spec],
        )
    words = rf"version 1 of {spec}, and this is version 2.*mechanism='launch-bonus'\)"
    with pytest.warns(ArenaWarning, match=words):
        campaign = Campaign.open(path)
    with campaign:
        assert campaign.report(9, "jam") == 0.5
        campaign.cancel(5)
        with pytest.raises(InputError, match=words):
            campaign.offer()
        Campaign.open(path, mechanism="launch-bonus").close()
        assert campaign.offer().payments == {"jam": 0.5, "nuts": 0.5}


def test_a_running_log_is_read_as_arrays(create, clock, path):
    campaign = create(spy(menu=(0, 1, 0.5)), budget=9, unit=0.5, expires=60)
    assert read_campaign(path).promised().shape == (0, 3)
    a_days_traffic(campaign, clock)
    campaign.report(2, "rye", 1), campaign.rate(4, 3), campaign.top_up(1), campaign.add_arm("figs")
    campaign.offer(["jam", "figs"], person="ann")
    read = read_campaign(path)
    assert (read.arms, read.budget, read.top_ups) == ([*ARMS, "figs"], 10, [(1060, 1)])
    assert read.answer.tolist() == ["bought", "walked away", "late", "bought", "bought", "open"]
    assert read.arm.tolist() == [1, 4, 2, 0, 1, 4]
    assert (read.payment.tolist(), read.person.tolist()) == ([1, 0, 0, 0, 1, 0], [-1] * 5 + [0])
    assert read.shelf([0, 5]).tolist() == [[1, 1, 1, 0], [0, 1, 0, 1]]
    assert read.promised([5, 0]).tolist() == [[0, 1, 0, 0], [0, 1, 0.5, 0]]
    np.testing.assert_equal(read.rating, [5, np.nan, 1, np.nan, 3, np.nan])
    np.testing.assert_equal(read.rating_time, [1060, np.nan, 1060, np.nan, 1000, np.nan])
    assert (read.first_rating[4], read.corrections[0][1:]) == (2, (1060, 4, 3))
    assert read.order[4] < read.rating_order[4] < read.rating_order[0] < read.order[5]
    clock[0] += 60
    assert read_campaign(path).answer[5] == "expired"


@pytest.mark.parametrize("name", ["handed-over.db", "unmerged.db", "flagships.db"])
def test_a_released_log_is_read_and_left_as_it_was(name, tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "released" / "campaigns", tmp_path / "released")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    read = read_campaign(folder / name)
    assert {f: f.read_bytes() for f in folder.iterdir() if f.suffix != ".db-shm"} == before
    with Campaign.open(folder / name, mechanism="no-compensation") as campaign:
        assert read.payment.sum() == pytest.approx(campaign.spent)
        promised = [[t.payments.get(arm, 0) for arm in read.arms] for t in campaign.open_tickets()]
        assert read.promised(read.answer == "open").tolist() == promised
    assert read_campaign(folder / name).person.tolist() == read.person.tolist()


def test_reading_a_log_leaves_its_menus_on_disk(create, path):
    def peak_bytes():
        tracemalloc.start()
        read = read_campaign(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert read.promised([0]).min() > 0
        return peak

    arms = list(map(str, range(1000)))
    campaign = create("pilot", arms=arms, public={"raters": [0] * 1000})
    campaign.offer()
    before = peak_bytes()
    for _ in range(50):
        campaign.offer()
    assert peak_bytes() - before < 50 * 1000  # a byte for each amount, which takes eight
