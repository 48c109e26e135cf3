// A template that is being written, with the page that it is tried on.

import { parsed } from "../../json/json.js";
import { fieldNames } from "./template-edits.js";

export class Draft {
  view = null; // {id, url, asked, isBrief, hasRun, hidden}
  page = null; // which of the view's pages is shown; null for the one that the fields are read on
  preview = null;
  error = null;
  proposedText = null; // the text, if it is as webjig wrote it
  inherited = {}; // of an item's page: what it last took over from its list

  // `stored` is the name and revision that it began from, and `list` the draft that carries records to it.
  constructor(text, stored = null, list = null) {
    Object.assign(this, { text, stored, list, savedText: stored ? text : null });
  }

  // Empty while the text is not JSON.
  get body() {
    return parsed(this.text) ?? {};
  }

  get fields() {
    return fieldNames(this.body);
  }

  get seeds() {
    return [this.body.seeds ?? []].flat().map((seed) => String(seed?.url ?? seed));
  }

  get shownPage() {
    return this.page ?? this.preview?.page ?? 0;
  }

  // Whether a person has put work into it that is not stored.
  get isUnsaved() {
    return this.text !== this.savedText && this.text !== this.proposedText;
  }

  // What the routes of its view take.
  get request() {
    const onward = this.list?.preview?.carried ?? [];
    const carried = (onward.find(({ url }) => url === this.view?.asked) ?? onward[0])?.record;
    return { template: this.text, page: this.shownPage, carried, is_brief: this.view?.isBrief };
  }
}
