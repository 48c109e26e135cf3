// Controls that stay in place while the screen is redrawn, so that they keep the focus and what is typed.

import { button, h } from "../../common/dom.js";

// An input that `show(value)` leaves alone while someone types in it. `onCommit` gets the trimmed text.
export function lastingInput(attributes, onCommit) {
  let isEdited = false;
  const input = h("input", {
    ...attributes,
    oninput: () => (isEdited = true),
    onchange: async () => {
      if (!onCommit) return;
      const { value } = input;
      await onCommit(value.trim());
      if (input.value === value) input.settle();
    },
  });
  let shown = input.value;
  return Object.assign(input, {
    show(value) {
      shown = value;
      if (!isEdited && input.value !== value) input.value = value;
    },
    settle() {
      isEdited = false;
      input.show(shown);
    },
  });
}

// Puts just those children into the parent, without moving the ones that are there already.
export function arrange(parent, children) {
  for (const child of [...parent.children]) if (!children.includes(child)) child.remove();
  for (const [n, child] of children.entries())
    if (parent.children[n] !== child) parent.insertBefore(child, parent.children[n] ?? null);
}

// Calls `draw` only when its arguments have changed, since a button that is replaced under the mouse misses its click.
export function whenChanged(draw) {
  let last;
  return (...values) => {
    const present = JSON.stringify(values);
    if (present !== last) draw(...values);
    last = present;
  };
}

// What the workspace is busy with, and the button that cancels it.
export function taskStatus(workspace) {
  const label = h("span");
  const element = h(
    "span.task",
    { role: "status" },
    label,
    button("Cancel", () => workspace.task?.cancel()),
  );
  return Object.assign(element, {
    draw() {
      element.hidden = !workspace.task?.label;
      label.textContent = `${workspace.task?.label}…`;
    },
  });
}
