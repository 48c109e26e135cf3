// Writing a template by clicking on its page.

import { get } from "../common/api.js";
import { confirmed, fill, h, route } from "../common/dom.js";
import { openStored } from "./actions/opening.js";
import { Workspace } from "./state/workspace.js";
import { editingScreen } from "./ui/editing-screen.js";
import { welcome } from "./ui/welcome.js";

let workspace = new Workspace(); // it lasts while other screens are looked at
addEventListener("beforeunload", (event) => workspace.isUnsaved && event.preventDefault());

const mayDiscard = () =>
  !workspace.isUnsaved ||
  confirmed("Discard the unsaved template?", "Its latest changes are not saved.", "Discard");

// With a name it edits that stored template, and with none it starts a new one. Gives false if the user declines.
async function replaceWorkspace(name) {
  if (!(await mayDiscard())) return false;
  const next = new Workspace();
  if (name) await openStored(next, name);
  workspace.onchange = () => {};
  workspace.task?.cancel();
  workspace = next;
  return true;
}

// So that loading the page again does not repeat what the address asked for.
function forgetAddress(hash = location.hash) {
  if (location.hash === hash && hash.startsWith(route("author")))
    history.replaceState(null, "", route("author"));
}

// `wanted` is a template's name, or the address's query, in which `new` asks for a new template.
export async function authorScreen(wanted) {
  const [{ hash }, screen] = [location, h("div.author")];
  const schema = await get("schema");
  if (location.hash !== hash) return screen; // another screen is wanted by now
  const name = typeof wanted === "string" ? wanted : null;
  const isOpen = workspace.isUnsaved && workspace.drafts.some(({ stored }) => stored?.name === name);
  const isReplaced = (name ? !isOpen : wanted?.has("new")) && (await replaceWorkspace(name));
  if (!name || !(isReplaced || isOpen)) setTimeout(forgetAddress, 0, hash); // once the screen is shown

  async function startAnew() {
    if (!(await replaceWorkspace(null))) return;
    forgetAddress();
    show();
    screen.querySelector("input").focus();
  }

  function show() {
    const isEditing = Boolean(workspace.draft);
    const content = isEditing ? editingScreen(workspace, schema, startAnew) : welcome(workspace);
    workspace.onchange = () => (Boolean(workspace.draft) === isEditing ? content.draw() : show());
    fill(screen, content);
    content.draw();
  }

  show();
  return screen;
}
