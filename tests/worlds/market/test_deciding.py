"""A decision says "pay" only where the gain holds over all that is in doubt."""

import json

import attrs
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from arena_worlds import Figure, Market, decide, gains
from arena_worlds.market import plans
from arena_worlds.market.assumptions import figures_of
from arena_worlds.market.command import decide_command
from arena_worlds.market.decision import Pilot
from arena_worlds.market.gains import Estimate, Gain
from incentive_arena import Campaign, InputError, compare
from incentive_arena.support import read_campaign

BONUS = "launch-bonus:payment=4,ratings=4"
QUICK = {"seeds": 8, "jobs": 1, "cache": False}
KNOWN = {"horizon": 200, "delay": 3, "offered": 5, "new": 0.25, "user.whim": 0, "worth": 9}
KNOWN |= {"sway": 1, "buying": 1, "rated": 1, "new_quality": 3, "user.caution": 8}
"""Good new items, which nobody would try unpaid."""


def ratings(spread=0.4):
    rng = np.random.default_rng(0)
    user, item = np.divmod(np.arange(100 * 16), 16)
    rating = 3 + np.linspace(-1.6, 1.6, 16)[item] * spread + 0.5 * rng.normal(size=len(item))
    return pd.DataFrame({"user": user, "item": item, "rating": rating.round(2)})


def shop(without=(), **changes):
    given = {name: value for name, value in KNOWN.items() if name not in without}
    return Market.from_frame(ratings(), **given | changes).prepare()


def test_it_pays_where_good_new_items_would_never_be_tried():
    market = shop()
    decision = decide(market, budget=400, **QUICK)
    plan, text = decision.plan, str(decision)
    assert text.startswith("Pay. ")
    assert plan.gain.paid.mean <= plan.budget <= 400
    assert "trial-auction" in decision.candidates | decision.not_applicable
    rules = {"first_seed": 8, "budget": plan.budget, "price": 1 / 9}
    later = compare(["no-compensation", plan.spec], scenarios=market, **rules, **QUICK)
    assert list(gains(later).values()) == [plan.gain] != [decision.candidates[plan.spec]]
    assert "tried on      16 items, 4 of them new" in text
    sure = float(text.partition("a sure gain needs about ")[2].split()[0])
    assert 1 <= sure * plan.gain.ratings.low / plan.gain.paid.mean < 1.1


def test_a_gain_that_rests_on_a_guess_calls_for_a_pilot():
    early = []
    guesses = {"new_quality": Figure(3, -3, 3, "guess"), "delay": Figure(3, 3, 5, "guess")}
    doubted = decide(shop(), BONUS, figures=guesses, on_answer=early.append, **QUICK)
    assert (doubted.plan.pays, doubted.pay, doubted.turns_on) == (True, False, "new_quality=-3")
    pilot = doubted.proposed_pilot
    assert f"{pilot.spec} with a budget of {pilot.budget:,g}, for 5,000 visits" in doubted.answer
    assert doubted.answer.startswith("Run a pilot.")
    assert pilot.cost > 0
    assert float(pilot.spec.removeprefix("pilot:payment=")) > 1.6  # four times the spread
    assert early[0].answer == doubted.answer
    assert doubted.what_if.keys() - early[0].what_if.keys() == {"delay=5"}


def test_a_gain_from_margin_alone_needs_a_pilot_and_names_its_harm():
    market = shop(buying=0.2, new_quality=-1, worth=1, margin=12, **{"user.caution": 0})
    decision = decide(market, BONUS, **QUICK)
    gain = decision.plan.gain
    assert gain.ratings.high < 0 < gain.net.low
    assert decision.headline.startswith("Run a pilot. The plan below surely gains only through")
    assert "customers end up with worse items" in decision.headline
    assert "only through the margin" in decision._repr_html_()
    without = decision.what_if["margin=0"].gain.net.mean
    assert without == pytest.approx(gain.net.mean - 12 * gain.sales.mean)

    even = float(decision.answer.partition("if one is worth over ")[2].split()[0])
    there = decide(attrs.evolve(market, worth=even), BONUS, **QUICK).plan.gain.net.mean
    assert abs(there) < 0.01 * gain.net.mean

    piloted = decide(market, BONUS, figures={"sway": Figure(1, 1, 1, "pilot")}, **QUICK)
    assert piloted.pay
    assert "customers end up with worse items" in piloted.headline


def test_a_margin_that_the_gain_does_not_need_calls_for_no_pilot():
    decision = decide(shop(buying=0.9, margin=1), BONUS, **QUICK)
    assert decision.pay
    assert "worse items" not in decision.headline


def test_a_pilot_that_outweighs_the_plan_is_said_to():
    doubt = {"new_quality": Figure(3, -3, 3, "guess"), "rated": Figure(1, 0.9, 1, "guess")}
    decision = decide(shop(), BONUS, figures=doubt, what_if=False, **QUICK)
    plan = attrs.evolve(decision.plan.gain, net=Estimate(600, 500, 700))
    decision = attrs.evolve(decision, plan=attrs.evolve(decision.plan, gain=plan))
    dear, cheap = (
        attrs.evolve(decision, proposed_pilot=Pilot("pilot", visits, cost, cost)).headline
        for visits, cost in [(5000, 2800), (200, 590)]
    )
    assert "pays out more (2,800) than the plan gains (600)" in dear
    assert "takes more visits (5,000) than the plan has (200)" in dear
    assert "The pilot" not in cheap
    assert dear.endswith("show for free: rated, margin.")
    assert "number of items looked at (offered)" in decision.answer


