// Searching and exporting. The address holds the search, so it can be shared.

import { get, path, sessionKey } from "../shared/api.js";
import {
  button,
  card,
  count,
  empty,
  fieldsOf,
  fill,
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
} from "../shared/dom.js";

const PAGE = 25;
const MOST_FACETED = 500_000; // beyond it, values are counted only when asked for

export async function recordsScreen(query) {
  const search = {
    q: query.get("q") ?? "",
    filter: query.getAll("filter"),
    sort: query.get("sort"),
    sink: query.get("sink"),
  };
  const offset = Number(query.get("offset") ?? 0);
  const go = (changes) =>
    (location.hash = `${route("records")}?${path("", { ...search, ...changes }).split("?")[1]}`);
  const [sinks, templates] = await Promise.all([get("sinks"), get("templates")]);
  const cores = sinks.filter((sink) => sink.name.startsWith("http"));
  const words = h("input.grow", {
    type: "search",
    value: search.q,
    "aria-label": "Search",
    placeholder: "words, field:value, price:[10 TO 20]",
    autofocus: true,
  });
  const where = h(
    "select",
    { "aria-label": "Where to search", onchange: () => go({ sink: where.value }) },
    option("", "Embedded index"),
    cores.map((core) => option(core.number, core.name, String(core.number) === search.sink)),
  );
  const without = (own) =>
    button(`${own} ✕`, () => go({ filter: search.filter.filter((each) => each !== own) }), "chip", {
      "aria-label": `Remove the filter ${own}`,
    });
  const top = [
    heading("Records", exporter(templates, search)),
    form(() => go({ q: words.value }), "Search", words, cores.length > 0 && where),
    h("div.row", {}, search.filter.map(without)),
  ];
  let found;
  try {
    found = await get("records", { ...search, offset, limit: PAGE });
  } catch (error) {
    return h("div.page", {}, top, notice("bad", error.message));
  }
  top.push(...found.warnings.map((warning) => notice("warn", warning)));
  if (!found.total) {
    const isAll = !search.q && !search.filter.length;
    return h(
      "div.page",
      {},
      top,
      card(
        null,
        isAll
          ? empty("No record yet", "They appear here as a crawl finds them.")
          : empty("Nothing matches", "Try fewer words, or end one with * for all that begin so."),
      ),
    );
  }
  const names = fieldsOf(found.records).slice(0, 8);
  const sorter = (name) => {
    const arrow = { [name]: " ↑", [`-${name}`]: " ↓" }[search.sort] ?? "";
    return button(name + arrow, () => go({ sort: search.sort === name ? `-${name}` : name }), "bare", {
      title: `Sort by ${name}`,
    });
  };
  const cell = (record, name) =>
    found.highlights[record._id]?.[name]?.map((piece, n) => (n % 2 ? h("mark", {}, piece) : piece)) ??
    shown(record[name]);
  const row = (record) => [
    h("a", { href: route("records", record._id) }, names.length ? cell(record, names[0]) : record._id),
    ...names.slice(1).map((name) => cell(record, name)),
  ];
  const turn = (text, to) =>
    button(text, () => go({ offset: to }), "plain", { disabled: to < 0 || to >= found.total });
  const pager = h(
    "div.row.pad.end",
    {},
    h("span.quiet", {}, `${count(offset + 1)}–${count(offset + found.records.length)}`),
    turn("Previous", offset - PAGE),
    turn("Next", offset + PAGE),
  );
  const results = card(some(found.total, "record"), table(names.map(sorter), found.records.map(row)), pager);
  return h("div.page", {}, top, h("div.results", {}, results, facets(search, found, names, go)));
}

function facets(search, found, names, go) {
  const isRepeating = (name) => {
    const values = found.records.flatMap((record) => record[name] ?? []);
    return (
      values.every((value) => String(value).length < 40 && typeof value !== "object") &&
      new Set(values).size < 0.7 * values.length
    );
  };
  const usual = found.total > MOST_FACETED ? [] : [...names.filter(isRepeating).slice(0, 2), "_template"];
  const facet = (name) => {
    const values = h("ul", { "aria-busy": "true" });
    const choice = ({ value, hits, filter }) =>
      h(
        "li",
        {},
        button(
          [h("span", {}, String(value)), h("span.quiet", {}, count(hits))],
          () => go({ filter: [...search.filter, filter] }),
          "bare",
        ),
      );
    async function ontoggle({ target }) {
      if (!target.open || values.children.length) return;
      const counted = await get("records", { ...search, sort: null, facet: name, limit: 0 }).catch(
        (error) => error,
      );
      fill(
        values,
        counted.facets?.[name].slice(0, 10).map(choice) ?? notice("bad", counted.message),
      ).ariaBusy = "false";
    }
    return h(
      "details",
      { open: usual.includes(name), ontoggle },
      h("summary", {}, name === "_template" ? "template" : name),
      values,
    );
  };
  return h(
    "aside.card.facets",
    { "aria-label": "Facets" },
    h("h2", {}, "Narrow by"),
    [...names, "_template"].map(facet),
  );
}

function exporter(templates, { q, filter, sort }) {
  const hits = Boolean(q || filter.length || sort) && option("", "this search");
  const template = h(
    "select",
    {},
    option("", "all templates"),
    hits,
    templates.map((own) => option(own.name)),
  );
  const format = h(
    "select",
    {},
    Object.entries({ csv: "CSV", xlsx: "Excel", jsonl: "JSON Lines", parquet: "Parquet" }).map((pair) =>
      option(...pair),
    ),
  );
  const download = h("a.button", { download: true }, "Export");
  (template.onchange = format.onchange =
    () => {
      const chosen = { template: template.value, format: format.value, session: sessionKey() };
      download.href = path("export", hits.selected ? { q, filter, sort, ...chosen } : chosen);
    })();
  return [labelled("From", template), labelled("as", format), download];
}
