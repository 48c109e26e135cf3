import { get, post, remove } from "../shared/api.js";
import { button, card, h, heading, route, toast } from "../shared/dom.js";
import { jsonEditor } from "../json/editor.js";
import { laidOut } from "../json/json.js";

const NEW = {
  name: "Part",
  key: ["sku"],
  fields: { sku: { type: "string", required: true }, price: "number" },
};
const TYPES =
  "Types: string, text, integer, number, boolean, datetime, url, image and json. Add [] for a list.";

export async function modelScreen(name) {
  const stored = (await get("models")).find((model) => model.name === name);
  let text = laidOut(stored ?? NEW);
  const editor = jsonEditor("Model JSON", null, (typed) => (text = typed));
  const done = ({ message }) => {
    toast(message);
    location.hash = route("templates");
  };
  const save = button(
    "Save",
    () => post("models", { model: text }).then(done, (error) => editor.setError(error.message)),
    "primary",
  );
  editor.setText(text);
  const removal = stored && button("Remove", () => remove(["models", name]).then(done));
  return h(
    "div.page",
    {},
    heading(stored ? `Model ${name}` : "New model", removal, save),
    card(null, editor, h("p.pad.quiet", {}, TYPES)),
  );
}
