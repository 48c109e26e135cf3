// Storing the drafts, and what may follow: a crawl, or a sample.

import { startCrawl } from "../../runs/starting.js";
import { get, post, put, store } from "../../common/api.js";
import { confirmed, toast } from "../../common/dom.js";
import { chosen } from "../../common/questions.js";
import { askParameters } from "./opening.js";

const RENAMING =
  "Renamed, it keeps its records, sets, schedules and samples. A copy starts with none of them.";

async function movePasswords(workspace) {
  const texts = workspace.drafts.map(({ text }) => text);
  const { templates, secrets } = await post("passwords", { templates: texts });
  for (const [n, draft] of workspace.drafts.entries()) await workspace.replace(draft, templates[n], texts[n]);
  if (secrets.length) toast(`Moved a password from the template to the secret store: ${secrets.join(", ")}.`);
}

// Gives false if the user cancels.
async function settleRenaming(workspace) {
  const [list, details] = workspace.drafts;
  const { name } = list.body;
  if (!list.stored || list.stored.name === name) return true;
  const answers = { copy: "Save a copy", rename: "Rename" };
  const answer = await chosen(`Rename ${list.stored.name} to ${name}?`, RENAMING, answers);
  if (answer !== "copy") return answer !== null;
  const sets = details && [name];
  await workspace.edit(list, (body) => Object.assign(body, { sets }));
  if (details)
    await workspace.edit(details, (body) => Object.assign(body, { sets, name: `${name}-details` }));
  for (const draft of workspace.drafts) draft.stored = null;
  return true;
}

// The revision to save over, if the user wants to in spite of someone else's change.
async function overruled({ name, revision: old }) {
  const present = (await get("templates")).find((own) => own.name === name);
  if (!present)
    return (await confirmed(`Someone has removed ${name}`, "Yours is not saved.", "Save it again"))
      ? 0
      : null;
  const { lines } = await get(["differences", name], { old, new: present.revision });
  const theirs = lines.filter((line) => /^[+-]/.test(line)).join("\n");
  const text = `Yours is not saved. Their change:\n\n${theirs}`;
  return (await confirmed(`Someone else has saved ${name}`, text, "Replace theirs"))
    ? present.revision
    : null;
}

async function send(drafts) {
  const stored = drafts.filter((draft) => draft.stored);
  const over = Object.fromEntries(stored.map(({ stored }) => [stored.name, stored.revision]));
  const renames = Object.fromEntries(stored.map(({ stored, body }) => [stored.name, body.name]));
  const templates = drafts.map(({ text }) => text);
  for (;;) {
    try {
      const added = await store("templates", { templates, over, renames });
      for (const [n, own] of (added ?? []).entries())
        Object.assign(drafts[n], { stored: own, savedText: templates[n] });
      return added;
    } catch (error) {
      const isAbout = (name) => error.kind === "conflict" && error.message.startsWith(`${name} `);
      const taken = drafts.find((draft) => !draft.stored && isAbout(draft.body.name));
      if (taken) throw new Error(`There is a template ${taken.body.name} already. Choose another name.`);
      const outdated = stored.find((draft) => isAbout(draft.stored.name))?.stored;
      if (!outdated) throw error;
      if ((over[outdated.name] = await overruled(outdated)) === null) return null;
      if (over[outdated.name] === 0) delete renames[outdated.name];
    }
  }
}

async function offerCarryOver({ name }) {
  const text = `The key or model of ${name} has changed, so the next crawl would store its records again as new ones.`;
  if (await chosen("Keep the records and their history?", text, { keep: "Keep them" }, "Start anew"))
    await post(["carry-over", name]);
}

async function saveDrafts(workspace) {
  await workspace.inherit();
  await movePasswords(workspace);
  const added = (await settleRenaming(workspace)) && (await send(workspace.drafts));
  for (const own of (added || []).filter((each) => each.carry_from === each.name)) await offerCarryOver(own);
  return Boolean(added);
}

export const save = (workspace) => workspace.run(null, () => saveDrafts(workspace));

export function saveAndCrawl(workspace) {
  return workspace.run(null, async () => {
    const [list] = workspace.drafts;
    const doubt = workspace.drafts.find(
      (own) => own.preview?.unreached && !own.seeds.includes(own.view.asked),
    )?.preview.unreached;
    if (doubt && !(await confirmed("The crawl may not give these records", doubt, "Crawl anyway"))) return;
    await askParameters(workspace, list.seeds);
    if (!(await saveDrafts(workspace))) return;
    const params = Object.keys(workspace.params).length ? { params: workspace.params } : {};
    await startCrawl({ names: [list.body.sets?.[0] ?? list.body.name], fresh: true, ...params });
  });
}

export function keepSample(workspace) {
  const { draft } = workspace;
  return workspace.run(null, async (task) => {
    if (!(await saveDrafts(workspace))) return;
    if (draft.view.isBrief || draft.preview?.needs_run) {
      workspace.report(task, "Running the whole script");
      await workspace.open(task, draft, draft.view.asked, { runsScript: true, isBrief: false });
    }
    toast((await put(["views", draft.view.id, "samples", draft.stored.name])).message);
  });
}
