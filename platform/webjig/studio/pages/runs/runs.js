// The list of runs, and the form that starts one.

import { get } from "../common/api.js";
import {
  badge,
  card,
  count,
  empty,
  form,
  h,
  heading,
  labelled,
  link,
  route,
  table,
  when,
} from "../common/dom.js";
import { live } from "../common/live.js";
import { pager } from "../common/paging.js";
import { namesSelect, paramsText, settingsInputs } from "./inputs.js";
import { startCrawl } from "./starting.js";
import { why } from "./why.js";

const PAGE = 25;

export async function runsScreen() {
  if (!(await get("templates")).length) {
    const create = h("a.button.primary", { href: route("author") }, "New template");
    const none = empty("Nothing to crawl yet", "A crawl needs a template.", create);
    return h("div.page", {}, heading("Runs"), card(null, none));
  }
  const [starting, list] = await Promise.all([starter(), runList()]);
  return h(
    "div.page",
    {},
    heading("Runs"),
    card("Start a crawl", starting),
    card(null, list),
    card("Why this URL?", why()),
  );
}

function runList() {
  const headings = ["run", "state", "revision", "pages", "left", "failed", "records", "began"];
  const row = (run) => [
    [link(`${run.name} #${run.run}`, "runs", run.run), " ", h("span.quiet", {}, paramsText(run.params))],
    badge(run.outcome),
    revisionsText(run.revisions),
    ...[run.pages.fetched + run.pages.unchanged, run.pages.left, run.pages.failed, run.records.total].map(
      count,
    ),
    when(run.started_at),
  ];
  let offset = 0;
  return live(2, async (refresh) => {
    const runs = await get("runs", { earlier: true });
    if (!runs.length) return empty("No run yet", "A crawl goes on when you close this page.");
    const turn = (to) => refresh((offset = to));
    return [
      table(headings, runs.slice(offset, offset + PAGE).map(row)),
      runs.length > PAGE && pager(offset, PAGE, runs.length, turn),
    ];
  });
}

function revisionsText(revisions) {
  const pairs = Object.entries(revisions);
  if (pairs.length === 1) return String(pairs[0][1]);
  return pairs.length > 3 ? `${pairs.length} templates` : pairs.map((pair) => pair.join(" ")).join(", ");
}

async function starter() {
  const chosen = await namesSelect();
  const settings = await settingsInputs(chosen);
  const [fresh, resets] = [h("input", { type: "checkbox" }), h("input", { type: "checkbox" })];
  const start = () =>
    startCrawl({
      names: chosen.names(),
      ...settings.values(),
      fresh: fresh.checked,
      keep_settings: !resets.checked,
    });
  const inputs = [
    labelled("Crawl", chosen),
    settings.elements,
    labelled("Begin anew", fresh),
    labelled("Go back to the server's settings", resets),
  ];
  return h("div.pad", {}, form(start, "Start", inputs), settings.origin);
}
