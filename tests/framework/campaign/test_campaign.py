"""A live campaign makes the engine's offers, and keeps its money straight."""

import contextlib
import math
import sqlite3

import numpy as np
import pytest

from helpers import PLUGINS, SMALL, ridge_solution
from incentive_arena import Campaign, InputError, RunError, trace, worlds
from incentive_arena.registry.kinds import MECHANISM
from incentive_arena.registry.registry import Registry

REGISTRY = Registry.load([PLUGINS / "campaign_policies.py"], third_party=False)
BUILT_IN = {e.name: e.instance for e in Registry.load(third_party=False).entries(MECHANISM)}
GAP = [name for name, policy in BUILT_IN.items() if not (policy.sees_user or policy.needs)]
DELAY = [name for name in GAP if {"all", "delay"} & {*np.atleast_1d(BUILT_IN[name].handles)}]
ARMS = {"tea": [1.0, 0.0], "jam": [0.6, 0.8], "nuts": [0.0, 0.5]}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "launch.db"


@pytest.fixture
def create(path):
    with contextlib.ExitStack() as stack:

        def create(mechanism="bonus-menu", arms=ARMS, **terms):
            made = Campaign.create(path, mechanism, arms=arms, plugins=REGISTRY, **terms)
            return stack.enter_context(made)

        yield create


def rows(path, query="SELECT * FROM events"):
    with contextlib.closing(sqlite3.connect(path)) as database:
        return database.execute(query).fetchall()


def named(features):
    return {str(arm): row for arm, row in enumerate(features)}


def follow(campaign, run, rounds, delay=0):
    """Feed it a trace's outcomes, and require that trace's offers."""
    for t in rounds:
        person = None if run.person is None else run.person[t]
        ticket = campaign.offer(map(str, np.flatnonzero(run.available[t])), person=person)
        offered = run.offers[t] * run.available[t]
        assert (ticket.id, ticket.payments) == (t, {a: p for a, p in named(offered).items() if p})
        if (u := t - delay) >= 0:
            feedback = None if run.feedback is None else run.feedback[u]
            paid = campaign.report(u, str(run.arm[u]), run.reward[u], feedback=feedback)
            assert paid == run.payment[u]


@pytest.mark.parametrize("mechanism", [*GAP, "gambler"])
def test_it_makes_a_traces_offers_to_the_last_bit_across_a_reopening(mechanism, create, path):
    scenario, terms = f"{SMALL},offered=8", {"seed": 3, "price": 2.0}
    free = trace(mechanism, scenario, plugins=REGISTRY, **terms)
    terms["budget"] = 0.8 * free.payment.sum()
    run = trace(mechanism, scenario, plugins=REGISTRY, **terms)
    with create(mechanism, named(run.system_features), horizon=60, **terms) as campaign:
        follow(campaign, run, range(25))
    with Campaign.open(path, plugins=REGISTRY) as campaign:
        follow(campaign, run, range(25, 60))
        assert campaign.spent == pytest.approx(run.payment.sum())
        assert campaign.spent <= terms["budget"]


@pytest.mark.parametrize("mechanism", [*DELAY, "gambler"])
def test_it_makes_the_offers_of_a_trace_with_late_outcomes(mechanism, create):
    run = trace(mechanism, f"{SMALL},delay=4", horizon=30, plugins=REGISTRY)
    campaign = create(mechanism, named(run.system_features), horizon=30, changes=["delay"])
    follow(campaign, run, range(30), delay=4)


@pytest.mark.parametrize("mechanism", ["lints-infogap", "gambler"])
def test_it_makes_the_offers_of_a_trace_in_which_arms_arrive(mechanism, create):
    run = trace(mechanism, "launches:delay=2", horizon=40, plugins=REGISTRY)
    assert not run.available[0].all()
    (world,) = worlds("launches", [0])[1]
    terms = {"horizon": 40, "changes": ["arrivals", "delay"]}
    follow(create(mechanism, named(world.system_features), **terms), run, range(40), delay=2)


def test_it_makes_the_offers_of_a_trace_with_people_and_feedback(create):
    run = trace("chen-frazier-kempe", "crowd", horizon=30)
    (world,) = worlds("crowd", [0])[1]
    campaign = create("chen-frazier-kempe", [*named(world.means)], public=world.public)
    follow(campaign, run, range(30))
    assert campaign.spent > 0


