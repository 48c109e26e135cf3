// The session of a studio that has a token.

import { h, labelled } from "./dom.js";
import { submitted } from "./questions.js";

// The half of the session that, unlike its cookie, no other port of this host gets.
export const sessionKey = () => localStorage.getItem("session") ?? "";
if (location.hash.startsWith("#session=")) {
  localStorage.setItem("session", location.hash.slice("#session=".length));
  history.replaceState(null, "", "/");
}

let asking = null; // calls that are refused together share one dialog

// Asks over the present screen, so that no work is lost when the server has restarted. False for "Cancel".
export function signIn() {
  asking ??= askForToken().finally(() => (asking = null));
  return asking;
}

async function askForToken() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  async function startSession() {
    const headers = { authorization: `Bearer ${encodeURIComponent(token.value.trim())}` };
    const reply = await fetch("/session", { method: "POST", headers });
    const { key, error } = await reply.json();
    if (!reply.ok) throw new Error(reply.status === 401 ? "That is not this studio's token." : error);
    localStorage.setItem("session", key);
    history.replaceState(null, "", `/${location.hash}`); // the address may hold a wrong token
    return true;
  }
  const content = [
    h("p.quiet", {}, "This studio asks for the token that its server was started with."),
    h("div.inputs", {}, labelled("Token", token)),
  ];
  return Boolean(await submitted("Sign in", content, "Sign in", startSession));
}
