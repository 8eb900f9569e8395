// The reader's place. Tables change their height with the view, so a place is a distance from the
// start of a section, and never from the top of the page, which is all that a browser would keep.

const topOf = (node) => node.getBoundingClientRect().top;
const readingLine = () => one(".bar").offsetHeight + 80;
const reached = (selector) => all(selector).findLast((node) => node.offsetHeight && topOf(node) <= readingLine());
const anchor = () => document.getElementById(location.hash.slice(1));

function place() {
  const node = reached("main > [id], #by-axis, article") ?? one("header");
  return { id: node.id, top: topOf(node) };
}

function goTo({ id, top }) {
  const node = document.getElementById(id);
  if (top === undefined) node?.scrollIntoView();
  else if (node && Math.abs(topOf(node) - top) >= 1) scrollBy(0, topOf(node) - top);
}

// Where a reload, Back or a link leads, until all that stands above it has been loaded.
const destination = () => history.state ?? (anchor() && { id: anchor().id });
let wanted = destination();

function keepingPlace(change) {
  const here = wanted ?? place();
  change();
  goTo(here);
  if (!loading.size && document.readyState === "complete") wanted = null;
}

// An anchor that the reader has left gives way to their section, so that a shared link opens there.
function remember() {
  if (wanted) return;
  const address = new URL(location);
  const box = anchor()?.getBoundingClientRect();
  if (!(box?.bottom > readingLine() && box.top < innerHeight)) address.hash = reached("main > [id]")?.id ?? "";
  history.replaceState(place(), "", address);
}

history.scrollRestoration = "manual";
addEventListener("scrollend", remember);
addEventListener("click", remember, true);
addEventListener("load", show);
addEventListener("popstate", () => {
  view = new URLSearchParams(location.search);
  wanted = destination();
  show();
});
