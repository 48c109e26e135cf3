// What the template does on this page: its actions, its fields and their records.

import { button, fieldsOf, fill, h, shown, some, table } from "../../common/dom.js";
import { clearFields, removeLogin, removeStep } from "../actions/editing.js";
import { pick, propose } from "../actions/picking.js";
import { allSteps, carriesOn, leadingActions } from "../state/template-edits.js";
import { whenChanged } from "./controls.js";
import { fieldList } from "./field-list.js";
import { problemList } from "./problems.js";

const HOW_TO = [
  "Click a value on the page, to make a field.",
  "In a list, click the same value in a second item.",
  "Click the link to the next page, or “load more”.",
  "Save and crawl.",
];
const CUT_SHORT = "A preview loads at most five more batches. A crawl goes on to the end.";

function described(step) {
  const target = step.css ?? step.xpath ?? "";
  if (step.do === "follow") return "Goes on to the next page";
  if (step.do === "scroll") return `Scrolls ${target || "the page"}${step.until ? " to the end" : ""}`;
  if (step.do === "click") return `Clicks ${target}${step.until ? " until no more comes" : ""}`;
  return `${step.do} ${target}`;
}

// The steps that are about getting to the data, each with its place in the script.
function navigation(body) {
  const count = leadingActions(body).length;
  return (Array.isArray(body.script) ? body.script : [])
    .map((step, number) => ({ step, number }))
    .filter(({ step, number }) => number < count || (step?.do === "follow" && step.same_depth));
}

function actionList(workspace) {
  const list = h("ul.actions", { "aria-label": "Actions" });
  const item = (text, removal) =>
    h("li", {}, h("span", {}, text), button("✕", removal, "icon", { "aria-label": `Remove: ${text}` }));
  const show = whenChanged((signsIn, steps) =>
    fill(
      list,
      signsIn && item("Signs in", () => removeLogin(workspace)),
      steps.map(({ step, number }) => item(described(step), () => removeStep(workspace, number))),
    ),
  );
  return Object.assign(list, { draw: (body) => show(Boolean(body.login || body.auth), navigation(body)) });
}

function recordTable() {
  const element = h("div");
  const draw = whenChanged((records, count, [next, ...others], isCutShort) => {
    const names = fieldsOf(records);
    const rows = records.map((record) => names.map((name) => shown(record[name])));
    const more = others.length > 0 && ` and ${others.length} more`;
    const partly = count > records.length && h("span.quiet", {}, ` (the first ${records.length} are shown)`);
    fill(
      element,
      next && h("p.pad.quiet", {}, "Next: ", h("span.url", {}, next), more),
      names.length > 0 && [
        h("h2.pad", {}, `${some(count, "record")} on this page`, partly),
        isCutShort && h("p.pad.quiet", {}, CUT_SHORT),
        table(names, rows),
      ],
    );
  });
  return Object.assign(element, { draw });
}

export function fieldsPane(workspace, handlers) {
  const [problems, actions] = [problemList(workspace), actionList(workspace)];
  const [fields, records] = [fieldList(workspace, handlers), recordTable()];
  const howTo = h(
    "ol.how",
    {},
    HOW_TO.map((text) => h("li", {}, text)),
  );
  const details = button("Open each item's own page", () => pick(workspace, { intent: "details" }));
  const proposal = button("Propose fields", () =>
    workspace.run(null, (task) => propose(workspace, task, workspace.draft)),
  );
  const clearing = button("Clear", () => clearFields(workspace));
  const buttons = h("div.row.pad", {}, details, proposal, clearing);
  return Object.assign(h("div", {}, problems, actions, fields, howTo, buttons, records), {
    draw() {
      const { preview, body, view } = workspace.draft;
      const found = preview ? [...preview.carried.map(({ record }) => record), ...preview.trial.records] : [];
      const steps = allSteps(body.script).map(({ step }) => step);
      const isEndless = steps.some((step) => step?.until === "end" || step?.while);
      problems.draw();
      actions.draw(body);
      fields.draw(found);
      records.draw(found, preview?.count, preview?.trial.follows ?? [], view?.isBrief && isEndless);
      howTo.hidden = fields.children.length > 0;
      clearing.hidden = !howTo.hidden;
      proposal.hidden = !view;
      details.hidden = !view || carriesOn(body) || !steps.some((step) => step?.do === "loop");
    },
  });
}
