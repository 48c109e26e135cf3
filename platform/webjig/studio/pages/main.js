import { authorScreen } from "./author/author.js";
import { empty, fill, h, link } from "./shared/dom.js";
import { healthScreen } from "./service/health.js";
import { modelScreen } from "./templates/models.js";
import { recordScreen } from "./records/record.js";
import { recordsScreen } from "./records/records.js";
import { runScreen } from "./runs/run.js";
import { runsScreen } from "./runs/runs.js";
import { templateScreen } from "./templates/template.js";
import { templatesScreen } from "./templates/templates.js";

// By the first part of the address: its section, and its screens without and with a name.
const SCREENS = {
  author: ["author", authorScreen, authorScreen],
  templates: ["templates", templatesScreen, templateScreen],
  models: ["templates", modelScreen, modelScreen],
  runs: ["runs", runsScreen, runScreen],
  records: ["records", recordsScreen, recordScreen],
  health: ["health", healthScreen, healthScreen],
};
const main = document.querySelector("main");

async function show() {
  const hash = location.hash;
  const [place, query] = hash.slice(2).split("?");
  const [first, ...rest] = place.split("/");
  const [section, ...screens] = Object.hasOwn(SCREENS, first) ? SCREENS[first] : SCREENS.author;
  for (const item of document.querySelectorAll("nav a"))
    item.ariaCurrent = item.hash === `#/${section}` ? "page" : null;
  document.title = `${section[0].toUpperCase()}${section.slice(1)} · webjig`;
  main.ariaBusy = "true";
  let content;
  try {
    content = await screens[rest.length ? 1 : 0](...rest.map(decodeURIComponent), new URLSearchParams(query));
  } catch (error) {
    content = h(
      "div.page",
      { role: "alert" },
      empty("This can't be shown", error.message, link("Back", section)),
    );
  }
  if (hash !== location.hash) return;
  fill(main, content).ariaBusy = "false";
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();
