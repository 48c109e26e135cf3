// How a record is named, and how a change of one of its values is shown.

import { fieldsOf, h, shown } from "../common/dom.js";

export function titleOf(record) {
  const texts = ["title", "name", ...fieldsOf([record])].map((name) => record[name]);
  const isText = (value) => typeof value === "string" && value && !/^https?:/.test(value);
  return (texts.find(isText) ?? record._url).slice(0, 100);
}

export function fieldChange(name, old, now) {
  const percent = typeof old === "number" && typeof now === "number" && old > 0 && (now - old) / old;
  const format = { style: "percent", signDisplay: "always", maximumSignificantDigits: 2 };
  return h(
    "div.change",
    {},
    h("b", {}, `${name} `),
    h("del", {}, shown(old)),
    " → ",
    h("ins", {}, shown(now)),
    percent !== false && h("span.quiet", {}, ` ${percent.toLocaleString("en", format)}`),
  );
}
