"""The published site, opened from disk in headless Chromium with the network off."""

import shlex
import shutil

import pytest
from playwright.sync_api import sync_playwright

from arena_leaderboard import publish
from boards import AWKWARD, awkward_board, board

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
GAP = '#ranking table[data-track="gap"]'


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    root = tmp_path_factory.mktemp("sites")
    boards = {"plain": board(), "awkward": awkward_board(), "few": board(seeds=2, price=0.3)}
    for name, results in boards.items():
        publish(results, root / name)
    return root


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, sites):
    """Opens a site. The test fails on any script error, or any request beyond the page itself."""
    faults, pages = [], []

    def open_site(name, width=1280, **options):
        address = (sites / name / "index.html").as_uri()
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        pages.append(page)
        return page

    yield open_site
    for page in pages:
        page.close()
    assert not faults


def column(page, place, table=GAP):
    return page.locator(f"{table} tbody tr > :nth-child({place})").all_text_contents()


def test_a_header_sorts_by_number_and_then_in_reverse(visit):
    page = visit("plain")
    assert column(page, 2) == ["payer", "miser", "waster"]
    header = page.locator(GAP).get_by_role("button", name="regret")
    header.click()
    assert column(page, 6) == ["5.00", "20.0", "40.0"]
    header.press("Enter")
    assert column(page, 2) == ["miser", "waster", "payer"]


def test_the_price_reranks_every_table_and_resets(visit):
    page = visit("plain")
    slider = page.get_by_label("Price of compensation")
    slider.press("End")
    assert page.locator("output").text_content() == "100"
    assert column(page, 2) == ["miser", "payer", "waster"]
    assert list(map(float, column(page, 3))) == pytest.approx([0.4, 15.05, 30.2], rel=0.004)
    assert column(page, 3, '#by-scenario [data-track="gap"]')[2] == "30.2"
    slider.press("Home")
    assert column(page, 3) == ["0.0500", "0.200", "0.400"]
    page.get_by_role("button", name="Reset").click()
    assert column(page, 3) == ["0.200", "0.400", "0.500"]


def test_the_site_opens_at_the_published_price_and_admits_too_few_seeds(visit):
    page = visit("few")
    assert page.locator("output").text_content() == "0.3"
    assert column(page, 3) == ["0.0950", "0.290", "0.400"]
    assert "the order is untested" in page.locator("#ranking").inner_text()


def test_curves_have_bands_and_follow_their_controls(visit):
    page = visit("plain")
    regret, paid = (page.locator(f'[data-curves="{t}"]') for t in ("regret", "compensation"))
    assert [regret.locator(kind).count() for kind in (".line", ".band")] == [3, 3]
    assert paid.locator(".line").count() == 2  # the miser pays nothing
    page.locator("#curves").get_by_role("button", name="waster").click()
    page.get_by_label("Bands").uncheck()
    assert [regret.locator(kind).count() for kind in (".line", ".band")] == [2, 0]
    page.locator("#track").select_option("no-gap")
    assert regret.locator(".line").count() == 1


def test_the_pareto_plot_is_logarithmic_and_reads_out_its_points(visit):
    page = visit("plain")
    plot = page.locator('[data-pareto="gap"]')
    payer, miser, waster = (plot.locator(f'.point[data-id="{i}"]') for i in range(3))
    at_5, at_40, at_20 = (float(point.get_attribute("cy")) for point in (payer, miser, waster))
    assert at_5 - at_20 == pytest.approx(2 * (at_20 - at_40))
    assert plot.locator(".hollow").get_attribute("data-id") == "2"
    miser.hover(force=True)
    assert page.locator("#tip").inner_text() == "miser\nregret 40, compensation 0"


def test_names_stay_text_everywhere(visit):
    page = visit("awkward")
    page.get_by_label("Price of compensation").press("ArrowRight")
    assert column(page, 2)[1:-1] == AWKWARD[1:-1]
    assert page.locator("#curves .legend button").all_text_contents()[1:-1] == AWKWARD[1:-1]
    assert page.evaluate("window.hacked") is None
    assert page.locator("img").count() == 0
    assert "ValueError: boom" in page.locator(f"{GAP} tfoot").inner_text()
    for place, name in enumerate(AWKWARD[1:-1], start=1):
        card = page.locator(f"#m{place}")
        assert shlex.split(card.locator("pre").text_content())[2] == name
        for fact in (f"About {name}.", f"label={name}", "some-plugin 1.10"):
            assert fact in card.inner_text()


@pytest.mark.parametrize("width", [320, 390, 800, 1280])
def test_the_page_never_scrolls_sideways(visit, width):
    assert visit("awkward", width).evaluate("document.documentElement.scrollWidth") == width


def test_the_tables_need_no_script_and_the_downloads_exist(visit, sites):
    page = visit("plain", java_script_enabled=False)
    assert column(page, 3) == ["0.200", "0.400", "0.500"]
    assert not page.locator("#price").is_visible()
    links = [link.get_attribute("href") for link in page.locator(".downloads a").all()]
    assert len(links) == 5
    assert all((sites / "plain" / link).is_file() for link in links)
