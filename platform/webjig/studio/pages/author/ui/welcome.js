// The first step of a new template: which page?

import { button, fill, form, h, labelled, link, notice } from "../../common/dom.js";
import { openNew } from "../actions/opening.js";
import { signInFirst } from "../actions/sign-in.js";
import { taskStatus } from "./controls.js";

export function welcome(workspace) {
  const url = h("input.grow", {
    "aria-label": "Page address",
    placeholder: "https://shop.example/products",
    required: true,
    autofocus: true,
  });
  const browser = h("input", { type: "checkbox" });
  const [failure, status] = [h("div"), taskStatus(workspace)];
  const signIn = () =>
    workspace.run(null, (task) => signInFirst(workspace, task, url.value, browser.checked));
  const element = h(
    "div.welcome",
    {},
    h("h1", {}, "Which page has your data?"),
    h("p", {}, "Open it, and webjig proposes its list and fields. Click on the page to correct them."),
    form(() => openNew(workspace, url.value, browser.checked), "Open", url),
    labelled("Its data is loaded by scripts: use a browser", browser),
    status,
    failure,
    h("p.quiet", {}, "Or edit one of the ", link("stored templates", "templates"), "."),
  );
  return Object.assign(element, {
    draw() {
      const isRefused = /\b40[13]\b/.test(workspace.failure);
      status.draw();
      fill(
        failure,
        workspace.failure && notice("bad", `${workspace.failure} `, isRefused && button("Sign in…", signIn)),
      );
    },
  });
}
