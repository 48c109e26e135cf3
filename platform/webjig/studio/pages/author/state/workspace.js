// The drafts that are being edited together: a template, and perhaps that of its items' pages.

import { post } from "../../common/api.js";
import { parsed } from "../../json/json.js";
import { History } from "./history.js";
import { Task } from "./task.js";
import { carriesOn } from "./template-edits.js";

// What an item's page needs to be crawled with its list, and as the same user.
const INHERITED_KEYS = ["login", "auth", "headers", "sets"];
const TYPING_PAUSE = 300; // ms, before the preview follows
const TYPING_STEP = 1500; // ms of no typing that begin a new step to undo

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

export const laidOut = async (value, like) => (await post("layouts", { value, like })).text;

export class Workspace {
  drafts = [];
  draft = null; // the one that is shown
  params = {};
  message = ""; // about the latest change
  notes = [];
  failure = null;
  field = null; // the one that is chosen
  task = null;
  history = new History();
  onchange = () => {};
  #queue = Promise.resolve();
  #typing = { timer: null, at: -Infinity };

  get isUnsaved() {
    return this.drafts.some((draft) => draft.isUnsaved);
  }

  // Runs `work(task)` after all earlier work, as one step to undo, and then previews the result.
  run(label, work) {
    return this.#enqueue(label, async (task) => {
      const before = this.#snapshot();
      this.failure = null;
      try {
        const carried = this.#listCarriesOn();
        await work(task);
        if (carried && !this.#listCarriesOn()) this.drafts = [(this.draft = this.drafts[0])];
        await this.inherit();
      } finally {
        if (before.draft && this.#differsFrom(before)) this.#remember(before);
      }
    });
  }

  undo() {
    return this.#enqueue(null, () => this.#restore(this.history.undo(this.#snapshot())));
  }

  redo() {
    return this.#enqueue(null, () => this.#restore(this.history.redo(this.#snapshot())));
  }

  type(text) {
    if (performance.now() - this.#typing.at > TYPING_STEP) this.#remember(this.#snapshot());
    this.draft.text = text;
    clearTimeout(this.#typing.timer);
    const timer = setTimeout(() => this.#enqueue("Previewing", () => (this.failure = null)), TYPING_PAUSE);
    this.#typing = { timer, at: performance.now() };
  }

  // Gives the draft that object, with the comments that it has. `basis` is the text that it was made from.
  async replace(draft, body, basis = draft.text) {
    const text = isSame(body, parsed(basis)) ? basis : await laidOut(body, basis);
    if (draft.text !== basis)
      throw new Error("You have typed in the JSON meanwhile, so that is left as it is.");
    draft.text = text;
  }

  // `change` edits the draft's object in place.
  async edit(draft, change) {
    const body = parsed(draft.text);
    if (!body) throw new Error("Correct the template's JSON first.");
    change(body);
    await this.replace(draft, body);
  }

  async open(task, draft, url, { runsScript = false, isBrief = runsScript, like = [] } = {}) {
    const request = { url, like, template: draft.text, params: this.params };
    const view = await task.post("views", { ...request, runs_script: runsScript, is_brief: isBrief });
    Object.assign(draft, { view: { ...view, like, isBrief, hasRun: runsScript, hidden: [] }, page: null });
    await this.preview(task, draft);
  }

  async preview(task, draft) {
    const { text, view } = draft;
    let outcome;
    try {
      const request = { ...draft.request, page: draft.page };
      const answer = await task.post(view ? ["views", view.id, "preview"] : "checks", request);
      outcome = { preview: view && answer, error: null };
    } catch (error) {
      outcome = { error: task.isCancelled ? "The preview was cancelled." : error.message };
    }
    if (text === draft.text) Object.assign(draft, outcome);
  }

  // Shows what the task is doing now.
  report(task, label) {
    task.label = label;
    this.onchange();
  }

  // An item's page follows its list in each of those keys, unless it was given a value of its own.
  async inherit() {
    for (const draft of this.drafts.filter(({ list, text }) => list && parsed(list.text) && parsed(text))) {
      const [list, { inherited }] = [draft.list.body, draft];
      await this.edit(draft, (body) => {
        for (const key of INHERITED_KEYS) if (isSame(body[key], inherited[key])) body[key] = list[key];
        if (list.login && list.fetch && !isSame(list.login, inherited.login)) body.fetch = list.fetch;
      });
      draft.inherited = list;
    }
  }

  #enqueue(label, work) {
    const attempt = async () => {
      const task = (this.task = new Task(label));
      this.onchange();
      try {
        await work(task);
      } catch (error) {
        if (task.isCancelled) this.message = "Cancelled.";
        else this.failure = error.message;
      }
      if (task.isCancelled) this.task = new Task("Previewing");
      if (this.draft) await this.preview(this.task, this.draft);
      this.task = null;
      this.onchange();
    };
    return (this.#queue = this.#queue.then(attempt, attempt));
  }

  // Once it stops doing so, the draft for its items' pages has no use.
  #listCarriesOn() {
    return this.drafts.length > 1 && carriesOn(this.drafts[0].body);
  }

  #remember(snapshot) {
    this.history.remember(snapshot);
    this.#typing.at = -Infinity;
  }

  #snapshot() {
    const states = this.drafts.map(({ text, view, inherited, preview }) => ({
      text,
      view,
      inherited,
      preview,
    }));
    return { drafts: this.drafts, draft: this.draft, states };
  }

  #differsFrom({ states }) {
    return !isSame(...[states, this.drafts].map((own) => own.map(({ text }) => text)));
  }

  #restore({ drafts, draft, states }) {
    Object.assign(this, { drafts, draft, message: "", notes: [], failure: null });
    for (const [n, own] of drafts.entries()) Object.assign(own, states[n], { page: null });
    this.#typing.at = -Infinity;
  }
}