def test_tastes_and_feedback_of_the_wrong_shape_are_refused(create):
    with pytest.raises(InputError, match="tastes must hold numbers for people x attributes"):
        create("chen-frazier-kempe", ["tea", "jam"], public={"tastes": [1, 0]})
    campaign = create("chen-frazier-kempe", ["tea", "jam"], public={"tastes": [[1, 0], [0, 1]]})
    ticket = campaign.offer()
    for feedback in (None, 1, [1], [1, 2, 3]):
        with pytest.raises(RunError, match="feedback must hold 2 numbers"):
            campaign.report(ticket.id, "tea", 1, feedback=feedback)
    assert campaign.report(ticket.id, "tea", 1, feedback=[1, 2]) == ticket.payments.get("tea", 0)


@pytest.mark.parametrize("mechanism", GAP)
def test_play_goes_on_past_the_horizon(mechanism, create):
    campaign = create(mechanism, horizon=2)
    paid = [campaign.report(campaign.offer().id, arm, 0.3) for arm in [*ARMS] * 4]
    assert math.inf > campaign.spent == pytest.approx(sum(paid), rel=1e-12)


@pytest.mark.parametrize("mechanism", [*DELAY, "gambler"])
def test_any_mix_of_calls_stays_under_the_budget_and_reopens(mechanism, create, path):
    rng, campaign = np.random.default_rng(1), create(mechanism, budget=2.0)
    tickets, spent = {}, 0.0
    for step in range(70):
        action = rng.choice(["offer", "report", "cancel", "add"], p=[0.5, 0.35, 0.1, 0.05])
        if action == "add":
            campaign.add_arm(f"new {step}", rng.random(2))
        elif action == "offer" or not tickets:
            ticket = campaign.offer()
            tickets[ticket.id] = ticket
        elif action == "cancel":
            campaign.cancel(tickets.pop(rng.choice(list(tickets))).id)
        else:
            ticket = tickets.pop(rng.choice(list(tickets)))
            arm = rng.choice([*ticket.payments, "tea"])
            campaign.report(ticket.id, arm, rng.normal())
            spent += ticket.payments.get(arm, 0.0)
        held = sum(max(each.payments.values(), default=0) for each in tickets.values())
        assert (campaign.spent, campaign.held) == (spent, pytest.approx(held))
        assert spent + held <= 2.0
        assert campaign.left == pytest.approx(2.0 - spent - held, abs=1e-9)
    with Campaign.open(path, plugins=REGISTRY) as again:
        assert again.open_tickets() == list(tickets.values())
        assert again.arms == campaign.arms
        again.offer()


def test_late_answers_and_new_arms_teach_what_a_direct_solve_does(create, path):
    rng = np.random.default_rng(0)
    features, pulled, rewards = rng.normal(size=(20, 3)), [], []
    campaign = create("ilinucb-infogap", named(features[:2]), noise=0.2)
    for arm in range(2, 20):
        campaign.add_arm(str(arm), features[arm])
        late, never, cancelled, prompt = (campaign.offer().id for _ in range(4))
        campaign.cancel(cancelled)
        for ticket, taken in [(prompt, arm), (late, rng.integers(arm))]:
            pulled.append(taken)
            rewards.append(rng.normal())
            campaign.report(ticket, str(taken), rewards[-1])
    means, widths = ridge_solution(features, pulled, np.array(rewards), 0.1)
    alpha = 0.2 * math.sqrt(3 * math.log((1 + 36 / 0.1) / 0.01)) + math.sqrt(0.1)
    best = np.argmax(means + 2 * alpha * widths)
    assert campaign.offer().payments == {str(best): pytest.approx(4 * alpha * widths[best])}
    assert campaign.open_tickets()[-2].id == never
    pools = rows(path, "SELECT json_extract(details, '$.pool') FROM events WHERE kind = 'start'")
    assert [pool for (pool,) in pools] == [2, 4, 4, 4, 8, 16, 32]


def test_a_growing_pool_keeps_the_order_of_ties(create):
    campaign = create("explore-then-commit", named(np.eye(8)))
    first = [arm for _ in range(5) for arm in campaign.offer().payments]
    campaign.add_arm("new", np.ones(8))
    rest = [arm for _ in range(4) for arm in campaign.offer().payments]
    assert sorted(first + rest) == campaign.arms


