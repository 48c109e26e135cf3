// The lists of templates, sets and models.

import { carriesOn } from "../author/state/template-edits.js";
import { parsed } from "../json/json.js";
import { startCrawl } from "../runs/starting.js";
import { get } from "../common/api.js";
import { badge, button, card, empty, h, heading, link, notice, route, table } from "../common/dom.js";
import { redraw, removedCard } from "./restoring.js";
import { setsCard } from "./sets.js";

// A list and the template of its items' pages give records only together.
async function crawl({ name, sets }) {
  const body = parsed((await get(["templates", name])).body) ?? {};
  const needsSet = sets.length > 0 && (carriesOn(body) || !body.seeds?.length);
  await startCrawl({ names: [needsSet ? sets[0] : name] });
}

export async function templatesScreen() {
  const lists = ["templates", "removed-templates", "sets", "models"].map((name) => get(name));
  const [templates, removed, sets, models] = await Promise.all(lists);
  const create = h("a.button.primary", { href: `${route("author")}?new` }, "New template");
  const row = (own) => [
    link(own.name, "templates", own.name),
    String(own.revision),
    own.sets.join(", "),
    own.error ? [badge("broken"), " ", own.error] : h("code", {}, own.url_pattern),
    h(
      "div.row.end",
      {},
      h("a.button", { href: route("author", own.name) }, "Edit"),
      button("Crawl", () => crawl(own)),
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
          setsCard(templates, sets, redraw),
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
    removedCard(removed),
  );
}
