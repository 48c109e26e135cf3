// Building blocks of every screen. A string is always put in as text, never as markup.

import { reworded } from "./wording.js";

export function h(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const isDrawn = ["svg", "path", "line", "text", "circle"].includes(tag);
  const element = isDrawn
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "value" || key === "checked") element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(
    ...children.flat(9).filter((child) => child != null && child !== false && child !== ""),
  );
  return element;
}

export const count = (number) => (number ?? 0).toLocaleString("en", { maximumFractionDigits: 6 });
export const some = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const when = (moment) =>
  new Date(typeof moment === "number" ? 1000 * moment : moment).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
export const route = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;
export const link = (text, ...parts) => h("a", { href: route(...parts) }, text);
export const badge = (state) => h("span.badge", { "data-state": state }, state);
const inStudioTerms = (child) => (typeof child === "string" ? reworded(child) : child);
export const notice = (kind, ...children) =>
  h(`div.notice.${kind}`, { role: kind === "bad" && "alert" }, children.map(inStudioTerms));
export const card = (title, ...children) => h("section.card", {}, title && h("h2", {}, title), children);
export const empty = (title, text, action) =>
  h("div.empty", {}, h("h2", {}, title), h("p", {}, text), action);
export const heading = (title, ...actions) =>
  h("div.heading", {}, h("h1", {}, title), h("div.row", {}, actions));
export const labelled = (text, input) =>
  h("label", {}, input.type === "checkbox" ? [input, text] : [text, input]);
export const option = (value, text = value, selected = false) => h("option", { value, selected }, text);

export function address(url) {
  return /^https?:\/\//.test(url) ? h("a.url", { href: url, target: "_blank", rel: "noreferrer" }, url) : url;
}

export function shown(value) {
  if (value == null || value === "") return h("span.quiet", {}, "—");
  const isPlainList = Array.isArray(value) && value.every((each) => typeof each !== "object");
  return isPlainList ? value.join(", ") : typeof value === "object" ? JSON.stringify(value) : String(value);
}

export function table(headings, rows) {
  const cells = (row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, h("div", {}, cell))),
    );
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headings.map((text) => h("th", { scope: "col" }, text)),
    ),
  );
  return h("div.scrolling", { tabindex: 0 }, h("table", {}, head, h("tbody", {}, rows.map(cells))));
}

const OWN_FIELD = /^_(id|version|url|model|template|revision|fetched_at|gone_at)$/;

export const fieldsOf = (records) =>
  [...new Set(records.flatMap(Object.keys))].filter((name) => !OWN_FIELD.test(name));

export function toast(text, kind = "good") {
  const element = h(`div.toast.${kind}`, { onclick: () => element.remove() }, inStudioTerms(text));
  document.querySelector("#toasts").append(element);
  setTimeout(() => element.remove(), kind === "good" ? 4000 : 12000);
}

// Shows that the element is at work, and what went wrong if it did.
export async function busy(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    toast(error.message, "bad");
  } finally {
    element.ariaBusy = "false";
  }
}

export function button(text, work, kind = "plain", attributes = {}) {
  const element = h(
    `button.${kind}`,
    { type: "button", onclick: () => busy(element, work), ...attributes },
    text,
  );
  return element;
}

export function form(work, action, ...children) {
  const submit = h("button.primary", {}, action);
  const onsubmit = (event) => {
    event.preventDefault();
    busy(submit, work);
  };
  return h("form.row", { onsubmit }, children, submit);
}

export function confirmed(title, text, action) {
  return new Promise((resolve) => {
    const answer = (yes) => () => dialog.close(yes ? "yes" : "");
    const buttons = h(
      "div.row.end",
      {},
      button("Cancel", answer(false)),
      button(action, answer(true), "primary"),
    );
    const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), h("p.lines", {}, text), buttons);
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
    document.body.append(dialog);
    dialog.showModal();
  });
}

// Each pane is built when its tab is chosen.
export function tabs(label, panes) {
  const panel = h("div.panel", { role: "tabpanel" });
  const list = h("div.tabs", { role: "tablist", "aria-label": label });
  const names = Object.keys(panes);
  async function choose(name) {
    for (const tab of list.children) {
      tab.ariaSelected = String(tab.textContent === name);
      tab.tabIndex = tab.textContent === name ? 0 : -1;
    }
    element.chosen = name;
    const content = await Promise.resolve(panes[name]()).catch((error) => notice("bad", error.message));
    if (element.chosen === name) fill(panel, content);
  }
  fill(
    list,
    names.map((name) => h("button", { type: "button", role: "tab", onclick: () => choose(name) }, name)),
  );
  list.onkeydown = ({ key }) => {
    const next = list.children[names.indexOf(element.chosen) + { ArrowLeft: -1, ArrowRight: 1 }[key]];
    next?.focus();
    next?.click();
  };
  const element = Object.assign(h("div.tabbed", {}, list, panel), { choose });
  choose(names[0]);
  return element;
}