@pytest.mark.parametrize("spec", [BONUS, "trial-auction"])
def test_a_decision_starts_its_own_campaign(spec, tmp_path):
    decision, path = decide(shop(buying=0.9), spec, what_if=False, **QUICK), tmp_path / "shop.db"
    stars, origin = ratings().groupby("item").rating, decision.market.origin
    with Campaign.create(path, **decision.campaign_terms("nuts")) as campaign:
        first = campaign.offer()
        campaign.report(first.id, "nuts", reward=stars.min().min() - origin)
        campaign.report(campaign.offer().id, "3", reward=stars.max().max() - origin)
        with pytest.raises(InputError):
            campaign.report(campaign.offer().id, "3", reward=stars.max().max())
        assert campaign.budget == decision.plan.budget
    assert spec != BONUS or first.payments == {"nuts": 4}
    log = read_campaign(path)
    raters, average = (
        dict(zip(log.arms, log.public[n], strict=True)) for n in ("raters", "average")
    )
    assert raters == {str(item): 100 for item in range(16)} | {"nuts": 0}
    assert [average[str(item)] + origin for item in range(16)] == pytest.approx(list(stars.mean()))


def test_a_measured_figure_replaces_a_guess_and_brings_its_range():
    measured = {"caution": Figure(8, 7, 9, "pilot", "5,000 visits")}
    decision = decide(shop(without=["user.caution"]), BONUS, figures=measured, **QUICK)
    assert (decision.pay, decision.market.user.caution) == (True, 8)
    assert set(decision.what_if) == {"user.caution=7", "user.caution=9"}
    document = json.loads(json.dumps(decision.to_dict()))
    assert document["figures"]["user.caution"] == attrs.asdict(measured["caution"])
    assert "a pilot: 5,000 visits" in decision.answer
    with pytest.raises(InputError, match="no figure 'swey'"):
        decide(shop(), figures={"swey": measured["caution"]})


def test_a_no_is_tried_again_at_the_hopeful_end():
    doubt = {"new_quality": Figure(-3, -4, 3, "guess")}
    decision = decide(shop(), BONUS, figures=doubt, **QUICK)
    assert (decision.plan.pays, decision.verdict) == (False, "run a pilot")
    assert f"pay: {BONUS} with a budget of" in decision.table
    assert "lose more" not in decision.table_note


def test_a_larger_loss_at_the_hopeful_end_is_explained():
    doubt = {"new_quality": Figure(-3, -3, -3, "user"), "worth": Figure(1, 1, 20, "guess")}
    decision = decide(shop(), BONUS, figures=doubt, **QUICK)
    assert decision.what_if["worth=20"].gain.net.mean < decision.plan.gain.net.mean < 0
    assert "can also lose more" in " ".join(decision.table.split())
    assert "can also lose more" in decision._repr_html_()


def test_a_default_that_the_user_types_is_no_guess():
    typed, left = (figures_of(shop(without), {}) for without in ([], ["sway", "rated"]))
    assert typed["sway"] == typed["rated"] == Figure(1, 1, 1, "user")
    assert (left["sway"], left["rated"]) == (Figure(1, 0.5, 2, "guess"), Figure(1, 0.1, 1, "guess"))


def test_the_search_goes_on_past_its_first_bonuses_and_prefers_the_cheaper(monkeypatch):
    def named(search, specs):
        for spec in specs:
            payment, quota = (float(part.split("=")[1]) for part in spec.split(","))
            # The best payment is a tenth of the first, and ratings past the first add only cost.
            net = 100 - 15 * np.log(payment / 0.25) ** 2
            net, paid = Estimate(net, net, net), Estimate(payment * quota, 0, 0)
            search.gains[spec] = Gain(net, paid, net, 0, net, paid.mean)

    monkeypatch.setattr(plans.Search, "named", named)
    search = plans.Search(None, shop(), 8, None)
    search.bonuses()
    payment, quota = plans._winner(search.gains).split(",")
    assert 0.1 < float(payment.split("=")[1]) <= 0.25
    assert quota == "ratings=1"


def test_a_file_with_no_signal_gets_no_coupon():
    decision = decide(Market.from_frame(ratings(spread=0)))
    assert (decision.verdict, decision.plan.budget) == ("too little signal", 0)
    assert "too little signal" in str(decision)
    assert "payment=" not in json.dumps(decision.to_dict())


def test_the_command_says_not_to_pay_for_poor_new_items(tmp_path):
    ratings().to_csv(file := tmp_path / "shop.csv", index=False)
    result = CliRunner().invoke(decide_command, [str(file), "worth=5"])
    assert result.stderr.startswith("note: read 1,600 ratings")
    assert "worth=5 is for the market; join it on with a comma" in str(result.exception)
    terms = ",".join(f"{name}={value}" for name, value in (KNOWN | {"new_quality": -4}).items())
    options = ["--seeds=8", "--jobs=1", "--format=json"]
    result = CliRunner().invoke(decide_command, [f"{file},{terms}", BONUS, *options])
    document = json.loads(result.stdout)
    assert (document["verdict"], document["break_even"]) == ("do not pay", None)
    assert document["plan"]["gain"]["net"]["high"] < 0
