// The script step by step, each with its page and variables.

import { fill, h, table } from "../../common/dom.js";
import { whenChanged } from "./controls.js";
import { problemList } from "./problems.js";

function described(body, path) {
  const keys = path.split(/[.[\]]+/).slice(1, -1);
  const step = keys.reduce((part, key) => part?.[key], body) ?? {};
  const detail = step.css ?? step.xpath ?? step.name ?? step.as ?? Object.keys(step.fields ?? {}).join(", ");
  return `${"· ".repeat(path.split("[").length - 2)}${step.do} ${detail}`;
}

const pairs = (title, values) =>
  Object.keys(values).length > 0 && table([title, "value"], Object.entries(values));

export function stepsPane(workspace) {
  const chosenStep = () => workspace.draft.preview?.steps[list.selectedIndex];
  const list = h("select.steps", {
    size: 8,
    "aria-label": "Steps, in the order in which they ran",
    onchange: () => workspace.run(null, () => (workspace.draft.page = chosenStep()?.page ?? null)),
  });
  const [problems, state] = [problemList(workspace), h("div")];
  const showSteps = whenChanged((texts) =>
    fill(
      list,
      texts.map((text) => h("option", {}, text)),
    ),
  );
  return Object.assign(h("div", {}, problems, h("div.pad", {}, list), state), {
    chosenStep,
    draw() {
      const { preview, body } = workspace.draft;
      problems.draw();
      showSteps((preview?.steps ?? []).map(({ path }) => described(body, path)));
      const step = chosenStep();
      if (!step)
        return fill(state, h("p.pad.quiet", {}, "Choose a step to see the page and the variables after it."));
      const where = h("p.pad.quiet", {}, `After ${step.path}, on `, h("span.url", {}, step.url));
      fill(state, where, pairs("variable", step.variables), pairs("field", step.record));
    },
  });
}
