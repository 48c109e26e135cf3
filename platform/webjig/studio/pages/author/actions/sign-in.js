// Signing in to the site. The password goes to the secret store, and the template only names it.

import { h, labelled } from "../../common/dom.js";
import { submitted } from "../../common/questions.js";
import { Draft } from "../state/draft.js";
import { Task } from "../state/task.js";
import { laidOut } from "../state/workspace.js";
import { openItemPage, propose, runIfNeeded } from "./picking.js";

const PROMISE =
  "The password is kept in webjig's secret store. It is not written to the template or the database.";

// Gives the template with its login, and the page to show; or null if the user gives up.
async function askLogin(workspace, task, formUrl, request) {
  workspace.report(task, "Looking for the login form");
  const form = await task.post("login-forms", { ...request, url: formUrl });
  workspace.report(task, null);
  const inputs = form.fields.map(({ is_secret: isSecret }) =>
    h("input", { type: isSecret ? "password" : "text", required: isSecret, autocomplete: "off" }),
  );
  const values = () => form.fields.map(({ is_secret }, n) => ({ value: inputs[n].value, is_secret }));
  const content = [
    h("p.quiet.url", {}, form.url),
    form.fields.map(({ label }, n) => labelled(label, inputs[n])),
    h("p.quiet", {}, PROMISE),
  ];
  const attempt = new Task();
  const picked = await submitted("Sign in", content, "Sign in", () =>
    attempt.post("logins", { ...request, form_url: form.url, values: values() }),
  );
  if (!picked) await attempt.cancel();
  return picked;
}

async function showSignedIn(workspace, task, draft, { url, message }) {
  workspace.report(task, "Opening the page");
  await workspace.open(task, draft, url);
  await runIfNeeded(workspace, task, draft);
  workspace.message = message;
}

// The list gets the login, and its items' pages inherit it.
export async function signIn(workspace, task, formUrl) {
  const [list, details] = workspace.drafts;
  const [template, url] = [list.text, workspace.draft.view?.asked ?? workspace.draft.seeds[0] ?? formUrl];
  const mayPropose = !list.fields.length || template === list.proposedText;
  const picked = await askLogin(workspace, task, formUrl ?? url, { template, url });
  if (!picked) return;
  // Whoever began at the login page goes on from where it leads.
  if (picked.url !== url && list.seeds.length === 1 && !details) picked.template.seeds = [picked.url];
  await workspace.replace(list, picked.template, template);
  await workspace.inherit();
  await showSignedIn(workspace, task, list, { ...picked, url: details ? list.view.asked : picked.url });
  if (details) await openItemPage(workspace, task, details);
  else if (mayPropose) await propose(workspace, task, list);
}

// For a page that can't even be opened by a stranger.
export async function signInFirst(workspace, task, url, inBrowser) {
  const picked = await askLogin(workspace, task, url, { url, in_browser: inBrowser });
  if (!picked) return;
  const draft = new Draft(await laidOut({ ...picked.template, seeds: [picked.url] }));
  Object.assign(workspace, { drafts: [draft], draft });
  await showSignedIn(workspace, task, draft, picked);
  await propose(workspace, task, draft);
}
