// A piece of work on the server that the user can cancel.

import { post, remove } from "../../common/api.js";

export class Task {
  isCancelled = false;
  #ticket = crypto.getRandomValues(new Uint32Array(4)).join("-");

  // `label` says what it is doing; with none, it is not shown.
  constructor(label) {
    this.label = label;
  }

  async post(parts, body) {
    const answer = this.isCancelled ? null : await post(parts, { ...body, ticket: this.#ticket });
    if (this.isCancelled) throw new Error("Cancelled.");
    return answer;
  }

  cancel() {
    this.isCancelled = true;
    return remove(["work", this.#ticket]);
  }
}
