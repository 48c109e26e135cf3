// A scraped page in a sandbox that runs no script. This page listens to it from outside.

import { h } from "./dom.js";

const NUMBER = "data-webjig";
const STYLE = `
  [data-webjig-item] { outline: 1.5px dashed #0f766e !important; outline-offset: 1px; }
  [data-webjig-field] { background-color: #14b8a62e !important; box-shadow: 0 0 0 1.5px #14b8a6 !important; border-radius: 2px; }
  [data-webjig-chosen] { background-color: #fbbf2455 !important; box-shadow: 0 0 0 2.5px #d97706 !important; border-radius: 2px; }
  [data-webjig-pointed] { outline: 2px solid #2563eb !important; outline-offset: 1px; cursor: pointer !important; }`;

export function pageViewer(onPick) {
  const frame = h("iframe.viewer", {
    sandbox: "allow-same-origin",
    title: "The page. Arrow keys move over its values, and Enter picks one.",
  });
  let marks = {};
  let pointed = null;

  function point(element) {
    pointed?.removeAttribute("data-webjig-pointed");
    (pointed = element)?.setAttribute("data-webjig-pointed", "");
  }

  function pick(element) {
    const number = element?.closest(`[${NUMBER}]`)?.getAttribute(NUMBER);
    if (number != null && element.localName !== "html" && element.localName !== "body")
      onPick(Number(number));
  }

  function step(page, by) {
    const hasText = (element) =>
      [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());
    const values = [...page.querySelectorAll("body *")].filter(
      (each) => (hasText(each) || each.localName === "img") && each.checkVisibility(),
    );
    point(values[Math.max(0, values.indexOf(pointed) + by)] ?? pointed);
    pointed?.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const page = frame.contentDocument;
    if (!page?.body) return;
    const byNumber = new Map(
      [...page.querySelectorAll(`[${NUMBER}]`)].map((each) => [Number(each.getAttribute(NUMBER)), each]),
    );
    for (const [kind, numbers] of Object.entries(marks)) {
      for (const element of page.querySelectorAll(`[${NUMBER}][${NUMBER}-${kind}]`))
        element.removeAttribute(`${NUMBER}-${kind}`);
      for (const number of numbers) byNumber.get(number)?.setAttribute(`${NUMBER}-${kind}`, "");
    }
  }

  frame.onload = () => {
    const page = frame.contentDocument;
    page.addEventListener("click", (event) => event.preventDefault(), true);
    if (!onPick) return;
    const sheet = new frame.contentWindow.CSSStyleSheet();
    sheet.replaceSync(STYLE);
    page.adoptedStyleSheets = [sheet];
    page.addEventListener("mouseover", ({ target }) => point(target));
    page.addEventListener("click", ({ target }) => pick(target), true);
    page.addEventListener("keydown", (event) => {
      const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
      if (by) step(page, by);
      else if (event.key === "Enter") pick(pointed);
      else return;
      event.preventDefault();
    });
    for (const element of page.querySelectorAll("a, button, input, select, textarea")) element.tabIndex = -1;
    frame.dataset.ready = "";
    draw();
  };

  return Object.assign(frame, {
    show(view, number = 0) {
      const source = `/api/views/${view}/pages/${number}`;
      if (frame.getAttribute("src") === source) return;
      delete frame.dataset.ready;
      frame.src = source;
    },
    mark(wanted) {
      marks = wanted;
      draw();
    },
    reveal: () =>
      frame.contentDocument?.querySelector("[data-webjig-chosen]")?.scrollIntoView({ block: "nearest" }),
  });
}
