// What is wrong with the draft or its preview, each with the way out.

import { button, fill, h, notice } from "../../common/dom.js";
import { changeSeeds } from "../actions/opening.js";
import { whenChanged } from "./controls.js";

const MOST_SHOWN = 3;

function runScript(workspace) {
  const { draft } = workspace;
  const options = { runsScript: true, like: draft.view.like };
  return workspace.run("Running the script", (task) =>
    workspace.open(task, draft, draft.view.asked, options),
  );
}

function some(kind, texts) {
  const more = texts.length - MOST_SHOWN;
  return [
    texts.slice(0, MOST_SHOWN).map((text) => notice(kind, text)),
    more > 0 &&
      h(
        "details",
        {},
        h("summary.pad", {}, `${more} more`),
        texts.slice(MOST_SHOWN).map((text) => notice(kind, text)),
      ),
  ];
}

export function problemList(workspace) {
  const element = h("div");
  const reach = (text, change) =>
    button(text, () => workspace.run(null, (task) => changeSeeds(workspace, task, workspace.draft, change)));
  const show = whenChanged(({ error, needsRun, unreached, hasSeeds, faults, notes }) => {
    const run = button("Run the script", () => runScript(workspace));
    const remedy = hasSeeds
      ? reach("Start the crawl here", "replace")
      : reach("Read such pages too", "pattern");
    if (error) return fill(element, notice("bad", error));
    if (needsRun)
      return fill(element, notice("note", "The script acts on the page, so it must run there. ", run));
    fill(
      element,
      unreached && notice("note", `${unreached} `, remedy),
      some("bad", faults),
      some("note", notes),
    );
  });
  return Object.assign(element, {
    draw() {
      const { error, preview, fields, seeds } = workspace.draft;
      const { errors = [], rejects = [], notes = [] } = preview?.trial ?? {};
      show({
        error,
        needsRun: preview?.needs_run,
        unreached: fields.length > 0 && preview?.unreached,
        hasSeeds: seeds.length > 0,
        faults: [...new Set([...errors, ...rejects.map((text) => `Rejected: ${text}`)])],
        notes: [...workspace.notes, ...(fields.length ? notes : [])],
      });
    },
  });
}
