// The list of sets, and the form that makes or changes one.

import { startCrawl } from "../runs/starting.js";
import { get, put } from "../common/api.js";
import { button, card, confirmed, form, h, labelled, table, toast } from "../common/dom.js";

// `over` has the members that the edit began from. Gives false if the user leaves the set as it is.
async function saveSet(name, templates, over) {
  try {
    await put(["sets", name], { templates, over });
    return true;
  } catch (error) {
    if (error.kind !== "conflict") throw error;
    const theirs = (await get("sets"))[name] ?? [];
    const title = over.length ? `Someone else has changed the set ${name}` : `There is a set ${name} already`;
    const text = `It has: ${theirs.join(", ") || "nothing"}\nYours has: ${templates.join(", ") || "nothing"}`;
    return (await confirmed(title, text, "Replace it")) && saveSet(name, templates, theirs);
  }
}

export function setsCard(templates, sets, redraw) {
  let edited = null;
  const name = h("input", {
    required: true,
    "aria-label": "Name of the set",
    placeholder: "Name of the set",
  });
  const boxes = templates.map((own) => h("input", { type: "checkbox", value: own.name }));

  function edit(set) {
    name.value = edited = set;
    for (const box of boxes) box.checked = sets[set].includes(box.value);
    name.focus();
  }

  async function save() {
    const [set, members] = [name.value.trim(), boxes.filter((box) => box.checked).map((box) => box.value)];
    if (!members.length) throw new Error("Tick at least one template.");
    if (!(await saveSet(set, members, set === edited ? sets[set] : []))) return;
    toast(`Saved the set ${set}.${edited && set !== edited ? ` ${edited} stays as it was.` : ""}`);
    redraw();
  }

  async function dissolve(set) {
    const isSure = await confirmed(`Remove the set ${set}?`, "Its templates and records stay.", "Remove");
    if (isSure && (await saveSet(set, [], sets[set]))) redraw();
  }

  const row = ([set, members]) => [
    set,
    members.join(", "),
    h(
      "div.row.end",
      {},
      button("Remove", () => dissolve(set)),
      button("Edit", () => edit(set)),
      button("Crawl", () => startCrawl({ names: [set] })),
    ),
  ];
  const rows = Object.entries(sets).map(row);
  const choices = boxes.map((box) => labelled(box.value, box));
  return card(
    "Sets",
    rows.length
      ? table(["name", "templates", ""], rows)
      : h("p.pad.quiet", {}, "The templates of a set are crawled together."),
    h("div.pad", {}, form(save, "Save set", name, choices)),
  );
}
