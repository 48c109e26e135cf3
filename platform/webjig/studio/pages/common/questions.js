// Dialogs that ask more than yes or no.

import { busy, button, fill, h, notice } from "./dom.js";

function opened(title, content, onclose) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content);
  dialog.onclose = () => {
    dialog.remove();
    onclose(dialog.returnValue);
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// `answers` has each button's text by its key, the usual one last. Gives the key, or null for "Cancel".
export function chosen(title, text, answers, refusal = "Cancel") {
  return new Promise((resolve) => {
    const buttons = Object.entries({ "": refusal, ...answers }).map(([key, label], n, all) =>
      button(label, () => dialog.close(key), n === all.length - 1 ? "primary" : "plain"),
    );
    const content = [h("p.lines", {}, text), h("div.row.end", {}, buttons)];
    const dialog = opened(title, content, (key) => resolve(key || null));
  });
}

// A form that stays open, with the error, until `work` succeeds. Gives its result, or null for "Cancel".
export function submitted(title, content, action, work) {
  return new Promise((resolve) => {
    let result = null;
    const [failure, submit] = [h("div"), h("button.primary", {}, action)];
    async function attempt() {
      fill(failure);
      try {
        result = await work();
        dialog.close();
      } catch (error) {
        fill(failure, notice("bad", error.message));
      }
    }
    const onsubmit = (event) => {
      event.preventDefault();
      busy(submit, attempt);
    };
    const cancel = button("Cancel", () => dialog.close());
    const form = h("form.questions", { onsubmit }, content, failure, h("div.row.end", {}, cancel, submit));
    const dialog = opened(title, form, () => resolve(result));
  });
}
