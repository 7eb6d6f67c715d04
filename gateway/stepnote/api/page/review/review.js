// The review view: puts the player, the timeline, the steps and the tools together.

import { toast } from "../common/dialogs.js";
import { button, fill, h } from "../common/dom.js";
import { Media } from "../common/media.js";
import { Player } from "../common/player.js";
import { openDraft } from "../editing/drafts.js";
import { Editor } from "./editor.js";
import { equipmentPanel } from "./equipment.js";
import { heading } from "./heading.js";
import { notices } from "./notices.js";
import { shortcuts } from "./shortcuts.js";
import { stepList } from "./step-list.js";
import { timeline } from "./timeline.js";
import { toolbar } from "./toolbar.js";

export async function showReview(jobId, { view, session, signal, query }) {
  const [draft, media] = await Promise.all([
    openDraft(jobId, session.name),
    new Media(jobId).load(signal),
  ]);
  signal.throwIfAborted();
  const player = new Player(media, signal);
  const editor = new Editor({ draft, player, media, session, signal });
  editor.onChange(() => player.offerCaptions(draft.doc.transcript));

  const add = button("Add a step at the playhead", () => editor.add());
  const parts = [
    heading(editor),
    toolbar(editor),
    h("div", { class: "side" }, player.element, timeline(editor), shortcuts(editor)),
    h(
      "div",
      { class: "main" },
      notices(editor),
      equipmentPanel(editor),
      h("h2", { class: "unseen" }, "Steps"),
      stepList(editor),
      add,
    ),
  ];
  fill(view, h("div", { class: "review" }, parts));

  const wanted = draft.doc.steps.find((step) => step.id === query.get("step"));
  if (wanted) editor.goTo(wanted);
  else player.seek(Math.min(Math.max(Number(query.get("t")) || 0, 0), draft.doc.duration));

  if (draft.isRecovered && draft.isUnsaved) toast("Your unsaved changes from last time are back.");
  draft.isRecovered = false;
  if (draft.isUnsaved) draft.refresh();
  const catchUp = () =>
    !document.hidden && !document.querySelector("dialog[open]") && draft.refresh();
  document.addEventListener("visibilitychange", catchUp, { signal });
  signal.addEventListener("abort", () => draft.save());
}
