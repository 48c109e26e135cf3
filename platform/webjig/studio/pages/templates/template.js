// One stored template: its revisions and samples.

import { get, remove } from "../common/api.js";
import {
  badge,
  button,
  card,
  confirmed,
  fill,
  h,
  heading,
  labelled,
  option,
  route,
  table,
  toast,
  when,
} from "../common/dom.js";
import { redraw, restore, rollBack } from "./restoring.js";

function difference(lines) {
  const kinds = { "+": "div.added", "-": "div.removed", "@": "div.quiet" };
  return h(
    "pre.diff",
    { tabindex: 0 },
    lines.map((line) => h(kinds[line[0]] ?? "div", {}, line[0] === "@" ? "⋯" : line)),
  );
}

export async function templateScreen(name) {
  const revisions = (await get(["revisions", name])).reverse();
  const samples = await get(["samples", name]).catch(() => []);
  const latest = revisions[0].revision;
  async function removeTemplate() {
    const effect = "Its records are marked as gone. You can restore it from the list of templates.";
    if (!(await confirmed(`Remove ${name}?`, effect, "Remove"))) return;
    toast((await remove(["templates", name])).message);
    location.hash = route("templates");
  }
  const removed = (await get("removed-templates")).find((own) => own.name === name);
  const revisionButton = (to) =>
    to === latest
      ? badge(removed ? "removed" : "current")
      : button(removed ? "Restore this" : "Roll back to this", () =>
          rollBack(name, to, removed ? 0 : latest),
        );
  const revisionRow = ({ revision, created_at: at }) => [
    String(revision),
    when(at),
    h("div.row.end", {}, revisionButton(revision)),
  ];
  const forget = (url) => button("Remove", () => remove(["samples", name], { url }).then(redraw));
  const sampleRow = ({ url, differences }) => [
    url,
    [badge(differences.length ? "differs" : "passes"), h("p.lines", {}, differences.join("\n"))],
    forget(url),
  ];
  const links = [
    h("a.button", { href: route("health", name) }, "Health"),
    h("a.button.primary", { href: route("author", name) }, "Edit"),
  ];
  return h(
    "div.page",
    {},
    heading(
      name,
      removed
        ? button("Restore", () => restore(removed), "primary")
        : [button("Remove", removeTemplate), links],
    ),
    card("Revisions", table(["revision", "saved", ""], revisions.map(revisionRow))),
    revisions.length > 1
      ? await comparison(name, revisions)
      : card("Revision 1", h("pre.diff", { tabindex: 0 }, revisions[0].body)),
    card(
      "Samples",
      samples.length
        ? table(["page", "result", ""], samples.map(sampleRow))
        : h("p.pad.quiet", {}, "While editing, “Keep as sample” makes a page a test of later revisions."),
    ),
  );
}

async function comparison(name, revisions) {
  const choice = (chosen) =>
    h(
      "select",
      { onchange: compare },
      revisions.map(({ revision }, n) => option(revision, `revision ${revision}`, n === chosen)),
    );
  const [old, recent, result] = [choice(1), choice(0), h("div")];
  async function compare() {
    const { lines } = await get(["differences", name], { old: old.value, new: recent.value });
    fill(result, lines.length ? difference(lines) : h("p.pad.quiet", {}, "They are the same."));
  }
  await compare();
  return card("Compare", h("div.row.pad", {}, labelled("From", old), labelled("to", recent)), result);
}
