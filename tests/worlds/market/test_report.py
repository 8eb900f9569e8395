"""From real logs to a decision and a campaign's report: as JSON, tables, and pages in a browser."""

import json
import shutil
from types import SimpleNamespace
from unittest import mock

import attrs
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from arena_worlds import Market, campaign_report, decide
from arena_worlds.market import visits
from arena_worlds.market.assumptions import figures_of
from arena_worlds.market.behaviour import Measure
from arena_worlds.market.pilot import PilotFindings, visits_in
from helpers import ROOT, arena
from incentive_arena import Campaign, InputError
from incentive_arena.support import read_campaign
from shop_logs import write_history, write_log
from simulated_shop import Shop, flat_coupons, stars_gained

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
AWKWARD = ["007", "1e3", "<img src=x onerror=alert(1)>", "{{ 7*7 }} $x$ &amp;", "a\x1b[2J\nb"]
BONUS = "launch-bonus:payment=2.5,ratings=8"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    traits = {"sway": 2.0, "distrust": 0.8, "buying": 0.6, "rated": 0.6, "new_lead": 0.4}
    shop = Shop(0, old=30, new=10, shown=8, unequal=0.25, **traits)
    shop.ids[-len(AWKWARD) :] = AWKWARD
    file = write_history(shop, folder / "ratings.csv")
    pilot, log = folder / "pilot.db", folder / "launch.db"
    trial = write_log(shop, pilot, "pilot:payment=4", 700, stream=1)
    launch = write_log(shop, log, BONUS, 500)
    market = Market(file=file, worth=5.0, horizon=200).prepare()
    report = campaign_report(log, market=market, pilot=pilot, horizon=2000)
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def decision(made):
    return decide(made.market, BONUS, pilot=made.pilot, seeds=8, jobs=1, cache=False)


def small_log(path, mechanism="launch-bonus:payment=0.1,ratings=9"):
    arms = {"sku-0": 50, "007": 0, "7": 0}
    return Campaign.create(path, mechanism, arms=list(arms), public={"raters": arms}, budget=3)


def test_a_pilot_replaces_the_guesses_and_brings_its_doubt(made, decision):
    found, model = json.loads(json.dumps(decision.to_dict())), made.market.pool
    truth = {
        "sway": 2,
        "caution": (model.level - 2.7) / model.spread,
        "buying": np.mean(made.trial.unpaid < 40),
        "rated": made.trial.rated,
    }
    assert list(found["pilot"]) == list(truth)
    for name, value in truth.items():
        measure, figure = found["pilot"][name], decision.figures.get(name)
        assert measure["low"] < value < measure["high"]
        figure = figure or decision.figures["user.caution"]
        assert figure.source == "pilot"
        assert (figure.value, figure.low, figure.high) == pytest.approx(
            (measure["mean"], measure["low"], measure["high"]), rel=0.05
        )
    assert (decision.market.offered, decision.figures["offered"].source) == (8, "pilot")
    assert decision.market.sway == decision.figures["sway"].value
    assert any(f"sway={decision.figures['sway'].low:g}" in change for change in decision.what_if)
    frame = pd.DataFrame(decision.to_records())
    assert frame["if"].tolist() == ["", *decision.what_if]
    assert frame.net_low[0] == decision.plan.gain.net.low


def test_a_pilot_too_weak_to_tell_says_so(made, tmp_path):
    with small_log(tmp_path / "weak.db", "pilot") as campaign:
        campaign.report(campaign.offer().id, "007")
    words = f"market:file={made.file},horizon=50", BONUS, "--seeds=8", "--jobs=1", "--no-what-if"
    text = arena("decide", *words, "--pilot=weak.db", "--out=d.html", cwd=tmp_path).stdout
    assert "The pilot is too weak to tell sway, caution, buying: it has 1 purchase," in text
    assert "too weak to tell" in (tmp_path / "d.html").read_text()


@pytest.mark.parametrize(
    ("stars", "money", "cause"),
    [
        (0, 0, "prefer better rated items"),
        (0, 1, "prefer better rated items"),
        (3, 0, "move anyone"),
    ],
)
def test_a_weak_pilot_names_what_its_customers_ignored(made, tmp_path, stars, money, cause):
    rng, model = np.random.default_rng(0), made.market.pool
    appeal = dict(zip(model.ids, stars * model.average, strict=True))
    raters = dict(zip(model.ids, model.raters, strict=True))
    path, spec = tmp_path / "pilot.db", "pilot:payment=3,ratings=100"
    with Campaign.create(path, spec, arms=list(raters), public={"raters": raters}) as campaign:
        for _ in range(250):
            shelf = rng.choice(model.ids, 8, replace=False).tolist()
            ticket = campaign.offer(shelf)
            values = [appeal[item] + money * ticket.payments.get(item, 0) for item in shelf]
            campaign.report(ticket.id, shelf[np.argmax(values + rng.gumbel(size=8))])
    assert f"did not surely {cause}" in PilotFindings.read(path, made.market).notes[0]


