// A template that is being written, with the page that it is tried on.

import { post } from "../shared/api.js";
import { laidOut, parsed } from "../json/json.js";

export class Draft {
  view = null; // {id, url}
  page = 0; // which of the view's pages is shown
  preview = null;
  error = null;
  #earlier = [];

  // `stored` is the name and revision that it began from, and `list` the draft that carries records to it.
  constructor(text, stored = null, list = null) {
    Object.assign(this, { text, stored, list, savedText: stored ? text : null });
  }

  get body() {
    return parsed(this.text) ?? {};
  }

  get asAsked() {
    const onward = this.list?.preview?.carried ?? [];
    const carried = (onward.find(({ url }) => url === this.view?.url) ?? onward[0])?.record;
    return { template: this.text, page: this.page, carried };
  }

  get canUndo() {
    return this.#earlier.length > 0;
  }

  // Each field's name, and the object that holds it in that body.
  fields(body = this.body) {
    const within = (steps) =>
      (Array.isArray(steps) ? steps : []).flatMap((step) =>
        step?.do === "extract"
          ? Object.keys(step.fields ?? {}).map((name) => ({ name, step, steps }))
          : [...within(step?.steps), ...within(step?.else)],
      );
    return within(body.script);
  }

  set(body) {
    if (laidOut(body) === this.text) return;
    this.#earlier.push(this.text);
    this.text = laidOut(body);
  }

  undo() {
    this.text = this.#earlier.pop();
  }

  // With no new name, it removes the field.
  rename(name, newName) {
    const body = this.body;
    for (const { step, steps } of this.fields(body).filter((field) => field.name === name)) {
      const renamed = Object.entries(step.fields).map(([own, source]) => [
        own === name ? newName : own,
        source,
      ]);
      step.fields = Object.fromEntries(renamed.filter(([own]) => own));
      if (!Object.keys(step.fields).length) steps.splice(steps.indexOf(step), 1);
    }
    if (body.key) body.key = body.key.map((own) => (own === name ? newName : own)).filter(Boolean);
    this.set(body);
  }

  async open(url, options = {}) {
    const opened = await post("views", { url, template: this.text, ...options });
    Object.assign(this, { view: opened, page: 0 });
    return opened;
  }

  async refresh() {
    const text = this.text;
    let outcome;
    try {
      const preview = this.view ? await post(["views", this.view.id, "preview"], this.asAsked) : null;
      if (!this.view) await post("checks", { template: text });
      outcome = { preview, error: null };
    } catch (error) {
      outcome = { error: error.message };
    }
    if (text === this.text) Object.assign(this, outcome);
  }
}
