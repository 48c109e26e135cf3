// Searching the records.

import { get } from "../common/api.js";
import {
  badge,
  button,
  card,
  empty,
  fieldsOf,
  form,
  h,
  heading,
  labelled,
  notice,
  option,
  route,
  shown,
  some,
  table,
} from "../common/dom.js";
import { pager } from "../common/paging.js";
import { columnChooser, fieldsFor } from "./columns.js";
import { exporter } from "./export.js";
import { facets } from "./facets.js";
import { addressOf, readSearch } from "./search.js";

const PAGE = 25;

export async function recordsScreen(query) {
  const [search, offset] = [readSearch(query), Number(query.get("offset") ?? 0)];
  const go = (changes) => (location.hash = addressOf("records", { ...search, ...changes }));
  const controls = [await searchForm(search, go), chips(search, go)];
  const screen = (actions, ...content) => h("div.page", {}, heading("Records", actions), controls, content);
  let found, layout;
  try {
    [found, layout] = await Promise.all([
      get("records", { ...search, offset, limit: PAGE }),
      fieldsFor(search),
    ]);
  } catch (error) {
    return screen(null, notice("bad", error.message));
  }
  const warnings = found.warnings.map((warning) => notice("note", warning));
  if (!found.total) {
    const isAll = !Object.values(search).flat().some(Boolean);
    const none = isAll
      ? empty("No record yet", "They appear here as a crawl finds them.")
      : empty("Nothing matches", "Try fewer words, or end one with * for all that begin so.");
    return screen(null, warnings, card(null, none));
  }
  const fields = [...new Set([...layout.fields, ...fieldsOf(found.records)])];
  const results = card(
    [h("span", {}, some(found.total, "record")), columnChooser(layout, fields)],
    hitTable(found, layout.columns.length ? layout.columns : ["_url"], search.sort, go),
    pager(offset, PAGE, found.total, (to) => go({ offset: to })),
  );
  const beside = facets(search, found.total, fields, layout.sample, go);
  return screen(exporter(search, found.total), warnings, h("div.results", {}, results, beside));
}

async function searchForm(search, go) {
  const cores = (await get("sinks")).filter((sink) => sink.name.startsWith("http"));
  const words = h("input.grow", {
    type: "search",
    value: search.q ?? "",
    "aria-label": "Search",
    placeholder: "words, field:value, price:[10 TO 20]",
    autofocus: true,
  });
  const submit = () => go({ q: words.value.trim(), sink: where.value, current: current.checked || null });
  const where = h(
    "select",
    { "aria-label": "Where to search", onchange: submit },
    option("", "Embedded index"),
    cores.map((core) => option(core.number, core.name, String(core.number) === search.sink)),
  );
  const current = h("input", { type: "checkbox", checked: Boolean(search.current), onchange: submit });
  return form(submit, "Search", words, cores.length > 0 && where, labelled("Hide gone records", current));
}

function chips({ run, site, filter }, go) {
  const chip = (text, without) =>
    button(`${text} ✕`, () => go(without), "chip", { "aria-label": `Remove the filter ${text}` });
  return h(
    "div.row",
    {},
    run && [chip(`found by run ${run}`, { run: null }), h("span.quiet", {}, "with their present values")],
    site && chip(site, { site: null }),
    filter.map((own) => chip(own, { filter: filter.filter((each) => each !== own) })),
  );
}

function hitTable({ records, highlights }, columns, sort, go) {
  const sorter = (name) => {
    const arrow = sort === name ? " ↑" : sort === `-${name}` ? " ↓" : "";
    return button(name + arrow, () => go({ sort: sort === name ? `-${name}` : name }), "bare", {
      title: `Sort by ${name}`,
    });
  };
  const cell = (record, name) =>
    highlights[record._id]?.[name]?.map((piece, n) => (n % 2 ? h("mark", {}, piece) : piece)) ??
    shown(record[name]);
  const row = (record) => [
    [
      record._gone_at && [badge("gone"), " "],
      h("a", { href: route("records", record._id) }, cell(record, columns[0])),
    ],
    ...columns.slice(1).map((name) => cell(record, name)),
  ];
  return table(columns.map(sorter), records.map(row));
}
