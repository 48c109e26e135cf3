// Storing an earlier revision again: rolling back, and bringing back a removed template.

import { store } from "../common/api.js";
import { button, card, confirmed, h, link, table, toast } from "../common/dom.js";

export const redraw = () => dispatchEvent(new Event("hashchange"));

// `over` is the present revision, or 0 for a removed template.
export async function rollBack(name, to, over) {
  const added = await store(["revisions", name], { to, over });
  for (const warning of added?.[0].warnings ?? []) toast(warning, "note");
  if (added) redraw();
}

export async function restore({ name, revision, same_as: other }) {
  const doubt = `${other} starts at the same pages, so each record may be stored twice.`;
  if (!other || (await confirmed(`Restore ${name}?`, doubt, "Restore"))) await rollBack(name, revision, 0);
}

export function removedCard(removed) {
  const row = (own) => [
    link(own.name, "templates", own.name),
    String(own.revision),
    h(
      "div.row.end",
      {},
      button("Restore", () => restore(own)),
    ),
  ];
  return (
    removed.length > 0 && card("Removed templates", table(["name", "last revision", ""], removed.map(row)))
  );
}
