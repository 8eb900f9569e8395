// The price control, which swaps in the parts of the page that were rendered for that price.

const slider = one("#price");
const templates = all("template[data-price]");
const prices = templates.map((template) => template.dataset.price);
const published = prices[slider.defaultValue];
const price = () => chosen("price", prices, published);
const slid = () => [prices[slider.value]].filter((value) => value !== published);
let swappedIn = published;

function swap(template) {
  const fresh = new Map(all("[data-slot]", template.content).map((s) => [s.dataset.slot, s]));
  const scrolled = all(".scroll").map((region) => region.scrollLeft);
  for (const slot of all("[data-slot]")) slot.replaceWith(fresh.get(slot.dataset.slot).cloneNode(true));
  all(".scroll").forEach((region, i) => scrolled[i] && (region.scrollLeft = scrolled[i]));
}

follow(["price"], () => {
  slider.value = prices.indexOf(price());
  slider.ariaValueText = one(".price output").value = price();
  // Not `disabled`, which would drop the keyboard's focus when it is pressed.
  one("#reset").ariaDisabled = price() === published;
  if (price() !== swappedIn) swap(templates[slider.value]);
  swappedIn = price();
});

slider.oninput = () => preview("price", slid());
slider.onchange = () => choose("price", slid());
one("#reset").onclick = () => choose("price", []);
