"""What a reader sees on a page of the site."""

import pytest

GAP = '#ranking table[data-track="gap"]'

# Scrolls every table, and lists the ranks that went out of sight and the figures seen in part.
SLIVERS = """async () => {
  const faults = [], text = new Range(), frame = () => new Promise(requestAnimationFrame);
  const box = node => (text.selectNodeContents(node), text.getBoundingClientRect());
  const regions = [...document.querySelectorAll(".scroll")];
  for (const left of [0, 25, 47, 90, 1e6]) {
    for (const region of regions) region.scrollLeft = left;
    await frame(); await frame();
    for (const region of regions) for (const row of region.querySelector("tbody").rows) {
      const [rank, name, ...cells] = row.cells, edge = region.getBoundingClientRect();
      const pinned = getComputedStyle(name).position === "sticky";
      const from = pinned ? name.getBoundingClientRect().right : edge.left;
      if (box(rank).left < edge.left - 1) faults.push(`rank ${rank.textContent}`);
      for (const cell of cells) {
        const { left, right } = box(cell);
        const cut = [from, edge.right].some(x => left < x - 1 && right > x + 1);
        const blanked = getComputedStyle(cell).color === "rgba(0, 0, 0, 0)";
        if (cut && !blanked) faults.push(cell.textContent);
      }
    }
  }
  return faults;
}"""

SCROLL_TO = """([section, beyond]) => new Promise(done => {
  addEventListener("scrollend", () => done(), { once: true });
  scrollBy(0, document.querySelector(section).getBoundingClientRect().top + beyond);
})"""

FOCUS_SHOWS = """async () => {
  await new Promise(requestAnimationFrame); await new Promise(requestAnimationFrame);
  const button = document.activeElement, { left, right, top } = button.getBoundingClientRect();
  const isOnTop = x => document.elementFromPoint(x, top + 5) === button;
  const isBlank = getComputedStyle(button).color === "rgba(0, 0, 0, 0)";
  return !isBlank && [left + 1, right - 1].every(isOnTop);
}"""


def settled(page):
    """The page, once it shows all that it was loading."""
    page.wait_for_function("document.querySelector('progress').hidden")
    return page


def slide(page, key):
    page.get_by_label("Price of compensation").press(key)
    settled(page)


def column(page, place, table=GAP):
    return settled(page).locator(f"{table} tbody tr > :nth-child({place})").all_text_contents()


def rows(page, tables):
    """For each mechanism in these tables, the text that shows under each heading."""
    found = (
        settled(page)
        .locator(tables)
        .evaluate_all(
            """tables => tables.flatMap(table => [...table.tBodies[0].rows].map(row => [
          row.querySelector(".named").textContent,
          [...table.rows[0].cells].filter(head => !head.hidden).map(head => [
            head.querySelector("button")?.textContent, row.cells[head.cellIndex].textContent])]))"""
        )
    )
    return {mechanism: dict(cells) for mechanism, cells in found}


def figure(text):
    """Equal to any number that is printed so, with three digits."""
    return pytest.approx(float(text.replace(",", "")), rel=5.1e-3)


def lines(page, total):
    """For each line's name, its points as (x, y)."""
    found = (
        settled(page)
        .locator(f'[data-curves="{total}"] .line')
        .evaluate_all(
            """lines => lines.map(line => [
          document.querySelector(`#m${line.dataset.id} .named`).textContent,
          line.getAttribute("d")])"""
        )
    )
    return {n: [tuple(map(float, p.split())) for p in d[1:].split("L")] for n, d in found}


def ticks(page, total):
    """The height of each value that is marked on the upright axis."""
    found = (
        settled(page)
        .locator(f'[data-curves="{total}"] .y')
        .evaluate_all("ticks => ticks.map(tick => [tick.textContent, +tick.getAttribute('y')])")
    )
    return {float(label.replace("k", "e3").replace("M", "e6")): y for label, y in found}


def saved(page, ending):
    with page.expect_download() as download:
        page.locator(f'.downloads [data-file$="{ending}"]').click()
    return download.value.suggested_filename, download.value.path().read_text()
