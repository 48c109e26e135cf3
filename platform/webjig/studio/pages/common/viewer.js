// A scraped page in a sandbox that runs no script. This page listens to it from outside.

import { h } from "./dom.js";

// `onLoad` is given each document that it shows.
export function pageViewer(onLoad) {
  const frame = h("iframe.viewer", { sandbox: "allow-same-origin", title: "The page" });
  frame.onload = () => {
    const page = frame.contentDocument;
    if (page.URL === "about:blank") return;
    page.addEventListener("click", (event) => event.preventDefault(), true);
    onLoad?.(page);
    frame.dataset.ready = "";
  };
  return Object.assign(frame, {
    show(view, number = 0) {
      const source = `/api/views/${view}/pages/${number}`;
      if (frame.getAttribute("src") === source) return;
      delete frame.dataset.ready;
      frame.src = source;
    },
  });
}
