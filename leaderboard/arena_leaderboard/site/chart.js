// What the curves and the Pareto plots share. They are drawn at the size at which they are shown,
// so that their text stays legible.

const { mechanisms, scenarios } = JSON.parse(one("#charts").textContent);
const tip = one("#tip");
const MARGIN = { left: 56, right: 18, top: 12, bottom: 42 };
const SPECK = 1e-12; // smaller values are rounding, and must not stretch an axis

const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
const styled = ({ id, colour }) => ({ "data-id": id, style: `--c:${colour}` });

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function addMark(parent, mechanism, x, y, kind = "") {
  return add(parent, "use", { href: `#k${mechanism.id}`, x, y, class: kind, ...styled(mechanism) });
}

function addLine(parent, mechanism, d) {
  const dashes = { "stroke-dasharray": mechanism.dashes || "none" };
  add(parent, "path", { class: "line", d, ...dashes, ...styled(mechanism) });
}

function tickLabel(value) {
  if (value < 1e-4 || value >= 1e12) return value.toExponential();
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 2 }).replace("K", "k");
}

// An axis that holds all of `values`: logarithmic between round numbers, and, if any value lies
// below `least`, linear from there down to zero.
function axis(title, values, least = 0) {
  const positive = values.filter((value) => value > 0).map((value) => Math.max(value, least, SPECK));
  const ends = positive.length ? [Math.min(...positive), Math.max(...positive)] : [1, 1];
  const [first, last] = ends.map((end) => Math.floor(Math.log10(end)));
  const powers = Array.from({ length: last - first + 2 }, (_, i) => first + i);
  const marks = (digits) => powers.flatMap((power) => digits.map((digit) => +`${digit}e${power}`));
  const low = marks([1, 2, 5]).findLast((mark) => mark <= ends[0]) ?? ends[0];
  const high = marks([1, 2, 5]).find((mark) => mark >= ends[1] && mark > low);
  const within = (digits) => marks(digits).filter((mark) => low <= mark && mark <= high);
  const round = within([1, 2, 5]).length > 6 ? within([1]) : within([1, 2, 5]);
  const ticks = round.filter((_, i) => i % Math.ceil(round.length / 7) === 0);
  const foot = values.some((value) => value < low) ? 0.1 : 0;
  const share = (value) =>
    value < low ? (foot * value) / low : foot + ((1 - foot) * Math.log(value / low)) / Math.log(high / low);
  return { title, share, ticks: foot ? [0, ...ticks] : ticks };
}

// An empty chart in `host`, with its grid and axes.
function chart(host, across, up) {
  const width = host.clientWidth;
  const height = Math.min(420, Math.max(300, 0.7 * width));
  const { left, top } = MARGIN;
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = (value) => left + across.share(value) * (right - left);
  const y = (value) => bottom + up.share(value) * (top - bottom);
  const label = (tick) => (tick ? tickLabel(tick) : "0");
  host.replaceChildren();
  const svg = add(host, "svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true });
  for (const tick of across.ticks) {
    add(svg, "path", { class: "grid", d: `M${x(tick)} ${top}V${bottom}` });
    add(svg, "text", { class: "x", x: x(tick), y: bottom + 19 }, label(tick));
  }
  for (const tick of up.ticks) {
    add(svg, "path", { class: "grid", d: `M${left} ${y(tick)}H${right}` });
    add(svg, "text", { class: "y", x: left - 7, y: y(tick) }, label(tick));
  }
  add(svg, "text", { x: (left + right) / 2, y: height - 5 }, across.title);
  add(svg, "text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)` }, up.title);
  return { svg, x, y, left, right, top, bottom };
}

function highlight(card, mechanism) {
  for (const node of all("[data-id]", card)) {
    node.classList.toggle("dim", !!mechanism && +node.dataset.id !== mechanism.id);
    node.classList.toggle("lit", +node.dataset.id === mechanism?.id);
  }
}

// Tells the name and figures of the point that the pointer is near, or that the keys have reached.
// `lines` holds a list of points for each line, from the top of the chart down.
function readOut(host, lines) {
  const svg = one("svg", host);
  const cursor = add(svg, "circle", { class: "cursor", r: 0 });
  const tell = (point) => {
    highlight(host.closest(".card"), point?.mechanism);
    tip.textContent = point ? `${point.mechanism.name}\n${point.text}` : "";
    cursor.setAttribute("r", point ? 8 : 0);
    tip.style.left = 0;
    if (!point) return;
    cursor.setAttribute("transform", `translate(${point.x} ${point.y})`);
    const box = svg.getBoundingClientRect();
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    tip.style.left = `${Math.max(8, Math.min(room, box.left + point.x - tip.offsetWidth / 2))}px`;
    tip.style.top = `${scrollY + box.top + point.y - tip.offsetHeight - 14}px`;
  };
  tip.textContent = "";

  host.onpointermove = host.onpointerdown = ({ clientX, clientY }) => {
    const box = svg.getBoundingClientRect();
    const away = (point) => Math.hypot(box.left + point.x - clientX, box.top + point.y - clientY);
    tell(lines.flat().filter((point) => away(point) < 36).sort((a, b) => away(a) - away(b))[0]);
  };
  // A lifted finger also leaves, and its reader has yet to look.
  host.onpointerleave = ({ pointerType }) => pointerType === "touch" || tell();

  const last = (lines[0]?.length ?? 0) - 1;
  const clamp = (value, most) => Math.max(0, Math.min(most, value));
  let [line, step] = [0, last];
  host.onfocus = () => host.matches(":focus-visible") && tell(lines[line]?.[step]);
  host.onblur = () => tell();
  host.onkeydown = (event) => {
    if (event.key === "Escape") tell();
    const along = { ArrowLeft: -1, ArrowRight: 1, Home: -last, End: last }[event.key] ?? 0;
    const across = { ArrowUp: -1, ArrowDown: 1 }[event.key] ?? 0;
    if (!(along || across) || event.altKey || event.metaKey || last < 0) return;
    event.preventDefault();
    line = clamp(line + across + (last ? 0 : along), lines.length - 1);
    step = clamp(step + along, last);
    tell(lines[line][step]);
  };
}

// Fills the card's legend, and returns an entry for each mechanism.
function legend(card, listed, { lines }) {
  const entries = listed.map((mechanism) => {
    const entry = document.createElement(lines ? "button" : "span");
    const key = add(entry, "svg", { width: lines ? 44 : 14, height: 14, "aria-hidden": true });
    if (lines) addLine(key, mechanism, "M0 7H44");
    addMark(key, mechanism, lines ? 22 : 7, 7);
    entry.append(mechanism.name);
    entry.dataset.id = mechanism.id;
    entry.onpointerenter = entry.onfocus = () => entry.ariaPressed === "false" || highlight(card, mechanism);
    entry.onpointerleave = entry.onblur = () => highlight(card);
    return entry;
  });
  one(".legend", card).replaceChildren(...entries);
  return entries;
}
