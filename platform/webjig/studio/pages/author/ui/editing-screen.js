// The editor: the address and the buttons above, the page on the left, and the template on the right.

import { jsonEditor } from "../../json/editor.js";
import { button, form, h, tabs } from "../../common/dom.js";
import { nameTemplate } from "../actions/editing.js";
import { openAddress } from "../actions/opening.js";
import { keepSample, save, saveAndCrawl } from "../actions/saving.js";
import { lastingInput } from "./controls.js";
import { fieldsPane } from "./fields-pane.js";
import { stage } from "./stage.js";
import { stepsPane } from "./steps-pane.js";

export function editingScreen(workspace, schema, startAnew) {
  const url = lastingInput({
    class: "grow",
    "aria-label": "Page address",
    required: true,
    placeholder: "A page to try it on",
  });
  const opening = form(open, "Open", url);
  const name = lastingInput(
    { "aria-label": "Template name" },
    (text) => text && nameTemplate(workspace, text),
  );
  const undo = button("Undo", () => void workspace.undo());
  const redo = button("Redo", () => void workspace.redo());
  const sample = button("Keep as sample", () => keepSample(workspace));
  const page = stage(workspace, onkeydown);
  const fields = fieldsPane(workspace, { choose, pickAgain: page.pickAgain });
  const editor = jsonEditor("Template JSON", schema, (text) => workspace.type(text));
  const steps = stepsPane(workspace);
  const side = tabs("The template", { Fields: () => fields, JSON: () => editor, Steps: () => steps });

  async function open() {
    const { value } = url;
    await openAddress(workspace, value.trim());
    if (!workspace.failure && url.value === value) url.settle();
  }

  function choose(field) {
    if (workspace.field === field) return;
    workspace.field = field;
    draw();
    page.reveal();
  }

  // Within a text box, these keys are the box's own.
  function onkeydown(event) {
    const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
    if (!["z", "y"].includes(key) || event.target.matches("input, textarea")) return;
    event.preventDefault();
    if (key === "y" || event.shiftKey) workspace.redo();
    else workspace.undo();
  }

  function draw() {
    const { draft, history } = workspace;
    url.show(draft.view?.asked ?? "");
    name.show(String(draft.body.name ?? name.value));
    [undo.disabled, redo.disabled, sample.disabled] = [!history.canUndo, !history.canRedo, !draft.view];
    editor.setText(draft.text);
    editor.setError(draft.error);
    fields.draw();
    steps.draw();
    page.draw(side.chosen === "Steps" ? steps.chosenStep()?.path : workspace.field);
  }

  // Leaving the steps goes back to the page that the fields are read on.
  side.firstChild.addEventListener("click", () => {
    if (side.chosen !== "Steps" && workspace.draft.page !== null)
      workspace.run(null, () => (workspace.draft.page = null));
  });
  opening.lastChild.className = "plain";
  const buttons = [
    [undo, redo, button("New", startAnew), name, sample],
    button("Save", () => save(workspace)),
    button("Save and crawl", () => saveAndCrawl(workspace), "primary"),
  ];
  const bar = h("div.row.bar", {}, opening, h("div.row", {}, buttons));
  const element = h("div.author", { onkeydown }, bar, h("div.split", {}, page, h("aside", {}, side)));
  return Object.assign(element, { draw });
}