def test_one_of_a_thing_is_not_plural(tmp_path):
    with small_log(tmp_path / "one.db") as campaign:
        campaign.report(campaign.offer().id, "007")
        campaign.offer()
    text = repr(campaign_report(tmp_path / "one.db"))
    assert all(f" 1 {noun}\n" in text for noun in ("sale", "coupon", "open offer"))


def test_coupons_that_moved_nobody_rule_out_a_hopeful_guess(made):
    measures = dict.fromkeys(["caution", "buying", "rated"], Measure()) | {"sway": Measure(low=3)}
    figures = PilotFindings(measures, {}, 500, ()).figures(figures_of(made.market, {}))
    assert {name: (f.value, f.low, f.source) for name, f in figures.items()} == {
        "sway": (3, 3, "guess")
    }


def test_a_log_of_another_shop_or_scale_is_refused(made, tmp_path):
    Campaign.create(tmp_path / "other.db", "no-compensation", arms=["a", "b"]).close()
    with pytest.raises(InputError, match="none of the market's items: its ids are like 'a'"):
        decide(made.market, pilot=tmp_path / "other.db")
    with small_log(tmp_path / "scale.db", "pilot") as campaign:
        campaign.report(campaign.offer().id, "007", 80)
    with pytest.raises(InputError, match="a rating of 80, far from the market's 1 to 5"):
        decide(made.market, pilot=tmp_path / "scale.db")


def test_each_visit_sees_the_ratings_that_were_public_at_the_time(made):
    read, log = visits_in(read_campaign(made.pilot), made.pilot, made.market), made.trial
    np.testing.assert_array_equal(read.item.reshape(-1, 8), log.shelf)
    np.testing.assert_array_equal(read.coupon.reshape(-1, 8), log.coupon)
    for visit in 0, 24, 25, 399, 400:
        public = ~np.isnan(log.rating) & (log.public_from <= visit)
        count, total = read.ratings_seen(np.arange(40), visit)
        np.testing.assert_array_equal(count, np.bincount(log.bought[public], minlength=40))
        np.testing.assert_array_equal(total, np.bincount(log.bought[public], log.stars[public], 40))


def test_a_few_known_ratings_do_not_stand_for_a_long_record(made):
    known = {"sku-0": (3, 5.0), "sku-1": (made.shop.raters[1], 4.0)}
    read = visits_in(read_campaign(made.log), made.log, None, known)
    np.testing.assert_array_equal(read.average[:2], [np.nan, 4])


def test_the_report_has_the_true_money_and_gain(made):
    report, log = made.report, made.launch
    stars = stars_gained(log, made.shop.run(500, flat_coupons(0, 0)))
    assert report.spent == log.payment.sum()
    assert report.ratings_bought == np.sum((log.payment > 0) & ~np.isnan(log.rating))
    items = pd.DataFrame(report.to_records("item")).set_index("item")
    for id in AWKWARD:
        assert items.spent[id] == log.payment[log.bought == made.shop.ids.index(id)].sum()
    with mock.patch.object(visits, "_MOST_CELLS", 1500):  # as for a very long log
        thinned = campaign_report(made.log, market=made.market, pilot=made.pilot)
    for each in report, thinned, campaign_report(made.log, pilot=made.pilot, worth=5):
        assert each.gain.net.low < 5 * stars - report.spent < each.gain.net.high
        assert each.anyway.low < np.mean((log.bought == log.unpaid)[log.payment > 0])
        assert each.anyway.high > np.mean((log.bought == log.unpaid)[log.payment > 0])
    assert report.gain.net.mean == pytest.approx(5 * report.gain.ratings.mean - report.spent)
    assert report.forecast.visits == 2000


