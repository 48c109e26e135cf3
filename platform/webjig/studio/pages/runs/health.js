// Each field's health over time, and repairs.

import { get, post, store } from "../common/api.js";
import { sparkline } from "../common/chart.js";
import {
  address,
  badge,
  button,
  card,
  confirmed,
  count,
  empty,
  fill,
  h,
  heading,
  link,
  notice,
  route,
  shown,
  some,
  table,
  toast,
} from "../common/dom.js";
import { startCrawl } from "./starting.js";

export async function healthScreen(name) {
  const names =
    typeof name === "string" ? [name] : [...new Set((await get("health")).map((report) => report.template))];
  const histories = (await Promise.all(names.map((own) => get(["health", own])))).filter(
    (history) => history.length,
  );
  histories.sort((one, other) => (other[0].state === "broken") - (one[0].state === "broken"));
  const none = empty(
    "No whole pass yet",
    "After each one, its fields are compared with those of the pass before.",
  );
  return h(
    "div.page.whole",
    {},
    heading("Health"),
    histories.length ? histories.map(templateCard) : card(null, none),
  );
}

function templateCard(history) {
  const [now] = history;
  const names = [...new Set(history.flatMap((report) => Object.keys(report.fields)))];
  const rates = (name) =>
    history.map((report) => Math.round(100 * (report.fields[name]?.fill_rate ?? 0))).reverse();
  const isBroken = (name) => now.state === "broken" && now.alarms.some((alarm) => alarm.field === name);
  const row = (name) => [
    [name, " ", isBroken(name) && badge("broken")],
    `${rates(name).at(-1)}%`,
    now.fields[name]?.kind,
    sparkline(`${name}, percent filled`, rates(name)),
  ];
  const counts = `Run ${now.run}: ${some(now.pages, "page")}, ${some(now.records, "record")}, ${some(now.rejects, "reject")}`;
  return card(
    [
      h("span", {}, link(now.template, "templates", now.template), " ", badge(now.state)),
      h("span.quiet", {}, counts),
    ],
    now.state === "broken" && remedies(now),
    names.length > 0 &&
      table(
        [
          "field",
          "filled",
          "kind",
          `filled, over ${history.length} ${history.length === 1 ? "pass" : "passes"}`,
        ],
        names.map(row),
      ),
  );
}

function remedies({ template, run, alarms, held }) {
  const proposal = h("div", { role: "status" });
  async function accept() {
    const effect = `What is held (${count(held)}) is stored: those fields are emptied, and missing records are marked as gone.`;
    if (!(await confirmed("Take the site as it is?", effect, "Accept"))) return;
    toast((await post(["health", template])).message);
    dispatchEvent(new Event("hashchange"));
  }
  const repair = async () => fill(proposal, proposed(await post(["repairs", template]), run));
  return [
    alarms.map(({ field, message, urls }) =>
      notice(
        "bad",
        h("b", {}, field ? `${field}: ` : ""),
        message,
        urls.length > 0 && [", as on ", address(urls[0])],
      ),
    ),
    held > 0 &&
      notice(
        "note",
        `${some(held, "change")} that would empty a field or mark a record as gone are held. The stored records are as they were.`,
      ),
    h(
      "div.row.pad",
      {},
      button("Find a repair", repair, "primary"),
      h("a.button", { href: route("author", template) }, "Edit the template"),
      button("Accept the change", accept),
    ),
    proposal,
  ];
}

function proposed({ name, revision, template, evidence, notes }, run) {
  const code = (field) => h("code", {}, JSON.stringify(field));
  const row = (own) => [
    [own.field, " ", badge(own.is_restored ? "restored" : "not found")],
    own.is_restored
      ? [h("del", {}, code(own.before)), h("br"), h("ins", {}, code(own.after))]
      : code(own.before),
    [`${own.agreed} of ${own.known} earlier values, such as `, h("q", {}, shown(own.examples[0][1]))],
  ];
  async function save() {
    if (!(await store("templates", { templates: [template], over: { [name]: revision } }))) return;
    // The crawl that raised the alarm, unless its run is no longer kept.
    const { names, params } = await get(["runs", run]).catch(() => ({ names: [template.sets?.[0] ?? name] }));
    await startCrawl({ names, params, fresh: true });
  }
  return [
    notes.map((text) => notice("note", text)),
    evidence.length
      ? table(["field", "selector", "evidence"], evidence.map(row))
      : notice("note", "The pages that were tried still give what they gave."),
    template && h("div.pad", {}, button("Save the repair and crawl", save, "primary")),
  ];
}
