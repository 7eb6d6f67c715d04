// What a reviewer can do, whether by a button or a key, and which step it is done to.

import { isTeacherOnly } from "../common/audience.js";
import { toast } from "../common/dialogs.js";
import { stepAt } from "../common/times.js";
import * as steps from "../editing/steps.js";

export class Editor extends EventTarget {
  /** The highlighted step: the one that last began to play, or was chosen. */
  currentId = null;
  /** The step whose form is open. */
  editingId = null;
  #playingId = null;
  #visitedFlagId = null;

  constructor({ draft, player, media, session, signal }) {
    super();
    Object.assign(this, { draft, player, media, session, signal });
    player.addEventListener("time", () => this.#followPlayer());
    draft.addEventListener("change", () => this.#changed(), { signal });
  }

  get doc() {
    return this.draft.doc;
  }

  get flagged() {
    return this.doc.steps.filter((step) => step.flags.length > 0);
  }

  step(id) {
    return this.doc.steps.find((step) => step.id === id);
  }

  numberOf(id) {
    return steps.indexOf(this.doc, id) + 1;
  }

  /** Draws now, and again after every change. */
  onChange(draw) {
    this.addEventListener("change", draw);
    draw();
  }

  highlight(id) {
    if (id === this.currentId) return;
    this.currentId = id;
    this.#changed();
  }

  /** Moves the player, the highlight and the focus to a step. */
  goTo(step) {
    this.player.seek(step.start);
    this.#focus(step.id);
  }

  play(step) {
    this.highlight(step.id);
    this.player.playPart(step);
  }

  /** `direction` is 1 or -1. */
  goToNeighbour(direction) {
    const next = this.#following(this.doc.steps, direction);
    if (next) this.goTo(next);
  }

  /** Plays the step too, since most flags ask for it to be heard or seen. */
  goToFlag(direction = 1) {
    const { flagged } = this;
    if (flagged.length === 0) return toast("No flags are left.");
    const here = flagged.find(({ id }) => id === this.currentId && id !== this.#visitedFlagId);
    const next = here ?? this.#following(flagged, direction) ?? flagged.at(direction > 0 ? 0 : -1);
    this.#visitedFlagId = next.id;
    this.#focus(next.id);
    this.play(next);
  }

  /** `field` names the control that gets the focus. */
  edit(id, field = "instruction") {
    this.player.pause();
    this.editingId = id;
    this.#focus(id, field);
  }

  stopEditing() {
    const id = this.editingId;
    this.editingId = null;
    this.#focus(id);
    this.draft.save();
  }

  dismiss(id, flags) {
    this.draft.change(steps.dismissFlags(this.doc, id, flags), "dismissing a flag");
  }

  dismissAndGoOn(id) {
    const { flags } = this.step(id);
    if (flags.length === 0) return toast(`Step ${this.numberOf(id)} has no flag.`);
    this.dismiss(id, flags);
    toast(`Step ${this.numberOf(id)} is marked as checked.`);
    this.goToFlag();
  }

  add() {
    this.#try(() => this.#editNew(steps.addStep(this.doc, this.player.time), "adding a step"));
  }

  split(id) {
    this.#try(() =>
      this.#editNew(steps.splitStep(this.doc, id, this.player.time), "splitting a step"),
    );
  }

  mergeWithNext(id) {
    this.#try(() => {
      const number = this.numberOf(id);
      this.draft.change(steps.mergeWithNext(this.doc, id), "merging two steps");
      const whose = isTeacherOnly(this.step(id)) ? ", for the teacher only" : "";
      toast(`Steps ${number} and ${number + 1} are now one${whose}.`);
    });
  }

  delete(id) {
    const number = this.numberOf(id);
    const hadSafety = this.step(id).safety;
    this.draft.change(steps.deleteStep(this.doc, id), "deleting a step");
    toast(
      `Step ${number} is deleted${hadSafety ? ", with its safety note" : ""}. Undo brings it back.`,
    );
    this.#focus((this.doc.steps[number - 1] ?? this.doc.steps.at(-1))?.id);
  }

  /** `direction` is "undo" or "redo". */
  travel(direction) {
    const label = this.draft.travel(direction);
    toast(
      label
        ? `${direction === "undo" ? "Undid" : "Redid"} ${label}.`
        : `There is nothing to ${direction}.`,
    );
  }

  #editNew([doc, id], label) {
    this.draft.change(doc, label);
    this.player.seek(this.step(id).start);
    this.edit(id);
  }

  #try(change) {
    try {
      change();
    } catch (error) {
      if (!(error instanceof steps.Impossible)) throw error;
      toast(error.message);
    }
  }

  #following(candidates, direction) {
    const from = this.step(this.currentId)?.start ?? this.player.time;
    if (direction < 0) return candidates.findLast((step) => step.start < from);
    return candidates.find((step) => step.start >= from && step.id !== this.currentId);
  }

  #focus(id, field) {
    this.currentId = id ?? null;
    this.#changed();
    this.dispatchEvent(new CustomEvent("focus", { detail: { id, field } }));
  }

  #followPlayer() {
    const id = stepAt(this.doc.steps, this.player.time)?.id ?? null;
    if (id === this.#playingId) return;
    this.#playingId = id;
    this.highlight(id);
    if (id && !this.editingId) this.dispatchEvent(new Event("follow"));
  }

  #changed() {
    if (!this.step(this.editingId)) this.editingId = null;
    if (!this.step(this.currentId)) this.currentId = null;
    this.dispatchEvent(new Event("change"));
  }
}
