// Writing a template by clicking on its page.

import { get, post, put, store } from "../shared/api.js";
import {
  busy,
  button,
  confirmed,
  fill,
  form,
  h,
  labelled,
  link,
  notice,
  option,
  route,
  tabs,
  toast,
} from "../shared/dom.js";
import { Draft } from "./draft.js";
import { jsonEditor } from "../json/editor.js";
import { laidOut } from "../json/json.js";
import { fieldsPane, stepsPane } from "./panes.js";
import { pageViewer } from "../shared/viewer.js";

const INTENTS = {
  auto: "Guess",
  value: "One value",
  list: "A list of values",
  next: "The next page",
  details: "An item's own page",
};
let drafts = []; // they last while other screens are looked at
const hasUnsaved = () => drafts.some((draft) => draft.text !== draft.savedText && draft.fields().length);
const mayDiscard = () =>
  !hasUnsaved() || confirmed("Discard the unsaved template?", "Its latest changes are not saved.", "Discard");
addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault());

export async function authorScreen(name) {
  const schema = await get("schema");
  const screen = h("div.author");
  const restart = () => fill(screen, drafts.length ? editingScreen(schema, restart) : welcome(restart));
  if (
    typeof name === "string" &&
    !drafts.some((draft) => draft.stored?.name === name && draft.text !== draft.savedText) &&
    (await mayDiscard())
  ) {
    const stored = await get(["templates", name]);
    drafts = [new Draft(stored.body, stored)];
    const { records } = await get("records", { filter: `_template:${JSON.stringify(name)}`, limit: 1 });
    const seed = drafts[0].body.seeds?.[0];
    const url = records[0]?._url ?? seed?.url ?? seed;
    if (url) await drafts[0].open(url).catch((error) => toast(error.message, "bad"));
  }
  return restart();
}

function welcome(restart) {
  const url = h("input.grow", {
    "aria-label": "Page address",
    placeholder: "https://shop.example/products",
    required: true,
    autofocus: true,
  });
  const browser = h("input", { type: "checkbox" });
  const failure = h("div");
  async function open() {
    const draft = new Draft(null);
    try {
      draft.text = laidOut((await draft.open(url.value, { in_browser: browser.checked })).template);
    } catch (error) {
      return fill(failure, notice("bad", error.message));
    }
    drafts = [draft];
    restart();
  }
  return h(
    "div.welcome",
    {},
    h("h1", {}, "Which page has your data?"),
    h("p", {}, "Open it, click the values that you want, and webjig writes the template."),
    form(open, "Open", url),
    labelled("Its data is loaded by scripts: use a browser", browser),
    failure,
    h("p.quiet", {}, "Or edit one of the ", link("stored templates", "templates"), "."),
  );
}

