// Starting a crawl, and the list of runs.

import { get, post } from "../shared/api.js";
import {
  address,
  badge,
  card,
  count,
  empty,
  fill,
  form,
  h,
  heading,
  labelled,
  link,
  option,
  poll,
  route,
  table,
  toast,
  when,
} from "../shared/dom.js";

export async function startCrawl(options) {
  const { message } = await post("runs", { archive: true, ...options });
  const run = message.match(/run (\d+) of .*(?:begins|pages left)/)?.[1];
  if (run) location.hash = route("runs", run);
  else toast(message);
}

export async function runsScreen() {
  const [templates, sets] = await Promise.all([get("templates"), get("sets")]);
  if (!templates.length) {
    const create = h("a.button.primary", { href: route("author") }, "New template");
    return h(
      "div.page",
      {},
      heading("Runs"),
      card(null, empty("Nothing to crawl yet", "A crawl needs a template.", create)),
    );
  }
  const [list, sinks] = [h("div"), h("div")];
  const row = (run) => [
    link(`${run.name} #${run.run}`, "runs", run.run),
    [badge(run.state), " ", run.alarms.length > 0 && badge("changed")],
    ...[run.pages.fetched + run.pages.unchanged, run.pages.left, run.pages.failed, run.records.total].map(
      count,
    ),
    when(run.started_at),
  ];
  const screen = h(
    "div.page",
    {},
    heading("Runs"),
    card("Start a crawl", starter(templates, sets)),
    card(null, list),
    card("Sinks", sinks),
    card("Why this URL?", why()),
  );
  await poll(screen, 2, async () => {
    const [runs, registered] = await Promise.all([get("runs", { earlier: true }), get("sinks")]);
    if (list.contains(document.activeElement)) return;
    const headings = ["run", "state", "pages", "left", "failed", "records", "began"];
    fill(
      list,
      runs.length
        ? table(headings, runs.map(row))
        : empty("No run yet", "A crawl goes on when you close this page."),
    );
    fill(sinks, sinkTable(registered));
  });
  return screen;
}

export function sinkTable(sinks) {
  const row = (sink) => [
    sink.number ? sink.name : "embedded index",
    count(sink.backlog),
    count(sink.refused),
    sink.error,
  ];
  return table(["sink", "backlog", "refused", "error"], sinks.map(row));
}

function starter(templates, sets) {
  const group = (label, names) =>
    names.length > 0 &&
    h(
      "optgroup",
      { label },
      names.map((name) => option(name)),
    );
  const chosen = h(
    "select",
    {},
    option("", "all templates"),
    group("Sets", Object.keys(sets)),
    group(
      "Templates",
      templates.map((own) => own.name),
    ),
  );
  const delay = h("input.short", { type: "number", min: 0, step: "any", placeholder: "0.5" });
  const params = h("input", { placeholder: "name=value" });
  const [archive, fresh] = [true, false].map((checked) => h("input", { type: "checkbox", checked }));
  const start = () =>
    startCrawl({
      names: [chosen.value].filter(Boolean),
      delay: delay.value === "" ? null : Number(delay.value),
      params: Object.fromEntries(
        [...params.value.matchAll(/(\w+)=(.*?)(?=\s+\w+=|$)/g)].map((pair) => pair.slice(1)),
      ),
      archive: archive.checked,
      fresh: fresh.checked,
    });
  const inputs = [labelled("Crawl", chosen), labelled("Delay (s)", delay), labelled("Parameters", params)];
  return h(
    "div.pad",
    {},
    form(start, "Start", inputs, labelled("Archive the pages", archive), labelled("Begin anew", fresh)),
  );
}

export function why() {
  const url = h("input.grow", { "aria-label": "URL to explain", placeholder: "https://", required: true });
  const answer = h("div", { role: "status" });
  const fate = (own) => [
    h("p", {}, badge(own.state), ` Run ${own.run} of ${own.crawl}: ${own.explanation}`),
    own.path.length > 0 &&
      h(
        "ol",
        { "aria-label": "Found by way of" },
        own.path.map((step) => h("li", {}, address(step))),
      ),
    own.problems.map((text) => h("p.lines", {}, text)),
  ];
  return h(
    "div.pad",
    {},
    form(async () => fill(answer, (await get("why", { url: url.value })).map(fate)), "Explain", url),
    answer,
  );
}
