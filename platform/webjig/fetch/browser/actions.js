// What a person does to an element. A text result is the reason why it can't be done.

const ACTION_TIME = 3000; // ms after an action in which a new window counts as its result
const isActing = () => now() - actedAt < ACTION_TIME;

// A script has one tab, so what an action opens in a new window opens there.
wrap(window, "open", (open, _self, [url, target]) => {
  if (namesFrame(target)) return open(url, target);
  const address = url ? URL.parse(url, document.baseURI) : null;
  // Another origin's window is mostly an advertisement.
  if (isActing() && address?.origin === location.origin) location.assign(address);
  return null;
});

function namesFrame(target) {
  if (/^_(self|top|parent)$/i.test(target)) return true;
  const named = (owner) => owner.document.getElementsByName(target)[0]?.contentWindow;
  try {
    return Boolean(target && (named(window) || named(parent)));
  } catch {
    return false; // the parent is of another origin
  }
}

function keepInTab(element, attribute = "target") {
  const written = element?.getAttribute(attribute);
  const target = written ?? document.querySelector("base[target]")?.target;
  if (!element || !target || namesFrame(target)) return;
  element.setAttribute(attribute, "_self");
  setTimeout(() => (written === null ? element.removeAttribute(attribute) : element.setAttribute(attribute, written)));
}

const isLink = (node) => node instanceof Element && node.matches("a[href], area[href]");
window.addEventListener("click", (event) => keepInTab(event.composedPath().find(isLink)), true);
window.addEventListener("submit", (event) => keepInTab(event.target), true);
wrap(HTMLFormElement.prototype, "submit", (submit, form) => (keepInTab(form), submit.call(form)));

function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

function choose(select, wanted) {
  const options = [...select.options];
  const option = options.find((o) => o.value === wanted) ?? options.find((o) => o.label.trim() === wanted.trim());
  if (!option) return `the <select> has no such option; it has ${options.slice(0, 20).map((o) => o.label).join(", ")}`;
  for (const other of options) other.selected = other === option;
  announce(select);
}

function scroller(element) {
  const scrolls = (node) =>
    node.scrollHeight > node.clientHeight && /auto|scroll/.test(getComputedStyle(node).overflowY);
  for (let node = element; node && node !== document.body; node = node.parentElement) {
    if (scrolls(node)) return node;
  }
  return document.body && scrolls(document.body) && document.documentElement.scrollHeight <= innerHeight
    ? document.body
    : document.scrollingElement;
}

/** Gives the point for the mouse. An element that the mouse can't reach is clicked from here. */
function click(element) {
  if (element.matches(":disabled")) return "the element is disabled";
  if (element instanceof HTMLOptionElement && element.closest("select")) {
    return choose(element.closest("select"), element.value);
  }
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const box = element.getClientRects()[0];
  const point = box && { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  if (point && window === top && element.contains(element.getRootNode().elementFromPoint(point.x, point.y))) {
    return point;
  }
  const details = { bubbles: true, cancelable: true, composed: true, view: window };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    element.dispatchEvent(new (type.startsWith("mouse") ? MouseEvent : PointerEvent)(type, details));
  }
}

function fill(target, value) {
  const element = target instanceof HTMLLabelElement ? (target.control ?? target) : target;
  if (element.matches(":disabled") || element.readOnly) return "the field is disabled or read-only";
  if (element instanceof HTMLSelectElement) return choose(element, value);
  if (element.type === "checkbox" || element.type === "radio") {
    if (element.checked === /^(|false|0|no|off)$/i.test(value)) element.click();
    return;
  }
  const isField = element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
  if (!isField && !element.isContentEditable) return `<${nameOf(element)}> is not a field`;
  if (element.type === "file") return "a file field can't be filled";
  const press = (type) => element.dispatchEvent(new KeyboardEvent(type, { bubbles: true, composed: true }));
  element.focus();
  press("keydown");
  if (isField) element.select();
  else getSelection().selectAllChildren(element);
  const takesText = !isField || /^(text|textarea|search|email|url|tel|password)$/.test(element.type);
  // Typing is done here, not by the protocol, which would give a secret to whichever frame took the focus.
  const hasFocus = element.getRootNode().activeElement?.contains(element);
  if (!(takesText && hasFocus && document.execCommand(value ? "insertText" : "delete", false, value))) {
    if (!isField) return "the field can't be typed into";
    // React hides the element's own setter, to tell its changes from a person's.
    const type = element instanceof HTMLInputElement ? HTMLInputElement : HTMLTextAreaElement;
    Object.getOwnPropertyDescriptor(type.prototype, "value").set.call(element, value);
    if (value && !element.value) return `the value does not suit a field of type ${element.type}`;
    element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  }
  press("keyup");
  // The focus stays, so that suggestions stay open.
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

let scrolled;
function scroll(element) {
  const box = scroller(element);
  if (!box) return;
  const before = box.scrollTop;
  scrolled = { box, height: box.scrollHeight };
  if (element && element !== box) element.scrollIntoView({ block: "end", behavior: "instant" });
  else box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
  // A page too short to scroll still waits for the event.
  if (box.scrollTop === before) {
    (box === document.scrollingElement ? document : box).dispatchEvent(new Event("scroll", { bubbles: true }));
  }
}

const ACTIONS = { click, fill, scroll };

Object.defineProperty(window, Symbol.for("webjig"), {
  value: Object.freeze({
    retire,
    change,
    snapshot,
    beginAction,
    look: (milliseconds) => settle(milliseconds).then(snapshot),
    element: (index) => elements[index] ?? null,
    isPresent: (index) => Boolean(elements[index]?.isConnected),
    hasLengthened: () => Boolean(scrolled && scrolled.box.scrollHeight > scrolled.height),
    act: (name, index, value) => ACTIONS[name](elements[index], value) ?? null,
    traverse: (entry) => (beginAction(), navigation.traverseTo(entry).committed.then(() => true, () => false)),
  }),
});
