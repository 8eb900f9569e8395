// The best rule in each group of scenarios, along one axis or two. There are too many pairs of axes
// to render ahead, so this is the one score that the script works out.

const secondAxis = one("#and");

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function tile(title, places, rules, floor) {
  const score = (ratios) => Math.exp(places.reduce((sum, i) => sum + Math.log(ratios[i] + floor), 0) / places.length) - floor;
  const [best, ...rest] = rules.map((rule) => ({ ...rule, score: score(rule.ratios) })).sort((a, b) => a.score - b.score);
  const next = rest.find(({ name }) => !best.twins.includes(name));
  const size = `${places.length} scenario${places.length > 1 ? "s" : ""}`;
  const times = next && (next.score / best.score).toLocaleString("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
  const lead = next ? `${next.name} costs ${times}×` : "no other rule has a rank";
  return element("li", "", element("span", "faint", `${title} (${size})`), element("b", "", best.name), element("span", "", lead));
}

follow(["axis", "and", tablesShown], () => {
  const first = chosenAxis();
  for (const option of secondAxis.options) option.disabled = option.value === first;
  secondAxis.value = chosen("and", [...secondAxis.options].map(({ value }) => value).filter((axis) => axis !== first));
  const axes = [first, secondAxis.value].filter(Boolean);
  for (const meaning of all("#meanings > *")) meaning.hidden = !axes.includes(meaning.dataset.axis);

  const placed = [...scenarios.keys()].filter((i) => axes.every((axis) => Object.hasOwn(scenarios[i].axes, axis)));
  const groups = Map.groupBy(placed, (i) => axes.map((axis) => `${axis}: ${scenarios[i].axes[axis]}`).join(" · "));
  const titles = [...groups.keys()].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  for (const list of all(".groups")) {
    const { rules, floor } = JSON.parse(list.dataset.scores);
    list.replaceChildren(...titles.map((title) => tile(title, groups.get(title), rules, floor)));
  }
});

secondAxis.onchange = () => choose("and", [secondAxis.value].filter(Boolean));
