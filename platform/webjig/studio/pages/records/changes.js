// What has changed on the sites, the latest first.

import { get } from "../common/api.js";
import {
  badge,
  button,
  card,
  count,
  empty,
  fieldsOf,
  form,
  h,
  heading,
  labelled,
  link,
  option,
  shown,
  table,
  when,
} from "../common/dom.js";
import { addressOf } from "./search.js";
import { fieldChange, titleOf } from "./values.js";

const KINDS = ["changed", "new", "gone", "back"];
const PERIODS = { "": "any time", "1d": "the last day", "7d": "the last 7 days", "30d": "the last 30 days" };
const VALUES_SHOWN = 3; // of a record that came or went

export async function changesScreen(query) {
  const single = ["kind", "field", "site", "run", "since", "initial"].map((name) => [name, query.get(name)]);
  const wanted = { ...Object.fromEntries(single), template: query.getAll("template") };
  const go = (changes) => (location.hash = addressOf("changes", { ...wanted, ...changes }));
  const before = query.getAll("before"); // one for each page that has been turned
  const [page, templates] = await Promise.all([
    get("recent-changes", {
      ...wanted,
      initial: wanted.initial || wanted.run ? true : null,
      before: before.at(-1),
    }),
    get("templates"),
  ]);
  const turning = h(
    "div.row.pad.end",
    {},
    button("Newer", () => go({ before: before.slice(0, -1) }), "plain", { disabled: !before.length }),
    button("Older", () => go({ before: [...before, page.older] }), "plain", { disabled: !page.older }),
  );
  const none = empty("No change to show", "Once a site has been crawled twice, what differs is listed here.");
  return h(
    "div.page.whole",
    {},
    heading("Changes"),
    filters(wanted, templates, go),
    card(
      null,
      kindButtons(wanted, page.counts, go),
      page.changes.length
        ? table(["when", "change", "record", "what", "template"], page.changes.map(row))
        : none,
      (page.older || before.length > 0) && turning,
    ),
  );
}

function filters(wanted, templates, go) {
  const submit = () =>
    go({
      template: JSON.parse(template.value),
      since: since.value,
      field: field.value.trim(),
      initial: initial.checked || null,
    });
  const choices = [
    [],
    ...(wanted.template.length > 1 ? [wanted.template] : []),
    ...templates.map((own) => [own.name]),
  ];
  const choice = (names) =>
    option(JSON.stringify(names), names.join(", ") || "all", String(names) === String(wanted.template));
  const template = h("select", { onchange: submit }, choices.map(choice));
  const since = h(
    "select",
    { onchange: submit },
    Object.entries(PERIODS).map(([value, text]) => option(value, text, value === wanted.since)),
  );
  const field = h("input", { value: wanted.field ?? "", placeholder: "any, or such as price" });
  const initial = h("input", { type: "checkbox", checked: Boolean(wanted.initial), onchange: submit });
  const chip = (text, without) =>
    button(`${text} ✕`, () => go(without), "chip", { "aria-label": `Remove the filter ${text}` });
  return form(
    submit,
    "Filter",
    wanted.run && chip(`run ${wanted.run}`, { run: null }),
    wanted.site && chip(wanted.site, { site: null }),
    labelled("Template", template),
    labelled("In", since),
    labelled("Field", field),
    !wanted.run && labelled("With first crawls", initial),
  );
}

// The counts are of all fields, so they are left out when one is chosen.
function kindButtons({ kind, field }, counts, go) {
  const total = KINDS.reduce((sum, own) => sum + (counts[own] ?? 0), 0);
  const choice = (own, text, number) =>
    button(field ? text : `${count(number)} ${text}`, () => go({ kind: own }), "chip", {
      "aria-pressed": String(own === kind),
    });
  return h(
    "div.row.pad",
    {},
    choice(null, "in all", total),
    KINDS.map((own) => choice(own, own, counts[own])),
  );
}

function row({ at, change, cause, fields, record }) {
  const title = titleOf(record);
  const differences = Object.entries(fields).map(([name, own]) => fieldChange(name, own.old, own.new));
  const values = fieldsOf([record])
    .filter((name) => record[name] !== title && String(record[name] ?? "").length < 40)
    .slice(0, VALUES_SHOWN)
    .map((name) => h("span.value", {}, h("b", {}, `${name} `), shown(record[name])));
  return [
    h("time", {}, when(at)),
    badge(change),
    link(title, "records", record._id),
    differences.length ? differences : values,
    [record._template, cause === "template" && h("div.quiet", {}, "caused by editing it")],
  ];
}
