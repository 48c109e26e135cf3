// One record: its fields, its history and its archived page.

import { get, post } from "../common/api.js";
import { timeChart } from "../common/chart.js";
import {
  address,
  badge,
  card,
  fieldsOf,
  h,
  heading,
  link,
  notice,
  shown,
  table,
  when,
} from "../common/dom.js";
import { secondsOf } from "../common/time.js";
import { pageViewer } from "../common/viewer.js";
import { fieldChange, titleOf } from "./values.js";

export async function recordScreen(id) {
  const { versions, is_archived: isArchived } = await get(["records", id]);
  const record = versions.at(-1);
  const values = fieldsOf([record]).map((name) => [name, shown(record[name])]);
  return h(
    "div.page.whole",
    {},
    heading([titleOf(record), " ", record._gone_at && badge("gone")]),
    h("p", {}, "From ", address(record._url)),
    record._gone_at &&
      notice("note", `It was found gone on ${when(record._gone_at)}. These are its last values.`),
    card(null, table(["field", "value"], values)),
    h(
      "div.charts",
      {},
      fieldsOf(versions).map((name) => numberHistory(name, versions)),
    ),
    card("History", historyTable(versions)),
    isArchived
      ? await archivedPage(id, versions)
      : card("Archived page", h("p.pad.quiet", {}, "Its page was not archived.")),
  );
}

// Only for a number that has changed. The last value holds until now, or until the record went.
function numberHistory(name, versions) {
  const points = versions
    .filter((version) => typeof version[name] === "number")
    .map((version) => [secondsOf(version._fetched_at), version[name]]);
  if (new Set(points.map(([, value]) => value)).size < 2) return null;
  const last = versions.at(-1);
  const end = Math.max(secondsOf(last._gone_at ?? Date.now() / 1000), points.at(-1)[0] + 1);
  if (typeof last[name] === "number") points.push([end, last[name]]);
  return card(`${name} over time`, timeChart(`${name} over time`, points, { steps: true }));
}

function historyTable(versions) {
  const changes = (version, before) =>
    fieldsOf([version, before])
      .filter((name) => JSON.stringify(version[name]) !== JSON.stringify(before[name]))
      .map((name) => fieldChange(name, before[name], version[name]));
  const row = (version, n) => [
    String(version._version),
    when(version._fetched_at),
    link(`${version._template}, revision ${version._revision}`, "templates", version._template),
    n ? changes(version, versions[n - 1]) : "first seen",
  ];
  return table(["version", "fetched", "template", "change"], versions.map(row).reverse());
}

async function archivedPage(id, versions) {
  const viewer = pageViewer(null);
  let view;
  try {
    view = await post(["records", id, "view"]);
  } catch (error) {
    return card("Archived page", notice("bad", error.message));
  }
  viewer.show(view.id);
  const title = ["Archived page", h("span.quiet", {}, `as fetched on ${when(view.fetched_at)}`)];
  return card(title, mismatchNotice(view, versions.at(-1)), viewer);
}

function mismatchNotice({ gave_values: gaveValues, fetched_at: fetchedAt }, record) {
  if (gaveValues) return null;
  const age = fetchedAt <= secondsOf(record._fetched_at) ? "is older than" : "was fetched later than";
  return notice(
    "note",
    `This copy ${age} the values above, and may differ. The fetch that gave them was not archived.`,
  );
}
