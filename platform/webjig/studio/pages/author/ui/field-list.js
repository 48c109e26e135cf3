// The template's fields: each with its name and a sample, and the chosen one with its settings.

import { button, fill, h, labelled, option, shown } from "../../common/dom.js";
import { configure, remove, rename } from "../actions/editing.js";
import { sourceOf, trimmedBy, trimming } from "../state/template-edits.js";
import { arrange, lastingInput, whenChanged } from "./controls.js";

const CONVERSIONS = {
  "": "As it is",
  "number(value)": "A number",
  "pubDate(value)": "A date",
  "abs_url(value)": "A web address",
};

function fieldSettings(workspace, row, pickAgain) {
  const trim = () => configure(workspace, row.name, { regex: trimming(start.value, end.value) });
  const [start, end] = [0, 1].map(() => lastingInput({ class: "short" }, trim));
  const conversion = h("select", {
    onchange: () => configure(workspace, row.name, { then: conversion.value }),
  });
  const showConversion = whenChanged((then) => {
    const known = Object.entries({ ...CONVERSIONS, [then]: CONVERSIONS[then] ?? "As in the JSON" });
    fill(
      conversion,
      known.map(([value, text]) => option(value, text, value === then)),
    );
  });
  const element = h(
    "div.row.settings",
    {},
    labelled("Trim from the start", start),
    labelled("from the end", end),
    labelled("Read as", conversion),
    button("Pick again", () => pickAgain(row.name)),
  );
  return Object.assign(element, {
    draw(source) {
      const trimmed = trimmedBy(source.regex);
      for (const [n, input] of [start, end].entries()) {
        input.show(trimmed?.[n] ?? "");
        input.disabled = !trimmed;
        input.title = trimmed ? "" : "The field has a regex of its own. Change that in the JSON.";
      }
      showConversion(String(source.then ?? ""));
    },
  });
}

function fieldRow(workspace, { choose, pickAgain }) {
  const row = h("li", { onclick: () => choose(row.name) });
  const input = lastingInput({ onfocus: () => choose(row.name) }, async (name) => {
    if (name && name !== row.name) await rename(workspace, row.name, (row.newName = name));
  });
  const [sample, matches] = [h("span.sample"), h("span.quiet")];
  const removal = button("✕", () => remove(workspace, row.name), "icon");
  const settings = fieldSettings(workspace, row, pickAgain);
  return Object.assign(fill(row, h("div.summary", {}, input, sample, matches, removal), settings), {
    draw(name, body, records) {
      Object.assign(row, { name, ariaCurrent: name === workspace.field ? "true" : null });
      input.show(name);
      input.setAttribute("aria-label", `Name of the field ${name}`);
      removal.setAttribute("aria-label", `Remove the field ${name}`);
      const values = records.map((record) => record[name]).filter((value) => value != null && value !== "");
      fill(sample, shown(values[0]));
      matches.textContent = records.length > 1 ? `${values.length} of ${records.length}` : "";
      settings.hidden = name !== workspace.field;
      settings.draw(sourceOf(body, name));
    },
  });
}

// `choose` and `pickAgain` are given a field's name.
export function fieldList(workspace, handlers) {
  const list = h("ul.fields", { "aria-label": "Fields" });
  return Object.assign(list, {
    draw(records) {
      const { body, fields } = workspace.draft;
      const rows = [...list.children];
      const rowOf = (name) =>
        rows.find((row) => row.name === name) ??
        rows.find((row) => row.newName === name && !fields.includes(row.name)) ??
        fieldRow(workspace, handlers);
      arrange(list, fields.map(rowOf));
      for (const [n, name] of fields.entries()) list.children[n].draw(name, body, records);
    },
  });
}
