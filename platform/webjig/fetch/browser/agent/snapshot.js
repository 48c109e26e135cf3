// Writes the live tree as markup that parses back to the same tree. snapshot.py reads it.

const NEUTRAL_TAG = "x-x"; // no rule of the HTML parser moves or closes it
// Only the parser can make these: no element can be renamed to them, nor to a name with capitals.
const KEPT_TAGS = new Set(["svg", "math", "template"]);
const ESCAPES = { "&": "&amp;", "<": "&lt;", '"': "&quot;", "\r": "&#13;" };
const escaped = (text) => text.replace(/[&<"\r]/g, (character) => ESCAPES[character]);

// A form's controls hide its properties of the same name, so these are read from the prototypes.
const getter = (type, name) =>
  Function.prototype.call.bind(Object.getOwnPropertyDescriptor(type.prototype, name).get);
const [typeOf, lastChildOf, previousOf] = ["nodeType", "lastChild", "previousSibling"].map((name) =>
  getter(Node, name),
);
const [nameOf, attributesOf, shadowOf] = ["localName", "attributes", "shadowRoot"].map((name) =>
  getter(Element, name),
);

// After document.open() a page may count as loading for ever.
let wasParsed = false;
window.addEventListener("DOMContentLoaded", () => (wasParsed = true), true);

let elements = []; // those of the last snapshot, in its order

function presentValue(element, name) {
  if (name === "select") return Array.prototype.map.call(element.options ?? [], (option) => option.selected);
  if (element.type === "checkbox" || element.type === "radio") return element.checked;
  return element.value === element.defaultValue ? null : element.value;
}

function snapshot() {
  noteLook();
  elements = [];
  const names = [];
  const controls = [];
  const owned = []; // controls whose form is not the one around them
  let markup = document.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "";
  const stack = document.documentElement ? [document.documentElement] : [];
  const pushChildren = (parent) => {
    for (let child = lastChildOf(parent); child; child = previousOf(child)) stack.push(child);
  };
  while (stack.length) {
    const node = stack.pop();
    const type = typeof node === "string" ? 0 : typeOf(node);
    if (type === 0) markup += node;
    else if (type === 3 || type === 4) markup += escaped(node.data);
    else if (type === 8) markup += `<!--${node.data.replace(/(^-?|--!?)>/g, "$1&gt;")}-->`;
    else if (type === 1) {
      const name = nameOf(node);
      const kept = KEPT_TAGS.has(name) || (node instanceof SVGElement && /^[a-z]+[A-Z]\w*$/.test(name));
      const tag = kept ? name : NEUTRAL_TAG;
      if (name === "input" || name === "textarea" || name === "select") {
        const value = presentValue(node, name);
        if (value !== null && value !== undefined) controls.push([elements.length, value]);
      }
      if (/^(input|textarea|select|button)$/.test(name) && node.form !== node.closest("form")) owned.push(node);
      elements.push(node);
      names.push(kept ? "" : name);
      markup += `<${tag}`;
      const attributes = attributesOf(node);
      for (let i = 0; i < attributes.length; i++) {
        markup += ` ${attributes[i].name}="${escaped(attributes[i].value)}"`;
      }
      markup += ">";
      stack.push(`</${tag}>`);
      if (shadowOf(node)) pushChildren(shadowOf(node));
      pushChildren(node);
    }
  }
  return {
    markup: markup.toWellFormed(),
    names: names.join(" "),
    controls,
    owners: owned.map((control) => [elements.indexOf(control), elements.indexOf(control.form)]),
    url: location.protocol.startsWith("http") ? location.href : document.baseURI,
    entry: window.navigation?.currentEntry?.key ?? "",
    born: performance.timeOrigin,
    parsed: wasParsed || document.readyState !== "loading",
  };
}
