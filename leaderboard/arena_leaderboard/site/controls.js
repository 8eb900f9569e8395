// Sorting, the price control and the copy buttons.

document.documentElement.classList.add("live");

// For each table, the title of the column that the reader sorted by, and the direction.
const orders = new Map();
const nameOf = (table) => table.getAttribute("aria-label");

function sort(table) {
  const { title, sign } = orders.get(nameOf(table)) ?? { title: "rank", sign: 1 };
  const headers = [...table.tHead.rows[0].cells];
  // The column of ties comes and goes with the price.
  const column = Math.max(0, headers.findIndex((header) => header.textContent === title));
  for (const header of headers) header.removeAttribute("aria-sort");
  headers[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

  const blank = (cell) => !cell.dataset.v && ["", "-"].includes(cell.textContent);
  const compare = (a, b) =>
    blank(a) - blank(b) ||
    sign * (a.dataset.v ? a.dataset.v - b.dataset.v : a.textContent.localeCompare(b.textContent));
  const rows = [...table.tBodies[0].rows].sort(
    (a, b) =>
      compare(a.cells[column], b.cells[column]) || a.cells[0].dataset.v - b.cells[0].dataset.v,
  );
  table.tBodies[0].append(...rows);
}

document.addEventListener("click", ({ target }) => {
  const header = target.closest("thead th:not(.plot)");
  if (!header) return;
  const table = header.closest("table");
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  orders.set(nameOf(table), { title: header.textContent, sign });
  sort(table);
});

const slider = document.getElementById("price");
const reset = document.getElementById("reset");
const views = document.querySelectorAll("template[data-price]");

function showPrice() {
  const view = views[slider.value];
  document.querySelector(".price output").value = view.dataset.price;
  slider.setAttribute("aria-valuetext", view.dataset.price);
  reset.disabled = slider.value === slider.defaultValue;
  for (const slot of document.querySelectorAll("[data-slot]")) {
    const fresh = view.content.querySelector(`[data-slot="${slot.dataset.slot}"]`);
    slot.replaceChildren(...fresh.cloneNode(true).children);
    slot.querySelectorAll("table").forEach(sort);
  }
}

slider.addEventListener("input", showPrice);
reset.addEventListener("click", () => {
  slider.value = slider.defaultValue;
  showPrice();
});
showPrice();

for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    // A page served over plain HTTP has no clipboard, so the text is left selected as well.
    getSelection().selectAllChildren(command);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}
