import { count, h, when } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [600, 100, 3];

// Points are [x, y], in the order of x. The height goes from `bottom` to `top`.
function drawing(label, points, bottom, top) {
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const height = (y) =>
    HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * (top > bottom ? (y - bottom) / (top - bottom) : 0.5);
  const placed =
    last > first
      ? points.map(([x, y]) => `${(WIDTH * (x - first)) / (last - first)},${height(y)}`)
      : [0, WIDTH].map((x) => `${x},${height(points.at(-1)[1])}`);
  const line = placed.join(" L");
  return h(
    "svg.chart",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
    h("path.area", { d: `M0,${HEIGHT} L${line} L${WIDTH},${HEIGHT}` }),
    h("path.line", { d: `M${line}` }),
  );
}

// Percentages in order, small enough for a table's cell.
export function sparkline(label, values) {
  const points = values.map((value, n) => [n, value]);
  return h("div.spark", {}, drawing(`${label}: now ${count(values.at(-1))}`, points, 0, 100));
}

// Points are [seconds since the epoch, value]. With `steps`, a value holds until the next one.
export function timeChart(label, points, { fromZero = false, steps = false } = {}) {
  const values = points.map(([, value]) => value);
  const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((one, other) => pick(one, other)));
  const [bottom, top] = fromZero ? [0, most || 1] : [least, most];
  const drawn = steps ? points.flatMap((own, n) => (n ? [[own[0], values[n - 1]], own] : [own])) : points;
  const [from, to] = [points[0][0], points.at(-1)[0]];
  const time = (at) => (to - from < 3600 ? new Date(1000 * at).toLocaleTimeString() : when(at));
  const axis = (name, ...texts) =>
    h(
      `div.axis.${name}`,
      {},
      texts.map((text) => h("span", {}, text)),
    );
  return h(
    "figure.plot",
    {},
    axis("y", count(top), count(bottom)),
    drawing(`${label}: from ${count(values[0])} to ${count(values.at(-1))}`, drawn, bottom, top),
    axis("x", time(from), time(to)),
  );
}
