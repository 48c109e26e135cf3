// Opening a page, or a stored template, and keeping the crawl's start in step with the page.

import { get, post } from "../../common/api.js";
import { h, labelled } from "../../common/dom.js";
import { chosen, submitted } from "../../common/questions.js";
import { Draft } from "../state/draft.js";
import { carriesOn, findsPagesByLinks } from "../state/template-edits.js";
import { laidOut } from "../state/workspace.js";
import { openItemPage, propose, runIfNeeded } from "./picking.js";

async function startAt(workspace, task, url, inBrowser) {
  const view = await task.post("views", { url, in_browser: inBrowser });
  const { templates } = await post("passwords", { templates: [view.template] }); // the address may have one
  const draft = new Draft(await laidOut(templates[0]));
  Object.assign(draft, { view: { ...view, hidden: [] }, proposedText: draft.text });
  Object.assign(workspace, { drafts: [draft], draft, message: "", notes: [] });
}

// The page is shown first, since finding its fields may take a few seconds.
export async function openNew(workspace, url, inBrowser) {
  await workspace.run("Opening the page", (task) => startAt(workspace, task, url, inBrowser));
  const { draft } = workspace;
  if (!workspace.failure && draft && !draft.fields.length)
    await workspace.run(null, (task) => propose(workspace, task, draft));
}

// `change` is "replace" or "add" for the seeds, or "pattern".
export async function changeSeeds(workspace, task, draft, change) {
  const template = draft.text;
  const picked = await task.post(["views", draft.view.id, "seeds"], { template, change });
  await workspace.replace(draft, picked.template, template);
  Object.assign(workspace, { message: picked.message, notes: [] });
  const details = workspace.drafts.find(({ list }) => list === draft);
  if (!details) return;
  await workspace.inherit();
  await openItemPage(workspace, task, details);
  if (details.preview?.unreached) await changeSeeds(workspace, task, details, "pattern");
  workspace.message = picked.message;
}

const askAboutSeeds = (draft) =>
  chosen(
    "Should the crawl start at this page?",
    `It now starts at:\n${draft.seeds.slice(0, 5).join("\n")}`,
    { add: "Start here too", replace: "Start here instead" },
    "Only try it here",
  );

export function openAddress(workspace, url) {
  const { draft } = workspace;
  const isUntouched = workspace.drafts.length === 1 && !draft.isUnsaved && !draft.stored;
  if (isUntouched && url !== draft.view?.asked) return openNew(workspace, url, false);
  return workspace.run("Opening the page", async (task) => {
    const before = draft.view;
    await askParameters(workspace, [url]);
    await workspace.open(task, draft, url, { runsScript: before?.hasRun });
    const isKnown = [...draft.seeds, before?.asked].some((own) => [url, draft.view.asked].includes(own));
    if (isKnown || !draft.seeds.length || (findsPagesByLinks(draft.body) && !draft.preview?.unreached))
      return;
    workspace.report(task, null);
    const change = draft.stored || draft.seeds.length > 1 ? await askAboutSeeds(draft) : "replace";
    if (change) await changeSeeds(workspace, task, draft, change);
    await runIfNeeded(workspace, task, draft);
    if (!draft.fields.length) await propose(workspace, task, draft);
  });
}

// For seeds such as /search?q={word}.
export async function askParameters(workspace, seeds) {
  const named = seeds.flatMap((seed) =>
    [...seed.matchAll(/\{([\p{L}_][\p{L}\d_]*)\}/gu)].map(([, name]) => name),
  );
  const names = [...new Set(named)].filter((name) => !Object.hasOwn(workspace.params, name));
  if (!names.length) return;
  const inputs = names.map(() => h("input", { required: true }));
  const content = names.map((name, n) => labelled(name, inputs[n]));
  const values = () => Object.fromEntries(names.map((name, n) => [name, inputs[n].value]));
  const given = await submitted("Values for the template's parameters", content, "Use these", values);
  if (!given) throw new Error(`The template needs a value for ${names.join(", ")}.`);
  Object.assign(workspace.params, given);
}

// The template of its set that has no seeds, and so reads the pages that its records are carried to.
async function storedDetails(list) {
  if (!carriesOn(list.body)) return null;
  const { name, sets = [] } = list.body;
  const fellows = (await get("templates")).filter((own) => own.sets.some((set) => sets.includes(set)));
  const stored = await Promise.all(fellows.map((own) => get(["templates", own.name])));
  const drafts = stored.map((own) =>
    Object.assign(new Draft(own.body, own, list), {
      inherited: { ...list.body, login: undefined, auth: undefined },
    }),
  );
  const seedless = drafts.filter((draft) => !draft.seeds.length && draft.stored.name !== name);
  const isOnly = seedless.length === 1 && drafts.length === 2;
  return isOnly ? seedless[0] : seedless.find((draft) => draft.stored.name === `${name}-details`);
}

export async function openStored(workspace, name) {
  const stored = await get(["templates", name]);
  const draft = new Draft(stored.body, stored);
  const details = await storedDetails(draft);
  Object.assign(workspace, { draft, drafts: details ? [draft, details] : [draft] });
  workspace.run("Opening the page", async (task) => {
    const filter = `_template:=${JSON.stringify(name)}`;
    const url = (await get("records", { filter, limit: 1 })).records[0]?._url ?? draft.seeds[0];
    if (!url) return;
    await askParameters(workspace, [url]);
    await workspace.open(task, draft, url);
  });
}

export function switchTo(workspace, draft) {
  return workspace.run(null, async (task) => {
    Object.assign(workspace, { draft, field: null, notes: [], message: "" });
    if (!draft.list) return;
    await workspace.preview(task, draft.list);
    if (!draft.view) await openItemPage(workspace, task, draft);
  });
}
