// The lists of templates, sets and models.

import { get, put } from "../shared/api.js";
import {
  badge,
  button,
  card,
  empty,
  fill,
  form,
  h,
  heading,
  labelled,
  link,
  notice,
  route,
  table,
  toast,
} from "../shared/dom.js";
import { startCrawl } from "../runs/runs.js";

export async function templatesScreen() {
  const [templates, sets, models] = await Promise.all([get("templates"), get("sets"), get("models")]);
  const create = h("a.button.primary", { href: route("author") }, "New template");
  const row = (own) => [
    link(own.name, "templates", own.name),
    String(own.revision),
    own.sets.join(", "),
    own.error ? [badge("broken"), " ", own.error] : h("code", {}, own.url_pattern),
    h(
      "div.row.end",
      {},
      h("a.button", { href: route("author", own.name) }, "Edit"),
      button("Crawl", () => startCrawl({ names: [own.name] })),
    ),
  ];
  const modelRow = (model) => [
    link(model.name, "models", model.name),
    model.error ? notice("bad", model.error) : Object.keys(model.fields).join(", "),
  ];
  return h(
    "div.page",
    {},
    heading("Templates", templates.length > 0 && create),
    templates.length
      ? [
          card(null, table(["name", "revision", "sets", "pages that it reads", ""], templates.map(row))),
          setsCard(templates, sets),
        ]
      : card(
          null,
          empty(
            "No template yet",
            "A template says which pages to read, and what to take from them.",
            create,
          ),
        ),
    card(
      "Models",
      table(["name", "fields"], models.map(modelRow)),
      h("div.pad", {}, h("a.button", { href: route("models") }, "New model")),
    ),
  );
}

function setsCard(templates, sets) {
  const name = h("input", {
    required: true,
    "aria-label": "Name of the set",
    placeholder: "Name of the set",
  });
  const boxes = templates.map((own) => h("input", { type: "checkbox", value: own.name }));
  const list = h("div");
  function edit(set) {
    name.value = set;
    for (const box of boxes) box.checked = sets[set].includes(box.value);
    name.focus();
  }
  function draw() {
    const buttons = (set) =>
      h(
        "div.row.end",
        {},
        button("Edit", () => edit(set)),
        button("Crawl", () => startCrawl({ names: [set] })),
      );
    const rows = Object.entries(sets).map(([set, members]) => [set, members.join(", "), buttons(set)]);
    fill(
      list,
      rows.length
        ? table(["name", "templates", ""], rows)
        : h("p.pad.quiet", {}, "The templates of a set are crawled together."),
    );
  }
  async function save() {
    await put(["sets", name.value], {
      templates: boxes.filter((box) => box.checked).map((box) => box.value),
    });
    toast(`Saved the set ${name.value}.`);
    dispatchEvent(new Event("hashchange"));
  }
  draw();
  return card(
    "Sets",
    list,
    h(
      "div.pad",
      {},
      form(
        save,
        "Save set",
        name,
        boxes.map((box) => labelled(box.value, box)),
      ),
    ),
  );
}
