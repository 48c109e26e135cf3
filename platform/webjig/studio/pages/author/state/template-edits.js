// Reading and changing a template's object. It may be half written, so nothing here trusts its shape.

const BROWSER_ACTIONS = ["click", "fill", "press", "hover", "scroll", "wait", "run-js"];
const TRIMMING = /^\(\?s\)\^(?:\(\?:((?:\\.|[^\\])*?)\)\?)?\\s\*\(\.\*\?\)\\s\*(?:\(\?:(.*)\)\?)?\$$/;

const listOf = (value) => (Array.isArray(value) ? value : []);

// At any depth, each with the list that it is in.
export const allSteps = (steps) =>
  listOf(steps).flatMap((step) => [{ step, steps }, ...allSteps(step?.steps), ...allSteps(step?.else)]);

const extracts = (body) =>
  allSteps(body.script).filter(({ step }) => step?.do === "extract" && step.fields instanceof Object);

export const fieldNames = (body) => [
  ...new Set(extracts(body).flatMap(({ step }) => Object.keys(step.fields))),
];

export const carriesOn = (body) => allSteps(body.script).some(({ step }) => step?.carry);

// Whether its crawl goes all over the site for pages that are one record each.
export const findsPagesByLinks = (body) =>
  body.links !== "none" && !allSteps(body.script).some(({ step }) => ["loop", "follow"].includes(step?.do));

// What the browser does before anything is read.
export function leadingActions(body) {
  const steps = listOf(body.script);
  const end = steps.findIndex((step) => !BROWSER_ACTIONS.includes(step?.do) || step.steps);
  return end < 0 ? steps : steps.slice(0, end);
}

export function sourceOf(body, name) {
  const source = extracts(body).find(({ step }) => Object.hasOwn(step.fields, name))?.step.fields[name];
  return typeof source === "string" ? { xpath: source } : { ...source };
}

// A key whose value is empty is taken out.
export function setFieldKeys(body, name, keys) {
  const source = Object.entries({ ...sourceOf(body, name), ...keys }).filter(([, value]) => value !== "");
  extracts(body).find(({ step }) => Object.hasOwn(step.fields, name)).step.fields[name] =
    Object.fromEntries(source);
}

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const referenceTo = (name) => new RegExp(`(?<=\\brecord(?:\\[|\\.get\\())(['"])${escaped(name)}\\1`, "g");

// The regex that takes those texts off a value's start and end.
export function trimming(start, end) {
  const optional = (text) => (text.trim() ? `(?:${escaped(text.trim())})?` : "");
  return (start + end).trim() && `(?s)^${optional(start)}\\s*(.*?)\\s*${optional(end)}$`;
}

// The two texts of such a regex; null for any other.
export function trimmedBy(regex) {
  const match = regex == null ? [] : String(regex).match(TRIMMING);
  return match && [match[1], match[2]].map((text) => (text ?? "").replace(/\\(.)/g, "$1"));
}

function replaceInStrings(part, replace) {
  for (const [key, value] of Object.entries(part))
    if (typeof value === "string") part[key] = replace(value);
    else if (value instanceof Object) replaceInStrings(value, replace);
}

function renameInKeys(body, name, newName) {
  for (const key of ["key", "volatile"].filter((key) => listOf(body[key]).includes(name))) {
    body[key] = body[key].map((own) => (own === name ? newName : own)).filter(Boolean);
    // The rest of a key would merge records that differ.
    if (!body[key].length || (key === "key" && !newName)) delete body[key];
  }
}

export function renameField(body, name, newName) {
  for (const { step } of extracts(body))
    step.fields = Object.fromEntries(
      Object.entries(step.fields).map(([own, source]) => [own === name ? newName : own, source]),
    );
  const literal = `'${newName.replace(/['\\]/g, "\\$&")}'`;
  replaceInStrings(listOf(body.script), (text) => text.replace(referenceTo(name), () => literal));
  renameInKeys(body, name, newName);
}

export function removeField(body, name) {
  for (const { step, steps } of extracts(body)) {
    delete step.fields[name];
    if (!Object.keys(step.fields).length) steps.splice(steps.indexOf(step), 1);
  }
  replaceInStrings(listOf(body.script), (text) => {
    if (referenceTo(name).test(text)) throw new Error(`The script needs the field ${name}: ${text}`);
    return text;
  });
  renameInKeys(body, name, null);
}
