// Undo and redo, as whole documents that share whatever did not change.

const DEPTH = 200;

export class History {
  #past = [];
  #future = [];
  #run = null;

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Changes in a row with the same `run`, such as the letters of a word, are undone together. */
  record(before, label, run = null) {
    if (run === null || run !== this.#run) this.#past.push({ doc: before, label });
    this.#past = this.#past.slice(-DEPTH);
    this.#future = [];
    this.#run = run;
  }

  undo(current) {
    return this.#move(this.#past, this.#future, current);
  }

  redo(current) {
    return this.#move(this.#future, this.#past, current);
  }

  /**
   * Carries a change from elsewhere into every document, so that an undo never takes it back.
   * Where `update` gives null it cannot be carried, and the history ends there.
   */
  rewrite(update) {
    const rewritten = (entries) => {
      const updated = entries.map((entry) => ({ ...entry, doc: update(entry.doc) }));
      return updated.slice(updated.findLastIndex((entry) => !entry.doc) + 1);
    };
    this.#past = rewritten(this.#past);
    this.#future = rewritten(this.#future);
    if (!this.canUndo) this.#run = null;
  }

  #move(from, to, current) {
    const entry = from.pop();
    if (entry) to.push({ doc: current, label: entry.label });
    this.#run = null;
    return entry;
  }
}
