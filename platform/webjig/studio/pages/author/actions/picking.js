// What a click on the page does, and the fields that webjig proposes by itself.

import { Draft } from "../state/draft.js";
import { laidOut } from "../state/workspace.js";
import { signIn } from "./sign-in.js";

// A script that acts on the page must run there before its result can be shown.
export async function runIfNeeded(workspace, task, draft) {
  await workspace.preview(task, draft);
  if (!draft.preview?.needs_run || draft.error) return;
  workspace.report(task, "Running the script");
  await workspace.open(task, draft, draft.view.asked, { runsScript: true, like: draft.view.like });
}

export async function propose(workspace, task, draft) {
  workspace.report(task, "Looking for fields");
  const { request, isUnsaved } = draft;
  const proposal = await task.post(["views", draft.view.id, "proposal"], request);
  await workspace.replace(draft, proposal.template, request.template);
  if (!isUnsaved && !draft.stored) draft.proposedText = draft.text;
  Object.assign(workspace, { message: proposal.message, notes: proposal.notes, field: null });
  await runIfNeeded(workspace, task, draft);
}

// Shows the page of the list's first item. Two more are fetched, to check selectors on.
export async function openItemPage(workspace, task, details) {
  await runIfNeeded(workspace, task, details.list);
  const [first, ...like] = (details.list.preview?.carried ?? []).slice(0, 3).map(({ url }) => url);
  if (!first) return;
  workspace.report(task, "Opening an item's page");
  await workspace.open(task, details, first, { like });
  await runIfNeeded(workspace, task, details);
}

async function addDetails(workspace, task, list, body) {
  let details = workspace.drafts.find((draft) => draft.list === list);
  if (details) {
    await workspace.edit(details, (own) =>
      Object.assign(own, { url_pattern: body.url_pattern, key: body.key }),
    );
  } else {
    details = Object.assign(new Draft(await laidOut(body), null, list), { inherited: list.body });
    workspace.drafts = [list, details];
  }
  await openItemPage(workspace, task, details);
  workspace.draft = details;
  if (details.view && !details.fields.length) await propose(workspace, task, details);
}

// `click` has the `element`'s number, the `intent` or a `field` to read it, and the numbers of any `overlay`.
export function pick(workspace, { overlay = [], ...click }) {
  const { draft } = workspace;
  const [{ view }, page] = [draft, draft.shownPage];
  return workspace.run("Picking", async (task) => {
    if (draft.view?.id !== view.id || draft.shownPage !== page) {
      if (click.element != null) throw new Error("The page was loaded again meanwhile. Click once more.");
    }
    const { request } = draft;
    const picked = await task.post(["views", draft.view.id, "picks"], { ...request, ...click });
    if (picked.then === "sign_in") return signIn(workspace, task, picked.url);
    await workspace.replace(draft, picked.template, request.template);
    Object.assign(workspace, { message: picked.message, notes: [], field: picked.field });
    if (picked.then === "hide") draft.view = { ...view, hidden: [...draft.view.hidden, ...overlay] };
    if (picked.details) await addDetails(workspace, task, draft, picked.details);
    if (picked.then !== "run") return;
    await runIfNeeded(workspace, task, draft);
    const isEmpty = !draft.fields.length || request.template === draft.proposedText;
    if (isEmpty && draft.body.script.some((step) => step.optional)) await propose(workspace, task, draft);
  });
}
