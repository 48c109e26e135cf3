// What the author sees beside the page: fields, records, and the script step by step.

import { button, fieldsOf, h, notice, shown, some, table } from "../shared/dom.js";

const HOW_TO = [
  "Click a value on the page, to make a field.",
  "In a list, click the same value in a second item.",
  "Click the link to the next page.",
  "Save and crawl.",
];

export function fieldsPane(draft, chosenField, actions) {
  const { preview } = draft;
  const records = preview ? [...preview.trial.records, ...preview.carried.map(({ record }) => record)] : [];
  const row = ({ name }) => {
    const onchange = ({ target }) => actions.rename(name, target.value.trim() || name);
    const input = h("input", {
      value: name,
      "aria-label": `Name of the field ${name}`,
      onchange,
      onfocus: () => actions.choose(name),
    });
    const matches = h("span.quiet", {}, `${preview?.matches[name]?.length ?? 0}×`);
    const removal = button("✕", () => actions.rename(name, null), "icon", {
      "aria-label": `Remove the field ${name}`,
    });
    const attributes = {
      "data-name": name,
      "aria-current": name === chosenField && "true",
      onclick: () => actions.choose(name),
    };
    return h("li", attributes, input, h("span.sample", {}, shown(records[0]?.[name])), matches, removal);
  };
  const fields = draft.fields();
  const names = fieldsOf(records);
  const leads = preview?.trial.follows ?? [];
  return [
    problems(draft, actions),
    fields.length
      ? h("ul.fields", { "aria-label": "Fields" }, fields.map(row))
      : h(
          "ol.how",
          {},
          HOW_TO.map((text) => h("li", {}, text)),
        ),
    h("div.row.pad", {}, actions.suggestions),
    leads.length > 0 &&
      h(
        "p.pad.quiet",
        {},
        "Next: ",
        h("span.url", {}, leads[0]),
        leads.length > 1 && ` and ${leads.length - 1} more`,
      ),
    names.length > 0 && [
      h("h2.pad", {}, `${some(preview.count, "record")} on this page`),
      table(
        names,
        records.map((record) => names.map((name) => shown(record[name]))),
      ),
    ],
  ];
}

function problems(draft, actions) {
  if (draft.error) return notice("bad", draft.error);
  const { trial, needs_run: needsRun } = draft.preview ?? {};
  if (needsRun)
    return notice(
      "note",
      "The script acts on the page, so it must run there. ",
      button("Run the script", actions.run),
    );
  const notes = draft.fields().length ? (trial?.notes ?? []) : [];
  return [
    [...(trial?.errors ?? []), ...(trial?.rejects ?? []).map((text) => `Rejected: ${text}`)]
      .slice(0, 3)
      .map((text) => notice("bad", text)),
    notes.slice(0, 3).map((text) => notice("note", text)),
  ];
}

export function stepsPane(draft, chosenStep, actions) {
  const steps = draft.preview?.steps ?? [];
  if (!steps.length)
    return [problems(draft, actions), h("p.pad.quiet", {}, "Each step that runs will be listed here.")];
  const body = draft.body;
  const stepAt = (path) =>
    path
      .split(/[.[\]]+/)
      .slice(1, -1)
      .reduce((part, key) => part?.[key], body) ?? {};
  const described = ({ path }) => {
    const step = stepAt(path);
    const detail =
      step.css ?? step.xpath ?? step.name ?? step.as ?? Object.keys(step.fields ?? {}).join(", ");
    return `${"· ".repeat(path.split("[").length - 2)}${step.do} ${detail}`;
  };
  const onchange = ({ target }) => actions.step(target.selectedIndex);
  const options = steps.map((step, n) => h("option", { selected: n === chosenStep }, described(step)));
  const state = steps[chosenStep];
  const pairs = (title, values) =>
    Object.keys(values).length > 0 && table([title, "value"], Object.entries(values));
  return [
    problems(draft, actions),
    h(
      "div.pad",
      {},
      h(
        "select.steps",
        { size: 8, "aria-label": "Steps, in the order in which they ran", onchange },
        options,
      ),
    ),
    state
      ? [
          h("p.pad.quiet", {}, `After ${state.path}, on `, h("span.url", {}, state.url)),
          pairs("variable", state.variables),
          pairs("field", state.record),
        ]
      : h("p.pad.quiet", {}, "Choose a step to see the page and the variables after it."),
  ];
}
