// A search as the address holds it, so that it can be shared.

import { path } from "../common/api.js";
import { route } from "../common/dom.js";

export function readSearch(query) {
  const single = ["q", "sort", "sink", "run", "site", "current"].map((name) => [name, query.get(name)]);
  return { ...Object.fromEntries(single), filter: query.getAll("filter") };
}

export const addressOf = (screen, query) => `${route(screen)}?${path("", query).split("?")[1]}`;

export const templatesFilter = (names) =>
  names.map((name) => `_template:=${JSON.stringify(name)}`).join(" OR ");
