// Who saved what, how any revision differs from this one, and going back to it.

import { openDialog, toast } from "../common/dialogs.js";
import { attempt, choice, fill, h, problemLine, tag } from "../common/dom.js";
import { dayAndTime } from "../common/times.js";
import { listRevisions, readRevision } from "../editing/revisions.js";
import { comparison } from "./comparison.js";

const nameOf = (number) => (number === 1 ? "The models' original" : `Revision ${number}`);

export function openRevisions({ draft }) {
  const list = h("div", { class: "revisions" });
  const differences = h("div", { class: "differences" }, h("p", { class: "quiet" }, "Loading…"));
  const problem = problemLine();
  let wanted = 1;
  let shown = null;

  function compare(number) {
    wanted = number;
    shown = null;
    return attempt(problem, async () => {
      const earlier = await readRevision(draft.jobId, number);
      if (number !== wanted) return;
      shown = earlier;
      fill(differences, comparison(earlier.doc, draft.doc, [nameOf(number), "Now"]));
    })();
  }

  const row = ({ number, author, approved, created_at: at }) =>
    choice(
      h("input", {
        type: "radio",
        name: "revision",
        checked: number === 1,
        onchange: () => compare(number),
      }),
      h("strong", {}, nameOf(number)),
      ` · ${[author, dayAndTime(at)].filter(Boolean).join(" · ")} `,
      approved && tag("Approved", "good"),
    );

  function onSubmit() {
    if (!shown) throw new Error("That revision has not loaded yet.");
    draft.change(shown.doc, "restoring a revision");
    toast(`${nameOf(shown.revision)} is restored. Undo takes that back.`);
  }

  const body = [
    h("fieldset", { class: "plain" }, h("legend", {}, "Compare with"), list),
    problem,
    differences,
  ];
  openDialog("Revisions", body, {
    submit: "Restore this revision",
    tone: "",
    dismiss: "Close",
    wide: true,
    onSubmit,
  });
  attempt(problem, async () => {
    await draft.save();
    fill(list, (await listRevisions(draft.jobId)).map(row));
    await compare(1);
  })();
}
