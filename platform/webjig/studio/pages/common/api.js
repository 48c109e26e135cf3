import { confirmed, toast } from "./dom.js";
import { sessionKey, signIn } from "./sign-in.js";

export function path(parts, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  const search = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return `/api/${[parts].flat().map(encodeURIComponent).join("/")}?${search}`;
}

// Gives the reply if it is a success.
async function send(method, url, body, signal) {
  const headers = { "content-type": "application/json", "x-webjig-session": sessionKey() };
  const reply = await fetch(url, { method, headers, body: JSON.stringify(body), signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("The studio does not answer. Is its server still running?");
  });
  if (reply.ok) return reply;
  if (reply.status === 401) {
    if (headers["x-webjig-session"] !== sessionKey() || (await signIn()))
      return send(method, url, body, signal);
    throw Object.assign(new Error("This studio needs its token."), { kind: "refused" });
  }
  const answer = await reply.json().catch(() => ({ error: `The studio failed (HTTP ${reply.status}).` }));
  throw Object.assign(new Error(answer.error), { kind: answer.kind });
}

const call = async (...request) => (await send(...request)).json();

export const download = async (parts, query) => (await send("GET", path(parts, query))).blob();
export const get = (parts, query) => call("GET", path(parts, query));
export const post = (parts, body, { signal } = {}) => call("POST", path(parts), body, signal);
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
