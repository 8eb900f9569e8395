// Regret and compensation as a run goes on.

const [scenarioMenu, trackMenu, bands] = ["#scenario", "#track", "#bands"].map((id) => one(id));
const curvesCard = one("#curves .card");
const DEPTH = 1e-3; // the logarithmic part of the axis ends this far below the lowest line's end

const scenario = () => scenarios[scenarioMenu.selectedIndex];
const curvesName = () => `curves-${scenarioMenu.selectedIndex}`;
const listed = () =>
  mechanisms.filter(({ track, folded }) => [track, "both"].includes(trackMenu.value) && !(folded && settings() === "rules"));
const isHidden = ({ name }) => view.getAll("hide").includes(name);

function setHidden(some, hide) {
  const names = some.map(({ name }) => name);
  const others = view.getAll("hide").filter((name) => !names.includes(name));
  choose("hide", hide ? [...others, ...names] : others);
}

function drawCurves(host) {
  const total = host.dataset.curves;
  const { rounds } = scenario();
  const curves = parts.get(curvesName()) ?? {};
  const played = listed().filter(({ id }) => curves[id]);
  const drawn = played.filter((mechanism) => !isHidden(mechanism)).map((mechanism) => {
    const [mean, low, high] = curves[mechanism.id][total];
    return { mechanism, mean, low, high };
  });
  const values = drawn.flatMap(({ mean, low, high }) => (bands.checked ? [...mean, ...low, ...high] : mean));
  const ends = drawn.map(({ mean }) => mean.at(-1)).filter((end) => end > 0);
  const up = axis(total, values, ends.length ? DEPTH * Math.min(...ends) : 0);
  if (!values.some((value) => value > 0)) up.ticks = drawn.length ? [0] : [];
  const { svg, x, y, ...box } = chart(host, axis("round", rounds), up);
  const below = add(svg, "g", { "fill-opacity": 0.7 / (drawn.length + 4) });
  const above = add(svg, "g", {});
  const path = (line) => rounds.map((round, i) => `${x(round).toFixed(1)} ${y(line[i]).toFixed(1)}`);

  for (const { mechanism, mean, low, high } of drawn.toReversed()) {
    const outline = `M${[...path(high), ...path(low).reverse()].join("L")}Z`;
    if (bands.checked) add(below, "path", { class: "band", d: outline, ...styled(mechanism) });
    addLine(above, mechanism, `M${path(mean).join("L")}`);
    // Staggered, so that lines that run together still show their own shapes.
    const marked = [...rounds.keys()].filter((i) => (i + mechanism.id) % 9 === 0);
    for (const i of new Set([...marked, rounds.length - 1])) addMark(above, mechanism, x(rounds[i]), y(mean[i]));
  }
  if (!drawn.length) {
    const why = !parts.has(curvesName()) ? "Not loaded yet." : played.length ? "Every line is hidden." : "None of these ran here.";
    add(svg, "text", { class: "empty", x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 }, why);
  }

  const lines = drawn.sort((a, b) => b.mean.at(-1) - a.mean.at(-1)).map(({ mechanism, mean, low, high }) =>
    rounds.map((round, i) => {
      const spread = `${number(low[i])} to ${number(high[i])}`;
      const text = `round ${round.toLocaleString("en")}: ${number(mean[i])} (${spread})`;
      return { x: x(round), y: y(mean[i]), mechanism, text };
    }),
  );
  readOut(host, lines);
}

const redrawCurves = () => all("[data-curves]").forEach(drawCurves);

follow(["scenario", "track", "settings"], () => {
  for (const menu of [scenarioMenu, trackMenu]) {
    menu.value = chosen(menu.id, [...menu.options].map((option) => option.value));
  }
  part(curvesName(), "There are no curves to draw.");
  one("#about").textContent = scenarioMenu.selectedOptions[0].dataset.about;
  for (const entry of legend(curvesCard, listed(), { lines: true })) {
    const mechanism = mechanisms[entry.dataset.id];
    entry.onclick = () => setHidden([mechanism], !isHidden(mechanism));
    entry.disabled = scenario().absent.includes(mechanism.id);
    if (entry.disabled) entry.append(" (no runs here)");
  }
});

follow(["scenario", "track", "settings", "hide", "bands", () => parts.has(curvesName())], () => {
  bands.checked = view.get("bands") !== "off";
  for (const entry of all(".legend > *", curvesCard)) entry.ariaPressed = !isHidden(mechanisms[entry.dataset.id]);
  highlight(curvesCard);
  redrawCurves();
});

// A generated scenario's name says little, so its column's heading tells the rest when pointed at.
follow([tablesShown], () => {
  for (const table of all("#by-scenario table, #intervals table")) {
    headersOf(table).slice(2).forEach((header, i) => (header.title = scenarioMenu[i].dataset.about));
  }
});

for (const menu of [scenarioMenu, trackMenu]) menu.onchange = () => choose(menu.id, [menu.value]);
bands.onchange = () => choose("bands", bands.checked ? [] : ["off"]);
one("#show-all").onclick = () => setHidden(listed(), false);
one("#hide-all").onclick = () => setHidden(listed(), true);
onNewWidth(redrawCurves);
