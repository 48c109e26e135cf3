// The tabs under a run: its templates, failures, rejects, hosts, nodes and log.

import { get } from "../common/api.js";
import { address, badge, button, count, fieldsOf, h, link, shown, table, tabs } from "../common/dom.js";
import { redraw } from "../common/live.js";
import { pager } from "../common/paging.js";
import { reworded } from "../common/wording.js";
import { isLive } from "./starting.js";
import { why } from "./why.js";

const PAGE = 50;
const SECONDS_APART = { Templates: 0, Nodes: 0, Hosts: 30, "Why this URL?": Infinity }; // Hosts reads every page
const USUAL_SECONDS = 3;
const none = (text) => h("p.pad.quiet", {}, text);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// `run` gives the run as it was last read.
export function runDetails(run) {
  const panes = {
    Templates: () => templatesPane(run()),
    Failures: pagesPane(run, false, redrawPane),
    Skipped: pagesPane(run, true, redrawPane),
    Rejects: problemsPane(run, false, redrawPane),
    "Failed steps": problemsPane(run, true, redrawPane),
    Hosts: hostsPane(run, redrawPane),
    Nodes: () => nodesPane(run()),
    Log: () => logPane(run()),
    "Why this URL?": why,
  };
  const element = tabs("Details", panes);
  let [asked, drawnAt, drawnState] = [0, 0, run().state];

  async function redrawPane() {
    const [name, turn] = [element.chosen, ++asked];
    [drawnAt, drawnState] = [performance.now() / 1000, run().state];
    const content = await panes[name]();
    if (name === element.chosen && turn === asked) redraw(element.lastChild, content);
  }

  function refresh() {
    const apart = SECONDS_APART[element.chosen] ?? USUAL_SECONDS;
    const mayChange = isLive(run()) || element.chosen === "Log" || apart === 0;
    const isDue = mayChange && performance.now() / 1000 - drawnAt >= apart;
    if (apart < Infinity && (isDue || drawnState !== run().state))
      redrawPane().catch(() => (drawnState = null)); // the next poll tries again
  }

  return Object.assign(element, { refresh });
}

function templatesPane(run) {
  const row = ([name, own]) => [
    link(name, "templates", name),
    ...[run.revisions[name], own.pages, own.records, own.rejected, own.errors].map(count),
  ];
  const headings = ["template", "revision", "pages", "records", "rejected", "failed steps"];
  return table(headings, Object.entries(run.templates).map(row));
}

// The reasons are buttons, each of which lists only its own pages.
function pagesPane(run, skipped, changed) {
  let [offset, reason] = [0, null];
  const show = (...place) => changed(([offset, reason] = place));
  return async () => {
    const reasons = skipped ? run().skipped : run().failures;
    if (!Object.keys(reasons).length) return none(`No page ${skipped ? "was skipped" : "has failed"}.`);
    if (!(reason in reasons)) reason = null;
    const total = reason ? reasons[reason] : sum(Object.values(reasons));
    if (offset >= total) offset = 0;
    const pages = await get(["runs", run().run, "failures"], { skipped, reason, offset, limit: PAGE });
    const choice = ([own, number]) =>
      button(`${own} (${count(number)})`, () => show(0, own === reason ? null : own), "chip", {
        "aria-pressed": String(own === reason),
        "aria-label": own,
      });
    const row = (page) => [
      address(page.url),
      reworded(page.explanation),
      address(page.path.at(-1) ?? "a seed"),
    ];
    return [
      h("div.row.pad", {}, Object.entries(reasons).map(choice)),
      pages.length
        ? [
            table(["page", "what happened", "found on"], pages.map(row)),
            pager(offset, PAGE, total, (to) => show(to, reason)),
          ]
        : none("Its frontier is outside the database, so its pages can't be listed."),
    ];
  };
}

function problemsPane(run, errors, changed) {
  let offset = 0;
  const values = (record) =>
    fieldsOf([record]).map((name) => h("div", {}, h("b", {}, `${name} `), shown(record[name])));
  const row = (own) => [
    address(own.url),
    own.template,
    own.field,
    reworded(own.reason),
    ...(errors ? [] : [values(own.record ?? {})]),
  ];
  return async () => {
    const total = sum(Object.values(run().templates).map((own) => (errors ? own.errors : own.rejected)));
    const found = await get(["runs", run().run, "rejects"], { errors, offset, limit: PAGE });
    if (!found.length) return none(errors ? "No step has failed." : "No record was rejected.");
    return [
      table(["page", "template", "field", "reason", ...(errors ? [] : ["values"])], found.map(row)),
      pager(offset, PAGE, Math.max(total, offset + found.length), (to) => changed((offset = to))),
    ];
  };
}

function hostsPane(run, changed) {
  let offset = 0;
  return async () => {
    const hosts = Object.entries((await get(["runs", run().run, "report"])).hosts);
    if (!hosts.length) return none("None yet.");
    const states = [...new Set(hosts.flatMap(([, host]) => Object.keys(host.pages)))];
    const row = ([name, host]) => [name, ...states.map((state) => count(host.pages[state]))];
    return [
      table(["host", ...states], hosts.slice(offset, offset + PAGE).map(row)),
      pager(offset, PAGE, hosts.length, (to) => changed((offset = to))),
    ];
  };
}

function nodesPane({ nodes }) {
  if (!nodes.length) return none("This run is on one machine.");
  const row = (node) => [
    node.name,
    badge(node.state),
    count(node.pages),
    node.hosts != null && count(node.hosts),
  ];
  return table(["node", "state", "pages", "hosts"], nodes.map(row));
}

async function logPane(run) {
  const { text } = await get(["runs", run.run, "log"]);
  return text
    ? h("pre.pad.lines", {}, text)
    : none(
        "The studio has no log of this run. One that began elsewhere prints to the process that began it.",
      );
}
