// The page, and above it the choice of what a click on it does.

import { button, fill, h, labelled, notice, option } from "../../common/dom.js";
import { switchTo } from "../actions/opening.js";
import { pick } from "../actions/picking.js";
import { signIn } from "../actions/sign-in.js";
import { taskStatus, whenChanged } from "./controls.js";
import { pagePicker } from "./picker.js";

const INTENTS = {
  auto: "Guess",
  value: "One value",
  list: "A list of values",
  link: "A link's address",
  items: "An item of another list",
  next: "The next page",
  details: "An item's own page",
  more: "A “load more” button",
  dismiss: "An overlay's button, to close it",
  click: "Something to click first",
};

// The loop's items, and the links that are followed.
function itemsIn(steps, path, matches) {
  return (Array.isArray(steps) ? steps : []).flatMap((step, n) => {
    const own = ["loop", "follow"].includes(step?.do) ? (matches[`${path}[${n}]`] ?? []) : [];
    return own.length ? own : itemsIn(step?.steps, `${path}[${n}].steps`, matches);
  });
}

export function stage(workspace, onKey) {
  let replaced = null; // the field that the next click is for
  const options = Object.entries(INTENTS).map(([value, text]) => option(value, text));
  const intent = h("select", { onchange: () => (replaced = null) }, options);
  const viewer = pagePicker((click) => {
    pick(workspace, { ...click, intent: intent.value, field: replaced });
    [intent.value, replaced] = ["auto", null];
  }, onKey);
  const [switcher, hint, failure] = [h("div.switcher"), h("span.hint", { role: "status" }), h("div")];
  const status = taskStatus(workspace);
  const scrolling = button("Scroll to the end", () =>
    pick(workspace, { intent: "scroll", element: viewer.scrollBox() }),
  );
  const signing = button("Sign in…", () => workspace.run(null, (task) => signIn(workspace, task)));
  const choice = (draft) =>
    button(draft.list ? "Item's page" : "List", () => switchTo(workspace, draft), "plain", {
      "aria-pressed": String(draft === workspace.draft),
    });
  const showSwitcher = whenChanged((count) => fill(switcher, count > 1 && workspace.drafts.map(choice)));
  const showFailure = whenChanged((text) => fill(failure, text && notice("bad", text)));
  const tools = h("div.row.tools", {}, switcher, labelled("A click picks", intent), scrolling, signing);
  const element = h("div.stage", {}, tools, h("div.row.state", {}, status, hint), failure, viewer);
  return Object.assign(element, {
    reveal: viewer.reveal,
    pickAgain(name) {
      [replaced, intent.value, workspace.message] = [
        name,
        "auto",
        `Click what the field ${name} should read.`,
      ];
      workspace.onchange();
    },
    // `chosen` is the name of a field, or the path of a step.
    draw(chosen) {
      const { draft, drafts, task } = workspace;
      const matches = draft.preview?.matches ?? {};
      viewer.hidden = scrolling.disabled = !draft.view;
      if (draft.view) viewer.show(draft.view.id, draft.shownPage);
      viewer.mark({
        item: itemsIn(draft.body.script, "$.script", matches),
        field: draft.fields.flatMap((name) => matches[name] ?? []),
        chosen: matches[chosen] ?? [],
        hidden: draft.view?.hidden ?? [],
      });
      element.ariaBusy = String(Boolean(task));
      hint.textContent = task?.label ? "" : workspace.message;
      status.draw();
      showSwitcher(drafts.length, drafts.indexOf(draft));
      showFailure(workspace.failure);
    },
  });
}
