// One row for each site.

import { get } from "../common/api.js";
import { badge, button, count, empty, h, link, route, some, table } from "../common/dom.js";
import { live } from "../common/live.js";
import { pager } from "../common/paging.js";
import { interval, relative } from "../common/time.js";
import { reworded } from "../common/wording.js";
import { addressOf, templatesFilter } from "../records/search.js";
import { startCrawl } from "../runs/starting.js";
import { editSchedule } from "./schedules.js";

const [PAGE, TEMPLATES_SHOWN] = [50, 4];
const HEADINGS = [
  "site",
  "last run",
  "last success",
  "next run",
  "records",
  "changes in 7 days",
  "alarms",
  "",
];
const quiet = (text) => h("span.quiet", {}, text);

export function siteTable(onScheduled) {
  let offset = 0;
  return live(3, async (refresh) => {
    const sites = await get("sites");
    if (!sites.length) return empty("No site yet", "Press “Add a site”, and open one of its pages.");
    const scheduled = () => Promise.all([refresh(), onScheduled()]);
    return [
      table(
        HEADINGS,
        sites.slice(offset, offset + PAGE).map((site) => row(site, scheduled)),
      ),
      sites.length > PAGE && pager(offset, PAGE, sites.length, (to) => refresh((offset = to))),
    ];
  });
}

function row(own, scheduled) {
  const { templates } = own;
  const site = own.shares_templates ? own.site : null;
  const name = own.site || "not known until it is crawled";
  const schedule = async () =>
    (await editSchedule({ names: templates, every: own.every })) && (await scheduled());
  const links = templates
    .slice(0, TEMPLATES_SHOWN)
    .map((each, n) => [n > 0 && ", ", link(each, "templates", each)]);
  return [
    [h("b", {}, name), h("div.small", {}, links, templates.length > TEMPLATES_SHOWN && ", …")],
    own.last_run ? h("a", { href: route("runs", own.last_run) }, badge(own.outcome)) : quiet("none"),
    own.last_success ? relative(own.last_success) : quiet("never"),
    nextRun(own),
    h(
      "a",
      { href: addressOf("records", { filter: templatesFilter(templates), site, current: true }) },
      count(own.records),
    ),
    recentChanges(own.changes, { template: templates, site, since: "7d" }),
    alarms(own.alarms),
    h(
      "div.row.end",
      {},
      !own.schedules.length && button("Schedule", schedule, "plain", { "aria-label": `Schedule ${name}` }),
      button("Crawl", () => startCrawl({ names: templates }), "plain", { "aria-label": `Crawl ${name}` }),
    ),
  ];
}

function nextRun({ next_run: at, schedules, every }) {
  if (at) return at > Date.now() / 1000 ? relative(at) : "now";
  if (schedules.length) return badge("paused");
  if (!every) return quiet("not scheduled");
  const text = `Its template says “every ${interval(every)}”, but only a schedule repeats a crawl.`;
  return [badge("not scheduled"), h("div.small.quiet", {}, text)];
}

function recentChanges(counts, query) {
  const kinds = ["changed", "new", "gone", "back"].filter((kind) => counts[kind]);
  const text = kinds.map((kind) => `${count(counts[kind])} ${kind}`).join(", ");
  return text ? h("a", { href: addressOf("changes", query) }, text) : quiet("none");
}

function alarms(all) {
  if (!all.length) return quiet("none");
  const [{ template, field, kind, message }] = all;
  return [
    h(
      "a",
      { href: route(kind === "setup" ? "templates" : "health", template) },
      h("span.badge.bad", {}, some(all.length, "alarm")),
    ),
    h("div.small.quiet", {}, `${field ? `${field}: ` : ""}${reworded(message)}`),
  ];
}
