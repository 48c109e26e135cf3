// Starting a crawl as it was last crawled, and asking before an older revision is resumed.

import { get, post } from "../common/api.js";
import { confirmed, h, labelled, route, toast } from "../common/dom.js";
import { chosen, submitted } from "../common/questions.js";

export const isLive = (run) => ["running", "paused"].includes(run.state);

// `options` are those of POST /api/runs. What they leave out is as in the last run.
export async function startCrawl({ names, params, ...options }) {
  const plan = await post("next-crawl", { names, params });
  if (plan.resumes && !options.fresh) {
    const run = await get(["runs", plan.resumes]);
    if (isLive(run)) return opened({ run: run.run }, `Run ${run.run} is at work on that already.`);
    const answer = await chooseRevisions(run, plan.revisions);
    if (!answer) return;
    options.fresh = answer === "fresh";
  }
  await launch({ names, params: plan.params, archive: plan.like_run ? null : true, ...options });
}

// `action` is "resume" or "retry".
export async function continueRun(run, action) {
  const { revisions } = await post("next-crawl", { names: run.names, params: run.params });
  const answer = await chooseRevisions(run, revisions);
  if (answer === "fresh") await startCrawl({ names: run.names, params: run.params, fresh: true });
  else if (answer) opened(await post(["runs", run.run, action]));
}

// Gives "resume", "fresh", or null for "Cancel".
async function chooseRevisions(run, present) {
  const [had, has] = [run.revisions, present].map((own) => (name) => own[name] && `revision ${own[name]}`);
  const differences = Object.keys({ ...run.revisions, ...present })
    .filter((name) => had(name) !== has(name))
    .map((name) => `${name}: ${had(name) ?? "left out"} in the run, ${has(name) ?? "left out"} now`);
  if (!differences.length) return "resume";
  return chosen(
    `Run ${run.run} began with other templates`,
    `${differences.join("\n")}\n\nA run keeps the revisions that it began with.`,
    { resume: "Resume the old run", fresh: "Begin anew" },
  );
}

async function launch(request) {
  let launched;
  try {
    launched = await post("runs", request);
  } catch (error) {
    const missing = error.message.match(/needs .*?(?:--param|parameter) (\w+)/)?.[1];
    if (!missing || missing in request.params) throw error;
    const value = await askForParameter(missing);
    return value != null && launch({ ...request, params: { ...request.params, [missing]: value } });
  }
  if (launched.run || !launched.message.includes("is due")) return opened(launched);
  const text = "Each seed was crawled within the interval that its template gives as “every”.";
  if (await confirmed("Nothing is due yet", text, "Crawl anyway")) await launch({ ...request, fresh: true });
}

function askForParameter(name) {
  const input = h("input", { required: true });
  const content = h("div.inputs", {}, labelled(name, input));
  return submitted("This crawl needs a parameter", content, "Crawl", () => input.value);
}

// The last line of the message says only that the run has begun. Those before it are warnings.
function opened(
  { run, message = "" },
  note = message
    .split("\n")
    .slice(0, run ? -1 : undefined)
    .join("\n"),
) {
  if (note) toast(note, "note");
  if (run) location.hash = route("runs", run);
}
