// Schedules: the crawls that the server repeats.

import { get, post, remove } from "../common/api.js";
import { badge, confirmed, h, labelled, when } from "../common/dom.js";
import { submitted } from "../common/questions.js";
import { interval, relative } from "../common/time.js";
import { namesSelect, paramsText, settingsInputs } from "../runs/inputs.js";
import { fault, listing, removal } from "./listing.js";

// The API takes no setting that names a file or a server, so replacing a schedule that has one would drop it.
const INHERITED = ["delay", "per_host", "timeout", "retries", "user_agent"];
const SETTABLE = [...INHERITED, "concurrency", "max_pages", "max_time", "archive"];
const titleOf = ({ names }) => names.join(", ") || "all templates";
const identity = ({ names, params, seeds }) =>
  JSON.stringify([names.toSorted(), Object.entries(params).sort(), seeds ?? null]);
const isEditable = ({ settings, seeds }) =>
  typeof seeds !== "string" && Object.keys(settings).every((name) => SETTABLE.includes(name));

export const schedulesPane = () =>
  listing({
    path: "schedules",
    about:
      "A schedule repeats a crawl while the server is up. A seed with its own “every” keeps that interval.",
    adding: "Add a schedule",
    add: () => editSchedule({ names: [] }),
    headings: ["crawls", "when", "state", "next run", "last success"],
    name: (own) => `schedule ${own.number}`,
    row: (own) => [
      [titleOf(own), h("div.small.quiet", {}, paramsText({ ...own.params, ...plainSettings(own.settings) }))],
      own.every ? `every ${interval(own.every)}` : [h("code", {}, own.cron), ` ${own.timezone}`],
      [badge(own.state), fault(isFailing(own) && `${when(own.last_error_at)}: ${own.last_error}`)],
      own.state === "waiting" && relative(own.next_time),
      own.last_success ? relative(own.last_success) : "never",
    ],
    actions: (own) => ({
      Edit: isEditable(own) && (() => editSchedule(own)),
      Pause: own.state !== "paused" && (() => post(["schedules", own.number, "pause"])),
      Resume: own.state === "paused" && (() => post(["schedules", own.number, "resume"])),
      Remove: removal(`the schedule of ${titleOf(own)}`, "Its records stay.", () =>
        remove(["schedules", own.number]),
      ),
    }),
  });

const isFailing = (own) =>
  own.last_error && (own.alarms > 0 || own.last_error_at >= (own.last_success ?? ""));
const plainSettings = (settings) =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => typeof value !== "object"));

// Takes a stored schedule, or the `names` and `every` to propose for a new one. Gives null for "Cancel".
export async function editSchedule(stored) {
  const chosen = await namesSelect(stored.names);
  const settings = await settingsInputs(chosen);
  if (stored.number) settings.set(stored.settings, stored.params);
  const time = h("input", { required: true, value: stored.cron ?? interval(stored.every ?? 86400) });
  const zone = h("input", {
    value: stored.cron ? stored.timezone : Intl.DateTimeFormat().resolvedOptions().timeZone,
  });

  async function save() {
    const names = chosen.names();
    const isCron = /^@|^\S+(\s+\S+){4}$/.test(time.value.trim());
    const timing = isCron ? { cron: time.value.trim(), timezone: zone.value.trim() } : { every: time.value };
    const wanted = { names, ...(await untyped(stored, names)), ...settings.values(), ...timing };
    const other = (await get("schedules")).find((own) => identity(own) === identity(wanted));
    if (other && other.number !== stored.number) {
      const text = `${titleOf(other)} has a schedule already. Its time and settings would be replaced.`;
      if (!(await confirmed("Replace that schedule?", text, "Replace"))) return null;
    }
    const saved = await post("schedules", wanted);
    if (stored.number && stored.number !== saved.number) await remove(["schedules", stored.number]);
    return saved;
  }

  const inputs = [
    labelled("Crawl", chosen),
    labelled("How often", time),
    h(
      "p.small.quiet",
      {},
      "An interval such as 30m, 6h or 1d, which starts now; or a cron line such as 0 6 * * mon-fri.",
    ),
    labelled("Time zone (for cron)", zone),
    settings.elements,
    settings.origin,
  ];
  return submitted(
    stored.number ? "Edit the schedule" : "New schedule",
    h("div.inputs", {}, inputs),
    "Save",
    save,
  );
}

// What the form leaves empty is as in the last run, so that a schedule is no less polite.
async function untyped(stored, names) {
  const plan = await post("next-crawl", { names });
  const inherited = Object.fromEntries(
    plan.like_run ? INHERITED.map((name) => [name, plan.settings[name]]) : [],
  );
  return { ...inherited, ...stored.settings, params: stored.params ?? plan.params, seeds: stored.seeds };
}