def test_open_offers_hold_the_budget_until_they_are_answered(create):
    campaign = create("explore-then-commit:payment=0.4", budget=1.0)
    tickets = [campaign.offer() for _ in range(4)]
    assert [sum(t.payments.values()) for t in tickets] == pytest.approx([0.4, 0.4, 0.2, 0])
    assert tickets[3].payments == {}
    (promised,), (other,) = tickets[0].payments, tickets[1].payments
    assert campaign.report(0, other, 1.0) == 0
    assert campaign.report(1, other, 1.0) == campaign.report(1, other, 1.0) == 0.4
    campaign.cancel(2)
    campaign.cancel(2)
    assert (campaign.spent, campaign.held, campaign.left) == (0.4, 0, pytest.approx(0.6))
    assert promised != other


def test_a_policy_that_needs_each_outcome_never_sees_a_cancelled_offer(create, path):
    campaign = create("in-turn")
    campaign.report(campaign.offer().id, "tea", 0.0)
    for available, paid in [(None, "nuts"), (None, "nuts"), (["tea", "jam"], "jam")]:
        ticket = campaign.offer(available)
        assert ticket.payments == {paid: 2.0}
        campaign.cancel(ticket.id)
    with Campaign.open(path, plugins=REGISTRY) as other:
        assert other.report(other.offer().id, "nuts", 0.0) == 2.0
    assert campaign.offer().payments == {"nuts": 3.0}


def test_a_mechanism_says_what_it_cannot_take(create, path):
    campaign = create("bonus-menu-tuned")
    ticket, before = campaign.offer(), rows(path)
    with pytest.raises(InputError, match=r"late outcomes.*before the next offer"):
        campaign.offer()
    with pytest.raises(InputError, match=r"arms that arrive.*cannot take a new arm"):
        campaign.add_arm("figs", [1, 1])
    assert rows(path) == before
    campaign.report(ticket.id, "tea", 0.1)
    assert campaign.offer().id == 1


def test_a_withdrawn_arm_keeps_its_promises_and_can_return(create):
    campaign = create()
    ticket = campaign.offer()
    campaign.withdraw_arm("tea")
    campaign.withdraw_arm("tea")
    assert campaign.arms == ["jam", "nuts"]
    assert campaign.offer().payments.keys() == {"jam"}
    assert campaign.report(ticket.id, "tea", 0.2) == ticket.payments["tea"] > 0
    with pytest.raises(InputError, match="'tea' is withdrawn"):
        campaign.offer(["tea", "jam"])
    with pytest.raises(InputError, match="had other features"):
        campaign.add_arm("tea", [2, 2])
    campaign.add_arm("tea", ARMS["tea"])
    assert campaign.arms == [*ARMS]


def test_arms_need_no_features(create):
    campaign = create("bonus-menu-tuned", ["tea", "jam"])
    campaign.report(campaign.offer().id, "tea", 0.1)
    campaign.add_arm("figs")
    payments = campaign.offer().payments
    assert payments["figs"] == payments["jam"] > 0


def test_ids_stay_text(create, path):
    ids = ["007", "7", "7.0", "", "'); DROP TABLE events; --", "=1+1", "a\0b", "é", "e\u0301"]
    campaign = create("explore-then-commit", ids)
    for _ in ids:
        ticket = campaign.offer()
        assert campaign.report(ticket.id, *ticket.payments, 1.0) == 0.4
    with Campaign.open(path) as again:
        assert again.arms == ids
    reported = rows(path, "SELECT arm FROM events WHERE kind = 'report'")
    assert sorted(arm for (arm,) in reported) == sorted(ids)


