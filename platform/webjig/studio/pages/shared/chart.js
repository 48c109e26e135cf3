import { count, h } from "./dom.js";

const [WIDTH, HEIGHT] = [600, 100];

// Values in order, from zero up to `top`, or to the largest.
export function chart(label, values, top = Math.max(1, ...values)) {
  const series = values.length > 1 ? values : [values[0] ?? 0, values[0] ?? 0];
  const line = series
    .map((value, n) => `${(WIDTH * n) / (series.length - 1)},${HEIGHT - 2 - ((HEIGHT - 4) * value) / top}`)
    .join(" L");
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${label}: now ${count(series.at(-1))}`,
  };
  return h(
    "svg.chart",
    attributes,
    h("path.area", { d: `M0,${HEIGHT} L${line} L${WIDTH},${HEIGHT}` }),
    h("path.line", { d: `M${line}` }),
  );
}
