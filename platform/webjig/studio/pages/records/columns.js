// Which fields get a column. They depend on the search and the user's choice, and not on the page of results.

import { get } from "../common/api.js";
import { button, fieldsOf, h, labelled } from "../common/dom.js";
import { submitted } from "../common/questions.js";

const [USUAL_COLUMNS, SAMPLED_TEMPLATES, SAMPLE_SIZE] = [8, 10, 50];

// Also gives the sample of the hits that they were found in: the first and the latest of each template.
export async function fieldsFor(search) {
  const unsorted = { ...search, sort: null };
  const templates = (await get("records", { ...unsorted, facet: "_template", limit: 0 })).facets._template;
  const pages = templates
    .slice(0, SAMPLED_TEMPLATES)
    .flatMap(({ filter, hits }) =>
      (hits > SAMPLE_SIZE ? [null, "-_fetched_at"] : [null]).map((sort) =>
        get("records", { ...unsorted, filter: [...search.filter, filter], sort, limit: SAMPLE_SIZE }),
      ),
    );
  const sample = (await Promise.all(pages)).flatMap((page) => page.records);
  const key = `columns ${JSON.stringify(templates.map((own) => own.value).sort())}`;
  const fields = fieldsOf(sample);
  return {
    sample,
    fields,
    key,
    columns: JSON.parse(localStorage.getItem(key)) ?? fields.slice(0, USUAL_COLUMNS),
  };
}

// The browser remembers the choice for these templates.
export function columnChooser({ key, columns }, fields) {
  const offered = [...new Set([...fields, ...columns, "_url", "_template", "_fetched_at"])];
  async function choose() {
    const boxes = offered.map((name) => h("input", { type: "checkbox", checked: columns.includes(name) }));
    const choices = h(
      "div.choices",
      {},
      boxes.map((box, n) => labelled(offered[n], box)),
    );
    const all = button("Choose all", () => boxes.forEach((box) => (box.checked = true)));
    const chosen = await submitted("Columns", [choices, h("div", {}, all)], "Show", () => {
      if (!boxes.some((box) => box.checked)) throw new Error("Choose at least one.");
      return offered.filter((_, n) => boxes[n].checked);
    });
    if (!chosen) return;
    localStorage.setItem(key, JSON.stringify(chosen));
    dispatchEvent(new Event("hashchange"));
  }
  const hidden = fields.filter((name) => !columns.includes(name)).length;
  return button(hidden ? `Columns (${hidden} hidden)` : "Columns", choose);
}
