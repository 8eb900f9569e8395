// Sorting, the choice of an axis, and figures that are scrolled partly out of sight.

const headersOf = (table) => [...table.tHead.rows[0].cells];
const titleOf = (header) => one("button", header)?.textContent;

// In the address, an order is "TABLE.TRACK.up.COLUMN" or "TABLE.TRACK.down.COLUMN".
const keyOf = (table) => `${table.parentNode.closest("[id]").id}.${table.dataset.track}.`;

function sort(table) {
  const headers = headersOf(table);
  const order = view.getAll("sort").find((each) => each.startsWith(keyOf(table))) ?? "";
  const [, way, title] = order.slice(keyOf(table).length).match(/^(up|down)\.(.*)$/) ?? [];
  // The column of ties comes and goes with the price.
  const found = headers.findIndex((header) => title && titleOf(header) === title);
  const [column, sign] = found < 0 ? [0, 1] : [found, way === "up" ? 1 : -1];
  if (column === 0 && sign > 0 && headers[0].ariaSort === "ascending") return;
  for (const header of headers) header.ariaSort = null;
  headers[column].ariaSort = sign > 0 ? "ascending" : "descending";

  const keys = [...table.tBodies[0].rows].map((row) => {
    const { dataset, textContent } = row.cells[column];
    const text = !dataset.v && headers[column].matches(".text");
    const value = text ? textContent : parseFloat(dataset.v ?? textContent.replaceAll(",", ""));
    return { row, value, blank: value === "" || Number.isNaN(value), place: row.cells[0].dataset.v };
  });
  const compare = (a, b) => (typeof a === "string" ? a.localeCompare(b) : a - b);
  keys.sort((a, b) => a.blank - b.blank || sign * compare(a.value, b.value) || a.place - b.place);
  table.tBodies[0].append(...keys.map(({ row }) => row));
}

document.addEventListener("click", ({ target }) => {
  const header = target.closest("thead th:not(.plot)");
  if (!header) return;
  const key = keyOf(header.closest("table"));
  const way = header.ariaSort === "ascending" ? "down" : "up";
  const others = view.getAll("sort").filter((order) => !order.startsWith(key));
  choose("sort", [...others, `${key}${way}.${titleOf(header)}`]);
});

const axisButtons = all('[name="axis"]');
for (const button of axisButtons) button.onchange = () => choose("axis", [button.value]);

const chosenAxis = () => chosen("axis", axisButtons.map((button) => button.value));

function showAxis() {
  const axis = chosenAxis();
  for (const button of axisButtons) button.checked = button.value === axis;
  for (const header of all("th[data-axis]")) {
    for (const row of header.closest("table").rows) {
      row.cells[header.cellIndex].hidden = header.dataset.axis !== axis;
    }
  }
}

// Half a figure reads as another figure, so one that the pinned names or the edge cut is blanked.
function blankCutFigures(region) {
  for (const cell of all(".cut", region)) cell.classList.remove("cut");
  if (region.scrollWidth <= region.clientWidth) return;
  const table = one("table", region);
  const [, names, ...headers] = headersOf(table);
  const [from, to] = [names, region].map((node) => node.getBoundingClientRect().right);
  const isCut = ({ left, right }) => [from, to].some((x) => left < x - 0.5 && right > x + 0.5);
  const text = new Range();
  const cut = headers
    .filter((header) => isCut(header.getBoundingClientRect()))
    .flatMap((header) => [table.tHead.rows[0], ...table.tBodies[0].rows].map((row) => row.cells[header.cellIndex]))
    .filter((cell) => {
      text.selectNodeContents(cell);
      const box = text.getBoundingClientRect();
      return isCut(box) && box.width < to - from;
    });
  for (const cell of cut) cell.classList.add("cut");
}

const blankAllCutFigures = () => all(".scroll").forEach(blankCutFigures);
const inRegion = ({ target }) => target.matches?.(".scroll") && blankCutFigures(target);
document.addEventListener("scroll", inRegion, true);
document.addEventListener("toggle", blankAllCutFigures, true);
// A browser leaves a focused heading where it is if any of it shows, even under the pinned names.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches("thead :focus-visible")) target.closest("th").scrollIntoView({ block: "nearest", inline: "nearest" });
});
onNewWidth(blankAllCutFigures);

follow([tablesShown, "sort"], () => all("table").forEach(sort));
follow([tablesShown, "axis"], () => {
  showAxis();
  blankAllCutFigures();
});
