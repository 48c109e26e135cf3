// One run, live.

import { get, post } from "../shared/api.js";
import { chart } from "../shared/chart.js";
import {
  address,
  badge,
  button,
  card,
  count,
  fill,
  h,
  heading,
  link,
  notice,
  poll,
  route,
  table,
  tabs,
  toast,
} from "../shared/dom.js";
import { sinkTable, why } from "./runs.js";

const ACTIONS = { running: ["pause", "stop"], paused: ["resume", "stop"], unfinished: ["resume"] };
const POLLS_APART = { Templates: 1, Nodes: 1, Hosts: 30 }; // counting by host reads every page
const MOST_POINTS = 300;
const histories = new Map(); // by run, for as long as this tab is open

export async function runScreen(number) {
  const points = histories.get(number) ?? histories.set(number, []).get(number);
  const [top, notices, figures, charts] = [h("div"), h("div"), h("div.figures"), h("div.charts")];
  let run = await get(["runs", number]);
  let drawn = null;
  const details = tabs(
    "Details",
    panes(number, () => run),
  );
  const screen = h("div.page", {}, top, notices, figures, charts, card(null, details));
  await poll(screen, 1, async () => {
    run = await get(["runs", number]);
    const ended = run.pages.fetched + run.pages.unchanged + run.pages.failed + run.pages.redirected;
    const isLive = ["running", "paused"].includes(run.state);
    if (isLive || points.at(-1)?.left)
      points.push({ at: performance.now() / 1000, ended, left: run.pages.left });
    points.splice(0, points.length - MOST_POINTS);
    const counts = {
      pages: ended,
      left: run.pages.left,
      records: run.records.total,
      failed: run.pages.failed,
      rejected: run.records.rejected,
    };
    fill(
      figures,
      Object.entries(counts).map(([name, value]) => h("div.card", {}, h("b", {}, count(value)), name)),
    );
    fill(charts, points.length > 0 && chartsOf(points));
    const look = JSON.stringify([
      run.state,
      run.pages.failed > 0,
      Object.values(run.templates).map((own) => own.records > 0),
      run.alarms,
    ]);
    if (look !== drawn) {
      fill(top, header(run));
      fill(notices, noticesOf(run));
    }
    const isDue = look !== drawn || (isLive && points.length % (POLLS_APART[details.chosen] ?? 3) === 0);
    if (isDue && details.chosen !== "Why this URL?" && !details.lastChild.contains(document.activeElement))
      details.choose(details.chosen);
    drawn = look;
  });
  return screen;
}

function header(run) {
  const steer = (action, text) =>
    button(text, async () => toast((await post(["runs", run.run, action])).message));
  const canRetry = run.pages.failed > 0 && ["finished", "failed"].includes(run.state);
  const filters = new URLSearchParams({
    filter: Object.keys(run.templates)
      .filter((name) => run.templates[name].records)
      .map((name) => `_template:${JSON.stringify(name)}`)
      .join(" OR "),
  });
  return heading(
    [`${run.name} #${run.run} `, badge(run.state)],
    (ACTIONS[run.state] ?? []).map((action) => steer(action, action[0].toUpperCase() + action.slice(1))),
    canRetry && steer("retry", "Retry the failed pages"),
    run.records.total > 0 &&
      h("a.button.primary", { href: `${route("records")}?${filters}` }, "See the records"),
  );
}

function noticesOf(run) {
  const changed = [...new Set(run.alarms.map((alarm) => alarm.template))];
  return [
    run.state === "failed" && notice("bad", "No seed could be fetched."),
    changed.map((name) =>
      notice("bad", `The site of ${name} may have changed. `, link("See its health", "health", name)),
    ),
    run.state === "finished" &&
      run.unmatched.map((name) => notice("note", `${name} matched no page: check its url_pattern.`)),
    run.cut.max_depth > 0 && notice("note", `max_depth kept out ${count(run.cut.max_depth)} more pages.`),
  ];
}

function chartsOf(points) {
  const rates = points.map((point, n) => {
    const before = points[Math.max(0, n - 3)];
    return n ? Math.round((10 * (point.ended - before.ended)) / (point.at - before.at)) / 10 : 0;
  });
  const drawn = (title, values) =>
    card(
      [title, h("span.quiet", {}, `now ${count(values.at(-1))} · most ${count(Math.max(...values))}`)],
      chart(title, values),
    );
  return [
    drawn("Pages a second", rates.length > 1 ? rates.slice(1) : rates),
    drawn(
      "Pages queued",
      points.map((point) => point.left),
    ),
  ];
}

function panes(number, run) {
  const listed = (headings, rows, none) => (rows.length ? table(headings, rows) : h("p.pad.quiet", {}, none));
  const problems = (errors, none) => async () => {
    const found = await get(["runs", number, "rejects"], { errors });
    return listed(
      ["page", "template", "field", "reason"],
      found.map((own) => [address(own.url), own.template, own.field, own.reason]),
      none,
    );
  };
  return {
    Templates() {
      const row = ([name, own]) => [
        link(name, "templates", name),
        ...[own.pages, own.records, own.rejected, own.errors].map(count),
      ];
      return table(
        ["template", "pages", "records", "rejected", "failed steps"],
        Object.entries(run().templates).map(row),
      );
    },
    async Failures() {
      const reasons = [
        ...Object.entries(run().failures),
        ...Object.entries(run().skipped).map(([reason, n]) => [`skipped: ${reason}`, n]),
      ];
      const pages = (await get(["runs", number, "failures"])).map((fate) => [
        address(fate.url),
        fate.explanation,
      ]);
      return [
        listed(
          ["reason", "pages"],
          reasons.map(([reason, n]) => [reason, count(n)]),
          "No page has failed.",
        ),
        pages.length > 0 && table(["page", "what happened"], pages),
      ];
    },
    Rejects: problems(false, "No record was rejected."),
    "Failed steps": problems(true, "No step has failed."),
    async Hosts() {
      const hosts = Object.entries((await get(["runs", number, "report"])).hosts).slice(0, 200);
      const states = [...new Set(hosts.flatMap(([, host]) => Object.keys(host.pages)))];
      return listed(
        ["host", ...states],
        hosts.map(([name, host]) => [name, ...states.map((state) => count(host.pages[state]))]),
        "None yet.",
      );
    },
    Nodes() {
      const rows = run().nodes.map((node) => [
        node.name,
        badge(node.state),
        count(node.pages),
        node.hosts == null ? "" : count(node.hosts),
      ]);
      return listed(["node", "state", "pages", "hosts"], rows, "This run is on one machine.");
    },
    Sinks: async () => sinkTable(await get("sinks")),
    "Why this URL?": why,
  };
}
