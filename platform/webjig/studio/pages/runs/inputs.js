// Inputs that the forms for a crawl and for a schedule share.

import { get, post } from "../common/api.js";
import { h, labelled, option } from "../common/dom.js";

export const paramsText = (params) =>
  Object.entries(params)
    .map((pair) => pair.join("="))
    .join(" ");

// A list of the sets and templates. Its `names()` are the chosen ones.
export async function namesSelect(preset = []) {
  const [templates, sets] = await Promise.all([get("templates"), get("sets")]);
  const choice = (names) =>
    option(JSON.stringify(names), names.join(", ") || "all templates", String(names) === String(preset));
  const group = (label, names) =>
    names.length > 0 &&
    h(
      "optgroup",
      { label },
      names.map((name) => choice([name])),
    );
  const select = h(
    "select",
    {},
    choice([]),
    preset.length > 1 && choice(preset),
    group("Sets", Object.keys(sets)),
    group(
      "Templates",
      templates.map((own) => own.name),
    ),
  );
  return Object.assign(select, { names: () => JSON.parse(select.value) });
}

// The settings of a crawl of what `select` names. An empty input shows, and stands for, what its last run had.
export async function settingsInputs(select) {
  const delay = h("input.short", { type: "number", min: 0, step: "any" });
  const [params, agent] = [h("input"), h("input")];
  const archive = h("input", { type: "checkbox" });
  const origin = h("p.quiet.lines");
  async function showUsual() {
    const names = select.names();
    const plan = await post("next-crawl", { names });
    if (String(names) !== String(select.names())) return;
    delay.placeholder = plan.settings.delay;
    params.placeholder = paramsText(plan.params) || "name=value";
    agent.placeholder = plan.settings.user_agent ?? "webjig";
    archive.checked = plan.like_run ? plan.settings.archive : true;
    origin.textContent = plan.like_run ? `What you leave empty is as in run ${plan.like_run}.` : "";
  }
  select.addEventListener("change", showUsual);
  await showUsual();
  return {
    origin,
    elements: [
      labelled("Delay (s)", delay),
      labelled("Parameters", params),
      labelled("User agent", agent),
      labelled("Archive the pages", archive),
    ],
    set(values, ownParams) {
      [delay.value, agent.value, params.value] = [
        values.delay ?? "",
        values.user_agent ?? "",
        paramsText(ownParams),
      ];
      archive.checked = values.archive ?? false;
    },
    // Only those that were typed.
    values: () => ({
      ...(delay.value !== "" && { delay: Number(delay.value) }),
      ...(params.value.trim() && { params: readParams(params.value) }),
      ...(agent.value.trim() && { user_agent: agent.value.trim() }),
      archive: archive.checked,
    }),
  };
}

function readParams(text) {
  if (!/^\s*\w+=/.test(text)) throw new Error("Write parameters as name=value, separated by spaces.");
  return Object.fromEntries(
    [...text.trim().matchAll(/(\w+)=(.*?)(?=\s+\w+=|$)/g)].map((pair) => pair.slice(1)),
  );
}
