// Always in view: whether the document is approved and saved, and the way to the next flag.

import { button, fill, h, setText } from "../common/dom.js";
import { day } from "../common/times.js";
import { approvalTag } from "../library/jobs.js";
import { openApproval } from "./approval.js";

export function toolbar(editor) {
  const { draft } = editor;
  const standing = h("span", { class: "standing", role: "status" });
  const saving = h("span", { class: "saving" });
  const nextFlag = button("", () => editor.goToFlag(), { class: "flags" });
  const undo = button("Undo", () => editor.travel("undo"));
  const redo = button("Redo", () => editor.travel("redo"));
  const approve = button("Approve", () => openApproval(editor), { class: "primary" });
  let shown;

  editor.onChange(() => {
    const { approval, isUnsaved, history } = draft;
    const by = approval ? `by ${approval.by}, ${day(approval.at)}` : "";
    if (by !== shown) fill(standing, approvalTag(approval), by && h("span", { class: "by" }, by));
    shown = by;
    const isStuck = isUnsaved && Boolean(draft.problem || draft.rival);
    setText(saving, isStuck ? "Not saved" : isUnsaved ? "Saving…" : "Saved");
    saving.classList.toggle("stuck", isStuck);
    const flagged = editor.flagged.length;
    setText(nextFlag, flagged ? `Next flag (${flagged})` : "No flags");
    // `disabled` would throw the focus off a button that has just been used.
    const idle = [
      [nextFlag, !flagged],
      [undo, !history.canUndo],
      [redo, !history.canRedo],
      [approve, Boolean(approval)],
    ];
    for (const [control, isIdle] of idle) control.setAttribute("aria-disabled", isIdle);
  });

  const state = h("p", { class: "state" }, standing, saving);
  return h(
    "div",
    { class: "toolbar" },
    state,
    h("div", { class: "row" }, nextFlag, undo, redo, approve),
  );
}
