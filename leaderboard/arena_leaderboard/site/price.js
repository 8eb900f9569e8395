// The price and the choice of settings, which swap in the parts of the page rendered for them.

const [slider, everySetting] = [one("#price"), one("#settings")];
const prices = slider.dataset.prices.split(" ");
const published = prices[slider.defaultValue];
const askedPrice = () => prices.find((each) => view.get("price")?.trim() && +each === +view.get("price"));
const price = () => askedPrice() ?? published;
const slid = () => [prices[slider.value]].filter((value) => value !== published);
const settings = () => (everySetting && view.get("settings") === "all" ? "settings" : "rules");
const viewName = () => `${settings()}-${price()}`;
let swappedIn = `rules-${published}`;
const tablesShown = () => swappedIn;

function swap(html) {
  const { content } = Object.assign(document.createElement("template"), { innerHTML: html });
  const fresh = new Map(all("[data-slot]", content).map((slot) => [slot.dataset.slot, slot]));
  const scrolled = all(".scroll").map((region) => region.scrollLeft);
  for (const slot of all("[data-slot]")) slot.replaceWith(fresh.get(slot.dataset.slot));
  all(".scroll").forEach((region, i) => scrolled[i] && (region.scrollLeft = scrolled[i]));
}

follow(["price", "settings", () => parts.has(viewName())], () => {
  slider.value = prices.indexOf(price());
  slider.ariaValueText = one(".price output").value = price();
  if (everySetting) everySetting.checked = settings() === "settings";
  const isUnknown = view.has("price") && !askedPrice();
  notify(isUnknown ? `This page has no price “${view.get("price")}”, so it shows price ${published}.` : "");
  // Not `disabled`, which would drop the keyboard's focus when it is pressed.
  one("#reset").ariaDisabled = price() === published && !isUnknown;
  const html = viewName() !== swappedIn && part(viewName(), "The tables have not changed.");
  if (html) {
    swap(html);
    swappedIn = viewName();
  }
  document.body.classList.toggle("stale", viewName() !== swappedIn);
});

slider.oninput = () => preview("price", slid());
slider.onchange = () => choose("price", slid());
one("#reset").onclick = () => choose("price", []);
if (everySetting) everySetting.onchange = () => choose("settings", everySetting.checked ? ["all"] : []);
document.addEventListener("click", ({ target }) => {
  if (!target.matches("button.others")) return;
  everySetting.focus({ preventScroll: true });
  choose("settings", ["all"]);
});
