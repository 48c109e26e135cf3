import { confirmed, toast } from "./dom.js";

// The half of the session that, unlike its cookie, no other port of this host gets.
if (location.hash.startsWith("#session=")) {
  localStorage.setItem("session", location.hash.slice("#session=".length));
  history.replaceState(null, "", "/");
}
export const sessionKey = () => localStorage.getItem("session") ?? "";

export function path(parts, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const search = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return `/api/${[parts].flat().map(encodeURIComponent).join("/")}?${search}`;
}

async function call(method, url, body) {
  const headers = { "content-type": "application/json", "x-webjig-session": sessionKey() };
  const options = { method, headers, body: JSON.stringify(body) };
  const reply = await fetch(url, options).catch(() => {
    throw new Error("The studio does not answer. Is `webjig serve` still running?");
  });
  const answer = await reply.json().catch(() => ({ error: `The studio failed (HTTP ${reply.status}).` }));
  if (!reply.ok) throw Object.assign(new Error(answer.error), { kind: answer.kind });
  return answer;
}

export const get = (parts, query) => call("GET", path(parts, query));
export const post = (parts, body) => call("POST", path(parts), body);
export const put = (parts, body) => call("PUT", path(parts), body);
export const remove = (parts, query) => call("DELETE", path(parts, query));

// Stores revisions, and asks first if their samples would change. Gives null if the answer is no.
export async function store(parts, body) {
  let added;
  try {
    added = await post(parts, body);
  } catch (error) {
    if (error.kind !== "samples") throw error;
    const difference = error.message.slice(error.message.indexOf("\n") + 1);
    if (!(await confirmed("This changes its samples", difference, "Save, and expect this"))) return null;
    added = await post(parts, { ...body, accept: true });
  }
  toast(
    added
      .map(
        (each) => `${each.name} is ${each.is_new ? "saved as" : "unchanged at"} revision ${each.revision}.`,
      )
      .join(" "),
  );
  return added;
}