def test_a_running_campaign_is_reported_by_day_and_item_and_left_as_it_was(tmp_path):
    path = tmp_path / "live.db"
    with small_log(path) as campaign:
        for item in "007", "007", "007", "sku-0":
            campaign.report(campaign.offer(person="ann").id, item)
        campaign.rate(0, 5)
        campaign.rate(3, 2)
        waiting, before = campaign.offer(person="bob"), path.read_bytes()
        found = json.loads(arena("campaign", path, "--format=json").stdout)
        assert path.read_bytes() == before
        assert (found["spent"], found["held"], found["gain"]) == (0.3, campaign.held, None)
        assert "fewer than 30 purchases" in found["why_not"]
        assert [list(row.values()) for row in found["items"]] == [
            ["007", 0.3, 0.05, 3, 3, 1, 1],
            ["7", 0, 0.05, 0, 0, 0, 0],
            ["sku-0", 0, 0, 1, 0, 1, 0],
        ]
        assert campaign.report(waiting.id, "7") == 0.1
    log = read_campaign(path)
    days = {name: np.arange(5) // 3 * 86_400.0 + 86_399 for name in ("time", "answer_time")}
    log = attrs.evolve(log, **days, rating_time=np.full(5, 2 * 86_400.0))
    with mock.patch("arena_worlds.market.reporting.read_campaign", return_value=log):
        rows = campaign_report(path).to_records("day")
    assert [(row["day"], row["spent"], row["ratings_bought"]) for row in rows] == [
        ("1970-01-01", 0.3, 0),
        ("1970-01-02", 0.1, 0),
        ("1970-01-03", 0, 1),
    ]


@pytest.mark.parametrize("name", ["flagships.db", "handed-over.db", "unmerged.db"])
def test_a_log_of_version_1_is_reported_and_not_upgraded(name, tmp_path):
    path = shutil.copytree(ROOT / "tests/released/campaigns", tmp_path / "logs") / name
    before, report = path.read_bytes(), campaign_report(path)
    assert path.read_bytes() == before
    assert "money spent" in repr(report)
    with Campaign.open(path, mechanism="no-compensation") as campaign:
        assert (report.spent, report.held) == pytest.approx((campaign.spent, campaign.held))


def test_an_empty_log_has_a_report_and_bad_options_have_reasons(tmp_path):
    small_log(tmp_path / "new.db").close()
    for _ in range(2):  # its own page may be replaced
        done = arena("campaign", "new.db", "--out=r.html", cwd=tmp_path)
        assert "no coupon has been used yet" in done.stdout
    (tmp_path / "mine.html").write_text("<!DOCTYPE html><p>My notes")
    for option, reason in {
        "--out=new.db": "ending in .html",
        "--out=mine.html": "would be lost",
        "--worth=nan": "worth must be a finite number",
        "--horizon=-1": "horizon must be from",
        "--pilot=new.db": "count twice",
        "--pilot=mine.html": "mine.html",
    }.items():
        assert reason in arena("campaign", "new.db", option, cwd=tmp_path, expect=2).stderr


def test_nothing_that_is_shown_names_a_customer_or_acts_on_a_terminal(made, decision):
    for each in made.report, decision:
        shown = repr(each) + each._repr_html_() + json.dumps([each.to_dict(), each.to_records()])
        assert "@example.com" not in shown
        assert "\x1b" not in shown


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_pages_stand_alone_in_a_browser(made, decision, tmp_path):
    made.report.save(tmp_path / "report.html")
    decision.save(tmp_path / "decision.html")
    notebook = f"<h1 id=own>A notebook</h1>{made.report._repr_html_()}{decision._repr_html_()}"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])
        tab, asked = browser.new_page(offline=True), []
        tab.on("request", lambda request: asked.append(request.url))

        def open_page(name):
            asked.clear()
            tab.goto(address := (tmp_path / name).as_uri())
            for width in 375, 1100:
                tab.set_viewport_size({"width": width, "height": 700})
                assert tab.evaluate("document.documentElement.scrollWidth") <= width
            assert asked == [address]
            assert not tab.locator("script, img").count()

        def middles(selector):
            boxes = [each.bounding_box() for each in tab.locator(selector).all()]
            return np.array([box["x"] + box["width"] / 2 for box in boxes])

        open_page("report.html")
        assert made.report.headline.startswith(tab.inner_text("h1"))
        spelt = {*AWKWARD[:-1], r"a\x1b[2J\nb"}
        assert spelt <= set(tab.locator("td .id").all_inner_texts())
        assert spelt <= set(tab.locator(".label").all_inner_texts())
        assert tab.locator("polygon").bounding_box()["height"] > 100

        open_page("decision.html")
        gains = [row["net"] for row in decision.to_records()]
        slope, zero = np.polyfit(gains, middles(".dot"), 1)
        assert slope > 0
        np.testing.assert_allclose(middles(".dot"), zero + slope * np.array(gains), atol=1)
        np.testing.assert_allclose(middles(".zero"), zero, atol=2)

        tab.set_content(notebook)
        assert tab.locator(".arena-page h1").count() == 2
        assert tab.evaluate("getComputedStyle(own).letterSpacing") == "normal"
