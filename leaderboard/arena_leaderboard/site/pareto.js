// Regret against compensation, for each track.

function drawPareto(host) {
  const ranked = mechanisms
    .map((mechanism) => ({ ...mechanism, point: mechanism.points[settings()] }))
    .filter(({ track, point }) => point && track === host.dataset.pareto);
  if (!ranked.length) return host.replaceChildren();
  const along = (total) => axis(total, ranked.map(({ point }) => point[total]));
  const { svg, x, y, ...box } = chart(host, along("compensation"), along("regret"));
  const points = ranked.map((mechanism) => {
    const { regret, compensation, pareto } = mechanism.point;
    const text = `regret ${number(regret)}, compensation ${number(compensation)}`;
    return { x: x(compensation), y: y(regret), mechanism, text: pareto ? `${text}, on the front` : text };
  });
  const front = points.filter(({ mechanism }) => mechanism.point.pareto).sort((a, b) => a.x - b.x);
  const steps = front.map((point) => `H${point.x}V${point.y}`).join("");
  add(svg, "path", { class: "front", d: `M${front[0].x} ${front[0].y}${steps}` });
  for (const point of points.toReversed()) {
    addMark(svg, point.mechanism, point.x, point.y, front.includes(point) ? "point" : "point beaten");
  }
  nameThePoints(svg, points, box);
  readOut(host, points.toSorted((a, b) => a.y - b.y).map((point) => [point]));
  legend(host.closest(".card"), ranked, { lines: false });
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

const redrawParetos = () => all("[data-pareto]").forEach(drawPareto);
follow(["settings"], redrawParetos);
onNewWidth(redrawParetos);
