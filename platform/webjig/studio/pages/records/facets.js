// Each field's commonest values, as filters.

import { get } from "../common/api.js";
import { button, count, fill, h, notice } from "../common/dom.js";

const FIRST_VALUES = 10;
const MOST_FACETED = 500_000; // beyond it, values are counted only when asked for

export function facets(search, total, fields, sample, go) {
  const isRepeating = (name) => {
    const values = sample.flatMap((record) => record[name] ?? []);
    return (
      values.every((value) => String(value).length < 40 && typeof value !== "object") &&
      new Set(values).size < Math.min(0.5 * values.length, 20)
    );
  };
  const usual = total > MOST_FACETED ? [] : [...fields.filter(isRepeating).slice(0, 2), "_template"];
  const narrow = (filter) => go({ filter: [...new Set([...search.filter, filter])] });
  return h(
    "aside.card.facets",
    { "aria-label": "Facets" },
    h("h2", {}, "Narrow by"),
    [...fields, "_template"].map((name) => facet(search, name, usual.includes(name), narrow)),
  );
}

function facet(search, name, open, narrow) {
  const list = h("ul", { "aria-busy": "true" });
  const choice = ({ value, hits, filter }) =>
    h(
      "li",
      {},
      button([h("span", {}, String(value)), h("span.quiet", {}, count(hits))], () => narrow(filter), "bare"),
    );
  async function ontoggle({ target }) {
    if (!target.open || list.children.length) return;
    try {
      const values = (await get("records", { ...search, sort: null, facet: name, limit: 0 })).facets[name];
      const more = h(
        "li",
        {},
        button("More values", () => fill(list, values.map(choice)), "link"),
      );
      fill(list, values.slice(0, FIRST_VALUES).map(choice), values.length > FIRST_VALUES && more);
    } catch (error) {
      fill(list, notice("bad", error.message));
    }
    list.ariaBusy = "false";
  }
  return h("details", { open, ontoggle }, h("summary", {}, name === "_template" ? "template" : name), list);
}
