// What the lists of schedules, notifications, sinks and secrets have in common.

import { get } from "../common/api.js";
import { button, confirmed, h, table } from "../common/dom.js";
import { live } from "../common/live.js";
import { reworded } from "../common/wording.js";

// `row` gives an item's cells. `actions` gives its buttons' work by their text, and `name` says whose they are.
export function listing({ path, about, adding, add, headings, name, row, actions, keeps = () => true }) {
  return live(3, async (refresh) => {
    const items = (await get(path)).filter(keeps);
    const doing = (work) => () => Promise.resolve(work()).finally(refresh);
    const buttons = (item) =>
      Object.entries(actions(item)).map(
        ([text, work]) =>
          work && button(text, doing(work), "plain", { "aria-label": `${text} ${name(item)}` }),
      );
    const rows = items.map((item) => [...row(item), h("div.row.end", {}, buttons(item))]);
    return [
      h("div.heading.pad", {}, h("span.quiet.grow", {}, about), button(adding, doing(add))),
      rows.length > 0 && table([...headings, ""], rows),
    ];
  });
}

export const removal = (name, consequence, work) => async () =>
  (await confirmed(`Remove ${name}?`, consequence, "Remove")) && work();

export const fault = (text) => text && h("div.small.fault-text", {}, reworded(text));

export const words = (input) => input.value.split(/[\s,]+/).filter(Boolean);

// Checkboxes. `chosen()` gives the names of those that are ticked.
export function checkboxes(legend, names) {
  const boxes = names.map(() => h("input", { type: "checkbox" }));
  const choices = h(
    "div.choices",
    {},
    boxes.map((box, n) => h("label", {}, box, names[n])),
  );
  const element = h("fieldset", {}, h("legend", {}, legend), choices);
  return Object.assign(element, { chosen: () => names.filter((_, n) => boxes[n].checked) });
}
