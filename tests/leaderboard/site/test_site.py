"""The published site, opened from disk in headless Chromium with the network off."""

import csv
import functools
import io
import json
import shlex
import shutil
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from arena_leaderboard import publish
from arena_leaderboard.publishing import publish_front_page
from arena_leaderboard.site import views
from boards import AWKWARD
from site_boards import results_of, score
from site_reading import (
    FOCUS_SHOWS,
    GAP,
    SCROLL_TO,
    SLIVERS,
    column,
    figure,
    lines,
    rows,
    saved,
    settled,
    slide,
    ticks,
)

PHONE = 375
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PRICES = {"plain": (0, 10, 100), "wild": (), "few": (), "awkward": (10,)}
LINKS = {"full: the one to read": "full", "plain": "full/plain"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The folder of a board, published when first asked for. Few prices keep that quick."""
    root = tmp_path_factory.mktemp("sites")

    @functools.cache
    def folder(name):
        to = root / LINKS.get(name, name)
        with mock.patch.object(views, "PRICES", PRICES.get(name, (10, 100))):
            publish(results_of(name), to, links={k: root / v for k, v in LINKS.items()})
        return to

    return folder


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since starting a tab costs more than most of them."""
    return browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def visit(tab, site):
    """Opens a site. The test fails on any script error, or any request beyond the site's files."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda r: r.url.startswith(("file:", "blob:")) or faults.append(r.url),
    }

    def open_site(name, view="", width=1280):
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 667})
        tab.goto((site(name) / "index.html").as_uri() + view)
        return settled(tab)

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_site
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def test_the_first_screen_explains_the_score_and_the_page_its_sources(visit):
    page, results = visit("full", width=PHONE), results_of("full")
    expect(page.locator(".definitions")).to_be_in_viewport(ratio=1)
    for words in ("Regret: the reward lost", "Lower is better", "1 is no better than random"):
        assert words in page.locator(".definitions").inner_text()
    assert "geometric mean" in page.locator("#ranking .notes").inner_text()
    assert "Linear Bandits under Information Gap" in page.locator("header").inner_text()
    assert "pip install ." in page.locator("#install").inner_text()

    shown = page.locator('#ranking [data-label="tuning trials"]').evaluate_all(
        "cells => cells.map(c => [c.parentNode.querySelector('.named').textContent, c.innerText])"
    )
    budgets = {m.name: f"{m.tuning.trials:,}" if m.tuning else "none" for m in results.mechanisms}
    assert {mechanism: text.split()[0] for mechanism, text in shown} == budgets


def test_the_address_keeps_the_view_and_back_undoes_each_step(visit):
    page, scenario = visit("full"), results_of("full").scenarios[-1].name

    def view():
        settled(page)
        controls = [page.locator(id).input_value() for id in ("#scenario", "#track")]
        drawn = lines(page, "regret"), page.locator(".band").count()
        return page.locator("output").inner_text(), *controls, column(page, 2), *drawn

    steps = [
        lambda: slide(page, "ArrowRight"),
        lambda: page.locator("#scenario").select_option(scenario),
        lambda: page.locator("#track").select_option("no-gap"),
        lambda: page.locator("#curves .legend button:enabled").first.click(),
        lambda: page.locator("#bands").uncheck(),
        lambda: page.locator(f"{GAP} thead button").first.click(),
    ]
    seen = [view()]
    for step in steps:
        step()
        assert view() != seen[-1]
        seen.append(view())
    assert seen[-1][:3] == ("10", scenario, "no-gap")
    page.reload()
    for earlier in reversed(seen):
        assert view() == earlier
        address = page.url
        page.go_back()
    assert "?" not in address


def test_a_shared_address_opens_at_its_section_and_nonsense_in_it_is_ignored(visit):
    page = visit("full", "?price=10.0&scenario=clicks&track=no-gap#curves")
    assert page.locator("#ranking h2").inner_text() == "Ranking at price 10"
    assert set(lines(page, "regret")) == {"insider", "insider-2"}
    expect(page.locator("#curves h2")).to_be_in_viewport()
    page = visit("full", "?price=7&scenario=x&track=y&axis=z&sort=ranking.gap.down.w&hide=v")
    assert page.locator("output").inner_text() == "1"
    assert (
        page.locator("#notice").inner_text() == "This page has no price “7”, so it shows price 1."
    )
    assert column(page, 2)[0] == "watcher"
    assert "payer" in lines(page, "regret")


def test_everything_follows_the_price(visit):
    page, results = visit("full"), results_of("full")
    slide(page, "End")
    assert page.locator("header .terms").inner_text().endswith("price 100.")
    ranking = rows(page, "#ranking table")
    blind = {m.name for m in results.mechanisms if m.shown_price is None}
    expected = {m: score(results, m, 100) for m in blind & {s.mechanism for s in results.ranking}}
    assert {mechanism: figure(row["score"]) for mechanism, row in ranking.items()} == expected

    button = page.locator("#mechanisms .rerun button").first
    button.click()
    expect(button).to_have_text("Copied")
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert float(words[words.index("--price") + 1]) == 100

    address = page.url
    file, text = saved(page, ".json")
    document = json.loads(text)
    assert page.locator("#verify pre").first.inner_text() == f"arena verify {file}"
    assert (file, document["setup"]["price"]) == ("leaderboard-price-100.json", 100)
    assert len(document["results"]) == len(results.entries)
    for table in (document["ranking"], csv.DictReader(io.StringIO(saved(page, ".csv")[1]))):
        scores = {row["mechanism"]: float(row["score"]) for row in table if row["score"]}
        assert scores == pytest.approx(expected, rel=1e-4)
    assert all("price 100." in saved(page, ending)[1] for ending in (".tex", ".md"))
    assert page.url.partition("#")[0] == address.partition("#")[0]
    assert page.locator('.downloads [href^="leaderboard"]').count() == 0


def test_at_the_published_price_a_download_saves_the_published_file(visit, site):
    page = visit("awkward")
    for ending in (".json", ".csv", ".md", ".tex", ".svg"):
        file, text = saved(page, ending)
        assert text == (site("awkward") / file).read_text()


def test_a_page_copied_without_its_files_says_why_it_cannot_save(tab, site, tmp_path):
    shutil.copy(site("plain") / "index.html", tmp_path)
    tab.goto((tmp_path / "index.html").as_uri())
    tab.locator(".downloads a").first.click()
    expect(tab.get_by_role("alert")).to_contain_text("leaderboard.json.js could not be loaded")


def test_the_price_reranks_every_table_and_resets(visit):
    page = visit("plain")
    slide(page, "End")
    assert column(page, 2) == ["miser", "payer", "waster"]
    assert column(page, 3, '#by-scenario [data-track="gap"]')[2] == "30.2"
    slide(page, "Home")
    assert column(page, 3) == ["0.0500", "0.200", "0.400"]
    page.get_by_role("button", name="Reset").click()
    assert column(page, 3) == ["0.200", "0.400", "0.500"]


def test_a_change_of_price_keeps_the_readers_place(visit):
    page = visit("full", "#by-scenario")
    page.evaluate("scrollBy(0, 300)")
    before = page.locator("#by-scenario h2").bounding_box()["y"], page.evaluate("scrollY")
    slide(page, "End")
    assert page.locator("#by-scenario h2").bounding_box()["y"] == pytest.approx(before[0], abs=1)
    assert page.evaluate("scrollY") != before[1]  # what stands above did change its height
    heading = page.locator("#by-scenario th", has_text="south").first
    assert heading.get_attribute("title") == "arms: many · noise: loud"


def test_one_drag_of_the_slider_is_one_step_back(visit):
    page = visit("plain")
    box = page.locator("#price").bounding_box()
    page.locator("#price").hover()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"], box["y"], steps=5)
    assert page.locator("output").inner_text() == "100"
    page.mouse.up()
    page.go_back()
    assert page.locator("output").inner_text() == "1"


def test_a_row_that_saw_the_price_is_ranked_at_no_other(visit):
    page = visit("full")
    assert "watcher" in page.locator("#ranking tbody th").all_text_contents()
    slide(page, "End")
    assert "watcher" not in page.locator("tbody th, .winner a").all_text_contents()
    why = "played for 1; play it again for price 100"
    assert why in page.locator("#ranking tfoot tr", has_text="watcher").inner_text()
    card = page.locator("article", has=page.locator("h3", has_text="watcher")).inner_text()
    assert why in card
    assert "--price 100" in card


def test_a_rows_worst_scenario_follows_the_price(visit):
    page = visit("plain")
    assert rows(page, GAP)["payer"]["worst"] == "0.500"  # 5 + 15, against the miser's 40
    slide(page, "End")
    assert rows(page, GAP)["payer"]["worst"] == "37.6"
    payer = rows(page, '#worst [data-track="gap"]')["payer"]
    assert (payer["worst"], payer["scenario"], payer["best rival"]) == ("37.6", "north", "miser")


def test_the_site_opens_at_the_published_price_and_admits_too_few_seeds(visit):
    page = visit("few")
    assert page.locator("output").text_content() == "0.3"
    assert column(page, 3) == ["0.0950", "0.290", "0.400"]
    assert "the order is untested" in page.locator("#ranking").inner_text()


def test_a_header_sorts_by_number_and_then_in_reverse(visit):
    page = visit("full")
    header = page.locator('#by-scenario [data-track="gap"]').get_by_role("button", name="clicks")
    header.click()
    assert column(page, 5, '#by-scenario [data-track="gap"]')[:2] == ["0.200", "0.300"]
    header.press("Enter")
    order = column(page, 5, '#by-scenario [data-track="gap"]')
    assert (order[0], sorted(order[-2:])) == ("136", ["-", "n/a"])
    page.locator(GAP).get_by_role("button", name="regret").click()
    slide(page, "End")
    assert list(rows(page, GAP))[:2] == ["payer", "miser"]


def test_each_group_or_scenario_is_scored_and_its_winner_named(visit):
    page, results = visit("full", "?price=10"), results_of("full")
    groups = {}
    for scenario in results.scenarios:
        for axis, value in scenario.axes.items():
            groups.setdefault(f"{axis}: {value}", []).append(scenario.name)
    if groups:
        axis = list(results.scenarios[0].axes)[-1]
        page.get_by_role("radio", name=axis, exact=True).check()
        for mechanism, row in rows(page, "#by-axis table").items():
            along = {t: s for t, s in groups.items() if t.startswith(f"{axis}: ")}
            assert set(row) == {"rank", "mechanism", *along}
            for title, scenarios in along.items():
                assert score(results, mechanism, 10, scenarios) == figure(row[title])

    ran = {(e.mechanism, e.scenario) for e in results.entries if e.status == "ok"}
    rivals = results.ranking if groups else results.entries
    rivals = {rival.mechanism for rival in rivals if rival.track == "gap"}
    rivals -= {m.name for m in results.mechanisms if m.shown_price is not None}
    won = page.locator('#advice .card[data-track="gap"] .winner li').evaluate_all(
        "all => all.map(w => [w.closest('.winner').querySelector('a').textContent, w.textContent])"
    )
    for title, scenarios in (groups or {s.name: [s.name] for s in results.scenarios}).items():
        scores = {m: score(results, m, 10, scenarios) for m in rivals if (m, scenarios[0]) in ran}
        best, second = sorted(scores.values())[:2]
        winner, lead = next((w, t[:-1].split()[-1]) for w, t in won if t.rsplit(" ", 1)[0] == title)
        assert (scores[winner], second / best) == (pytest.approx(best), figure(lead))


def test_a_row_that_cannot_play_everywhere_keeps_the_figures_that_it_has(visit):
    page = visit("full")
    assert "It cannot play clicks: no delay." in page.locator(f"{GAP} tfoot").inner_text()
    assert page.locator(f"{GAP} .failed").all_inner_texts() == [
        "It failed in clicks (seed 3: ValueError: boom)."
    ]
    picky = rows(page, "#by-scenario table")["picky"]
    assert [picky[title] for title in ("rank", "north", "clicks")] == ["-", "0.0200", "n/a"]
    assert rows(page, "#totals table")["payer"]["unfairness in south"] == "15.0"
    assert "picky" in lines(page, "regret")
    page.locator("#scenario").select_option("clicks")
    expect(page.locator("#curves").get_by_role("button", name="picky")).to_be_disabled()


def test_a_phone_shows_whole_figures_with_their_rank_and_has_a_menu(visit):
    page = visit("full", width=PHONE)
    page.locator("#intervals summary").click()
    assert page.locator(GAP).evaluate("t => t.parentNode.scrollWidth <= t.parentNode.clientWidth")
    assert page.locator(".scroll").evaluate_all(
        "all => all.some(r => r.scrollWidth > r.clientWidth)"
    )
    assert page.evaluate(SLIVERS) == []
    for width in (320, 900):
        page.set_viewport_size({"width": width, "height": 667})
        page.locator('.bar [href="#scenarios"]').click()
        page.locator('.bar [href="#curves"]').click()
        bar, heading = (page.locator(each).bounding_box() for each in (".bar", "#curves h2"))
        assert 0 <= heading["y"] - bar["y"] - bar["height"] < 60
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_long_names_never_make_the_page_scroll_sideways(visit):
    page = visit("awkward", width=320)
    for width in (320, 390, 800, 1280):
        page.set_viewport_size({"width": width, "height": 667})
        page.wait_for_function(f"document.documentElement.scrollWidth === {width}", timeout=5000)


def test_curves_hold_every_payment_and_rescale_to_what_is_shown(visit):
    page, results = visit("full", "?track=both"), results_of("full")
    scenario = results.scenarios[0]
    entries = [e for e in results.entries if e.scenario == scenario.name and e.status == "ok"]
    paid = {entry.mechanism: entry.compensation_curve.mean for entry in entries}
    drawn, zero = lines(page, "compensation"), ticks(page, "compensation")[0]
    assert {entry.track for entry in entries} == {"gap", "no-gap"}
    assert drawn.keys() == paid.keys()
    assert {len(points) for points in drawn.values()} == {len(scenario.checkpoints)}
    heights = sorted(
        (v, zero - y) for m in paid for v, (_, y) in zip(paid[m], drawn[m], strict=True)
    )
    assert [height for _, height in heights] == sorted(height for _, height in heights)
    assert all(height == 0 for value, height in heights if value == 0)

    looks = page.locator('[data-curves="regret"] .line').evaluate_all(
        """lines => lines.map(line => line.getAttribute("stroke-dasharray") +
          document.querySelector(`#k${line.dataset.id}`).getAttribute("d"))"""
    )
    assert len(set(looks)) == len(paid)
    strokes = page.locator('[data-curves="regret"] .line').evaluate_all(
        "lines => lines.map(line => line.style.cssText + line.getAttribute('stroke-dasharray'))"
    )
    assert len(set(strokes)) == len(paid) > 14

    top = max(ticks(page, "compensation"))
    page.locator("#hide-all").click()
    assert page.locator("#curves .empty").all_text_contents() == ["Every line is hidden."] * 2
    thrifty = min((m for m in paid if paid[m][-1] > 1e-3), key=lambda m: paid[m][-1])
    page.locator("#curves").get_by_role("button", name=thrifty, exact=True).click()
    page.locator("#bands").uncheck()
    assert list(lines(page, "compensation")) == [thrifty]
    assert max(ticks(page, "compensation")) <= 2.5 * paid[thrifty][-1] < top


def test_curves_are_logarithmic_and_have_bands(visit):
    page = visit("plain")
    assert page.locator('[data-curves="regret"] .band').count() == 3
    at = ticks(page, "regret")
    assert at[0.1] - at[1] == pytest.approx(at[1] - at[10])
    heights = [y for _, y in lines(page, "regret")["waster"]]  # 0.2, 2 and 20
    doubling = 0.30103 * (at[1] - at[10])
    assert heights == pytest.approx([at[t] - doubling for t in (0.1, 1, 10)], abs=0.1)


def test_the_keyboard_reads_curves_and_crosses_the_bar_without_scrolling(visit):
    page, results = visit("full", "#curves"), results_of("full")
    page.locator('.bar [href="#ranking"]').focus()
    before = page.evaluate("scrollY")
    for _ in range(page.locator(".bar a").count() + 1):
        page.keyboard.press("Tab")
    expect(page.locator("#reset")).to_be_focused()
    assert page.evaluate("scrollY") == before > 0

    scenario = results.scenarios[0]
    entries = [e for e in results.entries if (e.scenario, e.track) == (scenario.name, "gap")]
    curves = {e.mechanism: e.regret_curve.mean for e in entries if e.status == "ok"}
    ends = sorted((curve[-1] for curve in curves.values()), reverse=True)
    page.locator("#hide-all").focus()
    for key, line, step in [("Tab", 0, -1), ("ArrowDown", 1, -1), ("ArrowLeft", 1, -2)]:
        page.keyboard.press(key)
        mechanism, reading = page.get_by_role("status").last.inner_text().split("\n")
        assert curves[mechanism][-1] == pytest.approx(ends[line], rel=1e-3)
        assert reading.startswith(f"round {scenario.checkpoints[step]:,}: ")
        assert curves[mechanism][step] == figure(reading.split()[2])


def test_the_pareto_plot_is_logarithmic_and_reads_out_its_points(visit):
    page = visit("plain")
    plot = page.locator('[data-pareto="gap"]')
    payer, miser, waster = (plot.locator(f'.point[data-id="{i}"]') for i in range(3))
    at_5, at_40, at_20 = (float(point.get_attribute("y")) for point in (payer, miser, waster))
    assert at_5 - at_20 == pytest.approx(2 * (at_20 - at_40))
    assert plot.locator(".beaten").get_attribute("data-id") == "2"
    miser.hover(force=True)
    assert page.locator("#tip").inner_text() == "miser\nregret 40, compensation 0, on the front"
    plot.press("ArrowRight")
    assert page.locator("#tip").inner_text() == "waster\nregret 20, compensation 30"


def test_boards_link_to_each_other_and_lead_to_the_first(visit, site):
    site("full")
    page = visit("plain")
    assert page.locator(".start").inner_text() == "Start with full: the one to read"
    page.locator(".start a").click()
    expect(page.locator(".boards [aria-current]")).to_have_text("full")
    assert page.locator(".start").count() == 0
    page.locator(".boards").get_by_role("link", name="plain").click()
    expect(page).to_have_url((site("plain") / "index.html").as_uri())


def test_names_stay_text_everywhere(visit):
    page = visit("awkward")
    page.locator("#scenario").select_option(index=1)
    page.locator("#curves .legend button").nth(1).click()
    page.reload()
    assert settled(page).locator("#scenario").input_value() == AWKWARD[1]
    assert page.locator('.legend [aria-pressed="false"]').all_text_contents() == [AWKWARD[1]]
    slide(page, "ArrowRight")
    assert column(page, 2)[1:-1] == AWKWARD[1:-1]
    assert page.locator("#curves .legend button").all_text_contents()[1:-2] == AWKWARD[1:-1]
    assert page.evaluate("window.hacked") is None
    assert page.locator("img").count() == 0
    assert (
        "\u202e" not in page.locator("#ranking").inner_text() + page.locator("#curves").inner_text()
    )
    for place, name in enumerate(AWKWARD[1:-1], start=1):
        card = page.locator(f"#m{place}")
        assert shlex.split(card.locator("pre").text_content())[2] == name
        for fact in (f"About {name}.", f"label={name}", "some-plugin 1.10"):
            assert fact in card.inner_text()


def test_a_board_on_which_nothing_ran_still_opens(visit):
    page = visit("failed", "?price=10")
    assert "ValueError: boom" in page.locator("#ranking").inner_text()


def test_the_tables_need_no_script_and_the_downloads_exist(browser, site):
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto((site("plain") / "index.html").as_uri())
        assert column(page, 3) == ["0.200", "0.400", "0.500"]
        assert not page.locator("#price").is_visible()
        links = [link.get_attribute("href") for link in page.locator(".downloads a").all()]
    assert len(links) == 5
    assert all((site("plain") / link).is_file() for link in links)


def test_the_opening_sentence_names_the_winner_and_follows_the_price(visit):
    page = visit("plain")
    sentence = page.locator(".verdict p").first
    expect(sentence).to_be_in_viewport(ratio=1)
    assert sentence.inner_text() == (
        "At price 1, of the rules that see only the system's features, payer wins: the best other "
        "rule, miser, costs 2.00 times as much, and in its own worst scenario the leader costs "
        "0.500 times as much as miser."
    )
    slide(page, "End")
    assert "miser wins: the best other rule, payer, costs 37.6 times" in sentence.inner_text()
    moved = visit("full", "?price=10").locator(".verdict p").first.inner_text()
    assert "This leaves out watcher (first at price 1), which might do better." in moved
    assert "on too few seeds to be sure" in visit("few").locator(".verdict").inner_text()


def test_each_rule_stands_once_as_equally_tuned_and_its_settings_are_a_click_away(visit):
    page = visit("twins")
    assert list(rows(page, GAP)) == ["ours@trial", "theirs@trial", "no-compensation"]
    assert column(page, 1) == ["1", "2", "3"]
    assert page.locator(f"{GAP} tr:has(.tag) .named").all_inner_texts() == ["no-compensation"]
    text = page.locator("#ranking").inner_text()
    assert "An ending such as @trial marks that form" in text
    assert "The parameters of ours took 20,000 trials (design worlds)." in text
    assert len(lines(page, "regret")) == 3

    page.get_by_role("button", name="1 other setting").first.click()
    assert list(rows(page, GAP))[:3] == ["ours", "ours@trial", "theirs@trial"]
    assert len(lines(page, "regret")) == page.locator(".point").count() == 5
    verdict = "ours@trial wins: the best other rule, theirs@trial, costs 3.00 times"
    assert verdict in page.locator(".verdict").inner_text()
    assert page.locator(".winner li b").all_inner_texts() == ["3.00\u00d7"] * 2
    page.go_back()
    assert len(rows(page, GAP)) == 3


def test_two_axes_are_combined(visit):
    page, results = visit("full", "?price=10"), results_of("full")
    tiles = page.locator('[data-track="gap"] .groups li')
    assert tiles.count() == 2
    many = ["south", "clicks"]
    lead = score(results, "payer", 10, many) / score(results, "miser", 10, many)
    assert tiles.last.inner_text().split("\n") == [
        "arms: many (2 scenarios)",
        "miser",
        f"payer costs {lead:.2f}\u00d7",
    ]
    page.get_by_label("Combine with").select_option("noise")
    page.locator("#reset").click()
    settled(page)
    assert [text.split("\n")[:2] for text in tiles.all_inner_texts()] == [
        ["arms: few · noise: loud (1 scenario)", "watcher"],
        ["arms: many · noise: loud (1 scenario)", "payer"],
        ["arms: many · noise: quiet (1 scenario)", "payer"],
    ]


def test_a_reload_and_back_keep_the_readers_place_with_the_price_moved(visit):
    page = visit("full", "?price=100#curves")
    heading = page.locator("#scenarios h2")
    page.evaluate(SCROLL_TO, ["#mechanisms", 500])
    before = pytest.approx(heading.bounding_box()["y"], abs=2)
    page.reload()
    assert (settled(page).url.partition("#")[2], heading.bounding_box()["y"]) == (
        "mechanisms",
        before,
    )
    page.locator("#reset").click()
    settled(page).evaluate(SCROLL_TO, ["#ranking", 50])
    shared = page.url
    page.go_back()
    assert settled(page).locator("#ranking h2").inner_text() == "Ranking at price 100"
    assert heading.bounding_box()["y"] == before
    assert shared.endswith("index.html#ranking")


def test_a_focused_heading_is_never_blank(visit):
    page = visit("full", width=320)
    page.locator("#intervals summary").click()
    headings = page.locator('#intervals [data-track="gap"] thead button')
    headings.nth(1).focus()
    for key in ["Tab"] * 3 + ["Shift+Tab"] * 2:
        page.keyboard.press(key)
        assert page.evaluate(FOCUS_SHOWS)


def test_wild_opens_light_defines_its_words_and_saves_a_table_without_the_runs(visit, site, tab):
    site("wild")
    fetched = []

    def note(request):
        if request.url.startswith("file:"):
            fetched.append(Path(urlsplit(request.url).path).stat().st_size)

    tab.on("request", note)
    page = visit("wild")
    assert 0 < sum(fetched) < 1e6
    page.get_by_role("radio", name="level", exact=True).check()
    assert "Negative is below zero" in page.locator("#meanings").inner_text()
    defined = page.locator("#advice .words dt").all_text_contents()
    assert set(defined) == set(results_of("wild").scenarios[0].axes)
    assert "number=2 is only its place" in page.locator("#by-scenario > p").inner_text()
    assert page.locator("#ranking .tag").count() == 3
    fetched.clear()
    saved(page, ".csv")
    tab.remove_listener("request", note)
    assert 0 < sum(fetched) < 2e5


def test_the_front_page_gives_each_question_its_answer_and_board(tab, tmp_path):
    links = {"plain: Who is <b>best?": tmp_path / "plain"}
    publish_front_page({"plain": results_of("plain")}, tmp_path, links, "../manual.html")
    with mock.patch.object(views, "PRICES", ()):
        around = {"manual": "../../manual.html", "front": "../index.html"}
        publish(results_of("plain"), tmp_path / "plain", links=links, **around)
    tab.goto((tmp_path / "index.html").as_uri())
    assert "payer wins" in tab.locator("article").inner_text()
    tab.get_by_role("link", name="Who is <b>best?").click()
    expect(tab.locator("h1")).to_have_text("Who is <b>best?")
    manual = tab.locator("#install a").evaluate("link => link.href")
    assert manual == (tmp_path.parent / "manual.html").as_uri()
    tab.get_by_role("link", name="All boards").click()
    expect(tab).to_have_url((tmp_path / "index.html").as_uri())
