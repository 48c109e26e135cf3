// One record: its fields, its history and its archived page.

import { get, post } from "../shared/api.js";
import { address, card, fieldsOf, h, heading, link, notice, shown, table, when } from "../shared/dom.js";
import { pageViewer } from "../shared/viewer.js";

export async function recordScreen(id) {
  const { versions, is_archived: isArchived } = await get(["records", id]);
  const record = versions.at(-1);
  const names = fieldsOf([record]);
  const changes = (version, before) =>
    fieldsOf([version, before])
      .filter((name) => JSON.stringify(version[name]) !== JSON.stringify(before[name]))
      .map((name) =>
        h(
          "div",
          {},
          h("b", {}, `${name} `),
          h("del", {}, shown(before[name])),
          " → ",
          h("ins", {}, shown(version[name])),
        ),
      );
  const revision = (version) =>
    link(`${version._template}, revision ${version._revision}`, "templates", version._template);
  const row = (version, n) => [
    String(version._version),
    when(version._fetched_at),
    revision(version),
    n ? changes(version, versions[n - 1]) : "first seen",
  ];
  const title = names.map((name) => record[name]).find((value) => typeof value === "string" && value) ?? id;
  return h(
    "div.page.whole",
    {},
    heading(title.slice(0, 100)),
    h("p", {}, "From ", address(record._url)),
    card(
      null,
      table(
        ["field", "value"],
        names.map((name) => [name, shown(record[name])]),
      ),
    ),
    card("History", table(["version", "fetched", "template", "change"], versions.map(row).reverse())),
    card(
      "Archived page",
      isArchived ? await archived(id) : h("p.pad.quiet", {}, "Its page was not archived."),
    ),
  );
}

async function archived(id) {
  const viewer = pageViewer(null);
  try {
    viewer.show((await post(["records", id, "view"])).id);
    return viewer;
  } catch (error) {
    return notice("bad", error.message);
  }
}
