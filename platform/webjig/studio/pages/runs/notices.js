// What a person must know about a run, beyond its counts.

import { button, count, h, link, notice, some } from "../common/dom.js";

// `showTab` opens one of the run's details.
export function noticesOf(run, showTab) {
  const see = (tab, text) => [" ", button(text, () => showTab(tab), "link")];
  const tone = (outcome) => (run.outcome === outcome ? "bad" : "note");
  const { pages, records, skipped } = run;
  const tried = pages.fetched + pages.unchanged + pages.failed;
  const alarmed = new Map(run.alarms.map((alarm) => [alarm.template, alarm]));
  return [
    run.outcome === "killed" &&
      notice(
        "bad",
        "Its process was killed, or crashed. All that it had stored is safe.",
        see("Log", "See its log"),
      ),
    run.outcome === "stopped" && notice("note", `It was stopped with ${some(pages.left, "page")} left.`),
    run.state === "abandoned" && notice("note", "A new run began before this one had finished."),
    run.state === "unfinished" && !run.can_continue && notice("note", whoContinues(run)),
    run.state === "failed" && notice("bad", "No seed could be fetched."),
    pages.failed > 0 &&
      notice(
        tone("mostly failed"),
        `${count(pages.failed)} of ${some(tried, "page")} failed.`,
        see("Failures", "See which"),
      ),
    records.rejected > 0 &&
      notice(
        tone("mostly rejected"),
        `${count(records.rejected)} of ${some(records.rejected + records.total, "record")} could not be stored.`,
        see("Rejects", "See why"),
      ),
    skipped["robots.txt"] > 0 &&
      notice("note", `robots.txt bans ${some(skipped["robots.txt"], "page")}.`, see("Skipped", "See them")),
    skipped["seed not due"] > 0 &&
      notice("note", `Left out as not due yet by their “every”: ${some(skipped["seed not due"], "seed")}.`),
    run.outcome !== "delivering" && run.undelivered.map(undeliveredNotice),
    [...alarmed.values()].map(alarmNotice),
    run.warnings.map((text) => notice("note", text)),
    run.state === "finished" &&
      Object.entries(run.unmatched_reasons).map(([name, reason]) => notice("note", `${name} ${reason}`)),
    run.cut.max_depth > 0 && notice("note", `max_depth kept out ${count(run.cut.max_depth)} more pages.`),
    ["running", "paused", "unfinished"].includes(run.state) &&
      Object.entries(run.edited).map(([name, now]) =>
        notice(
          "note",
          `It runs revision ${run.revisions[name]} of ${name}, which ${now ? `is now at revision ${now}` : "has been removed"}.`,
        ),
      ),
  ];
}

function whoContinues(run) {
  if (!run.is_latest) return "A later run has followed this one.";
  return run.site == null
    ? "Only the command that began it can resume it."
    : "The schedule or watching crawl that began it resumes it at its next time.";
}

function undeliveredNotice({ sink, waiting, refused, error }) {
  return notice(
    "bad",
    waiting > 0 && `${sink} has yet to get ${some(waiting, "record")}${error ? `: ${error}` : ""}. `,
    refused > 0 && `${sink} has refused ${some(refused, "record")}. `,
    h("a", { href: "#/home?tab=Sinks" }, "See the sinks"),
  );
}

function alarmNotice({ template, field, message, after_edit: isAfterEdit }) {
  const cause = isAfterEdit ? " The template or its model was edited before this run." : "";
  const text = `${template}: ${field ? `${field}: ` : ""}${message}.${cause} `;
  return notice("bad", text, link("See its health", "health", template));
}
