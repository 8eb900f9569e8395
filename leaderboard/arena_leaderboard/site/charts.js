// The curves and the Pareto plots, drawn at the size they are shown so that their text stays legible.

const data = JSON.parse(document.getElementById("charts").textContent);
const [tip, scenarioMenu, trackMenu, bands] = ["tip", "scenario", "track", "bands"].map((id) =>
  document.getElementById(id),
);
const hidden = new Set();
const MARGIN = { left: 52, right: 18, top: 12, bottom: 42 };

const onTrack = (track) => data[track].mechanisms;
const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });
const styled = (mechanism) => ({ "data-id": mechanism.id, style: `--c:${mechanism.colour}` });

function add(parent, tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Maps values to pixels. With `zero`, 0 gets a place of its own before the axis starts.
function logScale({ low, high, ticks, zero }, from, to) {
  const start = zero ? from + 0.14 * (to - from) : from;
  const share = (value) => Math.log(Math.max(value, low) / low) / Math.log(high / low);
  const scale = (value) =>
    zero && value === 0 ? from + 0.03 * (to - from) : start + share(value) * (to - start);
  scale.ticks = zero ? [[0, "0"], ...ticks] : ticks;
  return scale;
}

// An empty chart in `host`, with its grid and axes.
function chart(host, across, up) {
  const width = host.clientWidth;
  const height = Math.min(400, Math.max(280, 0.7 * width));
  const { left, top } = MARGIN;
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const x = logScale(across, left, right);
  const y = logScale(up, bottom, top);
  host.replaceChildren();
  const label = `${up.title} against ${across.title}`;
  const svg = add(host, "svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  for (const [value, text] of x.ticks) {
    add(svg, "path", { class: "grid", d: `M${x(value)} ${top}V${bottom}` });
    add(svg, "text", { x: x(value), y: bottom + 17, "text-anchor": "middle" }, text);
  }
  for (const [value, text] of y.ticks) {
    add(svg, "path", { class: "grid", d: `M${left} ${y(value)}H${right}` });
    add(svg, "text", { x: left - 7, y: y(value) + 4, "text-anchor": "end" }, text);
  }
  add(svg, "text", { x: (left + right) / 2, y: height - 5, "text-anchor": "middle" }, across.title);
  const turned = `translate(11 ${(top + bottom) / 2}) rotate(-90)`;
  add(svg, "text", { transform: turned, "text-anchor": "middle" }, up.title);
  return { svg, x, y, left, right, top, bottom };
}

function focus(card, mechanism) {
  for (const node of card.querySelectorAll("[data-id]")) {
    node.classList.toggle("dim", !!mechanism && +node.dataset.id !== mechanism.id);
    node.classList.toggle("lit", +node.dataset.id === mechanism?.id);
  }
}

// Shows the name and figures of whichever point is nearest to the pointer.
function readOut(svg, points) {
  const card = svg.closest(".card");
  const cursor = add(svg, "circle", { class: "cursor", r: 0 });
  const show = (point) => {
    focus(card, point?.mechanism);
    tip.hidden = !point;
    cursor.setAttribute("r", point ? 8 : 0);
    if (!point) return;
    cursor.setAttribute("transform", `translate(${point.x} ${point.y})`);
    tip.textContent = `${point.mechanism.name}\n${point.text}`;
    const box = svg.getBoundingClientRect();
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    tip.style.left = `${Math.max(8, Math.min(room, box.left + point.x - tip.offsetWidth / 2))}px`;
    tip.style.top = `${scrollY + box.top + point.y - tip.offsetHeight - 14}px`;
  };
  svg.onpointermove = svg.onpointerdown = ({ clientX, clientY }) => {
    const box = svg.getBoundingClientRect();
    const away = (point) => Math.hypot(box.left + point.x - clientX, box.top + point.y - clientY);
    show(points.filter((point) => away(point) < 36).sort((a, b) => away(a) - away(b))[0]);
  };
  // A lifted finger also leaves, and its reader has yet to look.
  svg.onpointerleave = ({ pointerType }) => pointerType === "touch" || show();
}

function legend(card, mechanisms, onPress) {
  const entries = mechanisms.map((mechanism) => {
    const entry = document.createElement("button");
    entry.textContent = mechanism.name;
    for (const [key, value] of Object.entries(styled(mechanism))) entry.setAttribute(key, value);
    entry.onpointerenter = entry.onfocus = () => focus(card, mechanism);
    entry.onpointerleave = entry.onblur = () => focus(card);
    if (onPress) {
      entry.ariaPressed = !hidden.has(mechanism);
      entry.onclick = () => {
        entry.ariaPressed = hidden.delete(mechanism) || !hidden.add(mechanism);
        focus(card);
        onPress();
      };
    }
    return entry;
  });
  card.querySelector(".legend").replaceChildren(...entries);
}

function drawCurves(host) {
  const total = host.dataset.curves;
  const { rounds, axes, [total]: curves } = data[trackMenu.value].scenarios[scenarioMenu.value];
  const axis = (title) => ({ title, ...axes[title] });
  const { svg, x, y, ...box } = chart(host, axis("round"), axis(total));
  const [below, above] = [add(svg, "g", {}), add(svg, "g", {})];
  const points = [];
  for (const [place, mechanism] of [...onTrack(trackMenu.value).entries()].reverse()) {
    const { mean, low, high } = curves[place];
    const drawn = [...rounds.keys()].filter((i) => mean[i] >= axes[total].low);
    if (hidden.has(mechanism) || !drawn.length) continue;
    const path = (values) => drawn.map((i) => `${x(rounds[i])} ${y(values[i])}`);
    const outline = `M${[...path(high), ...path(low).reverse()].join("L")}Z`;
    if (bands.checked) add(below, "path", { class: "band", d: outline, ...styled(mechanism) });
    add(above, "path", { class: "line", d: `M${path(mean).join("L")}h0`, ...styled(mechanism) });
    for (const i of drawn) {
      const spread = `${number(low[i])} to ${number(high[i])}`;
      const text = `round ${rounds[i].toLocaleString("en")}: ${number(mean[i])} (${spread})`;
      points.push({ x: x(rounds[i]), y: y(mean[i]), mechanism, text });
    }
  }
  const middle = { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
  if (!points.length) add(svg, "text", { ...middle, "text-anchor": "middle" }, `no ${total}`);
  readOut(svg, points);
}

function drawPareto(host) {
  const { mechanisms, axes } = data[host.dataset.pareto];
  const axis = (title) => ({ title, ...axes[title], zero: mechanisms.some((m) => !m[title]) });
  const { svg, x, y, ...box } = chart(host, axis("compensation"), axis("regret"));
  const points = mechanisms.map((mechanism) => ({
    x: x(mechanism.compensation),
    y: y(mechanism.regret),
    mechanism,
    text: `regret ${number(mechanism.regret)}, compensation ${number(mechanism.compensation)}`,
  }));
  const front = points.filter((point) => point.mechanism.pareto).sort((a, b) => a.x - b.x);
  const steps = front.map((point) => `H${point.x}V${point.y}`).join("");
  add(svg, "path", { class: "front", d: `M${front[0].x} ${front[0].y}${steps}` });
  for (const { x: cx, y: cy, mechanism } of [...points].reverse()) {
    const kind = mechanism.pareto ? "point" : "point hollow";
    add(svg, "circle", { class: kind, cx, cy, r: 5, ...styled(mechanism) });
  }
  nameThePoints(svg, points, box);
  readOut(svg, points);
}

// Best first, each name takes the first free spot around its point. The legend covers the rest.
function nameThePoints(svg, points, box) {
  const taken = points.map(({ x, y }) => ({ left: x - 7, right: x + 7, top: y - 7, bottom: y + 7 }));
  const apart = (a, b) =>
    a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top;
  const inside = (a) => a.left >= box.left && a.right <= box.right + 14 && a.bottom <= box.bottom;
  for (const { x, y, mechanism } of points) {
    const name = add(svg, "text", { class: "name", ...styled(mechanism) }, mechanism.name);
    const width = name.getComputedTextLength();
    const [after, before, centred] = [x + 9, x - 9 - width, x - width / 2];
    const spots = [
      [after, y - 7], [before, y - 7], [centred, y - 22], [centred, y + 8],
      [after - 4, y - 21], [before + 4, y + 7], [after - 4, y + 7], [before + 4, y - 21],
    ].map(([left, top]) => ({ left, top, right: left + width, bottom: top + 14 }));
    const free = spots.find((a) => a.top >= 0 && inside(a) && taken.every((b) => apart(a, b)));
    if (free) {
      name.setAttribute("transform", `translate(${free.left} ${free.bottom - 3})`);
      taken.push(free);
    } else {
      name.remove();
    }
  }
}

const curveHosts = document.querySelectorAll("[data-curves]");
const paretoHosts = document.querySelectorAll("[data-pareto]");

function redrawCurves() {
  tip.hidden = true;
  curveHosts.forEach(drawCurves);
}

function chooseTrack() {
  legend(trackMenu.closest(".card"), onTrack(trackMenu.value), redrawCurves);
  redrawCurves();
}

scenarioMenu.onchange = bands.onchange = redrawCurves;
trackMenu.onchange = chooseTrack;
chooseTrack();
for (const host of paretoHosts) legend(host.closest(".card"), onTrack(host.dataset.pareto));
paretoHosts.forEach(drawPareto);
addEventListener("resize", () => {
  redrawCurves();
  paretoHosts.forEach(drawPareto);
});
