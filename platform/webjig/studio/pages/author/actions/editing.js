// Changes that are made beside the page: to a field, an action or the template's name.

import { leadingActions, removeField, renameField, setFieldKeys } from "../state/template-edits.js";
import { runIfNeeded } from "./picking.js";

// A list's fields are carried to its items' pages, so a change may concern both templates.
async function editWithDetails(workspace, draft, change) {
  const affected = workspace.drafts.filter((own) => own === draft || own.list === draft);
  for (const own of affected) change(own.body); // a refusal must come before any change
  for (const own of affected) await workspace.edit(own, change);
}

export function rename(workspace, name, newName) {
  const { draft } = workspace;
  return workspace.run(null, async () => {
    if (workspace.drafts.some(({ fields }) => fields.includes(newName)))
      throw new Error(
        `There is a field ${newName} already. Choose another name, or remove that field first.`,
      );
    await editWithDetails(workspace, draft, (body) => renameField(body, name, newName));
    if (workspace.field === name) workspace.field = newName;
  });
}

export function remove(workspace, name) {
  const { draft } = workspace;
  return workspace.run(null, () => editWithDetails(workspace, draft, (body) => removeField(body, name)));
}

export function configure(workspace, name, keys) {
  const { draft } = workspace;
  return workspace.run(null, () => workspace.edit(draft, (body) => setFieldKeys(body, name, keys)));
}

// The actions and the login stay.
export function clearFields(workspace) {
  const { draft } = workspace;
  return workspace.run(null, async () => {
    await workspace.edit(draft, (body) => {
      body.script = [...leadingActions(body), ...(draft.list ? [{ do: "emit" }] : [])];
      if (!draft.list) Object.assign(body, { key: undefined, volatile: undefined });
    });
    Object.assign(workspace, { message: "", notes: [] });
  });
}

export function removeStep(workspace, number) {
  const { draft } = workspace;
  return workspace.run(null, async (task) => {
    await workspace.edit(draft, (body) => body.script.splice(number, 1));
    if (draft.view) await runIfNeeded(workspace, task, draft);
  });
}

export function removeLogin(workspace) {
  const [draft] = workspace.drafts;
  return workspace.run("Opening the page", async (task) => {
    await workspace.edit(draft, (body) => Object.assign(body, { login: undefined, auth: undefined }));
    if (draft.view) await workspace.open(task, draft, draft.view.asked);
  });
}

// Until they are stored, a list's set and the template of its items' pages are named after it.
export function nameTemplate(workspace, name) {
  const { draft } = workspace;
  return workspace.run(null, async () => {
    const old = draft.body.name;
    await workspace.edit(draft, (body) => {
      body.name = name;
      if (!draft.stored && body.sets?.length === 1 && body.sets[0] === old) body.sets = [name];
    });
    const details = workspace.drafts.find((own) => own.list === draft && !own.stored);
    if (details?.body.name === `${old}-details`)
      await workspace.edit(details, (body) => (body.name = `${name}-details`));
  });
}
