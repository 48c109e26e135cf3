// One run, live.

import { get, post } from "../common/api.js";
import { timeChart } from "../common/chart.js";
import { badge, button, card, count, h, heading, route, when } from "../common/dom.js";
import { poll, redraw } from "../common/live.js";
import { runDetails } from "./details.js";
import { paramsText } from "./inputs.js";
import { noticesOf } from "./notices.js";
import { continueRun, isLive, startCrawl } from "./starting.js";

const RATE_SAMPLES = 3; // that one rate is taken over

export async function runScreen(number) {
  const [top, notices, figures, charts] = [h("div"), h("div"), h("div.figures"), h("div.charts")];
  let run = await get(["runs", number]);
  const details = runDetails(() => run);
  const screen = h("div.page", {}, top, notices, figures, charts, card(null, details));
  const showTab = (name) => details.choose(name).then(() => details.scrollIntoView({ block: "start" }));
  await poll(screen, 1, async () => {
    let samples;
    [run, samples] = await Promise.all([get(["runs", number]), get(["runs", number, "progress"])]);
    redraw(top, header(run), facts(run));
    redraw(notices, noticesOf(run, showTab));
    redraw(figures, figuresOf(run));
    redraw(charts, samples.length > 1 && chartsOf(samples, isLive(run)));
    details.refresh();
  });
  return screen;
}

function header(run) {
  const tell = (text) => button(text, () => post(["runs", run.run, text.toLowerCase()]));
  const hasEnded = ["finished", "failed"].includes(run.state);
  const hasChanges = run.records.changed + run.records.new + run.gone + run.back > 0;
  const again = () => startCrawl({ names: run.names, params: run.params });
  return heading(
    [`${run.name} #${run.run} `, badge(run.outcome)],
    isLive(run) && [tell(run.state === "paused" ? "Resume" : "Pause"), tell("Stop")],
    run.can_continue && [
      run.state === "unfinished" && button("Resume", () => continueRun(run, "resume")),
      hasEnded && run.pages.failed > 0 && button("Retry the failed pages", () => continueRun(run, "retry")),
      hasEnded && button("Crawl again", again),
    ],
    hasChanges && h("a.button", { href: `${route("changes")}?run=${run.run}` }, "See the changes"),
    run.records.total > 0 &&
      h("a.button.primary", { href: `${route("records")}?run=${run.run}` }, "See the records"),
  );
}

function facts({ started_at: began, revisions, settings, params }) {
  const templates = Object.entries(revisions).map(([name, revision]) => `${name} revision ${revision}`);
  const texts = [
    `Began ${when(began)}`,
    templates.length <= 3 && templates.join(", "),
    settings.delay != null && `delay ${settings.delay} s`,
    settings.user_agent && `user agent ${settings.user_agent}`,
    settings.robots === false && "ignores robots.txt",
    paramsText(params),
  ];
  return h("p.quiet.lines", {}, texts.filter(Boolean).join(" · "));
}

function figuresOf({ pages, records }) {
  const counts = {
    pages: pages.fetched + pages.unchanged + pages.failed + pages.redirected,
    left: pages.left,
    records: records.total,
    failed: pages.failed,
    skipped: pages.skipped,
    rejected: records.rejected,
  };
  return Object.entries(counts).map(([name, value]) => h("div.card", {}, h("b", {}, count(value)), name));
}

function chartsOf(samples, isAtWork) {
  const rates = samples.slice(1).map((sample, n) => {
    const before = samples[Math.max(0, n + 1 - RATE_SAMPLES)];
    const rate = Math.max(0, sample.pages - before.pages) / Math.max(sample.at - before.at, 0.001);
    return [sample.at, Number(rate.toPrecision(2))];
  });
  const drawn = (title, points) =>
    card(
      [title, isAtWork && h("span.quiet", {}, `now ${count(points.at(-1)[1])}`)],
      timeChart(title, points, { fromZero: true }),
    );
  return [
    drawn("Pages a second", [[samples[0].at, rates[0][1]], ...rates]),
    drawn(
      "Pages queued",
      samples.map((sample) => [sample.at, sample.queued]),
    ),
  ];
}