BAD_CALLS = {
    "unknown ticket 9": lambda c: c.report(9, "tea", 0.1),
    "unknown ticket -1": lambda c: c.cancel(-1),
    "unknown ticket 1000000000000000000000": lambda c: c.cancel(10**21),
    "give `ticket.id`": lambda c: c.report("2", "tea", 0.1),
    "unknown arm 'ham'": lambda c: c.report(2, "ham", 0.1),
    "unknown arm 'yam'": lambda c: c.offer(["tea", "yam"]),
    "unknown arm 'ram'": lambda c: c.withdraw_arm("ram"),
    "must be text, got 0": lambda c: c.report(2, 0, 0.1),
    "valid Unicode": lambda c: c.add_arm("\ud800", [1, 1]),
    "not available on ticket 2": lambda c: c.report(2, "nuts", 0.1),
    "reward must be .* got nan": lambda c: c.report(2, "tea", math.nan),
    "reward must be .* got None": lambda c: c.rate(0, None),
    "ticket 2 has no purchase to rate": lambda c: c.rate(2, 0.1),
    "ticket 1 has no purchase to rate": lambda c: c.rate(1, 0.1),
    "feedback goes with a reward": lambda c: c.report(2, "tea", feedback=[1]),
    "no budget to top up": lambda c: c.top_up(5),
    "top-up must be at least 0": lambda c: c.top_up(-5),
    "reward must be .* got '1'": lambda c: c.report(2, "tea", "1"),
    "reward must be .* got 1e.308": lambda c: c.report(2, "tea", 1e308),
    "one number": lambda c: c.report(2, "tea", [1, 2]),
    "0 was already reported with the arm 'tea'": lambda c: c.report(0, "tea", 0.6),
    "0 was already reported": lambda c: c.cancel(0),
    "1 was already cancelled": lambda c: c.report(1, "tea", 0.5),
    "at least one": lambda c: c.offer([]),
    "a collection of arm ids": lambda c: c.offer("tea"),
    "person must be a whole number": lambda c: c.offer(person=1.5),
    "has the arm 'tea' already": lambda c: c.add_arm("tea", [1, 0]),
    "needs 2 features, got 3": lambda c: c.add_arm("figs", [1, 2, 3]),
    "features of 'figs' must be": lambda c: c.add_arm("figs", [1, math.inf]),
    "scale the features down": lambda c: c.add_arm("figs", [1, 1e12]),
}


def test_a_bad_call_is_a_clear_error_that_changes_nothing(create, path):
    campaign = create()
    campaign.report(campaign.offer().id, "tea", 0.5)
    campaign.cancel(campaign.offer().id)
    campaign.offer(["tea", "jam"])
    before = rows(path)
    for message, call in BAD_CALLS.items():
        with pytest.raises(InputError, match=message):
            call(campaign)
    assert rows(path) == before
    campaign.offer()
    with Campaign.open(path) as again:
        again.offer()
    with pytest.raises(InputError, match="is closed"):
        again.offer()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mechanism": "ilinucb-nogap"}, "no-gap track"),
        ({"mechanism": "bonus-mneu"}, "did you mean 'bonus-menu'"),
        ({"mechanism": "chen-frazier-kempe"}, "makes tastes public"),
        ({"mechanism": "pilot"}, 'pass public={"raters": {item_id: count}}'),
        ({"mechanism": "in-turn", "changes": ["delay"]}, "late outcomes"),
        ({"changes": ["features"]}, "unknown change"),
        ({"arms": {"tea": [1]}}, "needs 2 to"),
        ({"arms": {"tea": [1], "jam": [1, 2]}}, "needs 1 features, got 2"),
        ({"arms": {"tea": [1], "jam": [1e12]}}, "scale the features down"),
        ({"arms": ["tea", "tea"]}, "already"),
        ({"arms": {1: [1], 2: [2]}}, "must be text"),
        ({"budget": -1}, "budget must be at least 0"),
        ({"unit": 0}, "unit must be above 0"),
        ({"expires": -1}, "expires must be above 0"),
        ({"rewards": (5, 1)}, "lowest and the highest"),
        ({"max_payment": {"ham": 1}}, "unknown arm 'ham'"),
        ({"noise": math.nan}, "noise must be"),
        ({"horizon": 0}, "horizon must be"),
    ],
)
def test_bad_terms_leave_no_file(arguments, message, create, path):
    with pytest.raises(InputError, match=message):
        create(**arguments)
    assert not list(path.parent.iterdir())


def test_a_policy_that_fails_leaves_no_mark(create, path):
    campaign = create("fragile")
    ticket, before = campaign.offer(), rows(path)
    with pytest.raises(RunError, match="fragile failed in round 1: ZeroDivisionError: no arm 1"):
        campaign.offer(["tea"])
    with pytest.raises(RunError, match="invalid offer: arm 0 is not on offer"):
        campaign.offer(["jam"])
    with pytest.raises(KeyboardInterrupt):
        campaign.offer(["tea", "nuts"])
    with pytest.raises(RunError, match="SystemExit: a loss"):
        campaign.report(ticket.id, "tea", -1.0)
    assert rows(path) == before
    assert campaign.report(ticket.id, "tea", 1.0) == 1.0
    assert campaign.offer().payments == {"tea": 3.0}
