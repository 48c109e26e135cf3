// The shown page, with its marks and its clicks.

import { pageViewer } from "../../common/viewer.js";
import { elementAt, overlayAround, scrollBoxAround, unlock, valuesOn } from "./pointing.js";

const NUMBER = "data-webjig";
const STYLE = `
  * { pointer-events: auto !important; cursor: pointer !important; }
  iframe { pointer-events: none !important; }
  [data-webjig-item] { outline: 1.5px dashed #0f766e !important; outline-offset: 1px; }
  [data-webjig-field] { background-color: #14b8a62e !important; box-shadow: 0 0 0 1.5px #14b8a6 !important; border-radius: 2px; }
  [data-webjig-chosen] { background-color: #fbbf2455 !important; box-shadow: 0 0 0 2.5px #d97706 !important; border-radius: 2px; }
  [data-webjig-pointed] { outline: 2px solid #2563eb !important; outline-offset: 1px; }
  [data-webjig-hidden] { display: none !important; }`;

function numberOf(element) {
  const number = element?.closest(`[${NUMBER}]`)?.getAttribute(NUMBER);
  return number == null ? null : Number(number);
}

// `onPick` is given the element's number, and those of the overlay that it may be in. `onKey` gets other keys.
export function pagePicker(onPick, onKey) {
  const frame = pageViewer(listen);
  let [marks, pointed] = [{}, null];

  function point(element) {
    if (element === pointed) return;
    pointed?.removeAttribute(`${NUMBER}-pointed`);
    (pointed = element)?.setAttribute(`${NUMBER}-pointed`, "");
  }

  function pick(element) {
    if (numberOf(element) !== null && !element.matches("html, body"))
      onPick({ element: numberOf(element), overlay: overlayAround(element).map(numberOf) });
  }

  function onkeydown(event) {
    const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    if (!by && event.key !== "Enter") return onKey(event);
    event.preventDefault();
    if (!by) return pick(pointed);
    const values = valuesOn(frame.contentDocument);
    point(values[Math.max(0, values.indexOf(pointed) + by)] ?? pointed);
    pointed?.scrollIntoView({ block: "nearest" });
  }

  function draw(page) {
    const byNumber = new Map([...page.querySelectorAll(`[${NUMBER}]`)].map((each) => [numberOf(each), each]));
    for (const [kind, numbers] of Object.entries(marks)) {
      for (const element of page.querySelectorAll(`[${NUMBER}-${kind}]`))
        element.removeAttribute(`${NUMBER}-${kind}`);
      for (const number of numbers) byNumber.get(number)?.setAttribute(`${NUMBER}-${kind}`, "");
    }
  }

  function listen(page) {
    const sheet = new frame.contentWindow.CSSStyleSheet();
    sheet.replaceSync(STYLE);
    page.adoptedStyleSheets = [sheet];
    unlock(page);
    const meant = ({ clientX, clientY }) => elementAt(page, clientX, clientY);
    page.addEventListener("mousemove", (event) => point(meant(event)));
    page.addEventListener("click", (event) => pick(event.detail ? meant(event) : event.target), true);
    page.addEventListener("keydown", onkeydown);
    for (const element of page.querySelectorAll("a, button, input, select, textarea")) element.tabIndex = -1;
    draw(page);
  }

  const marked = (kind) => frame.contentDocument?.querySelector(`[${NUMBER}-${kind}]`);
  return Object.assign(frame, {
    title: "The page. Arrow keys move over its values, and Enter picks one.",
    mark(wanted) {
      marks = wanted;
      if ("ready" in frame.dataset && frame.contentDocument) draw(frame.contentDocument);
    },
    reveal: () => marked("chosen")?.scrollIntoView({ block: "nearest" }),
    scrollBox: () => numberOf(scrollBoxAround(marked("item"))),
  });
}
