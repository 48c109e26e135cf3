// Editing one model.

import { jsonEditor } from "../json/editor.js";
import { parsed } from "../json/json.js";
import { get, put, remove } from "../common/api.js";
import { button, card, confirmed, h, heading, link, route, toast } from "../common/dom.js";

const NEW = `{
  "name": "Part",
  "key": ["sku"],
  "fields": {
    "sku": {"type": "string", "required": true},
    "price": "number"
  }
}`;
const TYPES =
  "Types: string, text, integer, number, boolean, datetime, url, image and json. Add [] for a list.";

// By name, or "" for a new model: {text, basis}. They last while other screens are looked at.
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

const users = (model) => (model.used_by.length ? `It is used by ${model.used_by.join(", ")}.` : "");

// Gives null if the user does not want to replace what is there.
async function saveModel(text, over) {
  try {
    return await put("models", { model: text, over });
  } catch (error) {
    if (error.kind !== "conflict") throw error;
    const theirs = await get(["models", parsed(text).name]);
    const title = over ? `Someone else has saved ${theirs.name}` : `There is a model ${theirs.name} already`;
    const question = `Yours is not saved. ${users(theirs)}\n\n${theirs.text}`;
    return (await confirmed(title, question, "Replace it")) ? saveModel(text, theirs.text) : null;
  }
}

async function mayRemove(name) {
  const model = await get(["models", name]);
  const effect = model.used_by.length
    ? `${users(model)} They can't be crawled without it.`
    : "No template uses it.";
  return confirmed(`Remove the model ${name}?`, `${effect} It can't be restored.`, "Remove");
}

export async function modelScreen(wanted) {
  const name = typeof wanted === "string" ? wanted : "";
  const stored = name ? await get(["models", name]) : null;
  const original = stored?.text ?? NEW;
  const draft = unsaved.get(name) ?? { text: original, basis: original };
  const editor = jsonEditor("Model JSON", null, (text) => {
    unsaved.set(name, Object.assign(draft, { text }));
    if (text === draft.basis) unsaved.delete(name);
  });
  function leave(message) {
    unsaved.delete(name);
    if (message) toast(message);
    location.hash = route("templates");
  }
  async function save() {
    try {
      const isSameModel = stored && parsed(draft.text)?.name === name;
      const saved = await saveModel(draft.text, isSameModel ? draft.basis : null);
      if (saved)
        leave(`Saved the model ${saved.name}.${stored && !isSameModel ? ` ${name} stays as it was.` : ""}`);
    } catch (error) {
      editor.setError(error.message);
    }
  }
  async function cancel() {
    if (!unsaved.has(name) || (await confirmed("Discard your changes?", "They are not saved.", "Discard")))
      leave();
  }
  const removal = async () => (await mayRemove(name)) && leave((await remove(["models", name])).message);
  const usedBy = stored?.used_by.map((own, n) => [n ? ", " : "Used by ", link(own, "templates", own)]);
  const buttons = [stored?.is_stored && button("Remove", removal), button("Cancel", cancel)];
  editor.setText(draft.text);
  return h(
    "div.page",
    {},
    heading(stored ? `Model ${name}` : "New model", buttons, button("Save", save, "primary")),
    h("p.quiet", {}, usedBy),
    card(null, editor, h("p.pad.quiet", {}, TYPES)),
  );
}
