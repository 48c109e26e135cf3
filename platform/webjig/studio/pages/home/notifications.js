// Notifications: where changes and alarms are sent.

import { get, post, remove } from "../common/api.js";
import { count, h, labelled, toast } from "../common/dom.js";
import { submitted } from "../common/questions.js";
import { relative } from "../common/time.js";
import { checkboxes, fault, listing, removal, words } from "./listing.js";

export const notificationsPane = () =>
  listing({
    path: "notifications",
    about: "A notification sends later changes and alarms to a webhook, a mailbox or a chat.",
    adding: "Add a notification",
    add,
    headings: ["to", "sends", "waiting", "last sent"],
    name: (own) => `notification ${own.number}`,
    row: (own) => [
      [own.name, fault(own.error), fault(own.warning)],
      ruleText(own),
      count(own.backlog),
      own.last_sent ? relative(own.last_sent) : "never",
    ],
    actions: (own) => ({
      Test: () => test(own),
      Remove: removal(own.name, "What waits for it is dropped.", () => remove(["notifications", own.number])),
    }),
  });

function ruleText({ on, templates, fields, when }) {
  return [
    on.join(", ") || "everything",
    templates.length > 0 && ` of ${templates.join(", ")}`,
    fields.length > 0 && ` in ${fields.join(", ")}`,
    when && [" when ", h("code", {}, when)],
  ];
}

async function test({ number, name }) {
  const { error } = await post(["notifications", number, "test"]);
  if (error) throw new Error(`The test message did not reach ${name}: ${error}`);
  toast(`Sent a test message to ${name}.`);
}

async function add() {
  const url = h("input", { required: true, placeholder: "https://hooks.example/webjig" });
  const kinds = checkboxes("Events (none means all)", ["new", "changed", "gone", "back", "alarm"]);
  const templates = checkboxes(
    "Templates (none means all)",
    (await get("templates")).map((own) => own.name),
  );
  const fields = h("input", { placeholder: "any" });
  const when = h("input", { placeholder: "new['price'] < old['price'] * 0.95" });
  const edits = h("input", { type: "checkbox" });
  const inputs = [
    labelled("URL", url),
    h(
      "p.small.quiet",
      {},
      "A webhook, or an Apprise URL such as slack://secret(slack). Write secret(NAME) for a password or a token, or it is stored as typed.",
    ),
    kinds,
    templates,
    labelled("Only these fields", fields),
    labelled("Only when", when),
    labelled("Also changes that come from editing a template", edits),
  ];
  return submitted("New notification", h("div.inputs", {}, inputs), "Save", () =>
    post("notifications", {
      url: url.value.trim(),
      on: kinds.chosen(),
      templates: templates.chosen(),
      fields: words(fields),
      when: when.value.trim() || null,
      edits: edits.checked,
    }),
  );
}
