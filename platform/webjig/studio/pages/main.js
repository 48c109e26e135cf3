import { authorScreen } from "./author/author.js";
import { button, empty, fill, h, link } from "./common/dom.js";
import { homeScreen } from "./home/home.js";
import { changesScreen } from "./records/changes.js";
import { healthScreen } from "./runs/health.js";
import { get } from "./common/api.js";
import { modelScreen } from "./templates/models.js";
import { recordScreen } from "./records/record.js";
import { recordsScreen } from "./records/records.js";
import { runScreen } from "./runs/run.js";
import { runsScreen } from "./runs/runs.js";
import { reworded } from "./common/wording.js";
import { templateScreen } from "./templates/template.js";
import { templatesScreen } from "./templates/templates.js";

// By the first part of the address: its section, and its screens without and with a name.
const SCREENS = {
  home: ["home", homeScreen],
  author: ["author", authorScreen, authorScreen],
  templates: ["templates", templatesScreen, templateScreen],
  models: ["templates", modelScreen, modelScreen],
  runs: ["runs", runsScreen, runScreen],
  records: ["records", recordsScreen, recordScreen],
  changes: ["changes", changesScreen],
  health: ["health", healthScreen, healthScreen],
};
const main = document.querySelector("main");

// With no template yet, the first thing to do is to make one.
async function chooseStartScreen() {
  const templates = await get("templates").catch(() => null);
  if (!location.hash) history.replaceState(null, "", templates?.length === 0 ? "#/author" : "#/home");
}

async function show() {
  if (!location.hash) await chooseStartScreen();
  const hash = location.hash;
  const [place, query] = hash.slice(2).split("?");
  const [first, ...rest] = place.split("/");
  const [section, ...screens] = Object.hasOwn(SCREENS, first) ? SCREENS[first] : SCREENS.home;
  for (const item of document.querySelectorAll("nav a"))
    item.ariaCurrent = item.hash === `#/${section}` ? "page" : null;
  document.title = `${section[0].toUpperCase()}${section.slice(1)} · webjig`;
  main.ariaBusy = "true";
  let content;
  try {
    const names = screens.length > 1 ? rest.map(decodeURIComponent) : [];
    content = await screens[names.length ? 1 : 0](...names, new URLSearchParams(query));
  } catch (error) {
    const ways = h("div.row.centre", {}, link("Back", section), button("Try again", show));
    content = h("div.page", { role: "alert" }, empty("This can't be shown", reworded(error.message), ways));
  }
  if (hash !== location.hash) return;
  fill(main, content).ariaBusy = "false";
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();
