// The view lives in the address, so that reloading, sharing and Back all keep it. A control only
// calls `choose`, and each part of the page redraws itself from `view`.

const one = (selector, parent = document) => parent.querySelector(selector);
const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];

let view = new URLSearchParams(location.search);
const painters = [];

// Calls `paint` at the start, and whenever one of `keys` changes: a key of the view, or a function.
function follow(keys, paint) {
  let painted;
  painters.push(() => {
    const now = JSON.stringify(keys.map((key) => (key.call ? key() : view.getAll(key))));
    if (now !== painted) paint();
    painted = now;
  });
}

const show = () => keepingPlace(() => painters.forEach((painter) => painter()));

// An address may have been mistyped, or be another board's.
const chosen = (key, options, usual = options[0]) =>
  options.includes(view.get(key)) ? view.get(key) : usual;

// Shows a change without making it a step of the history, as while a slider is dragged.
function preview(key, values) {
  view.delete(key);
  for (const value of values) view.append(key, value);
  show();
}

function choose(key, values) {
  wanted = null;
  remember();
  preview(key, values);
  const address = new URL(location);
  address.search = view;
  if (address.href !== location.href) history.pushState(place(), "", address);
}

// A phone also resizes whenever its address bar slides away.
function onNewWidth(redraw) {
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) redraw();
    width = innerWidth;
  });
}
