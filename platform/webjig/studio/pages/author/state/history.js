// Undo and redo, over snapshots of any kind.

const MOST_KEPT = 200;

export class History {
  #earlier = [];
  #later = [];

  get canUndo() {
    return this.#earlier.length > 0;
  }

  get canRedo() {
    return this.#later.length > 0;
  }

  // `snapshot` is how things were before a change.
  remember(snapshot) {
    this.#earlier = [...this.#earlier.slice(-MOST_KEPT), snapshot];
    this.#later = [];
  }

  undo(present) {
    return moved(present, this.#earlier, this.#later);
  }

  redo(present) {
    return moved(present, this.#later, this.#earlier);
  }
}

function moved(present, from, to) {
  if (!from.length) return present;
  to.push(present);
  return from.pop();
}