function editingScreen(schema, restart) {
  let draft = drafts[0];
  let [chosenField, chosenStep, typing] = [null, -1, null];
  let picks = Promise.resolve(); // one after another, as each builds on the last
  const viewer = pageViewer(
    (element) => (picks = picks.then(() => busy(stage, () => pick(element, intent.value)))),
  );
  const editor = jsonEditor("Template JSON", schema, (text) => {
    draft.text = text;
    clearTimeout(typing);
    typing = setTimeout(refresh, 300);
  });
  const url = h("input.grow", {
    "aria-label": "Page address",
    required: true,
    placeholder: "A page to try it on",
  });
  const name = h("input", {
    "aria-label": "Template name",
    onchange: () => change(() => draft.set({ ...draft.body, name: name.value })),
  });
  const intent = h(
    "select",
    {},
    Object.entries(INTENTS).map(([value, text]) => option(value, text)),
  );
  const hint = h("span.hint", { role: "status" });
  const switcher = h("div.switcher");
  const undo = button("Undo", () => change(() => draft.undo()));
  const [fields, steps] = [h("div"), h("div")];
  const stage = h(
    "div.stage",
    {},
    h("div.row.tools", {}, switcher, labelled("A click picks", intent), hint),
    viewer,
  );

  const actions = {
    rename: (field, newName) => change(() => draft.rename(field, (chosenField = newName))),
    run: () => change(() => draft.open(url.value, { runs_script: true })),
    choose(field) {
      chosenField = field;
      for (const row of fields.querySelectorAll("[data-name]"))
        row.ariaCurrent = row.dataset.name === field ? "true" : null;
      mark();
      viewer.reveal();
    },
    async step(number) {
      await change(() => (draft.page = draft.preview.steps[(chosenStep = number)].page));
      steps.querySelector("select").focus();
    },
    get suggestions() {
      const loop = draft.body.script?.find?.((step) => step.do === "loop");
      return (
        loop?.steps?.some((step) => step.do === "emit") &&
        button("Open each item's own page", () => pick(null, "details"))
      );
    },
  };

  function mark() {
    const matches = draft.preview?.matches ?? {};
    const loops = (draft.body.script ?? []).flatMap((step, n) =>
      ["loop", "follow"].includes(step?.do) ? (matches[`$.script[${n}]`] ?? []) : [],
    );
    const chosen =
      matches[side.chosen === "Steps" ? draft.preview?.steps[chosenStep]?.path : chosenField] ?? [];
    viewer.mark({ item: loops, field: draft.fields().flatMap((field) => matches[field.name] ?? []), chosen });
  }

  function draw() {
    if (draft.view) viewer.show(draft.view.id, draft.page);
    url.value = draft.view?.url ?? url.value;
    name.value = draft.body.name ?? name.value;
    undo.disabled = !draft.canUndo;
    editor.setText(draft.text);
    editor.setError(draft.error);
    const choice = (own) =>
      button(own.list ? "Item's page" : "List", () => change(() => (draft = own)), "plain", {
        "aria-pressed": String(own === draft),
      });
    fill(switcher, drafts.length > 1 && drafts.map(choice));
    fill(fields, fieldsPane(draft, chosenField, actions));
    fill(steps, stepsPane(draft, chosenStep, actions));
    mark();
  }

  async function refresh() {
    await draft.refresh();
    draw();
  }

  async function change(work) {
    await work();
    await refresh();
  }

  async function pick(element, wanted) {
    const picked = await post(["views", draft.view.id, "picks"], {
      ...draft.asAsked,
      element,
      intent: wanted,
    });
    draft.set(picked.template);
    [chosenField, hint.textContent, intent.value] = [picked.field, picked.message, "auto"];
    if (picked.details) {
      await draft.refresh();
      const [first, ...like] = draft.preview.carried.slice(0, 3).map((each) => each.url);
      const details = new Draft(laidOut(picked.details), null, draft);
      await details.open(first, { like });
      drafts = [draft, (draft = details)];
    }
    await refresh();
  }

  async function save() {
    const over = Object.fromEntries(
      drafts.filter((own) => own.stored).map(({ stored }) => [stored.name, stored.revision]),
    );
    const send = () => store("templates", { templates: drafts.map((own) => own.text), over });
    const added = await send().catch(async (error) => {
      const stored =
        error.kind === "conflict" &&
        drafts.find((own) => own.stored && error.message.startsWith(`${own.stored.name} is at`))?.stored;
      if (!stored) throw error;
      const { revision } = await get(["templates", stored.name]);
      const { lines } = await get(["differences", stored.name], { old: stored.revision, new: revision });
      const theirs = lines.filter((line) => /^[+-]/.test(line)).join("\n");
      if (
        !(await confirmed(
          `Someone else has saved ${stored.name}`,
          `Yours is not saved. Their change:\n\n${theirs}`,
          "Replace theirs",
        ))
      )
        return null;
      over[stored.name] = revision;
      return send();
    });
    for (const [n, own] of (added ?? []).entries())
      Object.assign(drafts[n], { stored: own, savedText: drafts[n].text });
    return added;
  }

  async function crawl() {
    const added = await save();
    if (!added) return;
    const names = draft.body.sets?.slice(0, 1) ?? [];
    await post("runs", {
      names: names.length ? names : added.map((each) => each.name),
      archive: true,
      fresh: true,
    });
    location.hash = route("runs", (await get("runs"))[0].run);
  }

  async function keepSample() {
    if (await save()) toast((await put(["views", draft.view.id, "samples", draft.stored.name])).message);
  }

  async function startAnew() {
    if (!(await mayDiscard())) return;
    drafts = [];
    history.replaceState(null, "", route("author"));
    restart();
  }

  const side = tabs("The template", { Fields: () => fields, JSON: () => editor, Steps: () => steps });
  const saving = [
    button("Keep as sample", keepSample),
    button("Save", save),
    button("Save and crawl", crawl, "primary"),
  ];
  const opening = form(() => change(() => draft.open(url.value)), "Open", url);
  opening.lastChild.className = "plain";
  draw();
  refresh();
  return [
    h("div.row.bar", {}, opening, h("div.row", {}, undo, button("New", startAnew), name, saving)),
    h("div.split", {}, stage, h("aside", {}, side)),
  ];
}
