// Sinks: the Solr cores and queues that get the records.

import { get, post, remove } from "../common/api.js";
import { address, confirmed, count, h, labelled, option, some, table, toast } from "../common/dom.js";
import { pager } from "../common/paging.js";
import { live } from "../common/live.js";
import { submitted } from "../common/questions.js";
import { checkboxes, fault, listing, removal } from "./listing.js";

const GONE = { mark: "are marked", delete: "are deleted", "": "stay as they were" };
const PAGE = 10;

export const sinksPane = () =>
  listing({
    path: "sinks",
    keeps: (own) => own.number > 0, // the embedded index needs no care
    about: "A sink is a Solr core or an ActiveMQ queue that gets every record, past and future.",
    adding: "Add a sink",
    add,
    headings: ["sink", "takes", "gone records", "waiting", "refused"],
    name: (own) => `sink ${own.number}`,
    row: (own) => [
      [own.name, fault(own.error)],
      [...own.templates, ...own.models].join(", ") || "all records",
      GONE[own.gone ?? ""],
      count(own.backlog),
      count(own.refused),
    ],
    actions: (own) => ({
      "See the refused": own.refused > 0 && (() => showRefused(own)),
      Deliver: own.backlog > 0 && (() => deliver(own)),
      "Set up the core":
        own.name.startsWith("http") &&
        (async () => toast((await post(["sinks", own.number, "init"])).message)),
      Remove: removal(own.name, "What it has received stays there.", () => remove(["sinks", own.number])),
    }),
  });

async function deliver({ number, name }) {
  const { delivered, backlog, error } = await post(["sinks", number, "deliver"]);
  if (backlog) throw new Error(`${name} has yet to get ${some(backlog, "record")}: ${error ?? "it is slow"}`);
  toast(`Delivered ${some(delivered, "record")} to ${name}.`);
}

async function showRefused(sink) {
  let offset = 0;
  const list = await live(10, async (refresh) => {
    const refusals = await get(["sinks", sink.number, "refused"], { offset, limit: PAGE });
    return [
      table(
        ["page", "reason"],
        refusals.map((own) => [address(own.url), own.reason]),
      ),
      pager(offset, PAGE, sink.refused, (to) => refresh((offset = to))),
    ];
  });
  await submitted(`What ${sink.name} has refused`, list, "Send them again", () => deliver(sink));
}

async function add() {
  const url = h("input", { required: true, placeholder: "http://HOST:8983/solr/CORE" });
  const templates = checkboxes(
    "Templates (none means all)",
    (await get("templates")).map((own) => own.name),
  );
  const gone = h(
    "select",
    {},
    Object.entries(GONE).map((pair) => option(...pair)),
  );
  const inputs = [
    labelled("URL", url),
    h(
      "p.small.quiet",
      {},
      "Or stomp://HOST:61613/queue/NAME. Write secret(NAME) for a password, or it is stored as typed.",
    ),
    templates,
    labelled("Gone records", gone),
  ];
  async function save() {
    const wanted = url.value.trim();
    const isKnown = (await get("sinks")).some((own) => own.name === wanted.replace(/\/+$/, ""));
    const text =
      "It is a sink already. What it takes, and what it does with gone records, would be replaced.";
    if (isKnown && !(await confirmed(`Change ${wanted}?`, text, "Change"))) return null;
    return post("sinks", { url: wanted, templates: templates.chosen(), gone: gone.value || null });
  }
  return submitted("New sink", h("div.inputs", {}, inputs), "Save", save);
}
