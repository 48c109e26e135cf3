// Parts of a screen that keep themselves up to date.

import { fill, h } from "./dom.js";

let pressed = null; // replacing it before the button is let go would swallow the click
addEventListener("pointerdown", ({ target }) => (pressed = target), true);
for (const name of ["pointerup", "pointercancel", "contextmenu", "blur"])
  addEventListener(name, () => (pressed = null));

const markup = (element) => element.innerHTML.replace(/ aria-busy="\w+"/g, "");
const focusable = (element) => [...element.querySelectorAll("a, button, [tabindex]")];
const identity = (element) =>
  `${element.localName} ${element.href ?? element.ariaLabel ?? element.textContent}`;

// As `fill`, but the focus and the scrolling stay, and nothing is touched if it would look the same.
export function redraw(element, ...children) {
  const wanted = fill(h("div"), children);
  if (markup(wanted) === markup(element) || element.contains(pressed)) return;
  const focused = element.contains(document.activeElement) && document.activeElement;
  const scrolled = [...element.querySelectorAll(".scrolling")].map((own) => [own.scrollLeft, own.scrollTop]);
  fill(element, [...wanted.childNodes]);
  element.querySelectorAll(".scrolling").forEach((own, n) => own.scrollTo(...(scrolled[n] ?? [0, 0])));
  if (!focused) return;
  const isSame = (own) =>
    focused.matches(".scrolling") ? own.matches(".scrolling") : identity(own) === identity(focused);
  focusable(element).find(isSame)?.focus({ preventScroll: true });
}

// Calls `work` now, and then every so often for as long as the element is on the screen.
export async function poll(element, seconds, work) {
  await work();
  const again = async () => {
    if (!element.isConnected) return;
    try {
      if (!document.hidden) await work();
      element.classList.remove("stale");
    } catch {
      element.classList.add("stale");
    }
    setTimeout(again, 1000 * seconds);
  };
  setTimeout(again, 1000 * seconds);
}

// An element with what `content` gives. Its `refresh` asks again, and is passed to `content` too.
export async function live(seconds, content) {
  const element = h("div");
  let asked = 0;
  async function refresh() {
    const turn = ++asked;
    const children = await content(refresh);
    if (turn === asked) redraw(element, children);
  }
  await poll(element, seconds, refresh);
  return Object.assign(element, { refresh });
}
