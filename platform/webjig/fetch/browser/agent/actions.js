// What a person does to an element. A text result is the reason why it can't be done.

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

/** Brings the element into sight, and gives the point where the mouse reaches it, if there is one. */
function pointAt(element) {
  reveal(element);
  const box = element.getClientRects()[0];
  const point = box && { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  if (point && window === top && element.contains(element.getRootNode().elementFromPoint(point.x, point.y))) {
    return point;
  }
}

/** For an element that the mouse can't reach. */
function pretend(element, types) {
  const details = { bubbles: true, cancelable: true, composed: true, view: window };
  for (const type of types) {
    element.dispatchEvent(new (type.startsWith("mouse") ? MouseEvent : PointerEvent)(type, details));
  }
}

const CLICK_EVENTS = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
let clickWatch;

/** If the element moves away before the mouse is pressed or released, it gets the missed events by script. */
function watchClick(element, { x, y }) {
  const watch = (clickWatch = new AbortController());
  const isAtPoint = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  const hasMoved = () => element.isConnected && ![...element.getClientRects()].some(isAtPoint);
  let missed;
  const intercept = (event) => {
    if (!event.isTrusted) return;
    if (!missed && !event.composedPath().includes(element) && hasMoved()) {
      missed = CLICK_EVENTS.slice(CLICK_EVENTS.indexOf(event.type));
    }
    if (event.type === "click") watch.abort();
    if (!missed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type === "click") pretend(element, missed);
  };
  for (const type of CLICK_EVENTS) addEventListener(type, intercept, { capture: true, signal: watch.signal });
}

function click(element) {
  clickWatch?.abort();
  if (element.matches(":disabled")) return "the element is disabled";
  if (element instanceof HTMLOptionElement && element.closest("select")) {
    return choose(element.closest("select"), element.value);
  }
  const point = pointAt(element);
  if (point) watchClick(element, point);
  else pretend(element, CLICK_EVENTS);
  return point;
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

function hover(element) {
  return pointAt(element) ?? pretend(element, ["pointerover", "pointerenter", "mouseover", "mouseenter", "mousemove"]);
}

const focus = (element) => element?.focus();
const reveal = (element) => element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });

function isClickable(element) {
  const isOff = element.closest(':disabled, [aria-disabled="true"]') || element.matches("[disabled], .disabled, .disabled > *");
  const isShown = element.checkVisibility({ visibilityProperty: true });
  return !isOff && isShown && getComputedStyle(element).pointerEvents !== "none";
}

let clickedForMore;
/** The visible texts, links and pictures, but for those of the button, which may change its label. */
function shownContent(button) {
  clickedForMore = button ?? clickedForMore;
  const shown = [];
  const visit = (root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const element = node instanceof Element ? node : (node.parentElement ?? root.host);
      if (node.shadowRoot) visit(node.shadowRoot);
      const value = node === element ? (node.getAttribute("href") ?? node.getAttribute("src")) : node.data.trim();
      if (value && !clickedForMore?.contains(element) && element.checkVisibility()) shown.push(value.slice(0, 300));
    }
  };
  visit(document);
  return shown;
}

const ACTIONS = { click, fill, hover, focus, reveal };

Object.defineProperty(window, Symbol.for("webjig"), {
  value: Object.freeze({
    retire,
    change,
    snapshot,
    beginAction,
    isWorking,
    look: (milliseconds) => settle(milliseconds).then(snapshot),
    element: (index) => elements[index] ?? null,
    isPresent: (index) => Boolean(elements[index]?.isConnected),
    isClickable: (index) => isClickable(elements[index]),
    shownContent: (index) => shownContent(elements[index]),
    scrollThrough: (index, ...rest) => scrollThrough(elements[index], ...rest),
    scrollScreen: (index) => scrollScreen(elements[index]),
    hasLengthened,
    expectDownload,
    takeDownload: () => download,
    act: (name, index, value) => ACTIONS[name](elements[index], value) ?? null,
    traverse: (entry) => (beginAction(), navigation.traverseTo(entry).committed.then(() => true, () => false)),
  }),
});
